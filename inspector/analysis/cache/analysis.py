"""One verdict a turn: was the miss real, and what caused it? Reported usage outranks the model."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.analysis.cache.explain import explain_miss
from inspector.analysis.cache.findings import cache_findings
from inspector.analysis.cache.first_calls import Blame, FirstCalls
from inspector.analysis.cache.miss import NOISE, Explanation, Miss, reusable_tokens, slack_of
from inspector.analysis.cache.model import CacheModel
from inspector.analysis.cache.prefix import Break, find_break
from inspector.analysis.cache.side_effects import prompt_cut
from inspector.analysis.cache.switches import changed_settings
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.turn_costs import miss_cost
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.model.trace import TraceFacts
from inspector.model.turns import Thread, Turn


class CacheResult(Result, frozen=True, kw_only=True, eq=False):
    verdicts: tuple[Verdict, ...]
    """For every turn of the trace, by `turn.index`."""


class CacheAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._prices = setup.prices
        self._model = CacheModel(setup.config)
        self._first_calls = FirstCalls()
        self._verdicts: list[Verdict] = []
        self._last: dict[Thread, Verdict] = {}
        """Each thread's last call that did not fail."""
        self._last_in_scope: dict[tuple[Thread, int], Verdict] = {}
        """The same, for each model and set of settings."""
        self._unsent_diffs: dict[Thread, Break] = {}
        """A change that came with a failed call. The cache meets it in the next."""

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        for turn in turns:
            self._verdicts.append(self._take_in(turn))

    def conclude(self, scope: Scope, earlier: Results) -> CacheResult:
        verdicts = tuple(_without_lone_opening(self._verdicts))
        return CacheResult(findings=cache_findings(verdicts_in(scope, verdicts)), verdicts=verdicts)

    def _take_in(self, turn: Turn) -> Verdict:
        thread = turn.thread
        lookup = self._model.look_up(turn)
        verdict = Verdict(turn=turn, prediction=lookup.prediction, diff=find_break(turn))
        unsent_diff = self._unsent_diffs.pop(thread, None)
        diff = verdict.diff or unsent_diff
        if turn.failed:
            if diff:
                self._unsent_diffs[thread] = diff
            self._model.store(turn, lookup)
            return verdict
        last = self._last.get(thread)
        verdict = self._judge(verdict, last, diff) if last else self._judge_first(verdict)
        for index, blame in self._first_calls.reconsider(turn):
            self._judge_again(index, blame)
        if turn.evicted and (cut := prompt_cut(turn)):
            verdict = self._blame(verdict, cut, lost=verdict.lost)
        self._model.store(turn, lookup)
        self._last[thread] = verdict
        self._last_in_scope[thread, lookup.prediction.scope.messages_key] = verdict
        return verdict

    def _judge_first(self, verdict: Verdict) -> Verdict:
        blame = self._first_calls.explain(verdict)
        return self._blame(verdict, blame.explanation, lost=blame.lost) if blame else verdict

    def _judge(self, verdict: Verdict, last: Verdict, diff: Break | None) -> Verdict:
        turn = verdict.turn
        if turn.time and last.turn.time and turn.time < last.turn.time:
            return verdict  # It was sent before the call that it would be compared with.
        before = self._should_have_read(verdict, last, diff)
        changed = self._changed_settings(before, verdict)
        reusable = reusable_tokens(turn, before, diff)
        read = verdict.read
        lost = reusable - read
        if changed and lost <= NOISE and read > verdict.prediction.read + NOISE:
            self._model.ignore(changed)
        if diff and diff.cause == "compaction" and read < last.turn.tokens - NOISE:
            return self._blame(verdict, Explanation(cause="compaction", where=diff), lost=max(lost, 0))
        tolerated = 0 if diff and diff.disturbs else NOISE
        if lost <= tolerated:
            return verdict
        miss = Miss(
            turn=turn,
            prediction=verdict.prediction,
            read=read,
            is_reported=verdict.reported is not None,
            before=before,
            reusable=reusable,
            diff=diff,
            changed_settings=changed,
        )
        return self._blame(verdict, explain_miss(miss), lost=lost)

    def _changed_settings(self, before: Verdict, verdict: Verdict) -> tuple[str, ...]:
        if not _switched(before, verdict):
            return ()
        return tuple(filter(self._model.heeds, changed_settings(before.prediction.scope, verdict.prediction.scope)))

    def _should_have_read(self, verdict: Verdict, last: Verdict, diff: Break | None) -> Verdict:
        """The turn whose prompt this one is held to."""
        if not _switched(last, verdict):
            return last
        same_scope = self._last_in_scope.get((verdict.turn.thread, verdict.prediction.scope.messages_key))
        if same_scope is None:
            return last
        # Going back to an earlier model or setting finds that one's entries. If they are nearly all, it cost nothing.
        turn = verdict.turn
        found_them = reusable_tokens(turn, same_scope, diff) - verdict.read <= slack_of(turn, lenient=False)
        nearly_all = reusable_tokens(turn, last, diff) - verdict.read <= slack_of(turn, lenient=True)
        return same_scope if found_them and nearly_all else last

    def _blame(self, verdict: Verdict, explanation: Explanation, *, lost: int) -> Verdict:
        if explanation.cause is None:
            return verdict
        return replace(
            verdict,
            cause=explanation.cause,
            where=explanation.where,
            detail=explanation.detail,
            likely=explanation.likely,
            lost=lost,
            lost_usd=miss_cost(verdict.turn, replace(verdict.prediction, ttl=verdict.lifetime), lost, self._prices),
        )

    def _judge_again(self, index: int, blame: Blame | None) -> None:
        blamed = self._verdicts[index]
        if blamed.cause == "prompt-cut":
            return
        cleared = _acquitted(blamed)
        self._verdicts[index] = self._blame(cleared, blame.explanation, lost=blame.lost) if blame else cleared


def _acquitted(blamed: Verdict) -> Verdict:
    return Verdict(turn=blamed.turn, prediction=blamed.prediction, diff=blamed.diff)


def _without_lone_opening(verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    """Two openings may be two agents that share their boilerplate. Only a third shows text for each thread."""
    blamed = [verdict for verdict in verdicts if verdict.cause == "per-thread-text"]
    if len(blamed) != 1:
        return verdicts
    return [_acquitted(verdict) if verdict is blamed[0] else verdict for verdict in verdicts]


def verdicts_in(scope: Scope, verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    """Those on the turns in scope, in the order of the trace."""
    if scope.thread is None:
        return verdicts
    return [verdicts[turn.index] for turn in scope.turns]


def _switched(before: Verdict, after: Verdict) -> bool:
    return before.prediction.scope.messages_key != after.prediction.scope.messages_key
