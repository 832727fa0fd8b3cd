"""One verdict a turn: was the miss real, and what caused it? Reported usage outranks the model."""

from __future__ import annotations

from collections.abc import Hashable

from inspector.analysis.cache.inquiry import NOISE, ON_CHANGING_TEXT, Inquiry, at_block, cached_total, expired
from inspector.analysis.cache.model import CacheModel
from inspector.analysis.cache.prefix import Break, edit_break, find_break, tool_keys
from inspector.analysis.cache.verdict import Verdict
from inspector.config import Config
from inspector.model.textdiff import without_volatile
from inspector.model.trace import Thread, Turn


class CacheAnalysis:
    def __init__(self, config: Config) -> None:
        self.verdicts: list[Verdict] = []
        self._model = CacheModel(config)
        self._last: dict[Thread, Verdict] = {}
        self._last_in_scope: dict[tuple[Thread, int], Verdict] = {}
        self._unsent_diff: dict[Thread, Break] = {}
        self._openings: dict[Hashable, Verdict] = {}
        self._compared_with: dict[Thread, Verdict] = {}

    def add(self, turn: Turn) -> None:
        prediction = self._model.predict(turn)
        verdict = Verdict(turn, prediction, find_break(turn))
        thread = turn.thread
        diff = verdict.diff or (self._unsent_diff.pop(thread, None) if self._unsent_diff else None)
        if turn.failed:
            if diff:
                self._unsent_diff[thread] = diff
        else:
            last = self._last.get(thread)
            if last is None:
                self._judge_opening(verdict)
            else:
                if last.turn.parent is None:
                    self._withdraw_opening(last)
                if not (turn.time and last.turn.time and turn.time < last.turn.time):
                    self._judge(verdict, last, diff)
            self._model.store(turn, prediction)
            self._last[thread] = self._last_in_scope[thread, prediction.scope.salts[2]] = verdict
        self.verdicts.append(verdict)

    def _judge(self, verdict: Verdict, last: Verdict, diff: Break | None) -> None:
        turn, scope = verdict.turn, verdict.prediction.scope
        switched = scope.salts[2] != last.prediction.scope.salts[2]
        # Going back to an earlier model or setting finds that one's entries, and can find no more.
        before = self._last_in_scope.get((turn.thread, scope.salts[2]), last) if switched else last
        reusable = _reusable(turn, before, diff)
        lost = reusable - verdict.read
        changed = (
            [
                name
                for name in scope.settings.keys() | last.prediction.scope.settings.keys()
                if scope.settings.get(name) != last.prediction.scope.settings.get(name)
            ]
            if switched
            else []
        )
        if (
            changed
            and before is last
            and verdict.reported
            and lost <= NOISE < verdict.reported - verdict.prediction.read
        ):
            self._model.ignore(changed)
        if diff and diff.cause == "compaction" and verdict.read < last.turn.tokens - NOISE:
            verdict.cause, verdict.where, verdict.lost = "compaction", diff, max(lost, 0)
        elif lost > (0 if diff and diff.disturbs else NOISE):
            Inquiry(verdict, before, diff, reusable).settle(sorted(changed) if before is last else [])
        if verdict.cause:
            verdict.lost = max(lost, 0)

    def _judge_opening(self, verdict: Verdict) -> None:
        """One-off calls have no parent, yet a run of them should share its opening. Compare each with the last."""
        turn, rule = verdict.turn, verdict.prediction.scope.rule
        if turn.rebuilt or turn.tokens < max(rule.minimum, 256) or len(turn.window) > 200:
            return
        system = "".join(block.text[:2000] for block in turn.window.blocks(turn.tools_end, turn.head_end or 1))
        key = verdict.prediction.scope.salts[2], tuple(tool_keys(turn)), without_volatile(system)
        sibling, self._openings[key] = self._openings.get(key), verdict
        if sibling is None or self._last[sibling.turn.thread] is not sibling or expired(verdict, sibling):
            return
        shared = turn.window.shared_with(sibling.turn.window)
        reusable = turn.window.tokens_before(max(shared, turn.head_end))
        if verdict.read * 2 >= reusable or reusable < rule.minimum:
            return
        if shared < turn.tools_end:
            verdict.cause, verdict.where = "tool-order", at_block(turn, shared)
        elif shared < min(turn.head_end, sibling.turn.head_end):
            where = edit_break(sibling.turn.window[shared], turn.window[shared], turn.window.tokens_before(shared))
            verdict.cause, verdict.where = ("volatile-text", where) if where.volatile else (None, None)
        elif rule.by_breakpoint and turn.marks is not None and not verdict.prediction.read:
            marks = sibling.prediction.marks
            if all(mark.end > shared for mark in marks):
                verdict.cause = "breakpoint-misplaced" if marks else "no-breakpoint"
                verdict.where, verdict.detail = at_block(turn, shared), ON_CHANGING_TEXT if marks else ""
        if verdict.cause:
            verdict.lost = reusable - verdict.read
            self._compared_with[sibling.turn.thread] = verdict

    def _withdraw_opening(self, first: Verdict) -> None:
        """The thread went on, so it was no one-off call and its first turn was simply cold."""
        for verdict in (first, self._compared_with.pop(first.turn.thread, first)):
            verdict.cause, verdict.where, verdict.lost, verdict.detail = None, None, 0, ""


def _reusable(turn: Turn, before: Verdict, diff: Break | None) -> int:
    """How much of this prompt the earlier one had already paid for."""
    earlier = before.turn
    reusable = earlier.window.tokens
    if earlier.marks is None and earlier.rebuilt and not before.prediction.scope.rule.best_effort:
        reusable = cached_total(earlier) or reusable
    if diff or turn.change.resized:
        change = turn.change
        carried = turn.tokens - sum(placed.tokens for placed in change.added)
        carried += sum(min(old.tokens, new.tokens) for old, new in change.edits if diff and diff.disturbs)
        reusable = min(reusable, carried if not diff or diff.disturbs else diff.tokens)
    return reusable
