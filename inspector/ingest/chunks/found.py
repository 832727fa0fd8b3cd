"""What every recogniser returns, and the signs that they share."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inspector.model.blocks import Lane
from inspector.model.patterns import lazy_pattern

SOURCE_KEYS = (
    "source",
    "file_path",
    "filepath",
    "path",
    "uri",
    "url",
    "file",
    "file_name",
    "filename",
    "href",
    "src",
    "source_url",
    "source_file",
)
"""The names under which loaders keep where a text is from, the most telling first."""
NAME_KEYS = ("name", "title", "doc_id", "document_id", "id")
"""What names a chunk that has none of those."""
_SCORE_KEYS = ("score", "relevance_score", "relevance", "similarity", "_score")

_BLANK_LINE = lazy_pattern(r"\n[ \t\r]*\n\s*")
_FENCE = lazy_pattern(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_PRINTED_FIELD = lazy_pattern(r"'(\w{1,30})': '([^'\n]{1,500})'")


class Found(Struct, frozen=True, kw_only=True):
    """One chunk, or one stretch of memory, with its tags or header."""

    start: int
    end: int
    body: str
    """Its own words, without those."""
    lane: Lane = "retrieval"
    source: str | None = None
    score: float | None = None

    def moved(self, by: int) -> Found:
        return replace(self, start=self.start + by, end=self.end + by)


class CodeFences:
    """Where a text shows code. What looks like a chunk there is only talked about."""

    def __init__(self, text: str) -> None:
        has_fences = "```" in text or "~~~" in text
        self._marks = [found.end() for found in _FENCE.finditer(text)] if has_fences else []

    def hold(self, position: int) -> bool:
        return bisect_right(self._marks, position) % 2 == 1


def lines_with(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Where the lines that hold any of these lower-case words start and end. Patterns are tried only there."""
    # This is the one letter whose lower case is longer, which would shift every position.
    lowered = text.replace("İ", "I").lower()
    lines = set()
    for word in words:
        at = lowered.find(word)
        while at >= 0:
            end = lowered.find("\n", at)
            end = len(text) if end < 0 else end
            lines.add((lowered.rfind("\n", 0, at) + 1, end))
            at = lowered.find(word, end)
    return sorted(lines)


def source_in(fields: Mapping[str, Any], keys: tuple[str, ...] = SOURCE_KEYS + NAME_KEYS) -> str | None:
    values = (fields.get(key) for key in keys)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), None)


def printed_fields(printed: str) -> dict[str, str]:
    """The text values of a dictionary as Python prints it."""
    return {name: value.replace("\\\\", "\\") for name, value in _PRINTED_FIELD.findall(printed)}


def score_in(fields: Mapping[str, Any]) -> float | None:
    """Tags and headers give it as text."""
    written = str(next((fields[key] for key in _SCORE_KEYS if key in fields), None))
    return float(written) if re.fullmatch(r"-?\d{1,9}(?:\.\d+)?(?:e-\d+)?", written) else None


def paragraphs(text: str, start: int, end: int) -> list[Found]:
    """Those between two positions, each without the space around it."""
    found = []
    breaks = [each.span() for each in _BLANK_LINE.finditer(text, start, end)]
    for stop, next_start in [*breaks, (end, end)]:
        if body := text[start:stop].strip():
            first = text.index(body, start)
            found.append(Found(start=first, end=first + len(body), body=body))
        start = next_start
    return found
