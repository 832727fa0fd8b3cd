"""Explanations by what a provider or a client does to the prompt by itself, mostly where no diff can show it."""

from __future__ import annotations

from inspector.analysis.cache.causes import Shrink, ThinkingDropped
from inspector.analysis.cache.miss import Explanation, Miss, slack_of
from inspector.analysis.cache.thinking import dropped_thinking
from inspector.model.turns import UNSEEN, Turn

# Thinking is often hidden, so its place in the prompt is known only to this share of the whole.
_THINKING_SLACK = 0.05


def prompt_cut(turn: Turn) -> Explanation | None:
    """The server took in only part of what was sent. This needs no cache figures."""
    if any(eviction.reason == UNSEEN and eviction.how == "truncated" for eviction in turn.evicted):
        return Explanation(cause="prompt-cut", detail=_shrink_of(turn))
    return None


def content_cleared(miss: Miss) -> Explanation | None:
    turn = miss.turn
    if not turn.unseen_loss or not miss.is_reported:
        return None
    return Explanation(cause="content-cleared", detail=_shrink_of(turn), likely=True)


def _shrink_of(turn: Turn) -> Shrink:
    return Shrink(expected=turn.tokens + turn.unseen_loss, counted=turn.tokens)


def thinking_dropped(miss: Miss) -> Explanation | None:
    turn = miss.turn
    rule = miss.rule
    where = dropped_thinking(turn) if rule.drops_thinking else None
    if where is None or miss.reusable - miss.read <= slack_of(turn, lenient=False):
        return None
    detail = ThinkingDropped(model=turn.model)
    short_by = where.tokens - miss.read
    if (
        abs(short_by) <= max(miss.slack, turn.tokens * _THINKING_SLACK)
        and miss.read < (where.tokens + miss.reusable) / 2
    ):
        return Explanation(cause="thinking-dropped", where=where, detail=detail)
    # The entry just ahead of the thinking may have expired or be out of reach, which sends the read further back.
    if rule.by_breakpoint and short_by > 0 and miss.read:
        return Explanation(cause="thinking-dropped", where=where, detail=detail, likely=True)
    return None


def resumed(miss: Miss) -> Explanation | None:
    if "resumed" in miss.turn.signals and miss.is_beyond_the_model:
        return Explanation(cause="resumed", likely=True)
    return None


def tools_loaded(miss: Miss) -> Explanation | None:
    if "tools-loaded" in miss.turn.signals and miss.is_beyond_the_model:
        return Explanation(cause="tools-changed", detail="tools-loaded", likely=True)
    return None


def retried(miss: Miss) -> Explanation | None:
    if "retried" in miss.turn.signals and miss.is_beyond_the_model:
        return Explanation(cause="retried", likely=True)
    return None
