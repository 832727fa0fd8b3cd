"""Runs every analysis over a trace's new turns, and puts a report together."""

from __future__ import annotations

from collections.abc import Callable

from inspector.analysis.budgets import Budgets, BudgetTracker
from inspector.analysis.cache.analysis import CacheAnalysis
from inspector.analysis.cost.analysis import CostAnalysis
from inspector.analysis.decisions.analysis import DecisionAnalysis
from inspector.analysis.protocol import Analysis, Results, Scope, Setup
from inspector.analysis.report import Report, make_report
from inspector.analysis.search import PhraseFinder
from inspector.analysis.stale.analysis import StaleAnalysis
from inspector.analysis.stale.citations import CitationAnalysis
from inspector.analysis.stale.project import Project
from inspector.analysis.structure.analysis import StructureAnalysis
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.trace import Trace, TraceSnapshot
from inspector.model.turns import Thread, Turn

# Each may read the results of those before it.
ANALYSES: tuple[type[Analysis], ...] = (
    CacheAnalysis,
    CostAnalysis,
    StaleAnalysis,
    CitationAnalysis,
    DecisionAnalysis,
    StructureAnalysis,
)
_THREADS_NAMED = 20


class Analyser:
    def __init__(self, trace: Trace, setup: Setup) -> None:
        self._trace = trace
        self._config_path = setup.config.path
        self._setup = setup
        self._finder = PhraseFinder()
        self._corrections_seen = 0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._analyses = [analysis(self._setup) for analysis in ANALYSES]
        self._budgets = BudgetTracker(self._setup.prices)
        self._seen = 0

    def advance(self) -> None:
        """Take in the turns that the trace has gained."""
        corrected = self._trace.corrected[self._corrections_seen :]
        self._corrections_seen += len(corrected)
        if any(turn.index < self._seen for turn in corrected):
            self._start_afresh()
        turns = self._trace.turns[self._seen :]
        if not turns:
            return
        self._seen += len(turns)
        self._budgets.add(turns)
        for analysis in self._analyses:
            analysis.add(turns, self._trace.facts)

    def budgets(self) -> Budgets:
        self.advance()
        return self._budgets.snapshot(self._trace.facts)

    def report(
        self,
        project: Project,
        thread_name: str | None = None,
        what_if: WhatIf | None = None,
        between_steps: Callable[[], None] = lambda: None,
    ) -> Report:
        """`what_if` says how the trace was simulated, if it was. `between_steps` may pause the work."""
        budgets = self.budgets()
        trace = self._trace.snapshot()
        thread = None if thread_name is None else _find_thread(trace, thread_name)
        scope = Scope(
            trace=trace,
            thread=thread,
            turns=_turns_in(trace, thread),
            budgets=budgets,
            project=project,
            config_path=self._config_path,
        )
        results = Results()
        for analysis in self._analyses:
            results = Results((*results.all, analysis.conclude(scope, results)))
            between_steps()
        return make_report(scope, results, finder=self._finder, what_if=what_if)


def _turns_in(trace: TraceSnapshot, thread: Thread | None) -> tuple[Turn, ...]:
    if thread:
        return trace.threads[thread].turns
    if not any(each.own_file for each in trace.threads):
        return trace.turns
    # The order in which files were read depends on timing, and a report must not.
    return tuple(sorted(trace.turns, key=lambda turn: turn.thread.name if turn.thread.own_file else ""))


def _find_thread(trace: TraceSnapshot, name: str) -> Thread:
    for thread in trace.threads:
        if name in (thread.name, thread.name.removeprefix("agent-")):
            return thread
    names = [thread.name for thread in trace.threads]
    if len(names) > _THREADS_NAMED:
        names[_THREADS_NAMED:] = ["…"]
    raise InspectorError(f"no thread {name!r}; the threads are {', '.join(names)}")
