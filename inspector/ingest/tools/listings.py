"""Getting a file's own lines back out of what a read printed: no wrapper, no line numbers."""

from __future__ import annotations

import re

import orjson
from msgspec import Struct

from inspector.ingest.tools.intent import Read
from inspector.ingest.tools.results import REMARK_REACH, Output
from inspector.model.file_text import LINE_LIMIT, Excerpt, tidy
from inspector.model.patterns import lazy_pattern

# The marks of a cut, under a word that they share. Looking for that word first saves passes over the text.
_CUT_MARKS = {
    "truncated": (
        "tokens truncated",
        "lines truncated",
        "chars truncated",
        "truncated output",
        "[truncated]",
        "...output truncated...",
        "...[truncated ",
        "bytes truncated...",
        "[... output truncated",
    ),
    "too large": ("Output too large. Showing first",),
    "persisted": ("<persisted-output>",),
    "clipped": ("response clipped",),
}
_MORE_LINES = lazy_pattern(r"\n\n?(?:\.\.\. )?[\[(](?:Showing lines|\d+ more lines|End of file)[^\n]*$")
_FIRST_PAGE = lazy_pattern(r"(?:<system-reminder>)?\[Truncated: PARTIAL view[^\n]*\n+")
# What a shell, its start-up files and version managers print before a command's own output.
_SHELL_WARNINGS = lazy_pattern(
    r"(?:(?:\w+ (?:WARN|ERROR) |(?:WARNING|[Ww]arning): |direnv: |\(eval\):\d+: |(?:/\S+/)?(?:ba|z)?sh:(?:\d+:)? "
    r"|/\S+/\.(?:\w*profile|\w+rc|zshenv|zlogin):)[^\n]*\n)+"
)
# No file has a billion lines, so a longer number is the file's own text.
_LINE_NUMBER = r" *(\d{1,9})(?:\t|→| ?\| ?|: |:?$)"
_GUTTER = lazy_pattern(f"^{_LINE_NUMBER}", re.MULTILINE)
# A pattern that starts with a literal is found much faster.
_NEXT_GUTTER = lazy_pattern(f"\n{_LINE_NUMBER}", re.MULTILINE)
_HEADING = lazy_pattern(r"[#*` ]*(?:File|Contents? of|Here's)")
_WRAPPED = lazy_pattern(r"```\w*\n(.*)```|<(?:file|content)\b[^>]*>\n?(.*)</(?:file|content)>", re.DOTALL)

# Read tools commonly cut a line at 2,000 characters, and some add a short mark.
_CUT_LINE_LENGTHS = frozenset(range(2000, 2040))


class Listing(Struct, frozen=True, kw_only=True, gc=False):
    """The `FileText` of a read."""

    read: Read
    output: Output

    def shown(self) -> str:
        return self.output.text()

    def was_cut(self) -> bool:
        shown = self.shown()
        return any(mark in shown for word, marks in _CUT_MARKS.items() if word in shown for mark in marks)

    def excerpt(self) -> Excerpt | None:
        if self.was_cut():
            return None
        read = self.read
        is_plain = read.numbered is False
        text = self.shown()
        first_page = _FIRST_PAGE.match(text)
        if first_page:
            text = text[first_page.end() :]
        if read.in_shell:
            text = _without_warnings(text, read)
        if not is_plain:
            text = _unwrapped(text, read.path)
        more = _MORE_LINES.search(text, max(len(text) - REMARK_REACH, 0))
        if more:
            text = text[: more.start()]
        first_line = read.first_line
        if not is_plain and (stripped := _without_gutter(text)):
            text, first_line = stripped
        elif read.partial and self.output.inside and self.output.inside.is_trimmed:
            text = text.partition("\n")[2]  # The first line has lost its indent.
            first_line = None
        lines = text.split("\n")
        if read.numbered is None and not _CUT_LINE_LENGTHS.isdisjoint(map(len, lines)):
            return None
        whole = not read.partial and not more and not first_page and len(lines) < LINE_LIMIT
        return Excerpt(text=tidy(text), first_line=first_line, whole=whole)


def is_first_page(printed: str) -> bool:
    """The call asked for the whole file, and the client gave only its start."""
    return _FIRST_PAGE.match(printed) is not None


def _without_warnings(text: str, read: Read) -> str:
    """A warning of any wording shows where the command numbers its lines, or can print only so many."""
    if read.numbered:
        first = _GUTTER.search(text)
        return text[first.start() :] if first else text
    if read.line_count:
        excess = text.count("\n") + 1 - read.line_count
        if excess > 0:
            return text.split("\n", excess)[-1]
    warnings = _SHELL_WARNINGS.match(text)
    return text[warnings.end() :] if warnings else text


def _without_gutter(text: str) -> tuple[str, int] | None:
    """The lines and the number of the first. Only an unbroken count down every line is a gutter."""
    first = _GUTTER.match(text)
    last = _GUTTER.match(text, text.rfind("\n") + 1)
    if not first or not last:
        return None
    stripped, count = _NEXT_GUTTER.subn("\n", text[first.end() :])
    if count != text.count("\n") or int(last[1]) - int(first[1]) != count:
        return None
    # Asked for offset 0, Claude Code calls the first line 0.
    return stripped, max(int(first[1]), 1)


def _unwrapped(shown: str, path: str) -> str:
    """Without the JSON, tags, heading or fence that a read tool put around the text."""
    if shown.startswith("{") and not path.endswith((".json", ".jsonl")):
        return _out_of_json(shown)
    heading, _, rest = shown.partition("\n")
    name = path.replace("\\", "/").rpartition("/")[2]
    if heading.rstrip(":*` ").endswith(name) and _HEADING.match(heading):
        shown = rest.lstrip("\n")
    wrapped = None if path.endswith((".md", ".xml")) else _WRAPPED.fullmatch(shown)
    if wrapped:
        return (wrapped[1] or wrapped[2] or "").rstrip()
    return shown


def _out_of_json(shown: str) -> str:
    try:
        given = orjson.loads(shown)
    except orjson.JSONDecodeError:
        return shown
    for key in ("content", "text", "result"):
        if isinstance(text := given.get(key), str):
            return text.rstrip()
    return shown
