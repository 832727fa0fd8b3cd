"""The periods that the home screen offers, and the one that it starts with."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from inspector.index.period import start_of
from inspector.tui.home.entry import Entry

# Fewer sessions than this make a poor overview while older ones are left out.
_ENOUGH_SESSIONS = 10
_DAY = 86400


class Period(NamedTuple):
    label: str
    since: str | None
    """As `inspector sessions --since` takes it."""

    def start(self, now: float) -> float | None:
        return start_of(self.since, now) if self.since else None


MONTH = Period("30 days", "30d")
QUARTER = Period("90 days", "90d")
ALL_TIME = Period("All time", None)
PERIODS = (Period("7 days", "7d"), MONTH, QUARTER, ALL_TIME)


def first_period(entries: Collection[Entry], now: float) -> Period:
    """A month, or as much longer as it takes to fill the screen."""
    read = [entry for entry in entries if entry.record]
    # Files that were copied or unpacked all have the date of that, which then says nothing of those not read yet.
    dates_mislead = sum(entry.file.modified - entry.last_active > _DAY for entry in read) * 2 > len(read)
    sessions = read if dates_mislead else [entry for entry in entries if entry.failure is None]
    for period in (MONTH, QUARTER):
        start = period.start(now) or 0
        if sum(entry.last_active >= start for entry in sessions) >= _ENOUGH_SESSIONS:
            return period
    return ALL_TIME
