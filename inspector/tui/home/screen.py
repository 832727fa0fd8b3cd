"""The home screen: it hands each key, click and piece of news to its state, and has the result drawn."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from inspector.analysis.forecast import WORTH_RESUMING
from inspector.index.jobs import Settings
from inspector.session.demos import FIRST_DEMO, demo_path
from inspector.session.session import Options
from inspector.tui.copying import copy_paste
from inspector.tui.home import chrome
from inspector.tui.home.actions import ACTIONS
from inspector.tui.home.columns import WHEN, Column
from inspector.tui.home.detail import findings_of
from inspector.tui.home.overview import Overview
from inspector.tui.home.painter import Painter
from inspector.tui.home.panes import DAYS, FINDINGS, SAVINGS, SESSIONS, TIMELINE, TOPIC_PANES, TabClicked
from inspector.tui.home.periods import PERIODS, Period
from inspector.tui.home.state import HomeState
from inspector.tui.home.survey import News, Replays, Survey
from inspector.tui.palette import palette_of
from inspector.tui.widgets import Clicked

_TICK_SECONDS = 1
# These change where keys go, so they must act before the next key is sent on, however fast it comes.
_AT_ONCE = ("filter", "back", "choose")
_VIEW_FOR_TOPIC = {SAVINGS: "Cost", FINDINGS: "Findings"}


class Picked(Message):
    def __init__(self, path: Path, view: str | None = None) -> None:
        super().__init__()
        self.path = path
        self.view = view


class Surveyed(Message):
    """Carries the survey's news over to the screen's thread."""

    def __init__(self, news: News) -> None:
        super().__init__()
        self.news = news


class HomeScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(action.keys, action.call, show=False, priority=action.name in _AT_ONCE)
            for action in ACTIONS.values()
        ),
        Binding("ctrl+c", "app.quit", show=False, priority=True),
    ]
    DEFAULT_CSS = """
    HomeScreen { overflow: hidden hidden; layers: panes filter; }
    HomeScreen > * { position: absolute; }
    HomeScreen Lines { padding: 0 1; }
    HomeScreen #Detail { padding-left: 1; }
    HomeScreen #welcome { padding: 1 0 1 3; }
    HomeScreen Input, HomeScreen Input:focus {
        layer: filter; height: 1; border: none; padding: 0; background: $panel; background-tint: transparent;
    }
    """

    def __init__(self, folder: Path | None, options: Options) -> None:
        """Shows the traces in `folder`, or without one the sessions in the agents' own folders."""
        super().__init__()
        settings = Settings(config=options.config, tokenizer=options.tokenizer, root=options.root)
        self.survey = Survey(folder, settings, lambda news: self.post_message(Surveyed(news)))
        self.state = HomeState(self.survey.overview, folder)
        self._painter = Painter(self, self.state)

    def compose(self) -> ComposeResult:
        return self._painter.compose()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _theme: self._painter.draw())
        self.set_interval(_TICK_SECONDS, self._count_down)
        self._painter.draw()

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.survey.resume)

    def on_unmount(self) -> None:
        self.survey.close()

    def on_resize(self) -> None:
        self._painter.draw()

    def on_key(self) -> None:
        self.survey.give_way()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "filter":
            return not self._is_typing and not self.state.overview.is_empty
        return True

    # News.

    def on_surveyed(self, event: Surveyed) -> None:
        news = event.news
        if isinstance(news, Exception):
            raise news
        listing = self.state.listing
        pane = self._painter.panes[SESSIONS]
        line_before = listing.position - pane.top
        # A session that has gone live must not arrive above the top of the pane.
        makes_room = isinstance(news, Overview) and pane.top == 0 and not news.live <= listing.overview.live
        self.state.take(news)
        if isinstance(news, Replays) and news.savings is None:
            self._painter.draw_topics(SAVINGS)
        else:
            self._painter.draw(keep_line=None if makes_room else line_before)

    def _count_down(self) -> None:
        """A recent session's forecast says how long its cache will last."""
        entries = self.state.overview.entries
        if self.is_current and entries and time.time() - entries[0].last_active < WORTH_RESUMING:
            self._painter.draw_table()
            self._painter.draw_detail()

    # Lists.

    def _select(self, position: int) -> None:
        self.state.select(position)
        if self.state.pane == SESSIONS:
            self._painter.draw_cursor()
        else:
            self._painter.draw_topics(self.state.pane)
            self._painter.draw_chrome()
            self._painter.draw_sessions(keep_detail_place=False)

    def action_step(self, rows: int) -> None:
        self._select(self.state.position(self.state.pane) + rows)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(self._painter.panes[self.state.pane].page, 1))

    def action_end(self, direction: int) -> None:
        self._select(0 if direction < 0 else sys.maxsize)

    def action_scroll_detail(self, direction: int) -> None:
        detail = self._painter.detail
        detail.move(direction * max(detail.page - 1, 1))

    def action_choose(self) -> None:
        state = self.state
        listing = state.listing
        if self._is_typing:
            self._stop_typing()
        elif state.overview.is_empty:
            self.post_message(Picked(demo_path(FIRST_DEMO)))
        elif state.pane != SESSIONS:
            self._go_to(SESSIONS, keep_topic=True)
        elif listing.selected:
            # The cursor is then on this session after `o`, wherever it has moved to in the list.
            listing.select(listing.position)
            view = _VIEW_FOR_TOPIC.get(listing.topic.pane) if listing.topic else None
            self.post_message(Picked(listing.selected.file.path, view))

    def action_copy_paste(self) -> None:
        copy_paste(self.app, self._paste_at_hand())

    def _paste_at_hand(self) -> str | None:
        """The one that the detail shows."""
        listing = self.state.listing
        if self.state.pane != SESSIONS:
            return listing.topic.paste if listing.topic else None
        record = listing.selected and listing.selected.record
        return findings_of(record, listing.topic)[0].paste if record and record.findings else None

    # Which sessions.

    @property
    def _is_typing(self) -> bool:
        return self._painter.filter.display

    def action_filter(self) -> None:
        field = self._painter.filter
        field.display = True
        self.set_focus(field, scroll_visible=False)
        self._go_to(SESSIONS, keep_topic=self.state.pane == SESSIONS)

    def on_input_changed(self) -> None:
        self.survey.give_way()
        self._apply_filter()

    def _apply_filter(self) -> None:
        typed = self._painter.filter.value.strip()
        if typed != self.state.listing.filter:
            self.state.listing.set_filter(typed)
            self._painter.draw_chrome()
            self._painter.draw_sessions(keep_detail_place=False)

    def _stop_typing(self) -> None:
        self.set_focus(None)
        self._painter.filter.display = False
        self._apply_filter()
        self._painter.draw_chrome()

    def action_back(self) -> None:
        state = self.state
        if not self._is_typing and (state.pane != SESSIONS or state.listing.topic):
            self._go_to(SESSIONS)
        elif self._is_typing or state.listing.filter:
            self._painter.filter.value = ""
            self._stop_typing()
        else:
            self.app.call_next(self.app.run_action, "leave_home")

    def action_sort(self, step: int) -> None:
        columns = {column.heading: column for column, _ in self._painter.table.columns}
        # Even a table too narrow to show the time can be put back in its order.
        headings = list({WHEN.heading: WHEN} | columns)
        current = self.state.listing.column.heading
        position = headings.index(current) + step if current in headings else 0
        self._sort_by(columns.get(headings[position % len(headings)], WHEN))

    def action_reverse(self) -> None:
        listing = self.state.listing
        self._sort_by(listing.column, is_reversed=not listing.is_reversed)

    def _sort_by(self, column: Column, *, is_reversed: bool = False) -> None:
        self.state.listing.sort_by(column, is_reversed=is_reversed)
        self._painter.draw_sessions(keep_line=0, keep_detail_place=False)

    def action_period(self, step: int) -> None:
        self._choose_period(PERIODS[(PERIODS.index(self.state.period) + step) % len(PERIODS)])

    def _choose_period(self, period: Period) -> None:
        self.state.chosen_period = period
        self.survey.choose(period)
        self._painter.draw_chrome()

    # Panes.

    def _go_to(self, pane: str, *, keep_topic: bool = False) -> None:
        if pane != SESSIONS and self._is_typing:
            self._stop_typing()
        self.state.go_to(pane, keep_topic=keep_topic)
        self._painter.detail.move(-self._painter.detail.top)
        self._painter.draw()

    def action_pane(self, name: str) -> None:
        self._go_to(name)

    def action_next_pane(self, step: int) -> None:
        if panes := self._painter.reachable:
            self._go_to(panes[(panes.index(self.state.pane) + step) % len(panes)])

    def action_sideways(self, step: int) -> None:
        if self.state.pane == DAYS:
            self.action_step(step)
        else:
            self.action_next_pane(step)

    def action_help(self) -> None:
        from inspector.tui.home.help import HomeHelp

        self.app.push_screen(HomeHelp(self.state.overview.notes, palette_of(self.app)))

    # The mouse.

    def on_tab_clicked(self, event: TabClicked) -> None:
        if event.name in (*TOPIC_PANES, SESSIONS):
            self._go_to(event.name, keep_topic=True)

    def on_clicked(self, event: Clicked) -> None:
        if self._is_typing:
            self._stop_typing()
        name = event.widget.id or ""
        if name == "header" and (period := chrome.period_at(event.x)):
            self._choose_period(period)
        elif name == "notes":
            self.action_help()
        elif name == TIMELINE and event.double:
            self._go_to(SESSIONS, keep_topic=True)
            self.action_choose()
        elif name == SESSIONS and event.y < 0:
            self._click_heading(self._painter.table.column_at(event.x))
        elif name == DAYS:
            day = self._painter.day_chart and self._painter.day_chart.topic_at(event.x)
            if day:
                self._click_row(DAYS, self.state.topics(DAYS).index(day), double=event.double)
        elif name in (*TOPIC_PANES, SESSIONS):
            self._click_row(name, event.y, double=event.double)

    def _click_heading(self, column: Column) -> None:
        if column.heading == self.state.listing.column.heading:
            self.action_reverse()
        else:
            self._sort_by(column)

    def _click_row(self, pane: str, position: int, *, double: bool) -> None:
        self.state.pane = pane
        self.state.select(position)
        self._go_to(pane, keep_topic=True)
        if double:
            self.action_choose()
