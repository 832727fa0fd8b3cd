"""Finding out which fix would mend a cache miss, by replaying the trace with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from inspector.analysis.cache.causes import Cause
from inspector.analysis.cache.findings import Misses
from inspector.analysis.cache.model import CacheModel
from inspector.analysis.cache.rules import LONG_TTL
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.analysis import predicted_run
from inspector.analysis.cost.prices import Prices
from inspector.analysis.cost.turn_costs import predicted_cost, total
from inspector.analysis.finding import Finding
from inspector.analysis.gain import Gain, PredictedRun
from inspector.analysis.protocol import Setup
from inspector.analysis.report import Report
from inspector.model.turns import Thread
from inspector.simulation.fixes import fixed_turns

_Fixes = tuple[str, ...]
_GainOf = Callable[[_Fixes], Gain | None]

# The fixes that might help with each cause, in the order in which they are tried.
_CANDIDATES: dict[Cause | None, _Fixes] = {
    "volatile-text": ("move-volatile",),
    "system-changed": ("move-volatile", "stable-first"),
    "source-changed": ("stable-first", "move-volatile"),
    "per-thread-text": ("move-volatile",),
    "tool-order": ("sort-tools",),
    "key-order": ("sort-tools",),
    "history-rewritten": ("add-breakpoints",),
    "expired": ("ttl-1h",),
    "no-breakpoint": ("add-breakpoints",),
    "breakpoint-misplaced": ("add-breakpoints",),
    "look-back": ("add-breakpoints",),
}
# Moving text may only pay once a breakpoint stands where the stable part now ends.
_MOVE_TEXT = ("move-volatile", "stable-first", "sort-tools")
# Below this hit rate, such a fix is tried again with breakpoints added.
_POOR_HIT_RATE = 0.5
# The second fix is worth the user's trouble only if it makes the read this many times larger.
_CLEARLY_MORE = 1.1
# A fix must win back one in this many of a finding's lost tokens, or its gain comes from some other miss.
_LOST_PER_TOKEN_WON = 10


class _Measurement(NamedTuple):
    turn_count: int
    gain: Gain | None


class GainMeter:
    """Serves one growing trace, and remembers what it last measured."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._measured: dict[tuple[_Fixes, Thread | None], _Measurement] = {}

    def with_gains(self, report: Report, measure: bool) -> Report:
        """The report, with a gain on each finding that a fix helps.

        Without `measure` nothing is replayed, and findings quote the last gains that were measured.
        """
        if report.trace.facts.simulated:
            return report
        gain_of = partial(self._measure if measure else self._recall, report)
        return replace(report, findings=tuple(_with_gain(finding, gain_of) for finding in report.findings))

    def _recall(self, report: Report, fixes: _Fixes) -> Gain | None:
        last = self._measured.get((fixes, report.thread))
        return last.gain if last else None

    def _measure(self, report: Report, fixes: _Fixes) -> Gain | None:
        turn_count = len(report.trace.turns)
        last = self._measured.get((fixes, report.thread))
        if last and last.turn_count == turn_count:
            return last.gain
        gain = self._gain(report, fixes)
        self._measured[fixes, report.thread] = _Measurement(turn_count, gain)
        return gain

    def _gain(self, report: Report, fixes: _Fixes) -> Gain | None:
        """None for a fix that cannot help."""
        before = _as_recorded(report)
        if fixes == ("ttl-1h",):
            # Long writes cost more, which often settles it at a fraction of a replay's time.
            at_best = Gain(fixes=fixes, before=before, after=_best_with_long_ttl(report, before, self._setup.prices))
            if not at_best.helps:
                return None
        return Gain(fixes=fixes, before=before, after=self._replay(report, fixes))

    def _replay(self, report: Report, fixes: _Fixes) -> PredictedRun:
        """Every thread is replayed, because they share one cache. Only the report's turns are counted."""
        model = CacheModel(self._setup.config)
        verdicts = []
        costs = []
        for turn in fixed_turns(report.trace, fixes):
            lookup = model.look_up(turn)
            model.store(turn, lookup)
            if report.thread is None or turn.thread is report.thread:
                verdicts.append(Verdict(turn=turn, prediction=lookup.prediction))
                costs.append(predicted_cost(turn, lookup.prediction, self._setup.prices))
        return predicted_run(verdicts, costs)


def _as_recorded(report: Report) -> PredictedRun:
    verdicts = [report.verdict(turn) for turn in report.turns]
    return predicted_run(verdicts, [report.cost(turn).predicted for turn in report.turns])


def _best_with_long_ttl(report: Report, recorded: PredictedRun, prices: Prices) -> PredictedRun:
    """The run if no entry ever expired: each turn reads up to its first block that was never sent before."""
    sent: set[int] = set()
    read = 0
    costs = []
    for verdict in report.verdicts:
        turn = verdict.turn
        first_new = turn.window.length
        for placed in turn.change.added:
            key = placed.block.content.key
            if placed.position < first_new and key not in sent:
                first_new = placed.position
            sent.add(key)
        if report.thread is not None and turn.thread is not report.thread:
            continue
        best = verdict.prediction
        if (readable := turn.window.tokens_before(first_new)) > best.read:
            best = best.with_read(readable)
        if best.scope.rule.offers_long_ttl:
            best = replace(best, ttl=LONG_TTL)
        read += 0 if turn.failed else best.read
        costs.append(predicted_cost(turn, best, prices))
    return replace(recorded, read=read, cost=total(costs))


def _with_gain(finding: Finding[Any], gain_of: _GainOf) -> Finding[Any]:
    if not isinstance(finding.evidence, Misses):
        return finding
    for gain in _gains(finding.evidence.first, gain_of):
        if gain.helps and gain.tokens * _LOST_PER_TOKEN_WON >= (finding.tokens or 0):
            return replace(finding, gain=gain)
    return finding


def _gains(miss: Verdict, gain_of: _GainOf) -> Iterator[Gain]:
    """What each fix gains that suits this miss and its provider. Each is replayed only when it is asked for."""
    rule = miss.prediction.scope.rule
    can_mark = rule.by_breakpoint and miss.turn.breakpoints is not None
    possible = {"add-breakpoints": can_mark, "ttl-1h": rule.offers_long_ttl}
    for fix in _CANDIDATES.get(miss.cause, ()):
        gain = gain_of((fix,)) if possible.get(fix, True) else None
        if gain and can_mark and fix in _MOVE_TEXT:
            yield _with_breakpoints_if_better(gain, gain_of)
        elif gain:
            yield gain


def _with_breakpoints_if_better(alone: Gain, gain_of: _GainOf) -> Gain:
    if (alone.after.hit_rate or 0) >= _POOR_HIT_RATE:
        return alone
    both = gain_of((*alone.fixes, "add-breakpoints"))
    if both and both.helps and both.after.read > alone.after.read * _CLEARLY_MORE:
        return both
    return alone
