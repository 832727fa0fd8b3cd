"""Replaying a recording under a what-if. The result is another trace.

    recorded turns  ->  the cap on results  ->  the budget and policy  ->  the cache fixes  ->  simulated turns

Each stage that the what-if needs builds a trace of its own, and its turns are the next stage's input. The fixes
come last because they change no size, and because a policy would undo the order that they choose.
"""

from typing import Protocol

from inspector.analysis.budgets import Budgets
from inspector.assembly.policy import FIXES, LIFETIMES, Policy
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.agents import agent_of
from inspector.model.trace import Trace, TraceSnapshot
from inspector.model.turns import Turn
from inspector.simulation.budgeted import BudgetedReplay
from inspector.simulation.capped import CappedReplay
from inspector.simulation.compacting import CompactingReplay
from inspector.simulation.fixes import FixedReplay
from inspector.simulation.own_manner import has_recorded_room, own_manner


class _Stage(Protocol):
    trace: Trace

    def add(self, turn: Turn, recorded_budget: int | None) -> Turn:
        """Returns the simulated turn."""


class Replay:
    """Give it the recorded turns in order. A thread may start at any turn, and then knows nothing from before it."""

    def __init__(self, recording: TraceSnapshot, budgets: Budgets, what_if: WhatIf) -> None:
        policy = what_if.resolved()
        _check(policy)
        self._stages: list[_Stage] = []
        if policy.max_result:
            self._stages.append(CappedReplay(recording.facts, policy.max_result))
        affects_room = what_if.is_budgeted or policy.max_result
        if affects_room and (stage := _making_room(recording, budgets, policy)):
            self._stages.append(stage)
        if policy.fixes or not self._stages:
            self._stages.append(FixedReplay(recording, policy.fixes))
        self.trace = self._stages[-1].trace

    def add(self, turn: Turn, budget: int | None) -> None:
        """`budget` is the recorded turn's, and holds unless the what-if has its own."""
        for stage in self._stages:
            turn = stage.add(turn, budget)


def _making_room(recording: TraceSnapshot, budgets: Budgets, policy: Policy) -> _Stage | None:
    """None where the recording's own evictions are all that happens."""
    if policy.imitates and (agent := agent_of(recording)):
        return CompactingReplay(recording, budgets, agent, policy)
    if policy.imitates != "as-recorded":
        return BudgetedReplay(recording.facts, policy)
    if not policy.pin and not policy.drop and has_recorded_room(recording, budgets, policy):
        return None
    manner = own_manner(recording, budgets, policy)
    return BudgetedReplay(recording.facts, manner.policy, keeps_evictions=manner.keeps_evictions)


def _check(policy: Policy) -> None:
    for fix in policy.fixes:
        if fix not in FIXES:
            raise InspectorError(f"unknown fix {fix!r}; the fixes are {', '.join(FIXES)}")
    if set(LIFETIMES) <= set(policy.fixes):
        raise InspectorError(f"{' and '.join(LIFETIMES)} cannot be tried together")
    if policy.max_result is not None and policy.max_result < 1:
        raise InspectorError("the limit for a tool result must be 1 token or more")
    if policy.budget and policy.reserve and policy.reserve >= policy.budget:
        raise InspectorError(f"a reserve of {policy.reserve} leaves nothing of a budget of {policy.budget}")
