"""Telling that a what-if left the recording as it was, and why."""

from collections.abc import Iterator

from inspector.analysis.report import Report
from inspector.assembly.policy import LIFETIMES, Policy
from inspector.assembly.what_if import NoEffect
from inspector.model.agents import agent_of
from inspector.model.turns import Turn
from inspector.simulation.own_manner import has_recorded_room


def why_unchanged(what_if: Report, recording: Report, policy: Policy) -> tuple[NoEffect, ...]:
    """One reason for each thing that was asked. Empty if anything changed."""
    if not what_if.turns or not all(_is_unchanged(turn, what_if, recording) for turn in what_if.turns):
        return ()
    return tuple(_reasons(recording, policy)) or (NoEffect(reason="nothing-asked"),)


def _is_unchanged(turn: Turn, what_if: Report, recording: Report) -> bool:
    recorded = turn.recorded
    if turn.needed or turn.tokens != recorded.tokens or not turn.window.same_content(recorded.window):
        return False
    now = what_if.verdict(turn).prediction
    before = recording.verdict(recorded).prediction
    if (now.read, now.write) != (before.read, before.write):
        return False
    return what_if.cost(turn).predicted == recording.cost(recorded).predicted


def _reasons(recording: Report, policy: Policy) -> Iterator[NoEffect]:
    peak = recording.summary.peak_tokens
    if policy.pin or policy.drop or policy.imitates != "as-recorded":
        yield NoEffect(reason="all-fits", tokens=peak)
    elif not has_recorded_room(recording.trace, recording.budgets, policy):
        yield NoEffect(reason="below-trigger" if agent_of(recording.trace) else "all-fits", tokens=peak)
    elif policy.budget:
        yield NoEffect(reason="same-budget", tokens=policy.budget)
    if policy.max_result:
        yield _why_nothing_was_cut(recording)
    for fix in policy.fixes:
        yield _why_fix_is_idle(recording, fix)


def _why_nothing_was_cut(recording: Report) -> NoEffect:
    arrivals = (placed for turn in recording.turns for placed in turn.change.added)
    sizes = [placed.tokens for placed in arrivals if placed.block.kind == "result" and not placed.block.opaque]
    if not sizes:
        return NoEffect(reason="no-results")
    return NoEffect(reason="short-results", tokens=max(sizes))


def _why_fix_is_idle(recording: Report, fix: str) -> NoEffect:
    rules = {turn: recording.verdict(turn).prediction.scope.rule for turn in recording.turns}
    if fix in LIFETIMES:
        has_choice = any(rule.offers_long_ttl for rule in rules.values())
        return NoEffect(reason="same-lifetime" if has_choice else "no-choice-of-lifetime", fix=fix)
    if fix == "add-breakpoints":
        can_mark = any(rule.by_breakpoint and turn.breakpoints is not None for turn, rule in rules.items())
        return NoEffect(reason="already-marked" if can_mark else "no-breakpoints-to-set", fix=fix)
    return NoEffect(reason="already-sorted" if fix == "sort-tools" else "nothing-changes-early", fix=fix)
