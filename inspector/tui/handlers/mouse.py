"""Clicks and the wheel."""

from __future__ import annotations

from inspector.tui import chrome
from inspector.tui.bars import block_at
from inspector.tui.handlers.lists import ListKeys
from inspector.tui.handlers.turns import TurnKeys
from inspector.tui.stage import Stage
from inspector.tui.timeline_grid import position_at
from inspector.tui.views.cost import CostView
from inspector.tui.views.window import WindowView
from inspector.tui.widgets import Clicked, Wheeled


class Mouse:
    def __init__(self, stage: Stage, turns: TurnKeys, lists: ListKeys) -> None:
        self._stage = stage
        self._painter = stage.painter
        self._turns = turns
        self._lists = lists

    def wheel(self, event: Wheeled) -> None:
        if event.widget.id == "timeline" and not self._stage.is_on_cost:
            self._turns.zoom_timeline(event.is_up)

    def click(self, event: Clicked) -> None:
        state = self._stage.state
        view = self._stage.view
        match event.widget.id:
            case "tabs":
                if name := chrome.tab_at(event.x, state, self._painter.width):
                    self._stage.open_view(name)
            case "headline" if event.y < len(self._painter.views_behind_headline):
                self._stage.open_view(self._painter.views_behind_headline[event.y])
            case "timeline" if isinstance(view, CostView):
                self._click_icicle(view, event)
            case "rows" if isinstance(view, CostView) and event.y < 0:
                self._stage.select(view.explorer.sort(view.order_at(event.x, self._painter.rows.width)))
            case "timeline":
                self._stage.go(position_at(state, self._painter.width, event.x))
            case "lead":
                _, turn = state.shown
                if isinstance(view, WindowView) and view.name == WindowView.name and len(turn.window):
                    self._stage.select(view.row_of(block_at(turn, event.x, self._painter.width)))
            case "rows":
                self._stage.select(event.y)
                if event.double:
                    self._lists.open_evidence()

    def _click_icicle(self, view: CostView, event: Clicked) -> None:
        if event.double:
            # The first click has zoomed in, or has selected a leaf.
            if view.was_leaf_clicked:
                self._lists.open_evidence()
        elif (row := view.click_chart(event.x, event.y)) is not None:
            self._stage.select(row)
