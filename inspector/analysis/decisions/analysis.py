"""R3 as an analysis: the fate of each decision, and the audit of each compaction."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.decisions.compactions import Compaction, audit
from inspector.analysis.decisions.findings import compaction_findings, decision_findings
from inspector.analysis.decisions.tracker import DecisionOutcome, DecisionTracker
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.analysis.stale.analysis import StaleResult
from inspector.model.trace import TraceFacts
from inspector.model.turns import Turn


class DecisionResult(Result, frozen=True, kw_only=True, eq=False):
    outcomes: tuple[DecisionOutcome, ...]
    compactions: tuple[Compaction, ...]


class DecisionAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._tracker = DecisionTracker()

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        for turn in turns:
            self._tracker.add(turn)

    def conclude(self, scope: Scope, earlier: Results) -> DecisionResult:
        outcomes = tuple(outcome for outcome in self._tracker.outcomes if scope.covers(outcome.turn))
        compactions = audit(scope.turns, outcomes, earlier.of(StaleResult).sources)
        findings = (*decision_findings(outcomes), *compaction_findings(compactions))
        return DecisionResult(findings=findings, outcomes=outcomes, compactions=compactions)
