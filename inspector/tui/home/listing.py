"""Which sessions the table lists, in which order, and which of them is selected."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from inspector.tui.home.columns import WHEN, Column, Row
from inspector.tui.home.entry import Entry
from inspector.tui.home.overview import Overview
from inspector.tui.home.topics import Topic
from inspector.tui.widgets import row_within


class Listing:
    def __init__(self, overview: Overview, folder: Path | None) -> None:
        self.overview = overview
        self.folder = folder
        self.noun = "trace" if folder else "session"
        self.column = WHEN
        self.is_reversed = False
        self.filter = ""
        self.topic: Topic | None = None
        self.is_in_order_of_topic = False
        """A saving's or a finding's sessions come by their dollars of it, until the user sorts them."""
        self.entries: list[Entry] = []
        self.position = 0
        self._ordered: list[Entry] = []
        """Before the filter and the topic have narrowed them."""
        self._filtered_out: set[Entry] = set()
        self._chosen: str | None = None
        """The key of the session that the user has moved to. Until they do, the cursor stays on the first row."""
        self._chosen_before_topic: str | None = None
        self._sort()

    @property
    def selected(self) -> Entry | None:
        return self.entries[self.position] if self.entries else None

    def row(self, entry: Entry) -> Row:
        overview = self.overview
        return Row(
            entry=entry,
            sums=overview.sums.get(entry.key),
            is_live=entry.key in overview.live,
            is_older=entry.last_active < (overview.totals.since or 0),
            folder=self.folder,
        )

    def select(self, position: int) -> None:
        self.position = row_within(position, len(self.entries))
        if self.selected:
            self._chosen = self.selected.key

    def take(self, overview: Overview) -> None:
        """While files are being read, rows keep their places. They are put in order once, when the last is in."""
        self.overview = overview
        places = {entry.key: place for place, entry in enumerate(self._ordered)}
        self._filtered_out.intersection_update(overview.entries)
        if overview.unread:
            ordered = sorted(overview.entries, key=lambda entry: places.get(entry.key, len(places)))
        else:
            ordered = self._sorted(overview.entries)
        # Live sessions would otherwise change places at each call.
        live = sorted(self._live_among(ordered), key=lambda entry: places.get(entry.key, len(places)))
        self._put_first(live, ordered)

    def sort_by(self, column: Column, *, is_reversed: bool = False) -> None:
        self.column = column
        self.is_reversed = is_reversed
        self.is_in_order_of_topic = False
        self._chosen = None
        self._sort()

    def set_filter(self, typed: str) -> None:
        if not typed.startswith(self.filter):
            self._filtered_out.clear()
        self.filter = typed
        if typed:
            self._chosen = None
        self._narrow()

    def set_topic(self, topic: Topic | None) -> None:
        """Without a topic, the cursor is back where it was before the first."""
        before, self.topic = self.topic, topic
        if topic and (before is None or (before.pane, before.name) != (topic.pane, topic.name)):
            if before is None:
                self._chosen_before_topic = self._chosen
            self._chosen = None
            self.is_in_order_of_topic = topic.is_advice
        elif topic is None and before:
            self._chosen = self._chosen_before_topic
            self.is_in_order_of_topic = False
        if topic is not before:
            self._narrow()

    def matching(self, entries: Iterable[Entry]) -> list[Entry]:
        found = list(entries)
        for word in self.filter.casefold().split():
            found = [entry for entry in found if word in entry.searched]
        return found

    def _sort(self) -> None:
        ordered = self._sorted(self.overview.entries)
        self._put_first(self._live_among(ordered), ordered)

    def _sorted(self, newest_first: Iterable[Entry]) -> list[Entry]:
        if self.column.heading == WHEN.heading:
            return list(newest_first)[:: -1 if self.is_reversed else 1]
        keys = {entry: self.column.sort_key(self.row(entry)) for entry in newest_first}
        known = {entry: key for entry, key in keys.items() if key is not None}
        ordered = sorted(known, key=known.__getitem__, reverse=self.column.starts_descending != self.is_reversed)
        return ordered + [entry for entry in keys if entry not in known]

    def _live_among(self, entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.key in self.overview.live]

    def _put_first(self, live: list[Entry], ordered: list[Entry]) -> None:
        self._ordered = live + [entry for entry in ordered if entry.key not in self.overview.live]
        self._narrow()

    def _narrow(self) -> None:
        entries = self._ordered
        if self.topic:
            entries = [entry for entry in entries if entry.key in self.topic.sessions]
            if self.is_in_order_of_topic:
                ranks = {key: rank for rank, key in enumerate(self.topic.sessions)}
                entries.sort(key=lambda entry: ranks[entry.key])
        if self.filter:
            # What failed the start of a filter fails all of it, and searching is the slowest step of a key.
            candidates = [entry for entry in entries if entry not in self._filtered_out]
            entries = self.matching(candidates)
            self._filtered_out.update(set(candidates).difference(entries))
        self.entries = entries
        if self._chosen is None:
            self.position = 0
        else:
            positions = (position for position, entry in enumerate(entries) if entry.key == self._chosen)
            self.select(next(positions, self.position))
