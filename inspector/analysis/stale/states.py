"""What a report says about one copy of a source."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from inspector.analysis.stale.chunk_text import document_of, nearest_passage
from inspector.analysis.stale.copies import Sighting
from inspector.analysis.stale.notes import Note, Reason
from inspector.model.blocks import Block, Source
from inspector.model.file_text import Excerpt, FileText, tidy
from inspector.model.names import name_of
from inspector.model.turns import Turn

State = Literal["fresh", "stale", "unchecked"]


class SourceState(Struct, frozen=True, kw_only=True, eq=False):
    block: Block
    tokens: int
    location: str
    """The path or URI. Empty if the source has neither."""
    source: Source | None
    """What the trace or the config declares."""
    file_text: FileText | None
    """For a file that a tool read or the client pasted in."""
    fetched_at: float | None

    # Its stay in the window.
    first: Turn
    last: Turn
    left_at: Turn | None

    # The verdict.
    state: State
    note: Note
    reason: Reason | None = None
    since: Turn | None = None
    """None where only today's disk shows the change."""
    on_disk: bytes | None = None
    """Today's content, for the screen. It never goes into an export."""
    expected: str | None = None
    """For a read that differs from that content: lines that the file must hold to match it again."""

    # What replaced it, where the trace shows that.
    newer: Sighting | None = None
    read_again_at: Turn | None = None
    """When a fresh read of the file joined it in the window. That clears the alarm."""

    @property
    def name(self) -> str:
        return self.location or name_of(self.block)

    @property
    def is_read(self) -> bool:
        return self.file_text is not None

    @property
    def raised_alarm(self) -> bool:
        return self.state == "stale" and self.reason != "own-edit"

    @property
    def fails(self) -> bool:
        return self.raised_alarm and self.read_again_at is None

    @property
    def first_turn(self) -> Turn:
        """The first on which it counts as stale. A change seen only today counts against all of its turns."""
        return self.since or self.first

    def stale_at(self, turn: Turn) -> bool:
        if self.state != "stale" or turn.thread is not self.first.thread:
            return False
        if self.read_again_at and turn.index >= self.read_again_at.index:
            return False
        return self.first_turn.index <= turn.index <= self.last.index

    def versions(self, *, from_disk: bool) -> tuple[str, str] | None:
        """The held text and what is there now, cut to the lines that both have. None if only the first is known."""
        if from_disk and self.on_disk is not None and self.note in ("not-in-its-file", "another-text"):
            held = self.block.chunk or self.block.text
            return held, nearest_passage(held, tidy(document_of(self.on_disk).text))
        if from_disk and self.on_disk is not None:
            newer = Excerpt(text=text_on_disk(self.on_disk), first_line=1, whole=True)
        elif self.newer:
            newer = self.newer.excerpt
        else:
            return None
        return _same_stretch(_lines_of(self.block, self.file_text), newer)


def text_on_disk(content: bytes) -> str:
    """A file's content in the form that excerpts have."""
    return tidy(content.decode("utf-8-sig", "replace"))


def _lines_of(block: Block, file_text: FileText | None) -> Excerpt:
    excerpt = file_text.excerpt() if file_text else None
    return excerpt or Excerpt(text=block.chunk or block.text, first_line=None, whole=False)


def _same_stretch(held: Excerpt, newer: Excerpt) -> tuple[str, str]:
    if not held.first_line or not newer.first_line or (held.whole and newer.whole):
        return held.text, newer.text
    start = max(held.first_line, newer.first_line)
    held_lines = held.lines_from(start)
    newer_lines = newer.lines_from(start)
    if held.whole:
        length = len(newer_lines)
    elif newer.whole:
        length = len(held_lines)
    else:
        length = min(len(held_lines), len(newer_lines))
    return "\n".join(held_lines[:length]), "\n".join(newer_lines[:length])
