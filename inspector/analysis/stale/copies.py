"""One copy of a source in a window, and comparing it with later reads and edits."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from inspector.analysis.stale.shell import Read
from inspector.analysis.stale.tool_use import Excerpt, excerpt_of, tidy
from inspector.model.blocks import Block, Source
from inspector.model.trace import Turn

Reason = Literal["expired", "superseded", "file-changed", "file-deleted", "behind-head", "own-edit"]


@dataclass(slots=True, eq=False)
class Copy:
    """One block's hold on one source, in one thread."""

    block: Block
    tokens: int
    first: Turn
    name: str
    """The path or URI."""
    source: Source | None = None
    read: Read | None = None
    output: str = ""
    left_at: Turn | None = None
    reason: Reason | None = None
    since: Turn | None = None
    note: str = ""
    newer: Copy | None = None
    edits: list[tuple[str, str]] | None = field(default_factory=list)
    """The agent's own edits since the read. None once it changed the file in a way that the trace does not show."""
    commands_seen: int = 0
    _excerpt: tuple[Excerpt | None] | None = None

    @property
    def last(self) -> Turn:
        return (self.left_at and self.left_at.parent) or self.first.thread.turns[-1]

    @property
    def excerpt(self) -> Excerpt | None:
        if self._excerpt is None:
            self._excerpt = (excerpt_of(self.output, self.read) if self.read else None,)
        return self._excerpt[0]

    @property
    def fetched_at(self) -> float | None:
        """With no fetch time, the source is at least as old as its first turn."""
        return self.first.time if self.source is None or self.source.fetched_at is None else self.source.fetched_at

    @property
    def expires_at(self) -> float | None:
        source = self.source
        if source is None:
            return None
        fetched = self.fetched_at
        by_ttl = None if source.ttl is None or fetched is None else fetched + source.ttl
        return min((moment for moment in (by_ttl, source.expires_at) if moment is not None), default=None)

    def expected(self) -> str | None:
        """The text that the agent has reason to expect now: what it read, with its own edits made."""
        if self.edits is None or self.excerpt is None:
            return None
        text = self.excerpt.text
        for old, new in self.edits:
            if not old.strip() or text.count(tidy(old)) != 1:
                return None
            text = text.replace(tidy(old), tidy(new))
        return text

    def mark(self, reason: Reason, turn: Turn, note: str) -> None:
        if self.reason is None or (self.reason == "own-edit" and reason != "own-edit"):
            self.reason, self.since, self.note = reason, turn, note


def is_absolute(path: str) -> bool:
    return re.match(r"[/~]|[A-Za-z]:/", path) is not None


@lru_cache(maxsize=4096)
def full_path(path: str, *folders: str) -> str:
    """With forward slashes, whatever machine wrote it. Folders are given innermost first."""
    path = path.replace("\\", "/")
    for folder in folders:
        if folder and not is_absolute(path):
            path = folder.replace("\\", "/") + "/" + path
    return posixpath.normpath(path)


def same_but_for_spacing(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def excerpts_differ(old: Copy, new: Copy, shifted: bool) -> bool:
    one, other = old.excerpt, new.excerpt
    if one is None or other is None:
        return False
    if other.whole:
        return one.text.strip("\n") != other.text.strip("\n") if one.whole else one.text not in other.text
    if one.whole:
        return other.text not in one.text
    if shifted or one.first_line is None or other.first_line is None:
        return False
    start = max(one.first_line, other.first_line)
    return any(a != b for a, b in zip(one.lines_from(start), other.lines_from(start), strict=False))


def touches(copy: Copy, hunks: tuple[tuple[str, str], ...]) -> bool:
    """Whether an edit falls on the lines that were read."""
    if copy.read is None or copy.read.span is None or copy.excerpt is None:
        return True
    text = copy.excerpt.text
    for old, new in hunks:
        removed = [line.strip() for line in old.split("\n") if len(line.strip()) > 24 and line not in new]
        if (old.strip() and tidy(old) in text) or (removed and (removed[0] in text or removed[-1] in text)):
            return True
    return False
