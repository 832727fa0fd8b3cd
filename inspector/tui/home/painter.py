"""Lays a `HomeState` out in the home screen's widgets."""

from __future__ import annotations

import time
from datetime import date
from functools import partial
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from inspector.present.figures import plural
from inspector.present.savings import NO_SAVING, STILL_REPLAYING
from inspector.tui.chrome import footer, progress_bar
from inspector.tui.home import chrome, detail
from inspector.tui.home.actions import ACTIONS
from inspector.tui.home.day_chart import DayChart
from inspector.tui.home.figures import moment_name
from inspector.tui.home.layout import Slot, slots_for
from inspector.tui.home.panes import (
    DAYS,
    DETAIL,
    FINDINGS,
    NO_ROW,
    SAVINGS,
    SESSIONS,
    TIMELINE,
    TITLE_MARGIN,
    TOPIC_PANES,
    Pane,
)
from inspector.tui.home.state import HomeState
from inspector.tui.home.table import Table
from inspector.tui.home.timeline import legend, timeline_lines
from inspector.tui.home.topic_rows import TopicRows
from inspector.tui.palette import Palette, palette_of
from inspector.tui.text import line, spread
from inspector.tui.widgets import Lines, Prose

# In cells: a line's padding; a pane's border, padding and scroll bar. In lines: its border.
_PADDING = 2
_BESIDE_CONTENT = 4
_BORDER_LINES = 2
# In cells: the footer's slash, and its keys.
_BEFORE_FILTER = 3
_AFTER_FILTER = 24
_WELCOME_WIDTH = 76
_WELCOME_HEIGHT = 18


class Painter:
    def __init__(self, screen: Screen[Any], state: HomeState) -> None:
        self.panes = {name: Pane(name) for name in (*TOPIC_PANES, SESSIONS, TIMELINE)}
        self.detail = Prose(DETAIL)
        self.filter = Input(placeholder="anything you typed, a project, a model or an id", select_on_focus=False)
        self.filter.cursor_blink = False
        self.filter.display = False
        self.day_chart: DayChart | None = None
        self._screen = screen
        self._state = state
        self._lines = {name: Lines(name) for name in ("header", "summary", "notes", "footer")}
        self._welcome = Prose("welcome")
        self._slots: list[Slot] = []
        self._regions: dict[Widget, Region | None] = {}
        self._last_active = [FINDINGS]
        """Of panes that share a place, the one that was active last is in front."""

    def compose(self) -> ComposeResult:
        yield from (*self._lines.values(), *self.panes.values(), self.detail, self._welcome, self.filter)

    @property
    def reachable(self) -> list[str]:
        """The panes that the cursor can go to, in the order of reading."""
        return [name for slot in self._slots for name in slot.names if name not in (TIMELINE, DETAIL)]

    @property
    def table(self) -> Table:
        return Table(self._state.listing, self._inside(SESSIONS).width, self._palette)

    @property
    def _palette(self) -> Palette:
        return palette_of(self._screen.app)

    def draw(self, *, keep_line: int | None = None) -> None:
        """`keep_line` is where in its pane the selected session is to stay."""
        self._arrange()
        self.draw_chrome()
        if self._state.overview.is_empty:
            self._welcome.show(lambda _width: chrome.welcome(self._state.listing.folder, self._palette))
            return
        for slot in self._slots:
            if slot.names[0] in TOPIC_PANES:
                self.draw_topics(self._in_front(slot))
        self.draw_sessions(keep_line=keep_line)

    # Places.

    def _arrange(self) -> None:
        state = self._state
        overview = state.overview
        width, height = size = self._screen.size
        self._slots = []
        places: dict[Widget, Region] = {
            self._lines["header"]: Region(0, 0, width, 1),
            self._lines["footer"]: Region(0, height - 1, width, 1),
        }
        if overview.is_empty:
            box = Region(0, 0, min(_WELCOME_WIDTH, width), max(min(_WELCOME_HEIGHT, height - 2), 0))
            places[self._welcome] = box.translate(((width - box.width) // 2, (height - box.height) // 2))
        else:
            places[self._lines["summary"]] = Region(0, 1, width, 1)
            if overview.lacks_some:
                places[self._lines["notes"]] = Region(0, height - 2, width, 1)
            self._slots = slots_for(
                size,
                sessions=len(overview.entries),
                lines_below=2 if overview.lacks_some else 1,
                detail_alone=state.advice is not None,
            )
        if state.pane not in self.reachable:
            state.go_to(SESSIONS)
        self._last_active = [state.pane, *(name for name in self._last_active if name != state.pane)]
        for slot in self._slots:
            name = self._in_front(slot)
            places[self.detail if name == DETAIL else self.panes[name]] = slot.region
        for widget in (*self._lines.values(), *self.panes.values(), self.detail, self._welcome):
            self._place(widget, places.get(widget))
        self.filter.styles.offset = (_BEFORE_FILTER, height - 1)
        self.filter.styles.width = max(width - _BEFORE_FILTER - _AFTER_FILTER, 1)
        for name, pane in self.panes.items():
            pane.set_active(name == state.pane)

    def _in_front(self, slot: Slot) -> str:
        return next((name for name in self._last_active if name in slot.names), slot.names[0])

    def _place(self, widget: Widget, region: Region | None) -> None:
        if widget in self._regions and self._regions[widget] == region:
            return
        self._regions[widget] = region
        widget.display = region is not None
        if region:
            widget.styles.offset = region.offset
            widget.styles.width, widget.styles.height = region.size

    def _inside(self, name: str) -> Region:
        """Known before Textual has laid the pane out."""
        region = self._regions.get(self.panes[name]) or Region()
        return Region(0, 0, max(region.width - _BESIDE_CONTENT, 1), max(region.height - _BORDER_LINES, 1))

    # Contents.

    def draw_chrome(self) -> None:
        state = self._state
        palette = self._palette
        width = self._screen.size.width - _PADDING
        self._lines["header"].show([chrome.header(state.overview, state.period, state.listing.folder, palette, width)])
        self._lines["summary"].show([chrome.summary(state.overview, state.listing.noun, palette, width)])
        self._lines["notes"].show([chrome.notes_line(state.overview, palette, width)])
        self._lines["footer"].show([self._footer(width)])

    def _footer(self, width: int) -> Text:
        state = self._state
        palette = self._palette
        if self.filter.display:
            return spread(
                line(palette.key("/")), line(palette.key("enter"), " keep  ", palette.key("esc"), " clear"), width
            )
        if state.overview.is_empty:
            names = ["choose"]
        elif state.pane == SESSIONS:
            is_narrowed = state.listing.topic or state.listing.filter
            names = ["next_row", "choose", *["back"] * bool(is_narrowed), "filter", "sort", "period", "next_pane"]
        else:
            can_copy = state.advice and state.advice.paste
            move = "sideways" if state.pane == DAYS else "next_row"
            names = [move, "keep_topic", *["copy_paste"] * bool(can_copy), "next_pane", "back", "period"]
        return footer(names, palette, width, ACTIONS)

    def draw_topics(self, name: str) -> None:
        state = self._state
        palette = self._palette
        pane = self.panes[name]
        slot = next((slot for slot in self._slots if name in slot.names), None)
        if slot is None:
            return
        topics = state.topics(name)
        is_chosen = state.listing.topic is not None and state.listing.topic.pane == name
        position = state.position(name) if is_chosen else NO_ROW
        if name == DAYS:
            self.day_chart = None
        if not topics:
            pane.show_lines(self._instead_of_topics(name))
        elif name == DAYS:
            self._draw_days(position)
        else:
            pane.show(len(topics), TopicRows(topics, palette).row, position, palette.selected)
        pane.set_frame(pane.tabs(slot.names, palette, slot.region.width), self._remark(name, slot))

    def _remark(self, name: str, slot: Slot) -> Text:
        """For a pane's lower edge."""
        palette = self._palette
        replays = self._state.replays
        if name == DAYS and self.day_chart and self.day_chart.skips_days:
            return line(("idle days left out", palette.quiet))
        if name == SAVINGS and replays and replays.not_replayed:
            return line((f"{plural(replays.not_replayed, 'session')} could not be replayed", palette.warn))
        best = next(iter(self._state.topics(SAVINGS)), None)
        if name != SAVINGS and SAVINGS in slot.names and best and not best.severity:
            return line((f"↓ Save {best.figure}: {best.label}", palette.good))
        return line()

    def _draw_days(self, position: int) -> None:
        days = self._state.topics(DAYS)
        selected = None if position == NO_ROW else days[position]
        inside = self._inside(DAYS)
        since = self._state.overview.totals.since
        first_day = None if since is None else date.fromtimestamp(since)
        self.day_chart = DayChart(days, first_day, width=inside.width, near=selected)
        self.panes[DAYS].show_lines(self.day_chart.lines(inside.height, selected, self._palette))

    def _instead_of_topics(self, name: str) -> list[Text]:
        state = self._state
        palette = self._palette
        replays = state.replays
        if state.overview.unread:
            sentence = "Savings come after the totals." if name == SAVINGS else "Reading…"
        elif not state.overview.totals.sessions:
            sentence = "No calls in this period."
        elif name == SAVINGS and (replays is None or replays.savings is None):
            share = replays.share_done if replays else 0
            return [line((STILL_REPLAYING, palette.quiet)), line(*progress_bar(share, palette))]
        else:
            sentence = {SAVINGS: NO_SAVING, FINDINGS: "No findings. Open a session to see what could be examined."}.get(
                name, "The calls have no times."
            )
        return list(
            line((sentence, palette.quiet)).wrap(self._screen.app.console, self._inside(name).width, no_wrap=False)
        )

    def draw_sessions(self, *, keep_line: int | None = None, keep_detail_place: bool = True) -> None:
        self.draw_table(keep_line=keep_line)
        self._draw_timeline()
        self.draw_detail(keep_place=keep_detail_place)

    def draw_cursor(self) -> None:
        if self._state.listing.entries:
            self.panes[SESSIONS].select(self._state.listing.position)
            self._draw_timeline()
            self.draw_detail(keep_place=False)

    def draw_table(self, *, keep_line: int | None = None) -> None:
        listing = self._state.listing
        palette = self._palette
        pane = self.panes[SESSIONS]
        table = self.table
        heading = table.heading()
        pane.heading = lambda _width: heading
        pane.set_frame(table.title(), table.subtitle())
        if listing.entries:
            style = palette.selected if self._state.pane == SESSIONS else ""
            pane.show(len(listing.entries), table.row, listing.position, style)
            if keep_line is not None:
                pane.move(listing.position - keep_line - pane.top)
        else:
            pane.show_lines([table.nothing()])

    def _draw_timeline(self) -> None:
        pane = self.panes[TIMELINE]
        if not pane.display:
            return
        palette = self._palette
        entry = self._state.listing.selected
        title = line(("Timeline", "bold"))
        if entry is None or entry.record is None:
            pane.set_frame(title, line())
            pane.show_lines([])
            return
        inside = self._inside(TIMELINE)
        timeline = entry.record.timeline()
        when = " ".join(moment_name(entry.last_active, time.time(), with_time=True).split())
        room = inside.width + _BESIDE_CONTENT - 2 * TITLE_MARGIN
        for fact in (when, plural(entry.record.turns, "turn"), entry.record.agent):
            if title.cell_len + len(f" · {fact}") <= room:
                title.append_text(line((f" · {fact}", palette.quiet)))
        pane.set_frame(title, legend(timeline, room, palette))
        pane.show_lines(timeline_lines(timeline, inside.width, inside.height, palette))

    def draw_detail(self, *, keep_place: bool = True) -> None:
        listing = self._state.listing
        palette = self._palette
        topic = listing.topic
        if topic and self._state.pane != SESSIONS:
            self.detail.set_title(f"{topic.label} · {plural(len(topic.sessions), listing.noun)}")
            self.detail.show(lambda width: detail.about_topic(topic, width, palette), keep_place)
        elif entry := listing.selected:
            words = listing.filter.casefold().split()
            self.detail.set_title(entry.title)
            self.detail.show(
                partial(detail.about_session, listing.row(entry), topic, words, palette=palette), keep_place
            )
        else:
            self.detail.set_title("")
            self.detail.show(lambda _width: ())
