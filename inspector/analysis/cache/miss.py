"""A turn that read less than it could have, and the shape of an answer to why."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.cache.causes import Cause, Detail
from inspector.analysis.cache.prediction import Prediction
from inspector.analysis.cache.prefix import Break
from inspector.analysis.cache.rules import Rule
from inspector.analysis.cache.verdict import Verdict
from inspector.model.turns import Turn

NOISE = 64
"""A loss of this many tokens is the frame around the last message, or counting error."""

# How far a read strays from its prediction for no reason: a share of the prompt, and at least so many tokens.
_SLACK = (0.02, 256)
_LENIENT_SLACK = (0.15, 1000)


class Explanation(Struct, frozen=True, kw_only=True):
    cause: Cause | None
    where: Break | None = None
    detail: Detail | None = None
    likely: bool = False


HARMLESS = Explanation(cause=None)
"""The answer that there is nothing to report, so that no later explanation is tried."""


class Miss(Struct, frozen=True, kw_only=True):
    turn: Turn
    prediction: Prediction
    read: int
    is_reported: bool
    """Whether `read` is the provider's figure. Otherwise it is the prediction."""
    before: Verdict
    """The turn whose prompt this one should have read."""
    reusable: int
    """How many tokens of this prompt that one had already paid for."""
    diff: Break | None
    """The prefix diff, which may have come with a failed call in between."""
    changed_settings: tuple[str, ...]
    """Those that matter to the cache. The host counts as one."""

    @property
    def rule(self) -> Rule:
        return self.prediction.scope.rule

    @property
    def slack(self) -> float:
        """How far a read may fall short of the prediction before the gap needs a cause of its own."""
        return slack_of(self.turn, lenient=self.rule.best_effort)

    @property
    def is_beyond_the_model(self) -> bool:
        """Whether the provider read clearly less than all that the trace shows would lead one to expect."""
        return self.is_reported and min(self.prediction.read, self.reusable) - self.read > self.slack

    @property
    def shortfall(self) -> int:
        """How much less was read than predicted."""
        return self.prediction.read - self.read

    @property
    def idle_seconds(self) -> float:
        return self.turn.idle_since(self.before.turn.time or 0)


def slack_of(turn: Turn, *, lenient: bool) -> float:
    share, least = _LENIENT_SLACK if lenient else _SLACK
    return max(turn.tokens * share, least)


def overlap(one: Turn, other: Turn) -> bool:
    """Whether each was sent before the other's response began, so that neither could read what the other wrote."""
    if one.time is None or other.time is None:
        return False
    return one.time < other.time + (other.latency or 0) and other.time < one.time + (one.latency or 0)


def cached_total(turn: Turn) -> int | None:
    """What the provider reported to have read and written."""
    usage = turn.window_usage
    return usage.cached if usage else None


def has_expired(before: Verdict, turn: Turn) -> bool:
    """Whether what an earlier turn wrote is past its lifetime when this one is sent."""
    earlier = before.turn
    ttl = before.lifetime
    if turn.time is None or earlier.time is None or ttl is None:
        return False
    return turn.idle_since(earlier.time) > ttl


def reusable_tokens(turn: Turn, before: Verdict, diff: Break | None) -> int:
    """How much of this prompt the earlier one had already paid for."""
    earlier = before.turn
    paid_for = earlier.window.tokens
    if earlier.breakpoints is None and earlier.rebuilt and not before.prediction.scope.rule.best_effort:
        paid_for = cached_total(earlier) or paid_for
    if diff is None and not turn.change.resized:
        return paid_for
    if diff and not diff.disturbs:
        return min(paid_for, diff.tokens)
    carried = turn.window.tokens
    for placed in turn.change.added:
        carried -= placed.tokens
    for old, new in turn.change.edits if diff else ():
        carried += min(old.tokens, new.tokens)
    return min(paid_for, carried)
