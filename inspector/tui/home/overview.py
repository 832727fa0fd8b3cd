"""All that the home screen shows of a period, as a frozen value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct

from inspector.index.sessions import Indexed
from inspector.index.totals import Sums, Totals, totals_of
from inspector.index.words import notes
from inspector.tui.home.entry import Entry
from inspector.tui.home.periods import Period
from inspector.tui.home.topics import Topic, topics_of


class Overview(Struct, frozen=True, kw_only=True, eq=False):
    period: Period
    totals: Totals
    entries: Sequence[Entry]
    """The table's rows, newest first. Some are in no total: those not read yet, unreadable files, and copies."""
    older: Sequence[Entry]
    """Sessions before the period."""
    sums: Mapping[str, Sums]
    """By an entry's key, its part in the totals."""
    live: frozenset[str]
    topics: Mapping[str, Sequence[Topic]]
    notes: Sequence[str]
    files: int
    unread: int

    @property
    def lacks_some(self) -> bool:
        """Whether whole files or calls are missing from the total."""
        return bool(self.totals.unreadable or self.totals.sums.unpriced_turns)

    @property
    def is_empty(self) -> bool:
        return not self.entries and not self.older


def overview_of(entries: Sequence[Entry], period: Period, now: float) -> Overview:
    since = period.start(now)
    read = [Indexed(file=each.file, record=each.record, failure=each.failure) for each in entries if each.is_read]
    totals = totals_of(read, since)
    traces = [entry for entry in entries if entry.failure is None or entry.failure.is_trace]
    traces.sort(key=lambda entry: entry.last_active, reverse=True)
    live = live_among(traces, now)
    start = since or 0
    unread = len(entries) - len(read)

    def is_listed(entry: Entry) -> bool:
        """A row that was listed by its file's date stays until all are read, so that those below it stand still."""
        return entry.last_active >= start or entry.key in live or (unread > 0 and entry.file.modified >= start)

    return Overview(
        period=period,
        totals=totals,
        entries=[entry for entry in traces if is_listed(entry)],
        older=[entry for entry in traces if not is_listed(entry)],
        sums={str(session.file.path): session.sums for session in totals.sessions},
        live=live,
        topics=topics_of(totals),
        notes=notes(totals),
        files=len(entries),
        unread=unread,
    )


def live_among(entries: Sequence[Entry], now: float) -> frozenset[str]:
    return frozenset(entry.key for entry in entries if entry.is_live(now))
