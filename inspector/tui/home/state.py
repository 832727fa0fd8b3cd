"""What the user has chosen on the home screen, and how news changes that."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from inspector.tui.home.listing import Listing
from inspector.tui.home.overview import Overview
from inspector.tui.home.panes import DAYS, SAVINGS, SESSIONS
from inspector.tui.home.periods import Period
from inspector.tui.home.survey import Replays
from inspector.tui.home.topics import Topic
from inspector.tui.widgets import row_within


class HomeState:
    """The topic under the cursor narrows the table while its pane is active, and after that only if it is kept."""

    def __init__(self, overview: Overview, folder: Path | None) -> None:
        self.listing = Listing(overview, folder)
        self.pane = SESSIONS
        self.chosen_period: Period | None = None
        self._replays: dict[Period, Replays] = {}
        self._cursors: dict[str, str] = {}
        """By pane, the name of the topic that was last selected there."""

    @property
    def overview(self) -> Overview:
        return self.listing.overview

    @property
    def period(self) -> Period:
        return self.chosen_period or self.overview.period

    @property
    def replays(self) -> Replays | None:
        return self._replays.get(self.overview.period)

    @property
    def advice(self) -> Topic | None:
        """The saving or finding under the cursor."""
        topic = self.listing.topic
        return topic if topic and topic.is_advice and self.pane != SESSIONS else None

    def topics(self, pane: str) -> Sequence[Topic]:
        if pane == SAVINGS:
            return (self.replays and self.replays.savings) or ()
        return self.overview.topics[pane]

    def position(self, pane: str) -> int:
        if pane == SESSIONS:
            return self.listing.position
        topics = self.topics(pane)
        at_first = max(len(topics) - 1, 0) if pane == DAYS else 0
        return next((at for at, topic in enumerate(topics) if topic.name == self._cursors.get(pane)), at_first)

    def select(self, position: int) -> None:
        """In the active pane."""
        if self.pane == SESSIONS:
            self.listing.select(position)
        elif topics := self.topics(self.pane):
            topic = topics[row_within(position, len(topics))]
            self._cursors[self.pane] = topic.name
            self.listing.set_topic(topic)
        else:
            self.listing.set_topic(None)

    def go_to(self, pane: str, *, keep_topic: bool = False) -> None:
        self.pane = pane
        if pane != SESSIONS:
            self.select(self.position(pane))
        elif not keep_topic:
            self.listing.set_topic(None)

    def take(self, news: Overview | Replays) -> None:
        if isinstance(news, Overview):
            self.listing.take(news)
        elif news.savings is not None or (last := self._replays.get(news.period)) is None or last.savings is None:
            # Savings stand while a live session grows, until newer ones come.
            self._replays[news.period] = news
        if self.pane != SESSIONS:
            self.select(self.position(self.pane))
        elif kept := self.listing.topic:
            self.listing.set_topic(next((each for each in self.topics(kept.pane) if each.name == kept.name), None))
