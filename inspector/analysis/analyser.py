"""Runs every analysis over a trace's new turns, and puts a report together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from inspector.analysis.cache.costs import Cost, Gain, Outcome, cost_of, replay, total
from inspector.analysis.cache.diagnosis import CacheAnalysis
from inspector.analysis.cache.findings import cache_findings
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding
from inspector.analysis.memory.compactions import audit, compaction_findings, decision_findings
from inspector.analysis.memory.decisions import DecisionTracker, Departure
from inspector.analysis.memory.search import PhraseFinder
from inspector.analysis.prices import Prices
from inspector.analysis.report import Report, Summary
from inspector.analysis.stale.findings import citation_findings, source_findings, unconditioned_findings
from inspector.analysis.stale.harm import CitationCheck
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.states import judge_sources
from inspector.analysis.stale.tracker import SourceTracker
from inspector.analysis.structure.check import StructureCheck
from inspector.analysis.structure.unused_tools import unused_tool_findings
from inspector.config import Config
from inspector.model.blocks import Lane
from inspector.model.trace import Thread, Trace, Turn


class Analyser:
    def __init__(self, trace: Trace, config: Config, prices: Prices) -> None:
        self.trace = trace
        self._config = config
        self._prices = prices
        self._cache = CacheAnalysis(config)
        self._sources = SourceTracker(trace, config)
        self._citations = CitationCheck()
        self._decisions = DecisionTracker()
        self._structure = StructureCheck(trace)
        self._finder = PhraseFinder()
        self._costs: list[Cost] = []
        self._unsettled: list[Turn] = []
        self._peaks: dict[str | None, int] = {}
        self._gains: dict[tuple[tuple[str, ...], Thread | None], tuple[int, Gain]] = {}

    def advance(self) -> None:
        steps = (self._cache.add, self._sources.add, self._citations.add, self._decisions.add, self._structure.add)
        peaks, turns = self._peaks, self.trace.turns[len(self._cache.verdicts) :]
        # One analysis at a time is quicker than one turn at a time.
        for step in steps:
            for turn in turns:
                step(turn)
        for turn in turns:
            if (usage := turn.recorded.usage) and usage.input > peaks.get(turn.model, 0):
                peaks[turn.model] = usage.input

    def budget_of(self, turn: Turn) -> int | None:
        """The trace's own, else the model's window, unless reported usage shows that figure to be wrong."""
        if turn.budget:
            return turn.budget
        window = self._prices.window(turn)
        if not turn.thread.own_file and self.trace.window and window:
            window = min(window, self.trace.window)
        return window if window and self._peaks.get(turn.model, 0) <= window else None

    def report(self, project: Project, thread: Thread | None = None, try_fixes: bool = True) -> Report:
        """Without `try_fixes` nothing is replayed, and findings quote the last gains that were measured."""
        self.advance()
        self._price()
        verdicts = [verdict for verdict in self._cache.verdicts if thread in (None, verdict.turn.thread)]
        turns = [verdict.turn for verdict in verdicts]
        if any(each.own_file for each in self.trace.threads.values()):
            turns.sort(key=lambda turn: turn.thread.name if turn.thread.own_file else "")
        cwd = self._sources.cwd or None
        states = judge_sources(self._sources, project, self.trace.commit)
        states = [state for state in states if thread in (None, state.copy.first.thread)]
        departures = [each for each in self._decisions.departures if thread in (None, each.turn.thread)]
        audits = audit(turns, departures, self._sources.copies)
        findings = [
            *cache_findings(verdicts, self._prices, cwd, lambda fixes: self._gain(fixes, thread, try_fixes)),
            *source_findings(states, self._sources),
            *citation_findings(turns if self._citations.has_retrieval else (), self._citations),
            *unconditioned_findings(turns if self.trace.declares_lanes else (), self._sources),
            *decision_findings(departures, cwd),
            *compaction_findings(audits),
            *self._structure.findings(turns, self.budget_of),
            *unused_tool_findings(self.trace, self._structure.called, self._prices),
        ]
        findings = [replace(each, turns=own) for each in findings if (own := _of_thread(each.turns, thread))]
        findings.sort(key=Finding.worst_first)
        summary = self._summary(verdicts, departures)
        facts = self._cache.verdicts, self._costs, self._prices, self._finder
        return Report(self.trace, turns, summary, findings, states, departures, audits, self.budget_of, cwd, *facts)

    def _price(self) -> None:
        verdicts = self._cache.verdicts
        # A thread's newest reply may still have been arriving when it was last priced.
        for turn in self._unsettled:
            self._costs[turn.index] = cost_of(verdicts[turn.index], self._prices)
        self._costs += [cost_of(verdict, self._prices) for verdict in verdicts[len(self._costs) :]]
        self._unsettled = [thread.turns[-1] for thread in self.trace.threads.values()]
        self._prices.price_list.save()

    def _gain(self, fixes: tuple[str, ...], thread: Thread | None, measure: bool) -> Gain | None:
        count = len(self._cache.verdicts)
        measured_at, gain = self._gains.get((fixes, thread), (0, None))
        if measure and measured_at != count and self.trace.what_if is None:
            own = [turn.index for turn in self.trace.turns[:count] if thread in (None, turn.thread)]
            replayed = replay(self.trace, count, fixes, self._config)
            before = Outcome.of([self._cache.verdicts[at] for at in own], (self._costs[at] for at in own))
            after = Outcome.of([replayed[at] for at in own], (cost_of(replayed[at], self._prices) for at in own))
            gain = Gain(fixes, before, after)
            self._gains[fixes, thread] = count, gain
        return gain

    def _summary(self, verdicts: Sequence[Verdict], departures: Sequence[Departure]) -> Summary:
        turns = [verdict.turn for verdict in verdicts]
        costs = [self._costs[turn.index] for turn in turns]
        predicted = Outcome.of(verdicts, costs)
        reported = [usage for turn in turns if (usage := turn.usage) and usage.cache_read is not None]
        evicted: dict[Lane, int] = {}
        overflowing = 0
        for turn in turns:
            for_space = [eviction for eviction in turn.evicted if eviction.for_space] if turn.evicted else ()
            for eviction in for_space:
                evicted[eviction.lane] = evicted.get(eviction.lane, 0) + eviction.tokens
            budget = turn.budget or (None if turn.usage else self.budget_of(turn))
            overflowing += bool(for_space or (budget and turn.window.tokens + turn.reserve > budget))
        answers = (
            [found for turn in turns if (found := self._citations.of(turn))] if self._citations.has_retrieval else []
        )
        bases = {turn.basis for turn in turns if not turn.failed}
        timed = [verdict for verdict in verdicts if verdict.turn.latency and verdict.turn.usage and verdict.turn.parent]
        return Summary(
            len(turns),
            max((turn.window.tokens for turn in turns), default=None),
            sum(usage.cache_read or 0 for usage in reported) / sum(usage.input for usage in reported)
            if reported
            else None,
            predicted.hit_rate,
            total(cost.paid for cost in costs),
            predicted.cost,
            next((basis for basis in ("estimated", "counted") if basis in bases), "reported"),
            overflowing / len(turns) if turns else None,
            overflowing,
            max(evicted, key=lambda lane: evicted[lane], default=None),
            evicted,
            sum(departure.is_lost for departure in departures),
            sum(departure.fate == "unknown" for departure in departures),
            sum(found.attributed for found in answers) / len(answers) if answers else None,
            _median([verdict.turn.latency or 0 for verdict in timed if not verdict.cause]),
            _median([verdict.turn.latency or 0 for verdict in timed if verdict.cause]),
        )


def _of_thread(turns: list[Turn], thread: Thread | None) -> list[Turn]:
    return [turn for turn in turns if turn.thread is thread] if thread else list(turns)


def _median(values: list[float]) -> float | None:
    return median(values) if values else None
