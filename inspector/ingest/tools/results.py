"""What a tool printed, without what the client put around it, and whether the tool failed."""

from __future__ import annotations

import re

import orjson
from msgspec import Struct

from inspector.ingest.tools.wrappers import GEMINI_TOOLS, OPENCODE_OPENINGS, Inside, in_gemini_result, in_opencode_read
from inspector.model.blocks import Block
from inspector.model.names import arguments
from inspector.model.patterns import lazy_pattern

_SHELL_HEADER = lazy_pattern(r"(?:Command: |Chunk ID: |Exit code: |Wall time|Script ).{0,2000}?\bOutput:\n", re.DOTALL)
_FAILED = lazy_pattern(r"(?:exited with code|Exit code:?) [1-9]|Script (?:failed|error)|Process running")
_ERROR = lazy_pattern(
    r"\s*(?:<tool_use_error>|(?:Error|ERROR|ENOENT)\b|(?:cat|sed|nl|head|tail): |apply_patch verification failed"
    r"|File (?:does not exist|not found)|Could not find|The user doesn't want|(?:patch "
    r"|exec command )?(?:rejected|aborted))"
)
_PLACEHOLDERS = ("[Old tool result content cleared]", "[outdated - see the latest", "<tool_output_masked>")
_UNCHANGED = lazy_pattern(
    r"\s*(?:<system-reminder>)?\s*(?:File (?:is )?unchanged|Wasted call|File has not changed)", re.IGNORECASE
)
_CHANGED_SINCE = lazy_pattern(r"(?:modified|changed)(?: on disk)? since")
_CLIENT_REMARK = lazy_pattern(r"\n?Shell cwd was reset to [^\n]*$|^\((?:\w+ completed with )?no (?:output|content)\)$")

# Anything longer than these is a file that merely starts like an error, or like an "unchanged" answer.
_LONGEST_ERROR = 2000
_LONGEST_STUB = 400
# A client's own remark is within this many characters of the start or the end.
REMARK_REACH = 300


class Output(Struct, frozen=True, kw_only=True, gc=False):
    """Where in a result the tool's own output is."""

    result: str
    span: tuple[int, int] | None
    """None if the result is JSON, with the output as a field."""
    inside: Inside | None = None
    """What the client's wrapper tells, for the clients that have one."""

    def text(self) -> str:
        if self.span is None:
            return str(orjson.loads(self.result)["output"])
        start, end = self.span
        return self.result[start:end]


def output_of(result: Block) -> Output | None:
    """None if the tool failed, or answered with something other than text."""
    text = result.text
    if result.failed or result.unseen:
        return None
    if text.startswith('{"output":'):
        metadata = arguments(result).get("metadata")
        if isinstance(metadata, dict):
            return None if metadata.get("exit_code") else Output(result=text, span=None)
    if result.tool in GEMINI_TOOLS:
        return _wrapped_output(text, in_gemini_result(result.tool or "", text))
    if text.startswith(OPENCODE_OPENINGS):
        return _wrapped_output(text, in_opencode_read(text))
    start = 0
    if header := _SHELL_HEADER.match(text):
        if _FAILED.search(header[0]):
            return None
        start = header.end()
        if text.startswith("Script") and text.startswith("\n", start):
            start += 1  # A script's header and its output are two parts, which were joined by a line break.
    printed = text[start:]
    if _is_error(printed):
        return None
    return Output(result=text, span=(start, start + _length_without_remarks(printed)))


def _wrapped_output(text: str, inside: Inside | None) -> Output | None:
    if inside is None:
        return None
    printed = text[inside.start : inside.end]
    if _is_error(printed):
        return None
    return Output(result=text, span=(inside.start, inside.start + len(printed.rstrip())), inside=inside)


def attached_output(text: str) -> Output | None:
    """For a file's text that the client put into a message."""
    return _wrapped_output(text, in_opencode_read(text))


def _is_error(printed: str) -> bool:
    """Or what a client sends in place of a result that it has cleared."""
    return printed.startswith(_PLACEHOLDERS) or (len(printed) < _LONGEST_ERROR and _ERROR.match(printed) is not None)


def failure_text(result: Block) -> str:
    """What a command that failed printed, with any header."""
    if result.text.startswith('{"output":'):
        return str(arguments(result).get("output"))
    return result.text


def _length_without_remarks(printed: str) -> int:
    if printed.endswith(("</system-reminder>", "</system-reminder>\n")):
        printed = printed[: printed.rfind("<system-reminder>")]
    printed = printed.rstrip()
    tail = max(len(printed) - REMARK_REACH, 0)
    if not printed.startswith("(") and printed.find("Shell cwd", tail) < 0:
        return len(printed)  # The pattern is slow to fail.
    remark = _CLIENT_REMARK.search(printed, tail)
    return remark.start() if remark else len(printed)


def is_unchanged_stub(printed: str) -> bool:
    return len(printed) < _LONGEST_STUB and _UNCHANGED.match(printed) is not None


def says_file_changed(failure: Block) -> bool:
    return _CHANGED_SINCE.search(failure.text, 0, REMARK_REACH) is not None
