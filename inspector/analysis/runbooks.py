"""Each runbook's verdict. The headline, the app's done-when lines, `check` and the Python API all start from these."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from inspector.analysis.cache.analysis import CacheResult
from inspector.analysis.decisions.analysis import DecisionResult
from inspector.analysis.finding import Finding, Runbook
from inspector.analysis.gaps import Gaps
from inspector.analysis.judgement import Ground, Judgement
from inspector.analysis.protocol import Results, Scope
from inspector.analysis.stale.analysis import StaleResult
from inspector.analysis.stale.states import SourceState
from inspector.model.turns import Eviction, Turn

# These warn of what could be lost later. They do not show that anything was.
_RISKS = ("crowding-result", "no-reserve")


def judge_runbooks(
    scope: Scope, results: Results, findings: Sequence[Finding[Any]], gaps: Gaps
) -> dict[Runbook, Judgement]:
    """`findings` come worst first."""
    judged = {}
    for runbook, judge in _JUDGES.items():
        faults = [each for each in findings if each.runbook == runbook and _shows_a_problem(each)]
        if faults:
            judged[runbook] = problem_of(faults[0], len(faults))
        else:
            judged[runbook] = gaps.calls or gaps.content or judge(scope, results, gaps)
    return judged


def problem_of(finding: Finding[Any], count: int = 1) -> Judgement:
    return Judgement(status="problem", ground="finding", count=count, turn=finding.turns[0], subject=finding)


def _shows_a_problem(finding: Finding[Any]) -> bool:
    return finding.severity != "info" and finding.code not in _RISKS


def _judge_cache(scope: Scope, results: Results, gaps: Gaps) -> Judgement:
    answered = [turn for turn in scope.turns if not turn.failed]
    verdicts = results.of(CacheResult).verdicts
    read = sum(verdicts[turn.index].read for turn in answered)
    compared = sum(turn.parent is not None for turn in answered)
    if not compared and (len(answered) == 1 or not read):
        return Judgement(status="unknown", ground="nothing-to-compare")
    simulated = scope.trace.facts.simulated
    if gaps.cache_usage and not simulated:
        return gaps.cache_usage
    if not read:
        too_short = any(verdicts[turn.index].cause == "below-minimum" for turn in answered)
        return Judgement(status="unknown", ground="too-short-to-cache" if too_short else "nothing-read")
    return Judgement(
        status="ok",
        ground="cache-would-hold" if simulated else "cache-holds",
        count=sum(verdicts[turn.index].cause is not None for turn in answered),
        total=len(answered),
        subject=read / max(sum(turn.window.tokens for turn in answered), 1),
    )


def judge_sources(sources: Sequence[SourceState]) -> Judgement:
    """By the sources' own states alone."""
    if failing := [state for state in sources if state.fails]:
        first = failing[0]
        return Judgement(
            status="problem", ground="source-stale", count=len(failing), turn=first.first_turn, subject=first
        )
    if not sources:
        return Judgement(status="unknown", ground="no-sources")
    unchecked = [state for state in sources if state.state == "unchecked"]
    checked = len(sources) - len(unchecked)
    # A read that has left the window can mislead no further answer, so it need not be checked against today's disk.
    in_doubt = [state for state in unchecked if not (state.is_read and state.left_at)]
    if not checked or checked < len(in_doubt):
        first = (in_doubt or unchecked)[0]
        return Judgement(status="unknown", ground="sources-unchecked", count=checked, total=len(sources), subject=first)
    saw_no_file = all(state.is_read and state.on_disk is None for state in sources)
    ground: Ground = "reads-fresh-by-trace" if saw_no_file else "sources-fresh"
    return Judgement(status="ok", ground=ground, count=checked, total=len(sources), subject=sources[0])


def _judge_staleness(scope: Scope, results: Results, gaps: Gaps) -> Judgement:
    return judge_sources(results.of(StaleResult).sources)


def _judge_decisions(scope: Scope, results: Results, gaps: Gaps) -> Judgement:
    if gaps.unseen_loss:
        return gaps.unseen_loss
    outcomes = results.of(DecisionResult).outcomes
    if unreadable := [outcome for outcome in outcomes if outcome.fate == "unknown"]:
        return Judgement(status="unknown", ground="unreadable-summary", count=len(unreadable), turn=unreadable[0].turn)
    forgetting = [turn for turn in scope.turns if turn.evicted and _lost_words(turn)]
    if not forgetting and not outcomes:
        return Judgement(status="ok", ground="nothing-said-left", total=len(scope.turns))
    # A decision that survived one compaction says nothing of another.
    tracked = {outcome.turn for outcome in outcomes}
    untracked = [turn for turn in forgetting if turn not in tracked and (turn.compacted or not outcomes)]
    if untracked:
        return Judgement(status="unknown", ground="no-decision-tracked", count=len(untracked), turn=untracked[0])
    return Judgement(status="ok", ground="decisions-survive", count=len(outcomes))


def _lost_words(turn: Turn) -> bool:
    """Whether something that the user said, or may have said, left for want of room."""
    return any(_could_be_the_users(each) for each in turn.evicted if each.for_space or turn.compacted)


def _could_be_the_users(eviction: Eviction) -> bool:
    block = eviction.block
    if block.kind in ("prompt", "summary", "missing"):
        return True
    return block.kind == "text" and block.lane in ("history", "task", "memory")


_JUDGES: dict[Runbook, Callable[[Scope, Results, Gaps], Judgement]] = {
    "R1": _judge_cache,
    "R2": _judge_staleness,
    "R3": _judge_decisions,
}
