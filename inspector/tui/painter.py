"""Lays a `ViewState` out in the main screen's widgets."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen

from inspector.tui import chrome
from inspector.tui.forecast_line import ForecastLine
from inspector.tui.palette import Palette
from inspector.tui.text import Part, line
from inspector.tui.timeline import timeline_lines
from inspector.tui.view_state import ViewState
from inspector.tui.views.budget import BudgetView
from inspector.tui.views.cache import CacheView
from inspector.tui.views.cost import CostView
from inspector.tui.views.evictions import EvictionsView
from inspector.tui.views.findings import FindingsView
from inspector.tui.views.stale import StaleView
from inspector.tui.views.view import View
from inspector.tui.views.window import WindowView
from inspector.tui.widgets import Box, Lines, Prose, Rows, row_within

_VIEWS: dict[str, type[View]] = {
    view.name: view for view in (WindowView, CacheView, StaleView, EvictionsView, BudgetView, FindingsView, CostView)
}

# In cells.
_PADDING = 2
_NARROWEST = 20
# In percent.
_WHOLE_WIDTH = 100
# In lines. From this height on there is room for gaps, the chart's title and a second line of headline.
_TALL = 34
_VERY_TALL = 44
_HEADLINE_LINES = 2
# The chart gets a third of what the frame and a usual lead leave, within bounds.
_FRAME_LINES = 12
_USUAL_LEAD_LINES = 4
_TALL_LEAD_LINES = 6
_HIGHEST_CHART = 12
# A lower one has room for too few lanes. Only a screen of under 24 lines gets it.
_LOWEST_CHART = 3
_LINES_A_CHART_ROW = 8


class Painter:
    """It keeps the view, the row and the detail's size, which outlast the state when a file is emptied."""

    def __init__(self, screen: Screen[None], title: str) -> None:
        self.view_name = WindowView.name
        self.selected = 0
        self.is_detail_enlarged = False
        self.views_behind_headline: list[str] = []
        """For each of its lines, the view that says more."""
        self.rows = Rows("rows")
        self.detail = Prose("detail")
        self.forecast = ForecastLine()
        self._screen = screen
        self._title = title
        self._header = Lines("header")
        self._tabs = Lines("tabs")
        self._headline = Lines("headline")
        self._timeline = Lines("timeline")
        self._lead = Lines("lead")
        self._footer = Lines("footer")
        self._view: View | None = None
        self._view_made_from: object = None

    def compose(self) -> ComposeResult:
        yield from (self._header, self._tabs, self._headline, self._timeline, self._lead)
        yield Box(self.rows, self.detail, id="panes")
        yield self.forecast
        yield self._footer

    @property
    def width(self) -> int:
        """Of the lines above and below the panes."""
        return max(self._screen.size.width - _PADDING, _NARROWEST)

    @property
    def follows_turn(self) -> bool:
        return _VIEWS[self.view_name].follows_turn

    def open_view(self, name: str) -> None:
        self.view_name = name
        self.selected = 0
        self.rows.rewind()
        self.is_detail_enlarged = False

    def view(self, state: ViewState) -> View:
        """The open view. It is made again when what it was made from has changed, and its row stays selected."""
        kind = _VIEWS[self.view_name]
        shown = state.shown if kind.follows_turn else None
        made_from = (kind, state, state.report, state.palette, state.arrangement, shown)
        if self._view is None or made_from != self._view_made_from:
            earlier = self._view
            self._view = kind(state)
            self._view_made_from = made_from
            if earlier and type(earlier) is kind and self.selected < earlier.row_count:
                moved_to = self._view.row_after(earlier, self.selected)
                self.selected = self.selected if moved_to is None else moved_to
        return self._view

    def draw(self, state: ViewState, status: Sequence[Part], *, reselect: bool, keep_place: bool) -> None:
        """`reselect` lets the view choose the row that suits the turn. `keep_place` leaves the detail scrolled."""
        view = self.view(state)
        width = self.width
        tall = self._screen.size.height >= _TALL
        gap = [line()] if tall else []
        if reselect and (suited := view.row_for_turn()) is not None:
            self.selected = suited
        selected = self.selected = row_within(self.selected, view.row_count)

        self.draw_header(state, status)
        spare = [line()] if self._screen.size.height >= _VERY_TALL else []
        self._tabs.show([chrome.tabs(self.view_name, state, width), *spare])
        headline = self._headline_lines(state, tall)
        money: list[Text] = []
        fault: list[Text] = []
        if not (view.tells_of_money or self.is_detail_enlarged):
            money = chrome.money_lines(state, width)
            fault = chrome.fault_lines(state, tall=tall)
        self._headline.show([*headline, *money, *fault, *gap])
        leads_with = CostView.name if chrome.leads_with_money(state) else FindingsView.name
        self.views_behind_headline = [leads_with] * len(headline)
        self.views_behind_headline += [CostView.name] * len(money) + [FindingsView.name] * len(fault)
        if self.is_detail_enlarged:
            self._timeline.show([])
            self._lead.show([])
        else:
            lead = [*view.lead(width, tall), *gap]
            chart = view.chart(width, tall, selected)
            if chart is None:
                height = self._chart_height(state, len(lead), tall, len(money) + len(fault))
                chart = timeline_lines(
                    state, width, height, by_cost=view.charts_cost, with_title=tall, with_lanes=not view.names_lanes
                )
            self._timeline.show([*chart, *gap])
            self._lead.show(lead)
        self._footer.show([chrome.footer(self._offered_actions(state, view), state.palette, width)])

        self._divide_panes(view.list_percent(width), shows_list=not (self.is_detail_enlarged or view.needs_full_width))
        self.rows.heading = view.heading
        self.rows.below = view.below_rows
        self.rows.set_title(view.rows_title)
        place = f"{selected + 1:,} of {view.row_count:,}"
        self.rows.set_subtitle(f"{place} · {view.unit}" if view.unit else place)
        self.rows.show(view.row_count, view.row, selected, state.palette.selected)
        self.detail.set_title(view.detail_title(selected))
        self.detail.show(lambda room: view.detail(selected, room), keep_place=keep_place and not reselect)

    def draw_header(self, state: ViewState, status: Sequence[Part]) -> None:
        self._header.show([chrome.header(self._title, state, status, self.width)])

    def _divide_panes(self, list_percent: int, *, shows_list: bool) -> None:
        self.rows.display = shows_list
        self.rows.styles.width = f"{list_percent}%"
        self.detail.display = not shows_list or list_percent < _WHOLE_WIDTH

    def draw_loading(self, palette: Palette) -> None:
        self._draw_without_trace("Loading", [], palette)

    def draw_waiting(self, reason: str, palette: Palette) -> None:
        promise = line(("It will show here as soon as there is something to show.", palette.quiet))
        self._draw_without_trace("Waiting", [line(reason), promise], palette)

    def _draw_without_trace(self, title: str, lines: list[Text], palette: Palette) -> None:
        self._header.show([line((self._title, "bold"))])
        for part in (self._tabs, self._headline, self._timeline, self._lead):
            part.show([])
        self._footer.show([chrome.footer([], palette, self.width)])
        self._divide_panes(0, shows_list=False)
        self.detail.set_title(title)
        self.detail.show(lambda _width: lines)

    def _headline_lines(self, state: ViewState, tall: bool) -> list[Text]:
        headline = chrome.headline_line(state, self.width, is_on_cost=self.view_name == CostView.name)
        if not tall:
            return [headline]
        return headline.wrap(self._screen.app.console, self.width, no_wrap=False)[:_HEADLINE_LINES]

    def _chart_height(self, state: ViewState, lead_lines: int, tall: bool, more_headlines: int) -> int:
        usual_lead = _TALL_LEAD_LINES if tall else _USUAL_LEAD_LINES
        height = min((self._screen.size.height - _FRAME_LINES) // 3, _HIGHEST_CHART) - more_headlines
        # The chart pays for the phrases' bands and a long lead, so that the panes keep their lines.
        height -= bool(state.probed.by_position(state.report))
        height -= len(state.phrases.followed) + max(lead_lines - usual_lead, 0)
        return max(height, min(self._screen.size.height // _LINES_A_CHART_ROW, _LOWEST_CHART), 1)

    def _offered_actions(self, state: ViewState, view: View) -> list[str]:
        """For the footer, the most useful first."""
        names = []
        if (
            self.is_detail_enlarged
            or state.phrases.search
            or state.zoom.span
            or state.study
            or state.what_if.changes_anything
        ):
            names.append("back")
        if state.tried_saving:
            names.append("copy_paste")
        if state.phrases.search:
            names.append("pin_phrase")
        has_fix = state.what_if.fixes or any(finding.gain for finding in state.recording.findings)
        is_of_use = {
            "try_fix": has_fix,
            "try_saving": state.savings,
            "copy_paste": view.paste(self.selected),
        }
        names += [name for name in view.offered_keys if is_of_use.get(name, True)]
        if state.has_threads:
            names.append("pick_thread")
        if not view.steps_through_turns:
            return [*names, "enlarge_detail", "sessions"]
        return [*names, "next_row", "scroll_down", "next_turn", "next_problem", "find", "enlarge_detail", "sessions"]
