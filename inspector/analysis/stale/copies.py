"""One copy of a source in a window, and comparing it with later reads and edits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct

from inspector.analysis.stale.notes import Note, Reason
from inspector.model.blocks import Block, Source
from inspector.model.file_text import Excerpt, FileText, Hunk, tidy
from inspector.model.turns import Turn

# A line of up to this many characters may well stand in a file more than once.
_COMMON_LINE = 24


class Staleness(Struct, frozen=True, kw_only=True):
    """What the trace itself shows to be wrong with a copy."""

    reason: Reason
    since: Turn
    note: Note


@dataclass(kw_only=True, eq=False)
class Copy:
    """One block's hold on one source, in one thread. It changes as turns come, so a report gets a `SourceState`."""

    block: Block
    tokens: int
    first: Turn
    location: str
    """The path or URI. Empty if the source has neither."""
    source: Source | None = None
    left_at: Turn | None = None
    stale: Staleness | None = None
    newer: Copy | None = None

    # For a file that was read.
    file_text: FileText | None = None
    partial: bool = False
    edits: list[Hunk] | None = field(default_factory=list)
    """The agent's own edits since the read. None once the file changed in a way that the trace does not show."""
    commands_before: int = 0
    """How many shell commands its thread had run."""

    @property
    def is_read(self) -> bool:
        return self.file_text is not None

    @property
    def reason(self) -> Reason | None:
        return self.stale.reason if self.stale else None

    @property
    def is_settled(self) -> bool:
        """It is stale for a reason that nothing later can outrank."""
        return self.stale is not None and self.stale.reason != "own-edit"

    @cached_property
    def excerpt(self) -> Excerpt | None:
        return self.file_text.excerpt() if self.file_text else None

    @property
    def text(self) -> str:
        return self.excerpt.text if self.excerpt else self.block.text

    @property
    def fetched_at(self) -> float | None:
        """With no fetch time, the source is at least as old as its first turn."""
        if self.source and self.source.fetched_at is not None:
            return self.source.fetched_at
        return self.first.time

    @property
    def expires_at(self) -> float | None:
        if self.source is None:
            return None
        moments = []
        if self.source.ttl is not None and self.fetched_at is not None:
            moments.append(self.fetched_at + self.source.ttl)
        if self.source.expires_at is not None:
            moments.append(self.source.expires_at)
        return min(moments, default=None)

    def mark(self, reason: Reason, turn: Turn, note: Note) -> None:
        """The first reason stands, except that any other outranks the agent's own edit."""
        if self.stale is None or (not self.is_settled and reason != "own-edit"):
            self.stale = Staleness(reason=reason, since=turn, note=note)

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


def reads_differ(old: Copy, new: Copy) -> bool:
    """Whether a later read of the same file shows that it has changed."""
    if old.file_text is None or new.file_text is None or old.file_text.shown() == new.file_text.shown():
        return False
    # An edit elsewhere in the file may have moved the lines that were read.
    shifted = old.partial and old.edits is None and old.stale is None
    if _asked_alike(old.block, new.block) and not (shifted or old.file_text.was_cut() or new.file_text.was_cut()):
        return True
    if old.excerpt is None or new.excerpt is None:
        return False
    return _excerpts_differ(old.excerpt, new.excerpt, shifted)


def _asked_alike(one: Block, other: Block) -> bool:
    return one.call is not None and other.call is not None and one.call.text == other.call.text


def _excerpts_differ(old: Excerpt, new: Excerpt, shifted: bool) -> bool:
    if old.whole and new.whole:
        return old.text.strip("\n") != new.text.strip("\n")
    if new.whole:
        return old.text not in new.text
    if old.whole:
        return new.text not in old.text
    if shifted or old.first_line is None or new.first_line is None:
        return False
    start = max(old.first_line, new.first_line)
    shared_lines = zip(old.lines_from(start), new.lines_from(start), strict=False)
    return any(before != after for before, after in shared_lines)


def touches(copy: Copy, hunks: Sequence[Hunk]) -> bool:
    """Whether an edit falls on the lines that were read."""
    if not copy.partial or copy.excerpt is None:
        return True
    text = copy.excerpt.text
    for old, new in hunks:
        if old.strip() and tidy(old) in text:
            return True
        # The edit may overlap only the start or the end of what was read.
        removed = [line.strip() for line in old.split("\n") if len(line.strip()) > _COMMON_LINE and line not in new]
        if removed and (removed[0] in text or removed[-1] in text):
            return True
    return False
