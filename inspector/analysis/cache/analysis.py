"""One verdict a turn: was the miss real, and what caused it? Reported usage outranks the model."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.analysis.cache.explain import explain_miss
from inspector.analysis.cache.findings import cache_findings
from inspector.analysis.cache.miss import NOISE, Explanation, Miss, reusable_tokens
from inspector.analysis.cache.model import CacheModel
from inspector.analysis.cache.one_off_calls import OneOffCalls
from inspector.analysis.cache.prediction import CacheScope
from inspector.analysis.cache.prefix import Break, find_break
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
        self._one_off_calls = OneOffCalls()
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
        verdicts = tuple(self._verdicts)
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
            return verdict
        last = self._last.get(thread)
        if last is None:
            verdict = self._judge_first(verdict)
        else:
            for index in self._one_off_calls.withdraw(thread):
                self._acquit(index)
            verdict = self._judge(verdict, last, diff)
        self._model.store(turn, lookup)
        self._last[thread] = verdict
        self._last_in_scope[thread, lookup.prediction.scope.messages_key] = verdict
        return verdict

    def _judge_first(self, verdict: Verdict) -> Verdict:
        found = self._one_off_calls.explain(verdict)
        if found is None:
            return verdict
        explanation, reusable = found
        return self._blame(verdict, explanation, lost=reusable - verdict.read)

    def _judge(self, verdict: Verdict, last: Verdict, diff: Break | None) -> Verdict:
        turn = verdict.turn
        if turn.time and last.turn.time and turn.time < last.turn.time:
            return verdict  # It was sent before the call that it would be compared with.
        before, changed_settings = self._compare_scopes(verdict, last)
        reusable = reusable_tokens(turn, before, diff)
        read = verdict.read
        lost = reusable - read
        if changed_settings and lost <= NOISE and read > verdict.prediction.read + NOISE:
            self._model.ignore(changed_settings)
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
            changed_settings=changed_settings,
        )
        return self._blame(verdict, explain_miss(miss), lost=lost)

    def _compare_scopes(self, verdict: Verdict, last: Verdict) -> tuple[Verdict, tuple[str, ...]]:
        """The turn whose prompt this one should read, and the settings that have changed since that one."""
        scope = verdict.prediction.scope
        if scope.messages_key == last.prediction.scope.messages_key:
            return last, ()
        # Going back to an earlier model or setting finds that one's entries, and can find no more.
        if same_scope := self._last_in_scope.get((verdict.turn.thread, scope.messages_key)):
            return same_scope, ()
        return last, _changed_settings(last.prediction.scope, scope)

    def _blame(self, verdict: Verdict, explanation: Explanation, *, lost: int) -> Verdict:
        if explanation.cause is None:
            return verdict
        return replace(
            verdict,
            cause=explanation.cause,
            where=explanation.where,
            detail=explanation.detail,
            lost=lost,
            lost_usd=miss_cost(verdict.turn, verdict.prediction, lost, self._prices),
        )

    def _acquit(self, index: int) -> None:
        blamed = self._verdicts[index]
        self._verdicts[index] = Verdict(turn=blamed.turn, prediction=blamed.prediction, diff=blamed.diff)


def verdicts_in(scope: Scope, verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    """Those on the turns in scope, in the order of the trace."""
    if scope.thread is None:
        return verdicts
    return [verdicts[turn.index] for turn in scope.turns]


def _changed_settings(before: CacheScope, after: CacheScope) -> tuple[str, ...]:
    names = before.settings.keys() | after.settings.keys()
    return tuple(sorted(name for name in names if before.settings.get(name) != after.settings.get(name)))
