"""What `as-recorded` means for a trace that no known coding agent wrote: the policy that is most like its own."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from inspector.analysis.budgets import Budgets
from inspector.assembly.policy import POLICIES, Policy
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import UNSEEN, How, Turn
from inspector.simulation.budgeted import recorded_reserve

_POLICY_FOR: dict[How, str] = {
    "dropped": "priority",
    "truncated": "history-first",
    "cleared": "clear-tool-results",
    "compacted": "compact",
}


class Manner(NamedTuple):
    policy: Policy
    keeps_evictions: bool
    """The recording's own evictions stand, and the policy only adds to them."""


def has_recorded_room(recording: TraceSnapshot, budgets: Budgets, asked: Policy) -> bool:
    """Whether the budget and the reserve are the recording's own."""
    turns = recording.turns
    if asked.reserve is not None and any(recorded_reserve(turn, recording.facts) != asked.reserve for turn in turns):
        return False
    if asked.budget is None:
        return True
    declared = {turn.budget for turn in turns if turn.budget}
    if declared:
        return declared == {asked.budget}
    return asked.budget == max(filter(None, map(budgets.of, turns)), default=None)


def own_manner(recording: TraceSnapshot, budgets: Budgets, asked: Policy) -> Manner:
    """`asked` gives the budget, the reserve, and what is pinned or dropped."""
    turns = recording.turns
    how = _usual_eviction(turns)
    is_same_room = has_recorded_room(recording, budgets, asked)
    if _declares_priorities(turns):
        return Manner(_with_choices(POLICIES["priority"], asked), keeps_evictions=False)
    policy = replace(_with_choices(POLICIES[_POLICY_FOR[how or "dropped"]], asked), order="arrival")
    if is_same_room or how is None:
        return Manner(policy, keeps_evictions=True)
    own_room = _own_room(recording)
    if how in ("compacted", "cleared"):
        # These come at a share of the room, so in another room they come on other turns.
        return Manner(_with_own_marks(policy, turns, how, own_room), keeps_evictions=False)
    first = turns[0]
    reserve = recorded_reserve(first, recording.facts) if asked.reserve is None else asked.reserve
    budget = asked.budget or first.budget or own_room
    return Manner(policy, keeps_evictions=budget - reserve <= own_room)


def _with_choices(policy: Policy, asked: Policy) -> Policy:
    return replace(policy, budget=asked.budget, reserve=asked.reserve, pin=asked.pin, drop=asked.drop)


def _declares_priorities(turns: Sequence[Turn]) -> bool:
    return any(placed.block.priority is not None for turn in turns for placed in turn.change.added)


def _usual_eviction(turns: Sequence[Turn]) -> How | None:
    """The way in which most tokens left for space."""
    tokens: Counter[How] = Counter()
    for turn in turns:
        for eviction in turn.evicted:
            if eviction.for_space and eviction.reason != UNSEEN:
                tokens[eviction.how] += eviction.tokens
    return max(tokens, key=tokens.__getitem__, default=None)


def _own_room(recording: TraceSnapshot) -> int:
    """The declared room. A program that declares none, and yet evicts, is taken to have filled its own."""
    turns = recording.turns
    declared = [turn.budget - recorded_reserve(turn, recording.facts) for turn in turns if turn.budget]
    return max(1, *(declared or [turn.tokens for turn in turns]))


def _with_own_marks(policy: Policy, turns: Sequence[Turn], how: How, room: int) -> Policy:
    """With the shares of the room at which the recording began and stopped, and the size of its summaries."""
    acting = [turn for turn in turns if any(eviction.how == how for eviction in turn.evicted)]
    high = min(max(turn.tokens for turn in turns) / room, 1.0)
    low = min(median(turn.tokens for turn in acting) / room, high)
    summaries = [turn.summary.tokens for turn in acting if turn.summary and turn.summary.tokens]
    summary_tokens = round(median(summaries)) if summaries else policy.summary_tokens
    return replace(policy, high=high, low=low, summary_tokens=summary_tokens)
