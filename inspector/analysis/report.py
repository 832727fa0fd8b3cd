"""Everything that is known about a trace at one moment. Front ends read this and work out no figure of their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from inspector.analysis.budgets import Budgets
from inspector.analysis.cache.analysis import CacheResult
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.analysis import CostResult
from inspector.analysis.cost.bill import Parts, split_of
from inspector.analysis.cost.turn_costs import TurnCost, settled_bill
from inspector.analysis.decisions.analysis import DecisionResult
from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.ledger import Ledger
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding, Runbook
from inspector.analysis.gaps import Gaps, find_gaps
from inspector.analysis.judgement import Judgement
from inspector.analysis.protocol import Results, Scope
from inspector.analysis.runbooks import judge_runbooks
from inspector.analysis.search import Found, PhraseFinder
from inspector.analysis.stale.analysis import StaleResult
from inspector.analysis.stale.states import SourceState
from inspector.analysis.summary import Summary, summarise
from inspector.assembly.what_if import NoEffect, WhatIf
from inspector.errors import InspectorError
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn

Problem = Literal["compaction", "stale", "miss", "eviction", "other"]


class Report(Struct, frozen=True, kw_only=True, eq=False):
    trace: TraceSnapshot
    """The whole trace, also where the report is about one thread."""
    thread: Thread | None
    what_if: WhatIf | None
    """How the trace was simulated. None for a recording."""
    no_effect: tuple[NoEffect, ...] = ()
    """Why the what-if changed nothing, if it did not."""
    turns: tuple[Turn, ...]
    timeline: tuple[Turn, ...]
    """The turns that share one numbering."""
    threads: tuple[Thread, ...]
    budgets: Budgets
    config_path: Path | None
    """The config that was in use. It can change prices and verdicts, so every report names it."""

    summary: Summary
    runbooks: Mapping[Runbook, Judgement]
    gaps: Gaps
    findings: tuple[Finding[Any], ...]
    """Worst first."""
    problems: Mapping[Turn, Problem]
    """The most telling thing that went wrong on each turn where anything did."""
    verdicts: Sequence[Verdict]
    costs: Sequence[TurnCost]
    sources: Sequence[SourceState]
    stale: Sequence[SourceState]
    ledger: Ledger
    decisions: Sequence[DecisionOutcome]
    compactions: Sequence[Compaction]
    finder: PhraseFinder

    def __repr__(self) -> str:
        return f"<Report of {len(self.turns)} turns, {len(self.findings)} findings>"

    @property
    def cwd(self) -> str | None:
        return self.trace.facts.cwd

    @property
    def worst(self) -> Finding[Any] | None:
        """The worst error or warning."""
        if self.findings and self.findings[0].severity != "info":
            return self.findings[0]
        return None

    def verdict(self, turn: Turn) -> Verdict:
        return self.verdicts[turn.index]

    def cost(self, turn: Turn) -> TurnCost:
        return self.costs[turn.index]

    def cost_parts(self) -> Parts | None:
        """What `summary.cost_usd` was paid for, if that is known."""
        if self.summary.cost_usd is None:
            return None
        return split_of([settled_bill(turn, self.costs[turn.index]) for turn in self.turns])

    def turn(self, number: int | None) -> Turn:
        """By its number in the main file, or in the sub-agent's file that was picked. None is the last."""
        if not self.timeline:
            raise InspectorError("the trace has no turns")
        if number is None:
            return self.timeline[-1]
        for turn in self.timeline:
            if turn.number == number:
                return turn
        first, last = self.timeline[0].number, self.timeline[-1].number
        raise InspectorError(f"there is no turn {number} here; the first is {first} and the last {last}")

    def stale_in(self, turn: Turn) -> dict[int, SourceState]:
        """By content key."""
        return {state.block.key: state for state in self.stale if state.stale_at(turn)}

    def find(self, phrase: str) -> Found:
        return self.finder.find(self.trace, self.threads, phrase)

    def prepare_search(self) -> None:
        """Do ahead of time what would make the first search slower than the next."""
        self.finder.prepare(self.trace, self.threads)


def make_report(scope: Scope, results: Results, *, finder: PhraseFinder, what_if: WhatIf | None) -> Report:
    findings = sorted((finding for result in results.all for finding in result.findings), key=Finding.worst_first)
    verdicts = results.of(CacheResult).verdicts
    sources = results.of(StaleResult).sources
    stale = tuple(state for state in sources if state.state == "stale")
    decisions = results.of(DecisionResult)
    in_main_file = tuple(turn for turn in scope.turns if not turn.thread.own_file)
    gaps = find_gaps(scope.trace, scope.turns)
    return Report(
        trace=scope.trace,
        thread=scope.thread,
        what_if=what_if,
        turns=scope.turns,
        timeline=in_main_file or scope.turns,
        threads=tuple(dict.fromkeys(turn.thread for turn in scope.turns)),
        budgets=scope.budgets,
        config_path=scope.config_path,
        summary=summarise(scope, results),
        runbooks=judge_runbooks(scope, results, findings, gaps),
        gaps=gaps,
        findings=tuple(findings),
        problems=_problems(scope.turns, findings, verdicts, stale),
        verdicts=verdicts,
        costs=results.of(CostResult).costs,
        sources=sources,
        stale=stale,
        ledger=decisions.ledger,
        decisions=decisions.outcomes,
        compactions=decisions.compactions,
        finder=finder,
    )


def _problems(
    turns: Sequence[Turn], findings: Sequence[Finding[Any]], verdicts: Sequence[Verdict], stale: Sequence[SourceState]
) -> dict[Turn, Problem]:
    found: dict[Turn, Problem] = {finding.turns[0]: "other" for finding in findings if finding.severity != "info"}
    for turn in turns:
        if turn.compacted:
            found[turn] = "compaction"
        elif turn.evicted and any(eviction.for_space for eviction in turn.evicted):
            found[turn] = "eviction"
        elif verdicts[turn.index].cause not in (None, "below-minimum"):
            found[turn] = "miss"
    for state in stale:
        if state.fails and found.get(state.first_turn) != "compaction":
            found[state.first_turn] = "stale"
    return found
