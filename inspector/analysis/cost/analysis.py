"""What each turn cost, and the totals. It is listed after the cache analysis, whose predictions it prices."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.cache.analysis import CacheResult, verdicts_in
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.gaps import CostGap, merged, trace_gaps
from inspector.analysis.cost.turn_costs import TurnCost, total, turn_cost
from inspector.analysis.gain import PredictedRun
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.model.trace import TraceFacts
from inspector.model.turns import Thread, Turn


class CostResult(Result, frozen=True, kw_only=True, eq=False):
    costs: tuple[TurnCost, ...]
    """For every turn of the trace, by `turn.index`."""
    paid: float | None
    """For the turns in scope, as is `predicted`."""
    predicted: PredictedRun
    gaps: tuple[CostGap, ...]


class CostAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._prices = setup.prices
        self._costs: list[TurnCost] = []
        self._newest: dict[Thread, int] = {}
        """The index of each thread's newest turn."""
        self._unsettled: list[int] = []
        """The turns that were their thread's newest when they were priced. Their replies may have grown since."""

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        for turn in turns:
            self._newest[turn.thread] = turn.index

    def conclude(self, scope: Scope, earlier: Results) -> CostResult:
        verdicts = earlier.of(CacheResult).verdicts
        self._catch_up(verdicts)
        in_scope = verdicts_in(scope, verdicts)
        # A call that was refused is free, but a trace of nothing else says nothing of what its work costs.
        costs = [self._costs[each.turn.index] for each in in_scope if each.turn.usage or not each.turn.failed]
        sold = [cost for cost in costs if not cost.local]
        return CostResult(
            findings=(),
            costs=tuple(self._costs),
            paid=total([cost.paid for cost in sold]),
            predicted=predicted_run(in_scope, [cost.predicted for cost in sold]),
            gaps=merged([gap for cost in sold for gap in cost.gaps] + trace_gaps(scope)) if sold else (),
        )

    def _catch_up(self, verdicts: Sequence[Verdict]) -> None:
        for index in self._unsettled:
            self._costs[index] = self._price(verdicts[index])
        self._costs += map(self._price, verdicts[len(self._costs) :])
        self._unsettled = list(self._newest.values())
        self._prices.save()

    def _price(self, verdict: Verdict) -> TurnCost:
        return turn_cost(verdict.turn, verdict.prediction, self._prices)


def predicted_run(verdicts: Sequence[Verdict], costs: Sequence[float | None]) -> PredictedRun:
    """The sums over these turns, given their predicted costs. A failed call counts for nothing."""
    accepted = [verdict for verdict in verdicts if not verdict.turn.failed]
    return PredictedRun(
        read=sum(verdict.prediction.read for verdict in accepted),
        prompt=sum(verdict.turn.window.tokens for verdict in accepted),
        cost=total(costs),
    )
