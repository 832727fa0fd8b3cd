"""The tools that agents use on files, by their names and arguments."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Literal

from inspector.ingest.tools.intent import Intent, Read, Write
from inspector.ingest.tools.patches import patch_writes
from inspector.ingest.tools.scripts import script_intent
from inspector.ingest.tools.shell import shell_intent
from inspector.model.blocks import Block
from inspector.model.file_text import Hunk
from inspector.model.names import arguments
from inspector.model.patterns import lazy_pattern

_Family = Literal["read", "write", "editor", "shell", "patch"]

# Names in lower case, letters only. An editor reads or writes, as its `command` says.
_TOOLS: dict[_Family, str] = {
    "read": "read readfile readtextfile view viewfile openfile cat fileread fsread getfile",
    "write": "write writefile writetofile createfile savefile deletefile filewrite fswrite notebookedit "
    "edit multiedit editfile replace strreplace searchreplace replaceinfile replacestringinfile editor",
    "editor": "strreplaceeditor strreplacebasededittool texteditor",
    "shell": "bash shell execcommand shellcommand localshell runshellcommand runterminalcmd executecommand executebash "
    "runcommand terminal exec containerexec",
    "patch": "applypatch",
}
_PATH_KEYS = ("file_path", "path", "filePath", "target_file", "absolute_path", "filename", "file", "notebook_path")
_CONTENT_KEYS = ("content", "contents", "file_text")
_PART_KEY = lazy_pattern(r"offset|limit|line|range|head|tail|page|start|end|max|from", re.IGNORECASE)
_HUNK_KEYS = (
    ("old_string", "new_string"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
)


def intent_of(call: Block) -> Intent | None:
    """None for a call that has nothing to do with files."""
    family = _family(call.tool or "")
    if family is None:
        return None
    given = arguments(call)
    if family == "patch":
        return Intent(
            accesses=patch_writes(str(given.get("input") or given.get("patch") or given.get("patchText") or call.text))
        )
    if family == "shell":
        return _shell(given) if given else script_intent(call.text)
    path = _first_given(given, _PATH_KEYS)
    if not isinstance(path, str) or not path:
        return None
    if family == "read" or (family == "editor" and given.get("command") == "view"):
        partial = len(given) > 1 and any(value is not None and _PART_KEY.search(key) for key, value in given.items())
        return Intent(accesses=[Read(path=path, partial=partial, first_line=None if partial else 1)])
    return Intent(accesses=[_write(path, given)])


def _first_given(given: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in given:
            return given[key]
    return None


def _write(path: str, given: dict[str, Any]) -> Write:
    content = _first_given(given, _CONTENT_KEYS)
    is_addition = given.get("append") or given.get("mode") == "append" or given.get("command") in ("append", "insert")
    if isinstance(content, str) and not is_addition:
        return Write(path=path, overwrites=True, content=content)
    if "new_text" in given and not given.get("old_text"):
        # Cline's editor then inserts the text at a line, or else makes a new file of it.
        text = str(given["new_text"])
        if given.get("insert_line") is None:
            return Write(path=path, overwrites=True, content=text)
        return Write(path=path, hunks=(Hunk("", text),))
    return Write(path=path, hunks=_hunks(given))


@lru_cache(maxsize=1024)
def _family(tool: str) -> _Family | None:
    without_server = tool.rpartition("__")[2]
    name = re.sub(r"[^a-z]", "", without_server.lower())
    return next((family for family, names in _TOOLS.items() if name in names.split()), None)


def _hunks(given: dict[str, Any]) -> tuple[Hunk, ...] | None:
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    hunks = [
        Hunk(edit[old], edit[new])
        for edit in edits
        if isinstance(edit, dict)
        for old, new in _HUNK_KEYS
        if old in edit and new in edit
    ]
    if hunks and all(isinstance(text, str) for hunk in hunks for text in hunk):
        return tuple(hunks)
    return None


def _shell(given: dict[str, Any]) -> Intent | None:
    match given.get("command") or given.get("cmd"):
        case str(command) | [_, "-c" | "-lc", str(command)]:
            intent = shell_intent(command)
        case list(words):
            intent = shell_intent(" ".join(map(str, words)))
        case _:
            return None
    workdir = given.get("workdir") or given.get("cwd") or given.get("dir_path") or given.get("directory")
    if not workdir:
        return intent
    folder = intent.folder if intent.folder.startswith("/") else f"{workdir}/{intent.folder}"
    return Intent(accesses=intent.accesses, folder=folder, command=intent.command, start=str(workdir))
