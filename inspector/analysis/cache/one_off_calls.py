"""One-off calls have no parent, yet a run of them should share its opening. Each is compared with the last."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from inspector.analysis.cache.miss import Explanation, has_expired
from inspector.analysis.cache.prefix import break_at, edit_break, tool_keys
from inspector.analysis.cache.verdict import Verdict
from inspector.model.textdiff import without_volatile
from inspector.model.turns import Thread, Turn

# A prompt of fewer tokens has too little to lose.
_FEWEST_TOKENS = 256
# A first call with more blocks is a conversation that the trace joined late.
_MOST_BLOCKS = 200
# This many characters of each system block are enough to tell one kind of call from another.
_LOOKED_AT = 2000


class OneOffCalls:
    def __init__(self) -> None:
        self._newest: dict[Hashable, Verdict] = {}
        """The last first call of each kind."""
        self._blamed: dict[Thread, list[int]] = {}
        """For each thread that has had one call, the indexes of the turns whose blame depends on that."""

    def explain(self, verdict: Verdict) -> tuple[Explanation, int] | None:
        """Why a thread's first call missed an opening that others share, and that opening's tokens."""
        turn = verdict.turn
        minimum = verdict.prediction.scope.rule.minimum
        if turn.rebuilt or turn.tokens < max(minimum, _FEWEST_TOKENS) or turn.window.length > _MOST_BLOCKS:
            return None
        kind = verdict.prediction.scope.messages_key, *_opening_of(turn)
        sibling = self._newest.get(kind)
        self._newest[kind] = verdict
        self._blamed[turn.thread] = []
        if sibling is None or sibling.turn.thread not in self._blamed or has_expired(sibling, turn):
            return None
        shared = turn.window.shared_with(sibling.turn.window)
        reusable = turn.window.tokens_before(max(shared, turn.head_end))
        if verdict.read >= reusable / 2 or reusable < minimum:
            return None
        explanation = _explain_opening(verdict, sibling, shared)
        if explanation is None:
            return None
        self._blamed[turn.thread].append(turn.index)
        self._blamed[sibling.turn.thread].append(turn.index)
        return explanation, reusable

    def withdraw(self, thread: Thread) -> Sequence[int]:
        """The thread went on, so it was no one-off call. Returns the indexes of the turns that were simply cold."""
        return self._blamed.pop(thread, ())


def _opening_of(turn: Turn) -> tuple[tuple[int, ...], str]:
    """The tools in any order, and the system text apart from clocks and ids."""
    blocks = turn.window.blocks(turn.tools_end, turn.head_end or 1)
    system = "".join(block.text[:_LOOKED_AT] for block in blocks)
    return tuple(tool_keys(turn)), without_volatile(system)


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
