"""R2: which sources in a window are past their condition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from inspector.analysis.finding import Finding
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.analysis.stale.findings import (
    dangling_finding,
    source_findings,
    stale_name_finding,
    stale_write_findings,
    unconditioned_findings,
)
from inspector.analysis.stale.judge import judge_copies
from inspector.analysis.stale.stale_names import stale_uses
from inspector.analysis.stale.states import SourceState
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.trace import TraceFacts
from inspector.model.turns import Turn


class StaleResult(Result, frozen=True, kw_only=True, eq=False):
    sources: tuple[SourceState, ...]
    """Those of the thread in scope, in the order that they arrived."""


class StaleAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._tracker = SourceTracker(setup.config.sources)

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        self._tracker.cwd = facts.cwd or ""
        for turn in turns:
            self._tracker.add(turn)

    def conclude(self, scope: Scope, earlier: Results) -> StaleResult:
        # All threads are judged, since a file of any of them can show that the root is this trace's project.
        judged = judge_copies(self._tracker, scope.project, scope.trace)
        states = {copy: state for copy, state in judged.states.items() if scope.covers(state.first)}
        sources = tuple(states.values())
        findings: list[Finding[Any]] = list(source_findings(sources, scope.trace))
        findings += map(stale_name_finding, stale_uses(states, scope.trace))
        findings += stale_write_findings([(states[copy], each) for copy, each in judged.overwrites if copy in states])
        findings += [dangling_finding(read) for read in self._tracker.dangling if scope.covers(read.turn)]
        if scope.trace.facts.declares_lanes:
            findings += unconditioned_findings(scope.turns, sources)
        return StaleResult(findings=tuple(findings), sources=sources)
