"""What one thread's writes do to the reads of the others.

A sub-agent's file may be loaded before or after its parent's, so this is worked out for each report, by the clock.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping

from inspector.analysis.stale.copies import Copy, Staleness, falls_on
from inspector.analysis.stale.file_log import WATCHED_READS, FileLog, Written
from inspector.analysis.stale.notes import WrittenByOtherThread
from inspector.analysis.stale.overlap import line_set
from inspector.model.file_events import FileWrite
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn

_Moment = tuple[float, int]


class OtherThreads:
    def __init__(self, files: Mapping[Thread, FileLog], trace: TraceSnapshot) -> None:
        self._files = files
        self._trace = trace
        self._writes: defaultdict[str, list[Written]] = defaultdict(list)
        """By path, in order of time."""
        self._by_others: dict[tuple[Thread, str], list[Written]] = {}
        self._has_times = len(files) > 1 and all(turn.time is not None for turn in trace.turns)
        for thread in sorted(files, key=lambda thread: thread.name) if len(files) > 1 else ():
            if self._can_order(thread):
                for path, writes in files[thread].writes.items():
                    self._writes[path] += writes
        for writes in self._writes.values():
            writes.sort(key=self._asked_at)

    def changes_to(self, copy: Copy) -> list[Staleness]:
        """The writes that came after the read, and before a later turn that still held it."""
        thread = copy.first.thread
        if copy.location not in self._writes or not self._can_order(thread):
            return []
        writes = self._during_thread(thread, copy.location)
        start = bisect_right(writes, self._moment(copy.first), key=self._asked_at)
        turns = self._trace.threads[thread].turns
        end = copy.replaced_at or self._trace.last_held(thread, copy.left_at)
        reads = self._files[thread].reads[copy.location]
        changes = []
        for turn, write in writes[start : start + WATCHED_READS]:
            place = bisect_left(turns, self._moment(turn), key=self._moment)
            if place == len(turns) or turns[place].index > end.index or not _changes(write, copy):
                continue
            change = Staleness(
                reason="file-changed",
                since=turns[place],
                note=WrittenByOtherThread(turn=turn.parent or turn, tool=write.tool),
                reads_before=bisect_left(reads, turns[place].index, key=lambda read: read.first.index),
                gained=_lines_gained(write, copy),
            )
            changes.append(change)
        return changes

    def wrote_after_thread(self, copy: Copy) -> bool:
        """Whether another thread wrote the file when this one had made its last call."""
        thread = copy.first.thread
        writes = self._writes.get(copy.location)
        if not writes or not self._can_order(thread) or writes[-1].turn.thread is thread:
            return False
        return self._moment(writes[-1].turn) > self._moment(self._trace.threads[thread].turns[-1])

    def _during_thread(self, thread: Thread, path: str) -> list[Written]:
        if (thread, path) not in self._by_others:
            turns = self._trace.threads[thread].turns
            writes = self._writes[path]
            start = bisect_left(writes, self._moment(turns[0]), key=self._asked_at)
            stop = bisect_right(writes, self._moment(turns[-1]), key=self._asked_at)
            self._by_others[thread, path] = [each for each in writes[start:stop] if each.turn.thread is not thread]
        return self._by_others[thread, path]

    def _can_order(self, thread: Thread) -> bool:
        return self._has_times or not thread.own_file

    def _moment(self, turn: Turn) -> _Moment:
        time = turn.time if self._has_times else None
        return time or 0, 0 if turn.thread.own_file else turn.index

    def _asked_at(self, written: Written) -> _Moment:
        return self._moment(written.turn.parent or written.turn)


def _changes(write: FileWrite, copy: Copy) -> bool:
    content = write.content()
    if content is None or copy.excerpt is None:
        return falls_on(write, copy)
    if copy.excerpt.whole:
        return content.strip() != copy.excerpt.text.strip() or bool(copy.own_writes)
    return copy.excerpt.text not in content


def _lines_gained(write: FileWrite, copy: Copy) -> frozenset[str]:
    content = write.content()
    if content is not None:
        return frozenset(line_set(content) - line_set(copy.text))
    return frozenset(line for old, new in write.hunks() or () for line in line_set(new) - line_set(old))
