"""How long a read stayed stale before a fresh one cleared it, and what was overwritten in that time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.stale.copies import Copy, Staleness, reads_differ
from inspector.analysis.stale.file_log import WATCHED_READS, FileLog
from inspector.analysis.stale.other_threads import OtherThreads
from inspector.model.turns import Turn

# The read that shows a change also shows the new lines. A client refuses an edit by the file's date alone, and is
# content with any read.
_CLEARED_BY_ANY_READ = ("later-read-differs", "edit-refused")


class Spell(Struct, frozen=True, kw_only=True):
    change: Staleness
    cleared_by: Copy | None


class Overwrite(Struct, frozen=True, kw_only=True):
    """The agent replaced a whole file while its copy of it was stale."""

    turn: Turn
    change: Staleness
    is_loss_proved: bool
    """The new content lacks lines that the change had brought."""


def spells_of(copy: Copy, files: FileLog, others: OtherThreads) -> list[Spell]:
    """For a read, in order. The agent's own edits start none."""
    changes = [*others.changes_to(copy), *copy.outside_changes]
    if not changes and not copy.is_settled:
        return []
    reads = files.reads[copy.location]
    if copy.stale and copy.is_settled:
        earlier = bisect_left(reads, copy.stale.since.index, key=lambda read: read.first.index)
        changes.append(replace(copy.stale, reads_before=earlier))
    spells = []
    for change in sorted(changes, key=lambda change: change.since.index):
        fresh = _fresh_read(copy, change, reads)
        if not (fresh and _was_false_alarm(copy, change, fresh)):
            spells.append(Spell(change=change, cleared_by=fresh))
    return spells


def _fresh_read(copy: Copy, change: Staleness, reads: Sequence[Copy]) -> Copy | None:
    """The read with which the agent has seen again all the lines in doubt, in one piece or page by page."""
    unseen = set(change.lines or copy.span or ())
    for read in reads[change.reads_before : change.reads_before + WATCHED_READS]:
        if read is copy or _left_first(read, copy):
            continue
        if read.covers(copy) or change.note in _CLEARED_BY_ANY_READ:
            return read
        if unseen and read.span:
            unseen.difference_update(read.span)
            if not unseen:
                return read
    if copy.replaced_at and copy.newer and copy.replaced_at.index >= change.since.index:
        return copy.newer
    return None


def _left_first(read: Copy, copy: Copy) -> bool:
    if read.left_at is None:
        return False
    return copy.left_at is None or read.left_at.index < copy.left_at.index


def _was_false_alarm(copy: Copy, change: Staleness, fresh: Copy) -> bool:
    """Something said that the file had changed, and the lines turned out to be the same."""
    if change.is_proved or copy.own_writes or copy.excerpt is None or fresh.excerpt is None:
        return False
    return fresh.covers(copy) and not reads_differ(copy, fresh)


def overwrites(copy: Copy, spells: Sequence[Spell], files: FileLog) -> Iterator[Overwrite]:
    """An edit in place is none: it keeps the rest of the file, and fails if its own lines have changed."""
    writes = files.writes.get(copy.location, [])
    for spell in spells:
        change = spell.change
        if change.reason != "file-changed":
            continue
        # A write's turn is the one with its result, so the model asked for it a turn earlier.
        start = bisect_right(writes, change.since.index, key=lambda written: written.turn.index)
        ends = [turn.index for turn in (copy.left_at, spell.cleared_by.first if spell.cleared_by else None) if turn]
        for turn, write in writes[start : start + WATCHED_READS]:
            if not write.overwrites or (ends and turn.index > min(ends)):
                continue
            content = write.content()
            can_tell = content is not None and bool(change.gained)
            if not can_tell or any(line not in (content or "") for line in change.gained):
                yield Overwrite(turn=turn.parent or turn, change=change, is_loss_proved=can_tell)
            break
