"""Finding the cause of one real miss. A cause must fit what was read; failing that, the miss is unexplained.

An explanation is a function that returns None if it does not fit. To add one, write it and list it in `_EXPLANATIONS`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from inspector.analysis.cache.breakpoint_cache import lowest_reachable
from inspector.analysis.cache.causes import (
    Cause,
    Idle,
    ModelSwitch,
    OutOfReach,
    ProviderReason,
    SettingChange,
    SettingsSwitch,
    ShortRead,
    Suspect,
    ThinkingDropped,
    TooShort,
)
from inspector.analysis.cache.miss import HARMLESS, NOISE, Explanation, Miss, cached_total, has_expired
from inspector.analysis.cache.prefix import break_at, edit_break
from inspector.analysis.cache.rules import BILLING_HEADER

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
    "context_edited": ("history-rewritten", "compaction"),
    "messages_changed": _MESSAGE_CAUSES,
    "input_changed": _MESSAGE_CAUSES,
    "prompt_cache_key_changed": ("setting-changed",),
    "text_format_changed": ("setting-changed",),
    "reasoning_effort_changed": ("setting-changed",),
    "verbosity_changed": ("setting-changed",),
    "service_tier_changed": ("setting-changed",),
}
# A best-effort cache may drop an entry after this many seconds, whatever its stated lifetime.
_EARLIEST_EXPIRY = 300
# Thinking is often hidden, so its place in the prompt is known only to this share of the whole.
_THINKING_SLACK = 0.05
# A tail of no more tokens than this is not worth moving a breakpoint for.
_SHORT_TAIL = NOISE * 2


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
    if miss.diff and miss.diff.cause in causes:
        return Explanation(cause=miss.diff.cause, where=miss.diff)
    if reason == "context_edited":
        return Explanation(cause=causes[0], detail="content-cleared")
    return Explanation(cause=causes[0], detail=ProviderReason(reason=reason))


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
    return Explanation(cause="expired", detail=Idle(seconds=miss.idle_seconds, ttl=before.prediction.ttl or 0))


def _model_changed(miss: Miss) -> Explanation | None:
    before = miss.before.turn.model
    after = miss.turn.model
    if before is None or after is None or before == after:
        return None
    return Explanation(cause="model-changed", detail=ModelSwitch(before=before, after=after))


def _billing_header_changed(miss: Miss) -> Explanation | None:
    turn = miss.turn
    earlier = miss.before.turn
    if miss.changed_settings != (BILLING_HEADER,) or not _settings_fit(miss):
        return None
    if turn.tools_end >= min(turn.window.length, earlier.window.length):
        return None
    where = edit_break(earlier.window[earlier.tools_end].block, turn, turn.tools_end)
    return Explanation(cause="volatile-text", where=replace(where, volatile="id"), detail="billing-header")


def _setting_changed(miss: Miss) -> Explanation | None:
    if not miss.changed_settings or not _settings_fit(miss):
        return None
    changes = tuple(
        SettingChange(name=name, before=miss.before.turn.settings.get(name), after=miss.turn.settings.get(name))
        for name in miss.changed_settings
    )
    return Explanation(cause="setting-changed", detail=SettingsSwitch(changes=changes))


def _settings_fit(miss: Miss) -> bool:
    """Whether the read is nearer to what the changed settings would leave than to a full hit."""
    earlier = miss.before.turn
    stored = min(cached_total(earlier) or miss.reusable, miss.reusable)
    return miss.turn.model == earlier.model and miss.read < (miss.prediction.read + stored) / 2


def _content_changed(miss: Miss) -> Explanation | None:
    diff = miss.diff
    predicted = miss.prediction.read
    if diff is None or diff.cause is None:
        return None
    # A rewritten last message has nothing behind it, but it can spoil the only entry that held what is ahead of it.
    spoils_entry = diff.cause == "history-rewritten" and predicted < diff.tokens - NOISE
    if not (diff.disturbs or spoils_entry):
        return None
    if miss.read > max((diff.tokens + miss.reusable) / 2, predicted):
        return HARMLESS  # The read went past the change.
    if miss.shortfall > max(miss.slack, miss.reusable - predicted):
        return None  # More was lost to something else than to the change.
    if _shows_breakpoints(miss) and not miss.prediction.breakpoints and not diff.volatile:
        return None  # Without a breakpoint it would have missed anyway.
    return Explanation(cause=diff.cause, where=diff)


def _caching_not_asked_for(miss: Miss) -> Explanation | None:
    """For a file that does not show breakpoints."""
    if not miss.rule.opt_in or miss.turn.breakpoints is not None:
        return None
    if cached_total(miss.turn) == 0 and cached_total(miss.before.turn) == 0:
        return Explanation(cause="no-breakpoint", detail="nothing-cached")
    return None


def _no_breakpoint(miss: Miss) -> Explanation | None:
    if miss.read or not _breakpoints_fit(miss) or _both_marked(miss):
        return None
    return Explanation(cause="no-breakpoint")


def _breakpoint_on_changing_text(miss: Miss) -> Explanation | None:
    if miss.turn.rewound or not (_breakpoints_fit(miss) and _both_marked(miss)):
        return None
    if miss.before.prediction.breakpoints[-1].end <= miss.turn.change.shared:
        return None
    return Explanation(cause="breakpoint-misplaced", where=miss.diff, detail="on-changing-text")


def _breakpoint_does_not_move(miss: Miss) -> Explanation | None:
    entry_end = _intact_entry_end(miss)
    if entry_end is None:
        return None
    turn = miss.turn
    end = miss.prediction.breakpoints[-1].end
    tail = turn.window.tokens_before(turn.change.shared) - turn.window.tokens_before(end)
    if end > entry_end or tail <= _SHORT_TAIL:
        return None
    return Explanation(cause="breakpoint-misplaced", where=break_at(turn, end), detail="does-not-move")


def _beyond_look_back(miss: Miss) -> Explanation | None:
    entry_end = _intact_entry_end(miss)
    breakpoints = miss.prediction.breakpoints
    if entry_end is None or breakpoints[-1].end <= entry_end:
        return None
    nearest = next(point.end for point in breakpoints if point.end >= entry_end)
    if entry_end >= lowest_reachable(miss.turn, nearest, miss.rule):
        return None
    detail = OutOfReach(blocks_added=nearest - entry_end, look_back=miss.rule.look_back)
    return Explanation(cause="look-back", where=break_at(miss.turn, entry_end), detail=detail)


def _shows_breakpoints(miss: Miss) -> bool:
    return miss.rule.by_breakpoint and miss.turn.breakpoints is not None


def _both_marked(miss: Miss) -> bool:
    return bool(miss.prediction.breakpoints and miss.before.prediction.breakpoints)


def _breakpoints_fit(miss: Miss) -> bool:
    """Whether the request's breakpoints predict a loss, and the read is nearer to that than to a full hit."""
    predicted = miss.prediction.read
    if not _shows_breakpoints(miss) or predicted >= miss.reusable - NOISE:
        return False
    return miss.read <= (predicted + miss.reusable) / 2


def _intact_entry_end(miss: Miss) -> int | None:
    """Where the earlier turn's last entry ends, if this prompt still starts with it and missed as predicted."""
    if not (_breakpoints_fit(miss) and _both_marked(miss)) or miss.shortfall > miss.slack:
        return None
    end = miss.before.prediction.breakpoints[-1].end
    return end if end <= miss.turn.change.shared else None


def _thinking_dropped(miss: Miss) -> Explanation | None:
    turn = miss.turn
    earlier = miss.before.turn
    has_new_question = turn.task and turn.task[-1] >= turn.change.shared
    if not (miss.rule.drops_thinking and has_new_question) or "keeps thinking" in turn.settings:
        return None
    last_question = earlier.task[-1] if earlier.task else 0
    since = turn.window.placed(last_question, turn.change.shared)
    thinking = next((placed for placed in since if placed.block.kind == "thinking"), None)
    if thinking is None or miss.shortfall <= miss.slack:
        return None
    where = break_at(turn, thinking.position)
    if abs(miss.read - where.tokens) > max(miss.slack, turn.tokens * _THINKING_SLACK):
        return None
    return Explanation(cause="history-rewritten", where=where, detail=ThinkingDropped(model=turn.model))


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
    _model_changed,
    _billing_header_changed,
    _setting_changed,
    _content_changed,
    _caching_not_asked_for,
    _no_breakpoint,
    _breakpoint_on_changing_text,
    _breakpoint_does_not_move,
    _beyond_look_back,
    _thinking_dropped,
    _unexplained,
)
