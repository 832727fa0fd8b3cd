"""Losses that only reported usage shows: a prompt that shrinks, or that a server cuts, while its text stays whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct

from inspector.model.blocks import Block, missing_history
from inspector.model.calls import Usage
from inspector.model.tokens import count, estimate, plain_estimate
from inspector.model.turns import UNSEEN, Eviction, How, Turn

# A smaller shrink is counting noise, or a reminder that the client took back. It must pass both.
_LEAST_SHRINK = 1000
_LEAST_SHRINK_SHARE = 0.02
# Real counts stay within this factor of an estimate from the text.
_ESTIMATE_ERROR = 1.5
# No server cuts a prompt to less. A lower figure for a long text is made up, or leaves out what was cached.
_LEAST_LIMIT = 1000
# Servers' limits are powers of two from here up.
_LEAST_ROUND_LIMIT = 2048
# A prompt that is cut by tokens ends this close to the limit.
_AT_LIMIT = 8
# One that is cut by whole messages ends within this share below it.
_BELOW_LIMIT = 0.15
# Thinking that was dropped all at once shows as at least this share of its estimate.
_WHOLE_DROP = 0.75
# A figure was an outlier if the next one is back to within this share of its fall.
_RECOVERED = 0.25

_INLINE_THINKING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)


class _Reading(Struct, frozen=True, kw_only=True, gc=False):
    """A turn that reported its size."""

    turn: Turn
    reported: int
    text: int
    """The estimated tokens of what was plainly sent."""
    credible: int
    """`reported`, less any jump that the text does not account for and that no later figure has borne out yet."""


class LossWatch:
    """Follows one thread, and compares each reported size with the last."""

    def __init__(self) -> None:
        self._text = 0
        self._last: _Reading | None = None
        self._before_shrink: _Reading | None = None
        """Set if the last reading showed a loss that rests on its figure alone."""
        self._cut = 0
        """How much of the text the server was cutting at the last reading."""
        self._has_matched_text = False
        self._has_varied = False

        # What happened since the last reading.
        self._removed = 0
        self._is_explained = False

        # Thinking is added up only when a prompt shrinks, which few do.
        self._thinking = 0
        self._thinking_counted_to: Turn | None = None

    def follow(self, turn: Turn, *, has_listed_evictions: bool) -> None:
        """Take in every turn, before `false_alarm` and `loss` are asked about it."""
        change = turn.change
        if len(change.removed) > turn.window.length:  # After a compaction, there is less to count in what is left.
            self._text = sum(map(_plain_tokens, turn.window.blocks()))
        else:
            for placed in change.added:
                self._text += _plain_tokens(placed.block)
            for placed in change.removed:
                self._text -= _plain_tokens(placed.block)
        if has_listed_evictions or turn.compacted or turn.rewound:
            self._is_explained = True
            return
        for placed in change.removed:
            self._removed += max(placed.tokens, placed.block.content.unseen)
            if placed.block.kind in ("missing", "media"):
                self._is_explained = True  # Its size was a guess.

    def false_alarm(self, turn: Turn) -> Turn | None:
        """The turn last given a loss, if this one shows that its figure was an outlier."""
        before = self._before_shrink
        if before is None or self._last is None or turn.usage is None or turn.usage.is_sum:
            return None
        self._before_shrink = None
        outlier = self._last
        fall = before.reported - outlier.reported
        arrived = sum(_most_added(each) for each in _back_to(turn, outlier.turn))
        if turn.usage.input - arrived < before.reported - fall * _RECOVERED:
            return None
        if self._cut and self._text > turn.usage.input * _ESTIMATE_ERROR:
            return None  # The server only cut at another place.
        self._last = before
        self._cut = 0
        return outlier.turn

    def loss(self, turn: Turn) -> Eviction | None:
        usage = turn.usage
        if usage is None or not _measures_the_prompt(usage, self._text):
            return None
        last = self._last
        if last and not _counted_alike(last.turn, turn) and not _has_halved(turn, usage, last):
            last = None
            self._cut = 0
        reported = usage.input
        if last and reported != last.reported:
            self._has_varied = True

        cut_before = self._cut
        self._cut = self._text - reported if self._is_cut(turn, reported, last) else 0
        if self._cut:
            loss = _unseen(turn, "truncated", self._cut - cut_before)
        else:
            loss = _unseen(turn, "cleared", self._shrink(turn, reported, last) if last else 0)
        if loss and not cut_before and last and reported < last.reported:
            self._before_shrink = last

        if reported <= self._text * _ESTIMATE_ERROR and self._text <= reported * _ESTIMATE_ERROR:
            self._has_matched_text = True
        credible = self._credible(turn, reported, last)
        self._last = _Reading(turn=turn, reported=reported, text=self._text, credible=credible)
        self._removed = 0
        self._is_explained = False
        return loss

    def _credible(self, turn: Turn, reported: int, last: _Reading | None) -> int:
        if last is None and turn.window.lane_tokens("unrecorded"):
            return reported
        before = last.reported if last else 0
        new_text = max(self._text - last.text, 0) if last else self._text
        if reported <= before + new_text * _ESTIMATE_ERROR:
            return reported
        return before + round(new_text / _ESTIMATE_ERROR)

    def _is_cut(self, turn: Turn, reported: int, last: _Reading | None) -> bool:
        """Text far above the reported size is not enough, because mocks make their figures up."""
        if self._text <= reported:
            return False
        is_far_below = self._text > reported * _ESTIMATE_ERROR
        has_stalled = last is not None and self._text > last.text and reported <= last.reported
        limit = max(1 << (reported - _AT_LIMIT - 1).bit_length(), _LEAST_ROUND_LIMIT)
        if abs(limit - reported) <= _AT_LIMIT:
            return is_far_below or has_stalled or bool(self._cut)
        if self._cut:
            return is_far_below
        # A session file may well hold more than its client sent.
        if turn.rebuilt or not (is_far_below and self._has_varied):
            return False
        is_near_limit = reported >= limit * (1 - _BELOW_LIMIT)
        # One sign alone is also true of made-up figures, or of text that is mostly padding.
        return sum((has_stalled, is_near_limit, self._has_matched_text)) > 1

    def _shrink(self, turn: Turn, reported: int, last: _Reading) -> int:
        """By how much the prompt shrank, if nothing accounts for that. Otherwise 0."""
        if self._is_explained or reported >= last.credible:
            return 0
        noise = max(_LEAST_SHRINK, last.reported * _LEAST_SHRINK_SHARE)
        unexplained = last.credible - reported - self._removed * _ESTIMATE_ERROR - noise
        if unexplained <= 0:
            return 0
        if _may_drop_thinking(turn, last.turn):
            thinking = self._droppable_thinking(turn)
            if unexplained <= thinking:
                if last.reported - reported >= thinking * _WHOLE_DROP:
                    self._thinking = 0
                return 0
        return last.reported - reported - self._removed

    def _droppable_thinking(self, turn: Turn) -> int:
        """The most thinking that the provider can still have been counting."""
        for each in _back_to(turn, self._thinking_counted_to):
            if each.compacted:
                self._thinking = sum(map(_thinking_added, _back_to(turn, each.parent)))
                break
            self._thinking += _thinking_added(each)
        self._thinking_counted_to = turn
        return self._thinking


def _plain_tokens(block: Block) -> int:
    """Leaves out what a provider may drop, or counts by a rule of its own."""
    if block.kind in ("thinking", "media", "missing"):
        return 0
    if block.tokens is not None:
        return block.tokens
    tokens = plain_estimate(block.content) or 0
    if tokens and block.kind == "reply":
        return tokens - _inline_thinking(block)
    return tokens


def _inline_thinking(block: Block) -> int:
    """Open models' chat templates take this out of earlier replies."""
    found = _INLINE_THINKING.match(block.content.text) if block.kind == "reply" else None
    return estimate(found[0]) if found else 0


def _measures_the_prompt(usage: Usage, text: int) -> bool:
    if usage.is_sum or usage.web_searches or usage.other_fees:
        return False  # It includes what the server's own tools found.
    return usage.input >= _LEAST_LIMIT or text <= usage.input * _ESTIMATE_ERROR


def _counted_alike(one: Turn, other: Turn) -> bool:
    if one.usage and other.usage and one.usage.model != other.usage.model:
        return False
    return (one.model, one.api, one.host, one.upstream) == (other.model, other.api, other.host, other.upstream)


def _has_halved(turn: Turn, usage: Usage, last: _Reading) -> bool:
    """No other model counts so differently. A client makes room when it changes to one with a smaller window."""
    return turn.rebuilt and usage.input < last.credible / 2


def _back_to(turn: Turn | None, stop: Turn | None) -> Iterator[Turn]:
    """A turn and those before it, without `stop`."""
    while turn and turn is not stop:
        yield turn
        turn = turn.parent


def _may_drop_thinking(turn: Turn, last: Turn) -> bool:
    """Inside a tool loop it stays, unless the client starts over or changes its settings."""
    if turn.settings != last.settings or "resumed" in turn.signals or "retried" in turn.signals:
        return True
    added = (placed.block for each in _back_to(turn, last) for placed in each.change.added)
    return any(block.role != "assistant" and block.kind not in ("call", "result", "thinking") for block in added)


def _most_added(turn: Turn) -> float:
    """The most that this turn's new blocks can count for."""
    return sum(count(placed.block, None) for placed in turn.change.added) * _ESTIMATE_ERROR + _unshown_output(turn)


def _unshown_output(turn: Turn) -> int:
    """What the last call wrote beyond the reply that this one sends back."""
    usage = turn.parent.usage if turn.parent else None
    if usage is None or usage.output is None:
        return 0
    said = sum(_plain_tokens(placed.block) for placed in turn.change.added if placed.block.kind in ("reply", "call"))
    return max(usage.output - round(said * _ESTIMATE_ERROR), 0)


def _thinking_added(turn: Turn) -> int:
    """The most thinking that arrived with this turn, whether or not the file shows it."""
    added = turn.change.added
    shown = sum(each.tokens if each.block.kind == "thinking" else _inline_thinking(each.block) for each in added)
    if turn.parent is None:
        has_earlier_calls = any(placed.block.role == "assistant" or placed.block.kind == "thinking" for placed in added)
        lacks_history = any(placed.block.kind == "missing" and not placed.block.is_missing_head for placed in added)
        return shown + (turn.window.lane_tokens("unrecorded") if has_earlier_calls or lacks_history else 0)
    return max(shown, _unshown_output(turn))


def _unseen(turn: Turn, how: How, tokens: int) -> Eviction | None:
    if tokens <= 0:
        return None
    name = "what the server cut from the prompt" if how == "truncated" else "content that the file does not identify"
    block = missing_history(name, owner=f"{turn.thread.name} {turn.number}")
    # A client that starts again leaves out what it never saved, however much room there is.
    for_space = how == "truncated" or "resumed" not in turn.signals
    return Eviction(block=block, lane=block.lane, tokens=tokens, how=how, reason=UNSEEN, for_space=for_space)
