"""Replaying a recording under a what-if. The result is another trace.

    recorded turns  ->  the cache fixes  ->  the budget and policy  ->  simulated turns

Each stage that the what-if needs builds a trace of its own, and its turns are the next stage's input.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from inspector.assembly.policy import FIXES
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn
from inspector.simulation.budgeted import BudgetedReplay
from inspector.simulation.fixes import FixedReplay, with_long_ttl


class Replay:
    """Give it the recorded turns in order. A thread may start at any turn, and then knows nothing from before it."""

    def __init__(self, recording: TraceSnapshot, what_if: WhatIf) -> None:
        _check(what_if)
        self._fixed: FixedReplay | None = None
        self._budgeted: BudgetedReplay | None = None
        if what_if.fixes or not what_if.is_budgeted:
            self._fixed = FixedReplay(recording, what_if.fixes)
            self.trace = self._fixed.trace
        if what_if.is_budgeted:
            self._budgeted = BudgetedReplay(recording.facts, what_if.resolved())
            self.trace = self._budgeted.trace

    def add(self, turn: Turn, budget: int | None) -> None:
        """`budget` is the recorded turn's, and holds unless the what-if has its own."""
        if self._fixed:
            turn = self._fixed.add(turn)
        if self._budgeted:
            self._budgeted.add(turn, budget)


def fixed_turns(recording: TraceSnapshot, fixes: tuple[str, ...]) -> Iterator[Turn]:
    """The turns with the fixes applied, for the cache model alone."""
    if fixes != ("ttl-1h",):
        return map(FixedReplay(recording, fixes).add, recording.turns)
    # A longer lifetime changes no window, so none is built again.
    return (
        replace(turn, origin=turn.recorded, usage=None, miss_reason=None, settings=with_long_ttl(turn.settings))
        for turn in recording.turns
    )


def _check(what_if: WhatIf) -> None:
    for fix in what_if.fixes:
        if fix not in FIXES:
            raise InspectorError(f"unknown fix {fix!r}; the fixes are {', '.join(FIXES)}")
    policy = what_if.resolved()
    if policy.budget and policy.reserve and policy.reserve >= policy.budget:
        raise InspectorError(f"a reserve of {policy.reserve} leaves nothing of a budget of {policy.budget}")
