"""Finding the cause of one real miss. A cause must fit what was read; failing that, the miss is unexplained.

An explanation is a function that returns None if it does not fit. To add one, write it and list it in `_EXPLANATIONS`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator

from inspector.analysis.cache import marks, side_effects, switches
from inspector.analysis.cache.causes import Cause, Idle, ProviderReason, ShortRead, Suspect, TooShort
from inspector.analysis.cache.miss import HARMLESS, NOISE, Explanation, Miss, cached_total, has_expired, overlap
from inspector.analysis.cache.prefix import break_at

_MESSAGE_CAUSES: tuple[Cause, ...] = (
    "history-rewritten",
    "history-trimmed",
    "compaction",
    "volatile-text",
    "source-changed",
    "key-order",
    "system-changed",
)
# The causes that agree with each reason that providers give. The first stands in where the diff shows none of them.
_PROVIDER_REASONS: dict[str, tuple[Cause, ...]] = {
    "model_changed": ("model-changed",),
    "system_changed": ("system-changed", "volatile-text", "source-changed"),
    "tools_changed": ("tools-changed", "tool-order", "key-order", "volatile-text"),
    "context_compacted": ("compaction",),
    "context_edited": ("content-cleared", "compaction"),
    "messages_changed": _MESSAGE_CAUSES,
    "input_changed": _MESSAGE_CAUSES,
    "prompt_cache_key_changed": ("setting-changed",),
    "text_format_changed": ("setting-changed",),
    "reasoning_effort_changed": ("setting-changed",),
    "verbosity_changed": ("setting-changed",),
    "service_tier_changed": ("setting-changed",),
}
_CLOSER_LOOKS: dict[Cause, Callable[[Miss], Explanation | None]] = {
    "model-changed": switches.model_changed,
    "setting-changed": switches.setting_changed,
    "history-rewritten": side_effects.content_cleared,
}
# A best-effort cache may drop an entry after this many seconds, whatever its stated lifetime.
_EARLIEST_EXPIRY = 300


def explain_miss(miss: Miss) -> Explanation:
    """The first explanation that fits."""
    for explain in _EXPLANATIONS:
        if explanation := explain(miss):
            return explanation
    return HARMLESS


def _provider_said(miss: Miss) -> Explanation | None:
    reason = miss.turn.miss_reason
    if reason is None or reason not in _PROVIDER_REASONS:
        return None
    causes = _PROVIDER_REASONS[reason]
    if reason in ("system_changed", "tools_changed", "messages_changed") and "resumed" in miss.turn.signals:
        return Explanation(cause="resumed", detail=ProviderReason(reason=reason))
    if miss.diff and miss.diff.cause in causes:
        return Explanation(cause=miss.diff.cause, where=miss.diff)
    if reason == "context_edited":
        return Explanation(cause=causes[0], detail="content-cleared")
    if reason == "tools_changed" and "tools-loaded" in miss.turn.signals:
        return Explanation(cause="tools-changed", detail="tools-loaded")
    # The trace may show which setting it was, or what the client did to the messages.
    closer = _CLOSER_LOOKS.get(causes[0])
    return (closer(miss) if closer else None) or Explanation(cause=causes[0], detail=ProviderReason(reason=reason))


def _too_short(miss: Miss) -> Explanation | None:
    earlier = miss.before.turn
    breakpoints = miss.before.prediction.breakpoints
    minimum = miss.rule.minimum
    offered = earlier.window.tokens_before(breakpoints[-1].end) if breakpoints else earlier.tokens
    if miss.read or offered >= miss.before.prediction.scope.rule.minimum or cached_total(earlier):
        return None
    if breakpoints and earlier.tokens >= minimum * 2 and offered < minimum / 2:
        return None  # The prompt was long enough. Its breakpoint stood too early.
    if not miss.is_reported and miss.diff and miss.diff.disturbs:
        return None
    caching_expected = earlier.breakpoints or (miss.is_reported and not miss.rule.opt_in)
    if not caching_expected:
        return HARMLESS
    return Explanation(cause="below-minimum", detail=TooShort(tokens=offered, minimum=minimum, model=earlier.model))


def _expired(miss: Miss) -> Explanation | None:
    before = miss.before
    if not has_expired(before, miss.turn):
        return None
    if miss.rule.by_breakpoint and before.turn.breakpoints is not None and not before.prediction.breakpoints:
        return None  # Nothing was written that could expire.
    within_reach: float = miss.diff.tokens if miss.diff and miss.diff.disturbs else miss.reusable
    if miss.rule.best_effort:
        within_reach -= miss.slack
    if miss.is_reported and miss.read and miss.read >= within_reach:
        return None  # The entry outlived its lifetime.
    return Explanation(cause="expired", detail=Idle(seconds=miss.idle_seconds, ttl=before.lifetime or 0))


def _content_changed(miss: Miss) -> Explanation | None:
    diff = miss.diff
    predicted = miss.prediction.read
    if diff is None or diff.cause is None:
        return None
    # A rewritten last message has nothing behind it, but it can spoil the only entry that held what is ahead of it.
    # So can the end of an agent's system text, where no misplaced breakpoint shows to take the blame.
    ends_entry = diff.cause == "history-rewritten" or (diff.cause == "system-changed" and miss.turn.rebuilt)
    spoils_entry = ends_entry and predicted < diff.tokens - NOISE
    if not (diff.disturbs or spoils_entry):
        return None
    if miss.read > max((diff.tokens + miss.reusable) / 2, predicted):
        return HARMLESS  # The read went past the change.
    if miss.shortfall > max(miss.slack, miss.reusable - predicted):
        return None  # More was lost to something else than to the change.
    if marks.shows_breakpoints(miss) and not miss.prediction.breakpoints and not diff.volatile:
        return None  # Without a breakpoint it would have missed anyway.
    if miss.turn.rebuilt and any(eviction.how == "cleared" for eviction in miss.turn.evicted):
        return Explanation(cause="content-cleared", where=diff)
    return Explanation(cause=diff.cause, where=diff)


def _sent_in_parallel(miss: Miss) -> Explanation | None:
    # A session file's times are those of its rows, not of requests.
    if not miss.turn.rebuilt and miss.is_beyond_the_model and overlap(miss.turn, miss.before.turn):
        return Explanation(cause="cold-fan-out")
    return None


def _unexplained(miss: Miss) -> Explanation | None:
    expected = miss.reusable if _breakpoints_ignored(miss) else min(miss.prediction.read, miss.reusable)
    if not miss.is_reported or expected - miss.read <= miss.slack:
        return None
    window = miss.turn.window
    stopped_in = bisect_right(range(window.length), miss.read, key=window.tokens_before) - 1
    detail = ShortRead(read=miss.read, expected=expected, suspects=tuple(_suspects(miss)))
    return Explanation(cause="unexplained", where=break_at(miss.turn, stopped_in), detail=detail)


def _breakpoints_ignored(miss: Miss) -> bool:
    """The earlier turn had breakpoints, and the provider cached nothing."""
    return bool(miss.before.prediction.breakpoints) and cached_total(miss.before.turn) == 0


def _suspects(miss: Miss) -> Iterator[Suspect]:
    turn = miss.turn
    rule = miss.rule
    if turn.rebuilt:
        yield "unrecorded-change"
    if turn.time is None or rule.ttl is None or (rule.best_effort and miss.idle_seconds > _EARLIEST_EXPIRY):
        yield "expiry"
    if rule.first_image_spoils and any(placed.block.unseen for placed in turn.change.added):
        yield "first-image"
    if _breakpoints_ignored(miss):
        yield "stripped-breakpoints"
    if rule.best_effort:
        yield "best-effort"
    if not turn.rebuilt:
        yield "route"


# Most certain first.
_EXPLANATIONS: tuple[Callable[[Miss], Explanation | None], ...] = (
    _provider_said,
    _too_short,
    _expired,
    switches.model_changed,
    switches.host_changed,
    switches.billing_header_changed,
    switches.setting_changed,
    _content_changed,
    marks.caching_not_asked_for,
    marks.no_breakpoint,
    marks.breakpoint_on_changing_text,
    marks.breakpoint_does_not_move,
    marks.beyond_look_back,
    _sent_in_parallel,
    side_effects.resumed,
    switches.once_harmless_setting_changed,
    side_effects.thinking_dropped,
    side_effects.content_cleared,
    side_effects.tools_loaded,
    side_effects.retried,
    _unexplained,
)
