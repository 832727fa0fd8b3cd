"""The figures for a whole trace, or for one of its threads."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.cache.analysis import CacheResult
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.analysis import CostResult
from inspector.analysis.cost.gaps import CostGap
from inspector.analysis.decisions.analysis import DecisionResult
from inspector.analysis.gaps import is_captured
from inspector.analysis.protocol import Results, Scope
from inspector.analysis.stale.citations import CitationResult
from inspector.model.blocks import Lane
from inspector.model.turns import Basis, Turn


class Figures(Struct, frozen=True, kw_only=True):
    """Rates run from 0 to 1, and None is unknown."""

    turns: int
    failed_turns: int
    peak_tokens: int | None
    cache_hit_rate: float | None
    cache_read_tokens: int
    cache_prompt_tokens: int
    """The two sides of the hit rate, so that the rates of several traces can be put together."""
    predicted_hit_rate: float | None
    cost_usd: float | None
    predicted_cost_usd: float | None
    basis: Basis
    """Whether the sizes and the cost are reported, counted or estimated."""
    overflow_rate: float | None
    overflow_turns: int
    overflow_lane: Lane | None
    """The lane that lost most to evictions for space."""
    evicted_tokens: dict[Lane, int]
    decisions_tracked: int
    """Those that were followed out of the window, whatever became of them."""
    decisions_lost: int
    decisions_unknown: int
    evidence_attribution: float | None
    hit_latency_s: float | None
    miss_latency_s: float | None


class Summary(Figures, frozen=True, kw_only=True):
    cost_gaps: tuple[CostGap, ...]
    """Where the true cost is higher than `cost_usd`, or why that is unknown."""


def summarise(scope: Scope, results: Results) -> Summary:
    turns = scope.turns
    costs = results.of(CostResult)
    decisions = results.of(DecisionResult).outcomes
    evicted = _evicted_for_space(turns)
    overflowing = _count_overflowing(scope)
    hit_latency, miss_latency = _latencies(turns, results.of(CacheResult).verdicts)
    read, prompt = _reported_reads(turns)
    # Where no prompt was captured there is nothing to predict from.
    is_predictable = any(is_captured(turn.recorded) for turn in turns)
    return Summary(
        turns=len(turns),
        failed_turns=sum(turn.failed for turn in turns),
        peak_tokens=max((turn.window.tokens for turn in turns), default=None),
        cache_hit_rate=read / prompt if prompt else None,
        cache_read_tokens=read,
        cache_prompt_tokens=prompt,
        predicted_hit_rate=costs.predicted.hit_rate if is_predictable else None,
        cost_usd=costs.paid,
        predicted_cost_usd=costs.predicted.cost if is_predictable else None,
        cost_gaps=costs.gaps,
        basis=_weakest_basis(turns),
        overflow_rate=overflowing / len(turns) if turns else None,
        overflow_turns=overflowing,
        overflow_lane=max(evicted, key=lambda lane: evicted[lane], default=None),
        evicted_tokens=evicted,
        decisions_tracked=len(decisions),
        decisions_lost=sum(outcome.is_lost for outcome in decisions),
        decisions_unknown=sum(outcome.fate == "unknown" for outcome in decisions),
        evidence_attribution=results.of(CitationResult).attribution,
        hit_latency_s=hit_latency,
        miss_latency_s=miss_latency,
    )


def _reported_reads(turns: Sequence[Turn]) -> tuple[int, int]:
    """Tokens read from the cache and all prompt tokens, on the turns that report their read."""
    read = prompt = 0
    for turn in turns:
        if turn.usage and turn.usage.cache_read is not None:
            read += turn.usage.cache_read
            prompt += turn.usage.input
    return read, prompt


def _weakest_basis(turns: Sequence[Turn]) -> Basis:
    bases = {turn.basis for turn in turns if not turn.failed}
    if "estimated" in bases or not bases:
        return "estimated"
    return "counted" if "counted" in bases else "reported"


def _evicted_for_space(turns: Sequence[Turn]) -> dict[Lane, int]:
    tokens: dict[Lane, int] = {}
    for turn in turns:
        for eviction in turn.evicted:
            if eviction.for_space:
                tokens[eviction.lane] = tokens.get(eviction.lane, 0) + eviction.tokens
    return tokens


def _count_overflowing(scope: Scope) -> int:
    """Turns that evicted something for space, or exceeded their budget."""
    count = 0
    for turn in scope.turns:
        # A call that was answered fitted the model's window, whatever we take that to be.
        budget = turn.budget if turn.usage else scope.budgets.of(turn)
        exceeds = budget and turn.window.tokens + turn.reserve > budget
        if exceeds or (turn.evicted and any(eviction.for_space for eviction in turn.evicted)):
            count += 1
    return count


def _latencies(turns: Sequence[Turn], verdicts: Sequence[Verdict]) -> tuple[float | None, float | None]:
    """The medians on a hit and on a miss. A thread's first turn is neither."""
    hits: list[float] = []
    misses: list[float] = []
    for turn in turns:
        if turn.latency and turn.usage and turn.parent:
            group = misses if verdicts[turn.index].cause else hits
            group.append(turn.latency)
    return _median(hits), _median(misses)


def _median(values: Sequence[float]) -> float | None:
    if not values:
        return None
    from statistics import median

    return median(values)
