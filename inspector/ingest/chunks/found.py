"""What every recogniser returns, and the signs that they share."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from inspector.model.blocks import Lane
from inspector.model.patterns import lazy_pattern

SOURCE_KEYS = ("source", "file_path", "filepath", "path", "uri", "url", "file", "file_name", "filename")
"""The names under which loaders keep where a text is from, the most telling first."""
NAME_KEYS = ("title", "doc_id", "document_id", "id")
"""What names a chunk that has none of those."""

LOCATION = r"(?:https?://[^\s<>\"'()\[\]]{1,500}|[\w./\\:~-]{0,300}\w\.[A-Za-z][A-Za-z0-9]{1,4}\b(?:#[\w-]{1,80})?)"
"""The pattern of a URL, or of a path that ends in a file's name."""

BLANK_LINE = lazy_pattern(r"\n[ \t\r]*\n\s*")
_FENCE = lazy_pattern(r"^[ \t]*(?:```|~~~)", re.MULTILINE)


class Found(Struct, frozen=True, kw_only=True):
    """One chunk, or one stretch of memory, with its tags or header."""

    start: int
    end: int
    body: str
    """Its own words, without those."""
    lane: Lane = "retrieval"
    source: str | None = None
    score: float | None = None


class CodeFences:
    """Where a text shows code. What looks like a chunk there is only talked about."""

    def __init__(self, text: str) -> None:
        has_fences = "```" in text or "~~~" in text
        self._marks = [found.end() for found in _FENCE.finditer(text)] if has_fences else []

    def hold(self, position: int) -> bool:
        return bisect_right(self._marks, position) % 2 == 1


def lines_with(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Where the lines that hold any of these lower-case words start and end. Patterns are tried only there."""
    # Unlike `lower` on the text itself, this keeps every position.
    lowered = text.encode("ascii", "replace").lower().decode()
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


def score_in(fields: Mapping[str, Any]) -> float | None:
    """Tags and headers give it as text."""
    written = str(fields.get("score", fields.get("relevance_score")))
    return float(written) if re.fullmatch(r"-?\d{1,9}(?:\.\d+)?(?:e-\d+)?", written) else None


def paragraphs(text: str, start: int, end: int) -> list[Found]:
    """Those between two positions, each without the space around it."""
    found = []
    breaks = [each.span() for each in BLANK_LINE.finditer(text, start, end)]
    for stop, next_start in [*breaks, (end, end)]:
        if body := text[start:stop].strip():
            first = text.index(body, start)
            found.append(Found(start=first, end=first + len(body), body=body))
        start = next_start
    return found
