"""Recognising file reads and writes in tool calls, and getting the file's text back out of a result."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import orjson

from inspector.analysis.stale.shell import Read, Write, patch_events, shell_events
from inspector.model.blocks import Block
from inspector.model.names import arguments

_TOOLS = {
    "read": "read readfile readtextfile view viewfile openfile cat fileread fsread getfile",
    "write": "write writefile writetofile createfile savefile deletefile filewrite fswrite notebookedit",
    "edit": "edit multiedit editfile replace strreplace searchreplace replaceinfile replacestringinfile",
    "editor": "strreplaceeditor strreplacebasededittool texteditor",
    "shell": "bash shell execcommand shellcommand localshell runshellcommand runterminalcmd executecommand executebash "
    "runcommand terminal exec containerexec",
    "patch": "applypatch",
}
_PATH_KEYS = ("file_path", "path", "filePath", "target_file", "absolute_path", "filename", "file", "notebook_path")
_SPAN_KEY = re.compile(r"offset|limit|line|range|head|tail|page|start|end|max|from", re.IGNORECASE)
_HUNK_KEYS = (("old_string", "new_string"), ("oldText", "newText"), ("old_str", "new_str"), ("oldString", "newString"))
_SCRIPTED = re.compile(r"""(\bcmd"?:|\bworkdir"?:|apply_patch\(|=)\s*("(?:[^"\\]|\\.)*")""")

_SHELL_HEADER = re.compile(r"(?:Command: |Chunk ID: |Exit code: |Wall time|Script ).{0,2000}?\bOutput:\n", re.DOTALL)
_FAILED = re.compile(r"(?:exited with code|Exit code:?) [1-9]|Script (?:failed|error)|Process running")
_ERROR = re.compile(
    r"\s*(?:<tool_use_error>|(?:Error|ERROR|ENOENT)\b|(?:cat|sed|nl|head|tail): |apply_patch verification failed"
    r"|File (?:does not exist|not found)|Could not find|The user doesn't want|(?:patch "
    r"|exec command )?(?:rejected|aborted))"
)
_UNCHANGED = re.compile(
    r"\s*(?:<system-reminder>)?\s*(?:File (?:is )?unchanged|Wasted call|File has not changed)", re.IGNORECASE
)
_CUT_MARKS = (
    "tokens truncated",
    "truncated output",
    "<persisted-output>",
    "lines truncated",
    "[truncated]",
    "chars truncated",
    "response clipped",
)
_MORE_LINES = re.compile(r"\n\n?(?:\.\.\. )?[\[(](?:Showing lines|\d+ more lines|End of file)[^\n]*$")
_GUTTER = re.compile(r"^ *(\d+)(?:\t|→|\| ?|: |$)", re.MULTILINE)
_WRAPPED = re.compile(r"```\w*\n(.*)```|<(?:file|content)\b[^>]*>\n?(.*)</(?:file|content)>", re.DOTALL)
_CLIENT_REMARK = re.compile(r"\n?Shell cwd was reset to [^\n]*$|^\((?:\w+ completed with )?no (?:output|content)\)$")
# Read tools commonly stop at this many lines, and at this many characters of a line.
_READ_LIMIT = 2000


class Use(NamedTuple):
    events: list[Read | Write]
    folder: str = ""
    command: str | None = None
    """A shell command, which may do more than its events show."""


@cache
def _family(tool: str) -> str | None:
    name = re.sub(r"[^a-z]", "", tool.lower().rpartition("__")[2])
    return next((family for family, names in _TOOLS.items() if name in names.split()), None)


def file_use(call: Block) -> Use | None:
    family = _family(call.tool or "")
    if family is None:
        return None
    given = arguments(call)
    if family == "patch":
        return Use(list(patch_events(str(given.get("input") or given.get("patch") or call.text))))
    if family == "shell":
        return _shell(given) if given else _script(call.text)
    path = next((given[key] for key in _PATH_KEYS if key in given), None)
    if not isinstance(path, str) or not path:
        return None
    if family == "read" or (family == "editor" and given.get("command") == "view"):
        span = tuple((key, str(value)) for key, value in given.items() if value is not None and _SPAN_KEY.search(key))
        return Use([Read(path, span or None, None if span else 1)])
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    hunks = [
        (edit[old], edit[new])
        for edit in edits
        if isinstance(edit, dict)
        for old, new in _HUNK_KEYS
        if old in edit and new in edit
    ]
    usable = hunks and all(isinstance(text, str) for hunk in hunks for text in hunk)
    return Use([Write(path, tuple(hunks) if usable else None)])


def _shell(given: dict[str, Any]) -> Use | None:
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list):
        command = command[-1] if len(command) == 3 and command[1] in ("-c", "-lc") else " ".join(map(str, command))
    if not isinstance(command, str):
        return None
    folder, events = shell_events(command)
    workdir = given.get("workdir") or given.get("cwd") or ""
    return Use(events, folder if folder.startswith("/") or not workdir else f"{workdir}/{folder}", command)


def _script(script: str) -> Use:
    """Codex wraps commands and patches in JavaScript."""
    events: list[Read | Write] = []
    commands, folder = [], ""
    for key, literal in _SCRIPTED.findall(script):
        try:
            value = orjson.loads(literal)
        except orjson.JSONDecodeError:
            continue
        if value.startswith("*** Begin Patch"):
            events += patch_events(value)
        elif key.startswith("cmd"):
            commands.append(value)
        elif key.startswith("workdir"):
            folder = value
    prints_the_output = len(commands) == 1 and script.count("text(") == 1 and re.search(r"\.output\);?\s*$", script)
    for command in commands:
        inner, found = shell_events(command)
        events += [event for event in found if not inner and (prints_the_output or isinstance(event, Write))]
    return Use(events, folder, "\n".join(commands))


def output_of(result: Block) -> str | None:
    """What the tool printed, without its wrapping. None if it failed."""
    text = result.text
    if result.failed or result.unseen:
        return None
    if text.startswith('{"output":'):
        given = arguments(result)
        if isinstance(given.get("metadata"), dict):
            return None if given["metadata"].get("exit_code") else str(given["output"])
    if header := _SHELL_HEADER.match(text):
        if _FAILED.search(header[0]):
            return None
        text = text[header.end() + (text.startswith("Script") and text[header.end() : header.end() + 1] == "\n") :]
    if len(text) < 2000 and _ERROR.match(text):
        return None
    if text.endswith(("</system-reminder>", "</system-reminder>\n")):
        text = text[: text.rfind("<system-reminder>")]
    text = text.rstrip()
    remark = _CLIENT_REMARK.search(text, max(len(text) - 300, 0))
    return text[: remark.start()] if remark else text


def was_cut(output: str) -> bool:
    return any(mark in output for mark in _CUT_MARKS)


def is_unchanged_stub(output: str) -> bool:
    return len(output) < 400 and _UNCHANGED.match(output) is not None


class Excerpt(NamedTuple):
    """Lines of a file, with no gutter and no trailing white space."""

    text: str
    first_line: int | None
    whole: bool

    def lines_from(self, number: int) -> list[str]:
        return self.text.split("\n")[number - (self.first_line or 1) :]


def excerpt_of(output: str, read: Read) -> Excerpt | None:
    """None where the tool cut the text, so that it can be compared with nothing."""
    if was_cut(output):
        return None
    text = output if read.numbered is False else _unwrapped(output, read.path)
    more = _MORE_LINES.search(text, max(len(text) - 300, 0))
    text, first = text[: more.start()] if more else text, read.first_line
    if read.numbered is not False and (numbered := _GUTTER.match(text)):
        stripped, count = _GUTTER.subn("", text)
        last = _GUTTER.match(text, text.rfind("\n") + 1)
        # Only an unbroken count down every line is a gutter. Anything else is the file's own text.
        if count == text.count("\n") + 1 and last and int(last[1]) - int(numbered[1]) == count - 1:
            # Asked for offset 0, Claude Code calls the first line 0.
            text, first = stripped, max(int(numbered[1]), 1)
    lines = text.split("\n")
    if read.numbered is None and any(_READ_LIMIT <= len(line) < _READ_LIMIT + 40 for line in lines):
        return None
    return Excerpt(tidy(text), first, read.span is None and not more and len(lines) < _READ_LIMIT)


def _unwrapped(output: str, path: str) -> str:
    """Without the JSON, tags, heading or fence that a read tool put around the text."""
    if output.startswith("{") and not path.endswith((".json", ".jsonl")):
        with suppress(orjson.JSONDecodeError):
            given = orjson.loads(output)
            return next(
                (given[key].rstrip() for key in ("content", "text", "result") if isinstance(given.get(key), str)),
                output,
            )
    heading, _, rest = output.partition("\n")
    if heading.rstrip(":*` ").endswith(path.rpartition("/")[2]) and re.match(
        r"[#*` ]*(?:File|Contents? of|Here's)", heading
    ):
        output = rest.lstrip("\n")
    wrapped = None if path.endswith((".md", ".xml")) else _WRAPPED.fullmatch(output)
    return (wrapped[1] or wrapped[2] or "").rstrip() if wrapped else output


def tidy(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n"))).rstrip()
