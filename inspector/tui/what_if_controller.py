"""Changes the what-if, has it simulated, and takes in the results."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from inspector.analysis.finding import Finding
from inspector.assembly.policy import POLICIES
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.agents import agent_of
from inspector.model.blocks import Block
from inspector.model.names import is_named, name_of
from inspector.present.figures import parse_tokens
from inspector.session.what_if_run import Workbench
from inspector.tui.simulation_worker import Outcome, Request, Simulated, SimulationWorker, Study
from inspector.tui.trace_worker import TraceUpdate
from inspector.tui.view_state import ViewState

# About four presses halve the budget.
_BUDGET_STEP = 0.85
_LARGEST_BUDGET = 1 << 30
# The tokens that a stepped budget leaves beside the reserve, so that it stays a valid one.
_LEAST_ROOM = 10
# A recorded budget further above the peak than this would take many steps to matter.
_NEAR_THE_PEAK = 1.25
_RESERVES = (0, 256, 512, 1000, 2000, 4000, 8000, 16000, 32000, 64000)


class WhatIfController:
    """Its methods change the `ViewState` that they are given, and draw nothing."""

    def __init__(self, publish: Callable[[Outcome | Exception], object]) -> None:
        """`publish` is called on the worker's thread. Hand each outcome back to `take` on the screen's."""
        self._worker = SimulationWorker(publish)
        self._workbench: Workbench | None = None
        self._request: Request | None = None

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()

    def follow(self, update: TraceUpdate, *, started_over: bool) -> None:
        """If the file is being read from its start, nothing that was asked about it still counts."""
        self._workbench = update.workbench
        if started_over:
            self._send(None)

    def keep_up(self, state: ViewState) -> None:
        """Simulate a recording that has grown. The figures on screen stand until the new ones come."""
        if not state.what_if.changes_anything:
            return
        if state.simulated is None:
            _mark_out_of_date(state)
        self._ask(state)

    def take(self, state: ViewState, outcome: Outcome) -> bool:
        """False if the outcome answers a request that has been given up."""
        if outcome.request is not self._request:
            return False
        if not isinstance(outcome, Simulated):
            state.trials = outcome.trials
            state.study_finished = outcome.finished
        elif outcome.is_preview:
            state.preview = outcome.report
        else:
            state.simulated = outcome.report
            state.preview = None
            state.working = False
        return True

    def change_to(self, state: ViewState, what_if: WhatIf) -> None:
        state.what_if = what_if
        state.preview = None
        _mark_out_of_date(state)
        if not what_if.changes_anything:
            state.simulated = None
        self._ask(state)

    def _ask(self, state: ViewState) -> None:
        study = None if state.study_finished else state.study
        if self._workbench is None or not (state.what_if.changes_anything or study):
            self._send(None)
            return
        request = Request(
            workbench=self._workbench,
            recording=state.recording,
            what_if=state.what_if,
            turn_on_screen=state.turn.recorded,
            study=study,
        )
        self._send(request)

    def _send(self, request: Request | None) -> None:
        self._request = request
        self._worker.ask(request)

    def step_budget(self, state: ViewState, *, up: bool) -> None:
        factor = 1 / _BUDGET_STEP if up else _BUDGET_STEP
        two_digits = int(float(f"{_budget_in_force(state) * factor:.2g}"))
        least = (state.what_if.resolved().reserve or 0) + _LEAST_ROOM
        budget = min(max(two_digits, least), _LARGEST_BUDGET)
        self.change_to(state, replace(state.what_if, budget=budget))

    def set_budget(self, state: ViewState, typed: str) -> None:
        budget = parse_tokens(typed)
        if not budget:
            raise InspectorError("A budget is a number of tokens, such as 8000 or 60k.")
        self.change_to(state, replace(state.what_if, budget=budget))

    def step_reserve(self, state: ViewState, *, up: bool) -> None:
        budget = _budget_in_force(state)
        now = _reserve_in_force(state)
        if up:
            reserve = min((step for step in _RESERVES if now < step < budget), default=now)
        else:
            reserve = max((step for step in _RESERVES if step < now), default=now)
        self.change_to(state, replace(state.what_if, budget=budget, reserve=reserve))

    def next_policy(self, state: ViewState) -> None:
        """The budget, the reserve and what is pinned or dropped all stay."""
        now = state.what_if.resolved()
        names = list(POLICIES)
        name = names[0]
        if now.name in names:
            name = names[(names.index(now.name) + 1) % len(names)]
        policy = replace(POLICIES[name], pin=now.pin, drop=now.drop)
        self.change_to(
            state, replace(state.what_if, policy=policy, budget=_budget_in_force(state), reserve=now.reserve)
        )

    def toggle_pin(self, state: ViewState, block: Block) -> None:
        name = name_of(block, state.report.cwd)
        policy = state.what_if.resolved()
        policy = replace(policy, pin=_toggled(policy.pin, name), drop=_without(policy.drop, name))
        state.target = block
        self.change_to(state, replace(state.what_if, policy=policy).unpacked())

    def toggle_drop(self, state: ViewState, block: Block) -> None:
        name = name_of(block, state.report.cwd)
        policy = state.what_if.resolved()
        policy = replace(policy, pin=_without(policy.pin, name), drop=_toggled(policy.drop, name))
        state.target = block
        self.change_to(state, replace(state.what_if, policy=policy).unpacked())

    def try_next_fix(self, state: ViewState, selected: Finding[Any] | None) -> bool:
        """Add a fix that helps, the selected finding's first, or undo them once all are in. False if there is none."""
        findings = state.recording.findings
        preferred = [finding for finding in findings if selected and finding.code == selected.code]
        applied = state.what_if.fixes
        for finding in (*preferred, *findings):
            if new := [fix for fix in finding.fixes if fix not in applied]:
                self.change_to(state, replace(state.what_if, fixes=(*applied, *new)))
                return True
        if applied:
            self.change_to(state, replace(state.what_if, fixes=()))
        return bool(applied)

    def try_next_saving(self, state: ViewState) -> None:
        """After the last comes the recording again."""
        what_ifs = [saving.change.what_if for saving in state.savings or ()]
        place = what_ifs.index(state.what_if) + 1 if state.what_if in what_ifs else 0
        self.change_to(state, [*what_ifs, WhatIf()][place])

    def toggle_study(self, state: ViewState, study: Study) -> None:
        state.study = None if state.study == study else study
        what_if = state.what_if
        if state.study == "compare":
            what_if = replace(what_if, budget=_budget_in_force(state))
        self.change_to(state, what_if)

    def leave(self, state: ViewState) -> None:
        state.study = None
        self.change_to(state, WhatIf())

    def save(self, state: ViewState, path: Path) -> Path:
        """Write the policy. Returns the path of its design sheet."""
        from inspector.present.design_sheet import save_design

        return save_design(path, state.what_if.resolved(), state.recording, state.report)


def _mark_out_of_date(state: ViewState) -> None:
    state.working = state.what_if.changes_anything
    state.trials = ()
    state.study_finished = False


def _budget_in_force(state: ViewState) -> int:
    """Where a step starts from: the what-if's budget, else the recorded one, else the least that holds the peak."""
    if chosen := state.what_if.resolved().budget:
        return chosen
    peak = state.recording.summary.peak_tokens or 1
    if agent := agent_of(state.recording.trace):
        peak = agent.window_for(peak)
    recorded = state.recording.budgets.of(state.turn.recorded)
    if recorded and recorded <= peak * _NEAR_THE_PEAK:
        return recorded
    return peak


def _reserve_in_force(state: ViewState) -> int:
    chosen = state.what_if.resolved().reserve
    if chosen is not None:
        return chosen
    return state.turn.reserve if state.recording.trace.facts.declares_lanes else 0


def _without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if not is_named(name, (other,)))


def _toggled(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return _without(names, name) if is_named(name, names) else (*names, name)
