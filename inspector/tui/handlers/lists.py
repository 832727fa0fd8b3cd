"""Moving in a view's list and its detail, and folding, grouping and sorting the list."""

from __future__ import annotations

from collections.abc import Callable

from inspector.tui.stage import Stage
from inspector.tui.views.cost import CostView
from inspector.tui.views.window import WindowView
from inspector.tui.window_rows import ARRANGEMENTS, Arrangement


class ListKeys:
    def __init__(self, stage: Stage, pick_thread: Callable[[str], None]) -> None:
        self._stage = stage
        self._painter = stage.painter
        self._pick_thread = pick_thread

    def step_row(self, step: int) -> None:
        if self._painter.rows.display:
            self._stage.select(self._painter.selected + step)
        else:
            self._painter.detail.move(step)

    def page_rows(self, direction: int) -> None:
        page = max(self._painter.rows.page, 1)
        self._stage.select(self._painter.selected + direction * page)

    def page_detail(self, direction: int) -> None:
        page = max(self._painter.detail.size.height - 1, 1)
        self._painter.detail.move(direction * page)

    def enlarge_detail(self) -> None:
        self._painter.is_detail_enlarged = not self._painter.is_detail_enlarged
        self._stage.draw()

    def open_evidence(self) -> None:
        state = self._stage.state
        view = self._stage.view
        if view.toggle_fold(self._painter.selected):
            self._stage.draw()
            return
        evidence = view.evidence(self._painter.selected)
        if evidence is None:
            if self._stage.is_on_cost:
                self._stage.zoom_cost(1)
            else:
                self.enlarge_detail()
            return
        if evidence.turn not in state.turns:
            self._pick_thread(evidence.turn.thread.name)
        state.go_to(evidence.turn, evidence.block)
        self._stage.open_view("Window")

    def step_out(self) -> None:
        if self._stage.is_on_cost:
            self._stage.zoom_cost(-1)
        else:
            self._stage.select(self._stage.view.close_around(self._painter.selected))

    def regroup(self, step: int) -> None:
        state = self._stage.state
        if self._stage.is_on_cost:
            state.cost.regroup(step)
            self._stage.open_view(CostView.name)
        else:
            place = ARRANGEMENTS.index(state.arrangement) + step
            self._arrange(ARRANGEMENTS[place % len(ARRANGEMENTS)])

    def sort(self) -> None:
        state = self._stage.state
        if self._stage.is_on_cost:
            self._stage.select(state.cost.sort())
        else:
            self._arrange("prompt" if state.arrangement == "size" else "size")

    def _arrange(self, arrangement: Arrangement) -> None:
        state = self._stage.state
        state.arrangement = arrangement
        state.target = None
        self._stage.open_view(self._painter.view_name if self._painter.follows_turn else WindowView.name)
