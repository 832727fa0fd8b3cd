"""One copy of a source in a window, and comparing it with later reads and edits."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.stale.notes import Note, Reason
from inspector.model.blocks import Block, Source
from inspector.model.file_events import FileWrite
from inspector.model.file_text import Excerpt, FileText, Hunk, tidy
from inspector.model.turns import Turn

# A line of up to this many characters may well stand in a file more than once.
_COMMON_LINE = 24


class Sighting(NamedTuple):
    """Lines of a newer version, and the block that shows them."""

    block: Block
    excerpt: Excerpt


class Expected(NamedTuple):
    excerpt: Excerpt
    is_exact: bool
    """False if the agent also changed the file in a way that the trace does not show."""


class Staleness(Struct, frozen=True, kw_only=True):
    """What the trace itself shows to be wrong with a copy."""

    reason: Reason
    since: Turn
    note: Note

    # For a file that was read.
    reads_before: int = 0
    """How many of the thread's reads of the file came before the change."""
    lines: range | None = None
    """Where the file changed, if that is known."""
    gained: frozenset[str] = frozenset()
    """Lines that the change is known to have brought."""
    sighting: Sighting | None = None

    @property
    def is_proved(self) -> bool:
        """More is known than that something touched the file."""
        return self.reason != "file-changed" or self.note in ("notice-differs", "later-read-differs")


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
    own_writes: list[FileWrite] = field(default_factory=list)
    """Since the read, or from the last one that replaced the whole file."""
    lost_track: bool = False
    """The agent changed the file, and the trace does not show into what."""
    outside_changes: list[Staleness] = field(default_factory=list)
    sightings: list[Excerpt] = field(default_factory=list)
    """What change notices have shown of the file since."""
    replaced_at: Turn | None = None
    """When a read of all its lines showed other content. From then on, that read is the one to follow."""
    commands_before: int = 0
    """How many shell commands its thread had run."""
    _edited_so_far: tuple[int, Excerpt | None, bool] | None = None
    """How many of `own_writes` `expected` has made, the lines that came of them, and whether those are exact."""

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
        return self.excerpt.text if self.excerpt else self.block.chunk or self.block.text

    @property
    def is_chunk(self) -> bool:
        """Retrieved text with no hash, commit or version to be judged by."""
        source = self.block.source
        if source is None and not self.is_read:
            return bool(self.block.chunk)
        if source is None or self.is_read or not (self.block.chunk or self.block.lane == "retrieval"):
            return False
        return bool(self.location and self.block.text) and not (source.sha256 or source.commit or source.version)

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

    @cached_property
    def span(self) -> range | None:
        return self.excerpt.span if self.excerpt else None

    def covers(self, other: Copy) -> bool:
        """Whether this read shows all the lines that the other does."""
        if _asked_alike(self.block, other.block) or (self.excerpt and self.excerpt.whole):
            return True
        if not self.span or not other.span:
            return False
        return self.span.start <= other.span.start and other.span.stop <= self.span.stop

    def add_own_write(self, write: FileWrite) -> None:
        if write.edits and write.overwrites:
            self.forget_own_writes()
            self.lost_track = False
        elif not write.edits and self.stale:
            self.lost_track = True
        self.own_writes.append(write)

    def forget_own_writes(self) -> None:
        self.own_writes = []
        self._edited_so_far = None

    def expected(self) -> Expected | None:
        """The lines that the agent has reason to expect now: what it read, with its own edits made."""
        done, excerpt, is_exact = self._edited_so_far or (0, self.excerpt, True)
        for write in self.own_writes[done:]:
            content = write.content()
            if content is not None:
                excerpt = Excerpt(text=content, first_line=1, whole=True)
            elif excerpt:
                for hunk in write.hunks() or ():
                    excerpt, is_hunk_exact = _edited(excerpt, hunk)
                    is_exact = is_exact and is_hunk_exact
        self._edited_so_far = len(self.own_writes), excerpt, is_exact
        return Expected(excerpt, is_exact and not self.lost_track) if excerpt else None


def _edited(excerpt: Excerpt, hunk: Hunk) -> Expected:
    old = tidy(hunk.old)
    count = excerpt.text.count(old) if old.strip() else 0
    if not count:
        lines = map(str.strip, old.split("\n"))
        may_overlap = any(len(line) > _COMMON_LINE and line in excerpt.text for line in lines)
        return Expected(excerpt, is_exact=not excerpt.whole and not may_overlap)
    text = excerpt.text.replace(old, tidy(hunk.new))
    return Expected(replace(excerpt, text=text), is_exact=count == 1)


def reads_differ(old: Copy, new: Copy) -> bool:
    """Whether a later read of the same file shows that it has changed."""
    if old.file_text is None or new.file_text is None or old.file_text.shown() == new.file_text.shown():
        return False
    # An edit elsewhere in the file may have moved the lines that were read.
    shifted = old.partial and bool(old.own_writes) and old.stale is None
    if old.excerpt is None or new.excerpt is None:
        was_cut = old.file_text.was_cut() or new.file_text.was_cut()
        return _asked_alike(old.block, new.block) and not (shifted or was_cut)
    if _asked_alike(old.block, new.block) and not shifted:
        return old.excerpt.text != new.excerpt.text
    if not (old.excerpt.whole or new.excerpt.whole or _spans_meet(old.span, new.span)):
        return False
    return _excerpts_differ(old.excerpt, new.excerpt, shifted)


def _spans_meet(one: range | None, other: range | None) -> bool:
    return one is not None and other is not None and one.start < other.stop and other.start < one.stop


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


def falls_on(write: FileWrite, copy: Copy) -> bool:
    """Whether a write may change the lines that were read."""
    if not copy.partial or copy.excerpt is None:
        return True
    hunks = (Hunk(write.replaced, ""),) if write.replaced else write.hunks()
    if hunks is None:
        return True
    text = copy.excerpt.text
    return any((hunk.old.strip() and tidy(hunk.old) in text) or _overlaps_an_end(text, hunk) for hunk in hunks)


def _overlaps_an_end(text: str, hunk: Hunk) -> bool:
    lines = hunk.old.split("\n")
    removed = [line.strip() for line in lines if len(line.strip()) > _COMMON_LINE and line not in hunk.new]
    return bool(removed) and (removed[0] in text or removed[-1] in text)
