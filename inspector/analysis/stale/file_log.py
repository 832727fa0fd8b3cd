"""One thread's reads and writes, by path."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from inspector.analysis.stale.copies import Copy, Staleness
from inspector.model.file_events import FileWrite
from inspector.model.turns import Turn

# How many reads or writes of one file are set beside another. With no limit, a long session would cost its square.
WATCHED_READS = 32


class Written(NamedTuple):
    turn: Turn
    """The turn that brought the tool's result."""
    write: FileWrite


class FileLog:
    def __init__(self) -> None:
        self.reads: dict[str, list[Copy]] = {}
        """Every read that entered the window, in order."""
        self.writes: defaultdict[str, list[Written]] = defaultdict(list)
        self.watched: dict[str, list[Copy]] = {}
        """The reads that no later read has replaced, newest first."""

    def held(self, path: str) -> list[Copy]:
        """The watched reads that are still in the window."""
        return [copy for copy in self.watched.get(path, ()) if not copy.left_at]

    def add_change(self, copy: Copy, change: Staleness) -> None:
        """Only the reads that come after this moment can clear it."""
        copy.outside_changes.append(replace(change, reads_before=len(self.reads[copy.location])))
