"""First calls have no parent, yet those of one kind should share their opening. Each is compared with the last.

Some blame holds only for one-off calls: a conversation may well have a cache key or a start time of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from inspector.analysis.cache.causes import ShortRead, Suspect, Switch
from inspector.analysis.cache.miss import Explanation, has_expired, overlap, slack_of
from inspector.analysis.cache.prefix import break_at, edit_break, tool_keys
from inspector.analysis.cache.rules import CACHE_KEY, HOST
from inspector.analysis.cache.switches import changed_settings
from inspector.analysis.cache.verdict import Verdict
from inspector.model.textdiff import differing_span, without_volatile
from inspector.model.turns import Thread, Turn

# A prompt of fewer tokens has too little to lose.
_FEWEST_TOKENS = 256
# A first call with more blocks is a conversation that the trace joined late.
_MOST_BLOCKS = 200
# This many characters of each system block are enough to tell one kind of call from another.
_LOOKED_AT = 2000
# Masking clocks and ids is slow, and most traces have only a few openings.
_OPENINGS_REMEMBERED = 32
# Two openings that have less than this share of their text in common are different prompts.
_MOSTLY_SHARED = 0.8


class Blame(NamedTuple):
    explanation: Explanation
    lost: int


class _Provisional(NamedTuple):
    """The turn at an index was blamed as a one-off call. `otherwise` is what remains if it was none."""

    turn_index: int
    otherwise: Blame | None


class FirstCalls:
    def __init__(self) -> None:
        self._newest: dict[Hashable, Verdict] = {}
        """The last first call of each kind."""
        self._one_off: dict[Thread, list[_Provisional]] = {}
        """For each thread that has had one call, the blame that depends on that."""
        self._new_keys: dict[str, int] = {}
        """Cache keys that were used once and blamed for it, each with its turn's index."""
        self._used_keys: set[str] = set()
        self._without_volatile = lru_cache(_OPENINGS_REMEMBERED)(without_volatile)

    def explain(self, verdict: Verdict) -> Blame | None:
        """Why a thread's first call missed an opening that others share."""
        turn = verdict.turn
        minimum = verdict.prediction.scope.rule.minimum
        if turn.rebuilt or turn.tokens < max(minimum, _FEWEST_TOKENS) or turn.window.length > _MOST_BLOCKS:
            return None
        kinds = _kinds_of(verdict, self._without_volatile)
        kind = next((each for each in kinds if each in self._newest), None)
        sibling = self._newest.get(kind)
        self._newest.update(dict.fromkeys(kinds, verdict))
        self._one_off[turn.thread] = []
        if sibling is None or has_expired(sibling, turn):
            return _read_less_than_predicted(verdict)
        shared = turn.window.shared_with(sibling.turn.window)
        lasting = _lasting_blame(verdict, sibling, shared)
        as_one_off = self._one_off_blame(verdict, sibling, shared) if sibling.turn.thread in self._one_off else None
        if as_one_off is None:
            return lasting
        provisional = _Provisional(turn.index, lasting)
        self._one_off[turn.thread].append(provisional)
        self._one_off[sibling.turn.thread].append(provisional)
        return as_one_off

    def reconsider(self, turn: Turn) -> Iterator[tuple[int, Blame | None]]:
        """The earlier turns, by index, whose blame this one overturns, each with the blame that remains."""
        if key := turn.settings.get(CACHE_KEY):
            # A key that comes back belongs to a tenant or a task, and was only cold.
            if key in self._used_keys and key in self._new_keys:
                yield self._new_keys.pop(key), None
            self._used_keys.add(key)
        if turn.parent is None or turn.thread not in self._one_off or turn.parent.failed:
            return
        # An opening that changes within its thread too is that thread's finding.
        holds_still = turn.change.shared >= turn.head_end
        for index, otherwise in self._one_off.pop(turn.thread):
            yield index, otherwise if holds_still else None

    def _one_off_blame(self, verdict: Verdict, sibling: Verdict, shared: int) -> Blame | None:
        turn = verdict.turn
        reusable = turn.window.tokens_before(max(shared, turn.head_end))
        if not _mostly_missed(verdict, reusable):
            return None
        changed = changed_settings(sibling.prediction.scope, verdict.prediction.scope)
        key = turn.settings.get(CACHE_KEY)
        if key and CACHE_KEY in changed and shared >= turn.head_end and key not in self._used_keys:
            self._new_keys[key] = turn.index
            return Blame(Explanation(cause="setting-changed", detail="new-key"), reusable - verdict.read)
        explanation = _explain_opening(verdict, sibling, shared)
        return Blame(explanation, reusable - verdict.read) if explanation else None


def _kinds_of(verdict: Verdict, masked: Callable[[str], str]) -> list[Hashable]:
    """Ways to find an earlier call of the same kind, the closest match first. The route is no part of the kind."""
    turn = verdict.turn
    settings = [item for item in verdict.prediction.scope.settings.items() if item[0] not in (CACHE_KEY, HOST)]
    setup = turn.model, *sorted(settings), *tool_keys(turn)
    texts = [block.text for block in turn.window.blocks(turn.tools_end, turn.head_end or 1)]
    whole = "\n".join(texts)
    return [
        ("opening", setup, masked("".join(text[:_LOOKED_AT] for text in texts))),
        ("ending", setup, whole[-_LOOKED_AT:]),
        ("longest line", setup, max(whole.split("\n"), key=len)),
    ]


def _mostly_missed(verdict: Verdict, reusable: int) -> bool:
    return verdict.read < reusable / 2 and reusable >= max(verdict.prediction.scope.rule.minimum, _FEWEST_TOKENS)


def _explain_opening(verdict: Verdict, sibling: Verdict, shared: int) -> Explanation | None:
    turn = verdict.turn
    if shared < turn.tools_end:
        return Explanation(cause="tool-order", where=break_at(turn, shared))
    if shared < min(turn.head_end, sibling.turn.head_end):
        where = edit_break(sibling.turn.window[shared].block, turn, shared)
        return Explanation(cause="volatile-text", where=where) if where.volatile else None
    if not verdict.prediction.scope.rule.by_breakpoint or turn.breakpoints is None or verdict.prediction.read:
        return None
    breakpoints = sibling.prediction.breakpoints
    if not breakpoints:
        return Explanation(cause="no-breakpoint", where=break_at(turn, shared))
    if all(point.end > shared for point in breakpoints):
        return Explanation(cause="breakpoint-misplaced", where=break_at(turn, shared), detail="on-changing-text")
    return None


def _lasting_blame(verdict: Verdict, sibling: Verdict, shared: int) -> Blame | None:
    """What costs each new thread, however long it goes on."""
    turn = verdict.turn
    if turn.tools_end <= shared < min(turn.head_end, sibling.turn.head_end):
        return _per_thread_text(verdict, sibling.turn, shared) or _read_less_than_predicted(verdict)
    reusable = turn.window.tokens_before(shared)
    explanation = _explain_route(verdict, sibling, shared) if _mostly_missed(verdict, reusable) else None
    return Blame(explanation, reusable - verdict.read) if explanation else _read_less_than_predicted(verdict)


def _explain_route(verdict: Verdict, sibling: Verdict, shared: int) -> Explanation | None:
    """Why the entry of a call with the same opening was not where this one looked."""
    scope = verdict.prediction.scope
    if scope.rule.opt_in and not any(point.end <= shared for point in sibling.prediction.breakpoints):
        return None  # Nothing was written there.
    before = sibling.prediction.scope.settings.get(HOST)
    after = scope.settings.get(HOST)
    if before and after and before != after:
        return Explanation(cause="host-changed", detail=Switch(before=before, after=after))
    if verdict.reported is None and shared == verdict.turn.window.length:
        return None  # With no usage to show a miss, this may be one call that was logged twice.
    both_cold = _mostly_missed(sibling, verdict.turn.window.tokens_before(shared))
    if (
        both_cold
        and scope.messages_key == sibling.prediction.scope.messages_key
        and overlap(verdict.turn, sibling.turn)
    ):
        return Explanation(cause="cold-fan-out")
    return None


def _per_thread_text(verdict: Verdict, sibling: Turn, position: int) -> Blame | None:
    """A little text differs at a position, ahead of much that the two openings share."""
    turn = verdict.turn
    ours = "\n".join(block.text for block in turn.window.blocks(position, turn.head_end))
    theirs = "\n".join(block.text for block in sibling.window.blocks(position, sibling.head_end))
    start, end = differing_span(theirs, ours)
    their_lines = set(theirs[start:].split("\n"))
    behind = max(end, sum(len(line) for line in ours[start:].split("\n") if line in their_lines))
    if start + behind < len(ours) * _MOSTLY_SHARED:
        return None
    ahead = turn.window.tokens_before(position)
    tokens_per_character = (turn.window.tokens_before(turn.head_end) - ahead) / max(len(ours), 1)
    reusable = ahead + round((start + behind) * tokens_per_character)
    if behind * tokens_per_character < _FEWEST_TOKENS or not _mostly_missed(verdict, reusable):
        return None
    where = replace(edit_break(sibling.window[position].block, turn, position), volatile=None)
    return Blame(Explanation(cause="per-thread-text", where=where), reusable - verdict.read)


def _read_less_than_predicted(verdict: Verdict) -> Blame | None:
    expected = verdict.prediction.read
    best_effort = verdict.prediction.scope.rule.best_effort
    lost = expected - verdict.read
    if not _mostly_missed(verdict, expected) or lost <= slack_of(verdict.turn, lenient=best_effort):
        return None
    suspects: tuple[Suspect, ...] = ("best-effort", "route") if best_effort else ("route",)
    if verdict.turn.time is None or verdict.prediction.ttl is None:
        suspects = ("expiry", *suspects)
    detail = ShortRead(read=verdict.read, expected=expected, suspects=suspects)
    return Blame(Explanation(cause="unexplained", detail=detail), lost)
