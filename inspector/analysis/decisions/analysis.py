"""R3 as an analysis: the ledger of what the person said, the fate of each decision, and each compaction's audit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from inspector.analysis.decisions.compactions import Compaction, audit
from inspector.analysis.decisions.findings import compaction_findings, decision_findings, file_findings, said_findings
from inspector.analysis.decisions.instruction_files import InstructionWatch
from inspector.analysis.decisions.ledger import Cut, Ledger, ThreadLedger
from inspector.analysis.decisions.tracker import DecisionOutcome, DecisionTracker
from inspector.analysis.finding import Finding
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.analysis.stale.analysis import StaleResult
from inspector.model.agents import AGENTS, CLAUDE_CODE, CLAUDE_STREAM, CODEX, GEMINI_CLI
from inspector.model.trace import TraceFacts
from inspector.model.turns import Thread, Turn

# Their session files leave out the instruction file that they load by themselves. Codex's and Gemini CLI's show it.
_RELOADED_UNSEEN: dict[str, str] = {
    agent.key: agent.instruction_file for agent in AGENTS if agent not in (CODEX, GEMINI_CLI)
}
_RELOADED_UNSEEN[CLAUDE_STREAM] = CLAUDE_CODE.instruction_file


class DecisionResult(Result, frozen=True, kw_only=True, eq=False):
    ledger: Ledger
    outcomes: tuple[DecisionOutcome, ...]
    compactions: tuple[Compaction, ...]


class DecisionAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._tracker = DecisionTracker(setup)
        self._files = InstructionWatch()
        self._ledgers: dict[Thread, ThreadLedger] = defaultdict(ThreadLedger)
        self._cuts: dict[Turn, Cut] = {}

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        reloaded_unseen = _RELOADED_UNSEEN.get(facts.format)
        for turn in turns:
            self._tracker.add(turn)
            self._files.add(turn, reloaded_unseen)
            if cut := self._ledgers[turn.thread].add(turn):
                self._cuts[turn] = cut

    def conclude(self, scope: Scope, earlier: Results) -> DecisionResult:
        cuts = tuple(self._cuts[turn] for turn in scope.turns if turn in self._cuts)
        outcomes = tuple(outcome for outcome in self._tracker.outcomes if scope.covers(outcome.turn))
        compactions = audit(cuts, outcomes, earlier.of(StaleResult).sources, scope.trace)
        findings: tuple[Finding[Any], ...] = (
            *decision_findings(outcomes),
            *said_findings(cuts, outcomes),
            *compaction_findings(compactions),
            *file_findings([left for left in self._files.left if scope.covers(left.turn)]),
        )
        return DecisionResult(findings=findings, ledger=Ledger(cuts=cuts), outcomes=outcomes, compactions=compactions)
