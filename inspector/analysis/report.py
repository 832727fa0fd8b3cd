"""Everything that is known about a trace at one moment. Front ends read this and compute nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from inspector.analysis.cache.costs import Cost, miss_cost
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding
from inspector.analysis.memory.compactions import Compaction
from inspector.analysis.memory.decisions import Departure
from inspector.analysis.memory.search import Found, PhraseFinder
from inspector.analysis.prices import Prices
from inspector.analysis.stale.states import SourceState
from inspector.errors import InspectorError
from inspector.model.blocks import Block, Lane
from inspector.model.names import name_of
from inspector.model.trace import Thread, Trace, Turn
from inspector.text import percent, turn_ranges

Problem = Literal["compaction", "stale", "miss", "eviction", "other"]


class Summary(NamedTuple):
    """Rates run from 0 to 1, and None is unknown."""

    turns: int
    peak_tokens: int | None
    cache_hit_rate: float | None
    predicted_hit_rate: float | None
    cost_usd: float | None
    predicted_cost_usd: float | None
    basis: str
    """Whether the sizes and the cost are reported, counted or estimated."""
    overflow_rate: float | None
    overflow_turns: int
    overflow_lane: Lane | None
    """The lane that lost most to evictions for space."""
    evicted_tokens: dict[Lane, int]
    decisions_lost: int
    decisions_unknown: int
    evidence_attribution: float | None
    hit_latency_s: float | None
    miss_latency_s: float | None


@dataclass(eq=False, repr=False)
class Report:
    trace: Trace
    turns: list[Turn]
    summary: Summary
    findings: list[Finding]
    """Worst first."""
    sources: list[SourceState]
    departures: list[Departure]
    compactions: list[Compaction]
    budget_of: Callable[[Turn], int | None]
    cwd: str | None
    _verdicts: Sequence[Verdict]
    _costs: Sequence[Cost]
    _prices: Prices
    _finder: PhraseFinder

    def verdict(self, turn: Turn) -> Verdict:
        return self._verdicts[turn.index]

    def turn(self, number: int | None) -> Turn:
        """By its number in the main file, or in the sub-agent's file that was picked. None is the last."""
        if not (turns := self.timeline):
            raise InspectorError("the trace has no turns")
        found = turns[-1] if number is None else next((turn for turn in turns if turn.number == number), None)
        if found is None:
            raise InspectorError(
                f"there is no turn {number} here; there are {turn_ranges(turn.number for turn in turns)}"
            )
        return found

    @cached_property
    def timeline(self) -> list[Turn]:
        """The turns that share one numbering."""
        return [turn for turn in self.turns if not turn.thread.own_file] or self.turns

    def cost(self, turn: Turn) -> float | None:
        return self._costs[turn.index].paid

    def miss_cost(self, turn: Turn) -> float | None:
        return miss_cost(self.verdict(turn), self._prices)

    def name(self, block: Block) -> str:
        return name_of(block, self.cwd)

    @cached_property
    def threads(self) -> list[Thread]:
        return list(dict.fromkeys(turn.thread for turn in self.turns))

    @cached_property
    def stale(self) -> list[SourceState]:
        return [state for state in self.sources if state.state == "stale"]

    @cached_property
    def problems(self) -> dict[Turn, Problem]:
        """The most telling thing that went wrong on each turn where anything did."""
        found: dict[Turn, Problem] = {each.turns[0]: "other" for each in self.findings if each.severity != "info"}
        for turn in self.turns:
            if turn.compacted:
                found[turn] = "compaction"
            elif turn.evicted and any(eviction.for_space for eviction in turn.evicted):
                found[turn] = "eviction"
            elif self._verdicts[turn.index].cause not in (None, "below-minimum"):
                found[turn] = "miss"
        for state in self.stale:
            if state.fails and found.get(state.first_turn) != "compaction":
                found[state.first_turn] = "stale"
        return found

    def stale_in(self, turn: Turn) -> dict[int, SourceState]:
        """By block key."""
        return {state.copy.block.key: state for state in self.stale if state.stale_at(turn)}

    def find(self, phrase: str) -> Found:
        return self._finder.find(self.threads, phrase)

    def prepare_search(self) -> None:
        self._finder.prepare(self.threads)

    @property
    def worst(self) -> Finding | None:
        """The worst error or warning."""
        return self.findings[0] if self.findings and self.findings[0].severity != "info" else None

    @property
    def headline(self) -> str:
        """What is most wrong, in one sentence."""
        if not self.turns:
            return "The trace holds no model call yet."
        if self.worst:
            return self.worst.message
        rate = self.summary.cache_hit_rate
        cache = "no avoidable cache miss" if rate is None else f"cache hit rate {percent(rate)}"
        return f"Nothing is wrong: {cache}, no stale source found, no decision found lost."
