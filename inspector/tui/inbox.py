"""Brings the workers' news into the `ViewState`."""

from __future__ import annotations

from typing import Literal

from inspector.assembly.what_if import WhatIf
from inspector.tui.palette import Palette
from inspector.tui.savings_worker import Saved
from inspector.tui.simulation_worker import Outcome
from inspector.tui.trace_worker import TraceUpdate
from inspector.tui.view_state import ViewState
from inspector.tui.what_if_controller import WhatIfController

Replaced = Literal["trace", "window", "figures"]
"""The most that some news replaced on screen: the whole trace, the turn's window, or only the figures around it."""


class Inbox:
    def __init__(self, what_ifs: WhatIfController, first_what_if: WhatIf) -> None:
        self.update: TraceUpdate | None = None
        """The latest."""
        self.state: ViewState | None = None
        """None while there is no turn to show."""
        self._saved: Saved | None = None
        self._what_ifs = what_ifs
        self._waiting_what_if = first_what_if
        self._what_if_to_restore: WhatIf | None = None
        """One that was on screen when the file was read again. Its return is no news to the user."""

    def take_update(self, update: TraceUpdate, palette: Palette) -> Replaced:
        started_over = self.update is None or self.update.reading != update.reading
        self.update = update
        if self.state and self._saved and not self._saved.holds_for(update):
            self.state.savings = None
        self._what_ifs.follow(update, started_over=started_over)
        if update.report is None:
            if self.state:
                self._waiting_what_if = self.state.what_if
            self.state = None
            return "trace"

        replaced: Replaced = "trace"
        if self.state is None:
            self.state = ViewState(recording=update.report, palette=palette, what_if=self._waiting_what_if)
        elif started_over:
            if self.state.start_over(update.report):
                replaced = "figures"
                self._what_if_to_restore = self.state.what_if
            self._what_ifs.change_to(self.state, self.state.what_if)
        else:
            index_before = self.state.turn.index
            self.state.recording = update.report
            replaced = "figures" if self.state.turn.index == index_before else "window"
        if update.progress is None:
            self._what_ifs.keep_up(self.state)
        return replaced

    def take_savings(self, saved: Saved) -> None:
        if self.state and saved.holds_for(self.update):
            self._saved = saved
            self.state.savings = saved.savings

    def take_outcome(self, outcome: Outcome) -> Replaced | None:
        """None if it came too late to be of use."""
        state = self.state
        if state is None:
            return None
        index_before = state.turn.index
        is_new = state.working and state.what_if is not self._what_if_to_restore
        if not self._what_ifs.take(state, outcome):
            return None
        return "window" if is_new or state.turn.index != index_before else "figures"
