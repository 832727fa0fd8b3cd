"""What opencode and Gemini CLI put around a file's text or a command's output."""

from __future__ import annotations

from typing import NamedTuple

from inspector.model.patterns import lazy_pattern

_OPENCODE_FILE = lazy_pattern(
    r"(?s)(?:<path>[^\n]*</path>\n<type>file</type>\n<content>|<file>)\n?(?= *\d+[:|]|\s*\(End of file)"
    r"(?P<lines>.*?)\n*(?:\n\((?P<ending>[^\n]*)\)\n)?(?<=\n)</(?:content|file)>(?=\n\n<system-reminder>|\s*\Z)"
)
_UNTRUSTED = lazy_pattern(r"(?s)<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>\s*")
_GEMINI_PAGE = lazy_pattern(
    r"\s*IMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d{1,9})-[^\n]*\n[^\n]*\n\n"
    r"--- FILE CONTENT \(truncated\) ---\n"
)
# Older versions repeat the command, and give every field even where it is empty.
_GEMINI_SHELL = lazy_pattern(
    r"(?s)(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?(?P<lines>.*?)"
    r"(?P<fields>(?:\n(?:Stderr|Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*){0,6})\Z"
)
_GEMINI_FAILURE = lazy_pattern(r"\nExit Code: -?[1-9]|\n(?:Error|Signal): (?!\(none\))")

GEMINI_CONTEXT = "\n\n--- Newly Discovered Project Context ---\n"
"""Instruction files follow, after the output of a tool that came near them."""
OPENCODE_OPENINGS = ("<path>", "<file>")
GEMINI_TOOLS = ("read_file", "run_shell_command")


class Inside(NamedTuple):
    """Where the tool's own output is."""

    start: int
    end: int
    is_part: bool = False
    """The client gave only some of a file's lines."""
    first_line: int | None = None
    is_trimmed: bool = False
    """White space at its start is lost."""


def in_opencode_read(text: str) -> Inside | None:
    """The whole text if it is a file that only starts like the wrapper. None for a folder's listing."""
    found = _OPENCODE_FILE.match(text)
    if found is None:
        return None if "</path>\n<type>directory</type>" in text else Inside(0, len(text))
    ending = found["ending"]
    return Inside(*found.span("lines"), is_part=ending is not None and not ending.startswith("End of file"))


def in_gemini_result(tool: str, text: str) -> Inside | None:
    """None for a command that failed."""
    untrusted = _UNTRUSTED.fullmatch(text)
    start, end = untrusted.span(1) if untrusted else (0, len(text))
    if tool == "run_shell_command":
        found = _GEMINI_SHELL.match(text, start, end)
        if found is None:
            return Inside(start, end)
        return None if _GEMINI_FAILURE.search(found["fields"]) else Inside(*found.span("lines"), is_trimmed=True)
    if (context := text.rfind(GEMINI_CONTEXT, start, end)) >= 0:
        end = context
    if page := _GEMINI_PAGE.match(text, start, end):
        return Inside(page.end(), end, is_part=True, first_line=int(page[1]))
    return Inside(start, end)
