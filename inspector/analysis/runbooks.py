"""Each runbook's verdict. The headline, the app's done-when lines, `check` and the Python API all start from these."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from inspector.analysis.cache.analysis import CacheResult
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.decisions.analysis import DecisionResult
from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Fate
from inspector.analysis.decisions.ledger import Cut
from inspector.analysis.finding import Finding, Runbook
from inspector.analysis.gaps import Gaps
from inspector.analysis.judgement import Ground, Judgement
from inspector.analysis.protocol import Results, Scope
from inspector.analysis.stale.analysis import StaleResult
from inspector.analysis.stale.states import SourceState
from inspector.model.turns import Turn

# These warn of what could be lost later. They do not show that anything was.
_RISKS = ("crowding-result", "no-reserve")


def judge_runbooks(
    scope: Scope, results: Results, findings: Sequence[Finding[Any]], gaps: Gaps
) -> dict[Runbook, Judgement]:
    """`findings` come worst first."""
    judged = {}
    for runbook, judge in _JUDGES.items():
        faults = [each for each in findings if each.runbook == runbook and _shows_a_problem(each)]
        # What a second summary forgot is the surest sign short of an error, however few tokens it is.
        faults.sort(key=lambda each: (each.severity != "error", each.code != "summary-forgot"))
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
        too_short = _too_short_to_cache([verdicts[turn.index] for turn in answered])
        return Judgement(status="unknown", ground="too-short-to-cache" if too_short else "nothing-read")
    return Judgement(
        status="ok",
        ground="cache-would-hold" if simulated else "cache-holds",
        count=sum(verdicts[turn.index].cause is not None for turn in answered),
        total=len(answered),
        subject=read / max(sum(turn.window.tokens for turn in answered), 1),
    )


def _too_short_to_cache(verdicts: Sequence[Verdict]) -> bool:
    if any(verdict.cause == "below-minimum" for verdict in verdicts):
        return True
    return all(verdict.turn.tokens < verdict.prediction.scope.rule.minimum for verdict in verdicts)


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
    result = results.of(DecisionResult)
    cuts = result.ledger.cuts
    latest = {entry.item: (cut.turn, entry) for cut in cuts for entry in cut.judged}
    doubts: tuple[tuple[Fate, Ground], ...] = (("unknown", "unreadable-summary"), ("missing", "remarks-missing"))
    for fate, ground in doubts:
        if turns := [turn for turn, entry in latest.values() if entry.fate == fate and entry.weight > Weight.CHATTER]:
            return Judgement(status="unknown", ground=ground, count=len(turns), turn=turns[0])
    if unreadable := [outcome.turn for outcome in result.outcomes if outcome.fate == "unknown"]:
        return Judgement(status="unknown", ground="unreadable-summary", count=len(unreadable), turn=unreadable[0])
    if doubt := _doubt_about_unseen_words(scope, cuts):
        return doubt
    if not latest:
        return Judgement(status="ok", ground="nothing-said-left", total=len(scope.turns))
    held = sum(not entry.is_gone for _, entry in latest.values())
    return Judgement(status="ok", ground="said-survives", count=held, total=len(latest))


def _doubt_about_unseen_words(scope: Scope, cuts: Sequence[Cut]) -> Judgement | None:
    """Where words may have left that the ledger never saw."""
    if unheard := [turn for turn in scope.turns if _lost_a_missing_prompt(turn)]:
        return Judgement(status="unknown", ground="prompt-not-in-file", turn=unheard[0])
    if unseen := [cut.turn for cut in cuts if _took_words_from_before_the_file(cut)]:
        return Judgement(status="unknown", ground="said-before-the-file", turn=unseen[0])
    if sequel := _possible_sequel(scope):
        return Judgement(status="unknown", ground="may-have-been-summarised", turn=sequel)
    return None


def _possible_sequel(scope: Scope) -> Turn | None:
    """The start of a thread that may really be the summary of another, which has no later turn."""
    last_index = {thread.name: held.turns[-1].index for thread, held in scope.trace.threads.items()}
    for held in scope.trace.threads.values():
        first = held.turns[0]
        if scope.covers(first) and any(last_index.get(name, first.index) < first.index for name in first.may_continue):
            return first
    return None


def _lost_a_missing_prompt(turn: Turn) -> bool:
    """Its size may be taken as 0, so it need not be among the evictions."""
    return any(placed.block.is_missing_prompt for placed in turn.change.removed)


def _took_words_from_before_the_file(cut: Cut) -> bool:
    """Whether a thread's first compaction replaced history that the file lacks, or holds only as a summary."""
    turn = cut.turn
    if not turn.compacted or cut.number > 1 or turn.thread.own_file:
        return False
    return any(eviction.block.kind in ("summary", "missing") for eviction in turn.evicted)


_JUDGES: dict[Runbook, Callable[[Scope, Results, Gaps], Judgement]] = {
    "R1": _judge_cache,
    "R2": _judge_staleness,
    "R3": _judge_decisions,
}
