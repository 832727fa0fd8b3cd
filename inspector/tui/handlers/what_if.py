"""Trying a what-if, and leaving it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from inspector.model.blocks import Block
from inspector.present.savings import NO_SAVING, STILL_REPLAYING
from inspector.tui.simulation_worker import Study
from inspector.tui.stage import Stage
from inspector.tui.view_state import ViewState
from inspector.tui.views.window import WindowView
from inspector.tui.what_if_controller import WhatIfController


class WhatIfKeys:
    def __init__(self, stage: Stage, what_ifs: WhatIfController) -> None:
        self._stage = stage
        self._painter = stage.painter
        self._what_ifs = what_ifs

    def step_budget(self, direction: int) -> None:
        self._what_ifs.step_budget(self._stage.state, up=direction > 0)
        self._stage.draw_what_if()

    def type_budget(self) -> None:
        def set_budget(typed: str) -> None:
            self._what_ifs.set_budget(self._stage.state, typed)
            self._stage.draw_what_if()

        self._stage.ask("Budget in tokens, such as 60k", set_budget)

    def step_reserve(self, direction: int) -> None:
        self._what_ifs.step_reserve(self._stage.state, up=direction > 0)
        self._stage.draw_what_if()

    def next_policy(self) -> None:
        self._what_ifs.next_policy(self._stage.state)
        self._stage.draw_what_if()

    def _change_selected_block(self, change: Callable[[ViewState, Block], None]) -> None:
        view = self._stage.view
        if isinstance(view, WindowView) and (block := view.block(self._painter.selected)):
            change(self._stage.state, block)
            self._stage.draw_what_if()
        else:
            self._stage.tell("Select a block in the Window or Budget view first.")

    def pin_block(self) -> None:
        self._change_selected_block(self._what_ifs.toggle_pin)

    def drop_block(self) -> None:
        self._change_selected_block(self._what_ifs.toggle_drop)

    def try_fix(self) -> None:
        selected = self._stage.view.finding(self._painter.selected)
        if self._what_ifs.try_next_fix(self._stage.state, selected):
            self._stage.draw_what_if()
        else:
            self._stage.tell("No replayable fix would help this trace.")

    def try_saving(self) -> None:
        state = self._stage.state
        if state.savings:
            self._what_ifs.try_next_saving(state)
            self._stage.draw_what_if()
        else:
            self._stage.tell(STILL_REPLAYING if state.savings is None else NO_SAVING)

    def study(self, study: Study) -> None:
        self._what_ifs.toggle_study(self._stage.state, study)
        self._painter.view_name = "Budget"
        self._stage.draw_what_if()

    def save_policy(self) -> None:
        def save(name: str) -> None:
            sheet = self._what_ifs.save(self._stage.state, Path(os.path.expanduser(name)))
            self._stage.tell(f"Wrote {name} and {sheet}.")

        if self._stage.state.what_if.changes_anything and not self._stage.state.working:
            self._stage.ask("Write the policy to", save, "policy.toml")
        else:
            self._stage.tell("Try a budget or a policy first.")

    def back(self) -> None:
        """One thing at a time, and the what-if last."""
        state = self._stage.state
        if self._painter.is_detail_enlarged:
            self._painter.is_detail_enlarged = False
        elif state.study and self._painter.view_name == "Budget":
            state.study = None
        elif self._stage.is_on_cost and state.cost.path:
            self._painter.selected = state.cost.zoom_out(self._painter.selected)
        elif state.phrases.search:
            state.phrases.search = None
        elif state.zoom.span:
            state.zoom.span = None
        else:
            self._what_ifs.leave(state)
            self._stage.draw_what_if()
            return
        self._stage.draw()
