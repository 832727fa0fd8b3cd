"""Savings, proved by replay: each lever that the trace's reader has is tried, and those that pay are listed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.assembly.policy import OVER_THE_CAP
from inspector.model.agents import agent_of
from inspector.model.turns import Turn
from inspector.simulation import levers
from inspector.simulation.experiments import LEAST_SAVING, Simulate, trial_of
from inspector.simulation.levers import Change

# The share of the bill from which a change is worth making. One that makes the model forget must win more.
_LEAST_SHARE = 0.01
_LEAST_SHARE_FOR_FORGETTING = 0.05
# The last dollars cost the most forgetting, so a lever gets the mildest value that wins this much of its best.
_MOST_OF_THE_BEST = 0.8
# A cap must still pay if the model asks again for every cut result, and gets back this share of the cut text.
_SHARE_FETCHED_AGAIN = 0.5

Assumption = Literal["same-work", "same-pauses", "same-answers", "cut-text-unneeded"]
_ASSUMPTIONS: dict[levers.Lever, Assumption] = {
    "compaction": "same-work",
    "lifetime": "same-pauses",
    "cache-fix": "same-answers",
    "budget": "same-work",
    "result-cap": "cut-text-unneeded",
}


class Saving(Struct, frozen=True, kw_only=True):
    change: Change
    usd: float
    """The recording's cost less the what-if's."""
    share: float
    """Of the recording's cost."""
    assumes: Assumption
    thread: str | None
    """The one thread that it is about, if the report was."""

    # What it costs in forgetting.
    added_compactions: int
    """Below 0 if there are fewer than in the recording."""
    cut_results: int
    cut_tokens: int
    evicted_tokens: int
    """How many more than in the recording left for space, other than by a compaction."""

    @property
    def forgets(self) -> bool:
        return self.added_compactions > 0 or self.cut_tokens > 0 or self.evicted_tokens > 0


def find_savings(recording: Report, simulate: Simulate) -> list[Saving]:
    """The best first. Each was replayed by itself, so they do not add up."""
    if not recording.summary.cost_usd:
        return []
    found = (_best_of(changes, recording, simulate) for changes in levers.levers_of(recording))
    return sorted(filter(None, found), key=lambda saving: -saving.usd)


def _best_of(changes: Iterable[Change], recording: Report, simulate: Simulate) -> Saving | None:
    """`changes` are the values of one lever, the mildest first."""
    measured = (_measure(change, recording, simulate(change.what_if)) for change in changes)
    usual_call = (recording.summary.cost_usd or 0) / len(recording.turns)
    return mildest([saving for saving in measured if saving and pays(saving, usual_call)])


def mildest(paying: Sequence[Saving]) -> Saving | None:
    """The first that wins most of what the best does."""
    best = max((saving.usd for saving in paying), default=0)
    return next((saving for saving in paying if saving.usd >= best * _MOST_OF_THE_BEST), None)


def _measure(change: Change, recording: Report, result: Report) -> Saving | None:
    """None if the what-if has no price, or the agent could not work like that."""
    before = recording.summary.cost_usd
    after = result.summary.cost_usd
    if not before or after is None or not is_workable(change, recording, result):
        return None
    return saving_over(result.turns, change, recording, before=before, after=after)


def is_workable(change: Change, recording: Report, result: Report) -> bool:
    if change.what_if.is_budgeted and not trial_of(result, change.what_if).is_workable:
        return False
    return agent_of(recording.trace) is not None or result.summary.decisions_lost <= recording.summary.decisions_lost


def saving_over(turns: Sequence[Turn], change: Change, recording: Report, *, before: float, after: float) -> Saving:
    """`turns` are the what-if's. They cost `after`, and their recorded turns `before`."""
    cuts = [each.tokens for turn in turns for each in turn.evicted if each.reason == OVER_THE_CAP]
    more_evicted = _evicted(turns) - _evicted([turn.recorded for turn in turns]) if change.lever == "budget" else 0
    return Saving(
        change=change,
        usd=before - after,
        share=(before - after) / before,
        assumes=_ASSUMPTIONS[change.lever],
        thread=recording.thread.name if recording.thread else None,
        added_compactions=sum(turn.compacted - turn.recorded.compacted for turn in turns),
        cut_results=len(cuts),
        cut_tokens=sum(cuts),
        evicted_tokens=max(more_evicted, 0),
    )


def _evicted(turns: Sequence[Turn]) -> int:
    evictions = (eviction for turn in turns for eviction in turn.evicted)
    return sum(eviction.tokens for eviction in evictions if eviction.for_space and eviction.how != "compacted")


def pays(saving: Saving, usual_call: float) -> bool:
    """`usual_call` is in dollars."""
    least_share = _LEAST_SHARE_FOR_FORGETTING if saving.forgets else _LEAST_SHARE
    if saving.usd < LEAST_SAVING or saving.share < least_share:
        return False
    return saving.usd * (1 - _SHARE_FETCHED_AGAIN) > saving.cut_results * usual_call
