"""Each runbook's "done when" as an assertion. One that the trace cannot answer never passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.report import Report
from inspector.model.names import one_line
from inspector.present.catalogue.cache import describe_break
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.stale import note_of
from inspector.present.figures import about, place, plural, turn_ranges
from inspector.present.wording import Quoter

Status = Literal["pass", "fail", "unknown"]


class Check(Struct, frozen=True):
    name: str
    status: Status
    evidence: str


class Assertions(Struct, frozen=True, kw_only=True):
    stable_prefix: bool = False
    min_hit_rate: float | None = None
    no_stale: bool = False
    keep: tuple[str, ...] = ()
    max_tokens: int | None = None


def _more(items: Sequence[object]) -> str:
    return f" (and {len(items) - 1} more)" if len(items) > 1 else ""


def _changes_earlier_content(verdict: Verdict) -> bool:
    if verdict.diff and verdict.diff.disturbs:
        return True
    return bool(verdict.where and verdict.where.cause and verdict.cause == verdict.where.cause)


def stable_prefix(report: Report) -> Check:
    broken = [verdict for verdict in map(report.verdict, report.turns) if _changes_earlier_content(verdict)]
    if broken and (where := broken[0].diff or broken[0].where):
        told = describe_break(where, Quoter(report.cwd))
        return Check("stable-prefix", "fail", f"{place(broken[0].turn)}{_more(broken)}: {told}")
    if compared := sum(turn.parent is not None and turn.lanes["unrecorded"] < turn.tokens for turn in report.turns):
        return Check("stable-prefix", "pass", f"no earlier content changed in {plural(compared, 'turn')}")
    return Check("stable-prefix", "unknown", "no thread has two turns to compare")


def min_hit_rate(report: Report, least: float) -> Check:
    name = f"min-hit-rate {least:g}"
    rate = report.summary.predicted_hit_rate if report.what_if else report.summary.cache_hit_rate
    if rate is None:
        return Check(name, "unknown", "the trace reports no cache usage")
    evidence = f"the predicted hit rate is {rate:.1%}" if report.what_if else f"the hit rate is {rate:.1%}"
    worst = next((finding for finding in report.findings if finding.runbook == "R1"), None)
    if rate < least and worst:
        evidence += f"; from {place(worst.turns[0])}: {word(worst, Quoter(report.cwd)).message}"
    return Check(name, "pass" if rate >= least else "fail", evidence)


def no_stale(report: Report) -> Check:
    if failing := [state for state in report.sources if state.fails]:
        first = failing[0]
        evidence = f"{place(first.first_turn)}: {Quoter(report.cwd).path(first.name)} is {first.reason}"
        return Check("no-stale", "fail", f"{evidence}: {note_of(first)}{_more(failing)}")
    unchecked = [state for state in report.sources if state.state == "unchecked"]
    if checked := len(report.sources) - len(unchecked):
        rest = f", {len(unchecked)} could not be" if unchecked else ""
        return Check("no-stale", "pass", f"{plural(checked, 'source')} checked{rest}")
    if unchecked:
        return Check("no-stale", "unknown", f"no source could be checked: {note_of(unchecked[0])}")
    return Check("no-stale", "unknown", "the trace has no source to check")


def keep(report: Report, text: str) -> Check:
    name = f'keep "{one_line(text, 60)}"'
    found = report.find(text)
    if not found.present:
        return Check(name, "unknown", "no window ever held this text")
    gone = sorted((each for each in found.present if each.left_at), key=lambda each: each.cannot_tell)
    if not gone or not gone[0].left_at:
        return Check(name, "pass", f"held from {place(found.present[0].first)} to the end")
    first = gone[0]
    evidence = f"{place(gone[0].left_at)}: {first.left_by} with {Quoter(report.cwd).name(first.blocks[-1])}"
    if first.cannot_tell:
        return Check(name, "unknown", f"{evidence}, into a summary that cannot be read")
    if reworded := next((near for near in found.near if near.first is first.left_at), None):
        evidence += f'; reworded as "{one_line(reworded.wording or "", 120)}"'
    return Check(name, "fail", evidence)


def max_tokens(report: Report, limit: int) -> Check:
    name = f"max-tokens {limit}"
    estimated = report.summary.basis == "estimated"
    if over := [turn for turn in report.turns if turn.tokens > limit]:
        size = about(f"{over[0].tokens:,}", estimated)
        return Check(name, "fail", f"{place(over[0])} holds {size} tokens{_more(over)}")
    return Check(name, "pass", f"the peak is {about(f'{report.summary.peak_tokens:,}', estimated)} tokens")


def no_errors(report: Report) -> list[Check]:
    quoter = Quoter(report.cwd)
    errors = [finding for finding in report.findings if finding.severity == "error"]
    failures = [Check(each.code, "fail", f"{place(*each.turns)}: {word(each, quoter).message}") for each in errors]
    return failures or [Check("no-errors", "pass", f"no error-level finding in {plural(len(report.turns), 'turn')}")]


def cache_recovered(report: Report) -> Check:
    """R1 is done when no miss is left that the prompt or its settings caused."""
    name = "no avoidable miss"
    for finding in report.findings:
        avoidable = finding.fixes or finding.code not in ("expired", "unexplained")
        if finding.runbook == "R1" and finding.severity != "info" and avoidable:
            return Check(name, "fail", f"{finding.code} on {turn_ranges(turn.number for turn in finding.turns)}")
    if not any(turn.parent for turn in report.turns):
        return Check(name, "unknown", "no thread has two turns to compare")
    return Check(name, "pass", "the prefix holds from turn to turn")


def decisions_survive(report: Report) -> Check:
    name = "decisions survive"
    if lost := [outcome for outcome in report.decisions if outcome.is_lost]:
        return Check(name, "fail", f"{plural(len(lost), 'decision')} lost, first at {place(lost[0].turn)}")
    if unknown := report.summary.decisions_unknown:
        return Check(name, "unknown", f"{plural(unknown, 'decision')} went into a summary that cannot be read")
    return Check(name, "pass", "no decision was found lost")


def run_checks(report: Report, asked: Assertions) -> list[Check]:
    """With no assertion given, any error-level finding fails."""
    if not report.turns:
        return [Check("turns", "unknown", "the trace has no turns")]
    checks = []
    if asked.stable_prefix:
        checks.append(stable_prefix(report))
    if asked.min_hit_rate is not None:
        checks.append(min_hit_rate(report, asked.min_hit_rate))
    if asked.no_stale:
        checks.append(no_stale(report))
    checks += [keep(report, text) for text in asked.keep]
    if asked.max_tokens is not None:
        checks.append(max_tokens(report, asked.max_tokens))
    return checks or no_errors(report)
