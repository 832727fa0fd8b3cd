"""What `inspector check` can assert. Each fails on what the trace shows, and passes only where it hides nothing."""

from __future__ import annotations

from collections.abc import Collection

from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.gaps import is_captured
from inspector.analysis.judgement import Judgement
from inspector.analysis.report import Report
from inspector.analysis.runbooks import judge_sources, problem_of
from inspector.analysis.search import Found, Presence
from inspector.model.turns import Turn

# Providers have been measured at up to 2.2 tokens for each one that we estimate from characters.
_WORST_UNDERESTIMATE = 2.2
# Causes that mean that earlier content changed, even where the file holds no diff to show for it.
# A cut that leaves less than this is a compaction with no new summary. A sliding window stays about as large as it was.
_LEFT_BY_A_DEEP_CUT = 0.85
_CHANGES_OF_HEAD = ("system-changed", "tools-changed")


def no_errors(report: Report, allowed: Collection[str] = ()) -> list[Judgement]:
    """One problem for each error-level finding, or else one judgement of the whole."""
    if errors := [each for each in report.findings if each.severity == "error" and each.code not in allowed]:
        return [problem_of(finding) for finding in errors]
    gaps = report.gaps
    if gap := gaps.calls or gaps.content or gaps.unseen_loss:
        return [gap]
    if gaps.cache_usage and _could_hide_a_miss(gaps.cache_usage, report.turns[0]):
        return [gaps.cache_usage]
    cache = report.runbooks["R1"]
    if cache.ground == "nothing-read":
        return [cache]
    # A warning passes, but not where the cache served nothing at all. A miss or two with no cause may be bad luck.
    if cache.status == "problem" and report.summary.cache_hit_rate == 0:
        has_cause = any(report.verdict(turn).cause not in (None, "unexplained") for turn in report.turns)
        return [cache if has_cause else Judgement(status="unknown", ground="nothing-read")]
    return [Judgement(status="ok", ground="no-errors", total=len(report.turns), subject=report.runbooks)]


def _could_hide_a_miss(no_cache_usage: Judgement, first: Turn) -> bool:
    """A trace that holds every prompt whole and no usage at all is judged by its text. A first call cannot miss."""
    if no_cache_usage.ground == "no-cache-usage":
        return first.rebuilt
    return no_cache_usage.count > 1 or no_cache_usage.turn is not first.recorded


def stable_prefix(report: Report, allowed: Collection[str] = ()) -> Judgement:
    """`allowed` holds the causes of changes that are meant."""
    verdicts = [report.verdict(turn) for turn in report.turns]
    judged = [verdict for verdict in verdicts if not _is_allowed(verdict, allowed)]
    if broken := [verdict for verdict in judged if _changes_earlier_content(verdict)]:
        first = broken[0]
        return Judgement(status="problem", ground="prefix-changed", count=len(broken), turn=first.turn, subject=first)
    if hidden := [verdict for verdict in judged if _head_changed_unseen(verdict)]:
        first = hidden[0]
        return Judgement(
            status="problem", ground="prefix-changed-unseen", count=len(hidden), turn=first.turn, subject=first
        )
    gaps = report.gaps
    if gap := gaps.calls or gaps.content or gaps.unseen_loss:
        return gap
    compared = [verdict for verdict in verdicts if verdict.turn.parent and not verdict.turn.failed]
    if not compared:
        return Judgement(status="unknown", ground="nothing-to-compare")
    if unproved := [verdict.turn for verdict in compared if _could_hide_a_change(verdict)]:
        return Judgement(
            status="unknown", ground="prefix-unproved", count=len(unproved), total=len(compared), turn=unproved[0]
        )
    return Judgement(status="ok", ground="prefix-holds", count=len(verdicts) - len(judged), total=len(compared))


def _is_allowed(verdict: Verdict, allowed: Collection[str]) -> bool:
    if not allowed:
        return False
    cause = _cause_of_change(verdict)
    turn = verdict.turn
    is_deep_cut = cause == "history-trimmed" and turn.parent and turn.tokens < turn.parent.tokens * _LEFT_BY_A_DEEP_CUT
    return cause in allowed or bool(is_deep_cut and "compaction" in allowed)


def _cause_of_change(verdict: Verdict) -> str | None:
    if _changes_earlier_content(verdict):
        return verdict.diff.cause if verdict.diff and verdict.diff.disturbs else verdict.cause
    return verdict.cause if _head_changed_unseen(verdict) else None


def _changes_earlier_content(verdict: Verdict) -> bool:
    turn = verdict.turn.recorded
    if not is_captured(turn) or (turn.parent and not is_captured(turn.parent)):
        return False
    if verdict.diff and verdict.diff.disturbs:
        return True
    return verdict.where is not None and verdict.cause is not None and verdict.cause == verdict.where.cause


def _head_changed_unseen(verdict: Verdict) -> bool:
    """Whether the provider itself says that the tools or the system text changed."""
    return verdict.cause in _CHANGES_OF_HEAD and not verdict.diff and not _is_only_inferred(verdict)


def _is_only_inferred(verdict: Verdict) -> bool:
    return verdict.likely or verdict.cause in ("unexplained", "resumed") or verdict.detail == "tools-loaded"


def _could_hide_a_change(verdict: Verdict) -> bool:
    """Where the file lacks part of the prompt, only the provider's read shows that the part stayed the same."""
    turn = verdict.turn.recorded
    if not turn.rebuilt:
        return False
    return turn.usage is None or turn.usage.cache_read is None or _is_only_inferred(verdict)


def min_hit_rate(report: Report, least: float) -> Judgement:
    """A what-if is held to its prediction, and a recording to what was reported."""
    gaps = report.gaps
    if report.what_if:
        rate = report.summary.predicted_hit_rate
        gap = gaps.calls or gaps.content
        best_case = rate
    else:
        rate = report.summary.cache_hit_rate
        gap = gaps.calls or gaps.cache_usage
        best_case = _best_possible_hit_rate(report)
    if rate is not None and best_case is not None and best_case < least:
        return Judgement(status="problem", ground="hit-rate", subject=rate)
    if rate is None or gap:
        return gap or Judgement(status="unknown", ground="no-cache-usage")
    return Judgement(status="ok", ground="hit-rate", subject=rate)


def _best_possible_hit_rate(report: Report) -> float | None:
    """The rate if every call that does not report its read had read its whole prompt."""
    read = prompt = 0
    for turn in report.turns:
        if not turn.failed:
            reported = report.verdict(turn).reported
            read += turn.tokens if reported is None else reported
            prompt += turn.tokens
    return read / prompt if prompt else None


def no_stale(report: Report) -> Judgement:
    judged = judge_sources(report.sources)
    if judged.status == "problem":
        return judged
    return report.gaps.calls or report.gaps.content or judged


def keep(report: Report, text: str) -> Judgement:
    found = report.find(text)
    departures = [_judge_departure(found, presence) for presence in found.present if presence.left_at]
    if departures:
        return next((each for each in departures if each.status == "problem"), departures[0])
    if gap := report.gaps.calls or report.gaps.content:
        return gap
    if not found.present:
        return Judgement(status="unknown", ground="phrase-absent")
    for presence in found.present:
        for turn in report.trace.between(presence.first, presence.last):
            if turn.recorded.unseen_loss:
                return Judgement(status="unknown", ground="unseen-loss", count=1, turn=turn.recorded)
    if sequel := _possible_sequel_without(report, found):
        return Judgement(status="unknown", ground="doubtful-link", turn=sequel)
    return Judgement(status="ok", ground="phrase-held", turn=found.present[0].first)


def _judge_departure(found: Found, presence: Presence) -> Judgement:
    turn = presence.left_at
    assert turn, "only a presence that ended is judged"
    if not is_captured(turn.recorded):
        return Judgement(status="unknown", ground="not-captured", count=1, turn=turn)
    if turn.link_in_doubt:
        return Judgement(status="unknown", ground="doubtful-link", turn=turn)
    if presence.cannot_tell:
        return Judgement(status="unknown", ground="phrase-in-unreadable-summary", turn=turn, subject=presence)
    reworded = next((near.wording for near in found.near if near.first is turn), None)
    return Judgement(status="problem", ground="phrase-left", turn=turn, subject=(presence, reworded))


def _possible_sequel_without(report: Report, found: Found) -> Turn | None:
    """The start of a thread that lacks the phrase, and that may really go on from one that held it."""
    arrivals = {presence.first for presence in found.present}
    for thread in report.trace.threads.values():
        first = thread.turns[0]
        if not first.may_continue:
            continue
        # A thread that went on afterwards was not continued by another.
        ended = {each.first.thread.name for each in found.present if each.last.index < first.index}
        if not ended.isdisjoint(first.may_continue) and first not in arrivals:
            return first
    return None


def max_tokens(report: Report, limit: int) -> Judgement:
    if over := [turn for turn in report.turns if turn.tokens > limit]:
        return Judgement(status="problem", ground="too-large", count=len(over), turn=over[0])
    if report.gaps.calls:
        return report.gaps.calls
    # Budgets in our own format and in a what-if are set against our estimate, so there it is the measure.
    estimate_counts = report.what_if is not None or report.trace.facts.declares_lanes
    answered = [turn for turn in report.turns if not turn.failed]
    if unsure := [turn for turn in answered if _could_exceed(turn, limit, estimate_counts)]:
        return Judgement(status="unknown", ground="size-unknown", count=len(unsure), turn=unsure[0])
    return Judgement(status="ok", ground="size-fits", turn=max(answered, key=lambda turn: turn.tokens))


def _could_exceed(turn: Turn, limit: int, estimate_counts: bool) -> bool:
    recorded = turn.recorded
    if recorded.window_usage:
        return False
    if not is_captured(recorded) or any(block.kind == "missing" or block.opaque for block in recorded.window.blocks()):
        return True
    return turn.basis == "estimated" and not estimate_counts and turn.tokens * _WORST_UNDERESTIMATE > limit
