"""Each runbook's "done when" as an assertion. One that the trace cannot answer never passes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from inspector.analysis.cache.findings import describe
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.report import Report
from inspector.model.names import relative
from inspector.model.trace import Turn
from inspector.text import one_line, plural

Status = Literal["pass", "fail", "unknown"]


class Check(NamedTuple):
    name: str
    status: Status
    evidence: str


def place(turn: Turn) -> str:
    return f"turn {turn.number}" + (f" of {turn.thread.name}" if turn.thread.own_file else "")


def _more(items: Sequence[object]) -> str:
    return f" (and {len(items) - 1} more)" if len(items) > 1 else ""


def stable_prefix(report: Report) -> Check:
    verdicts = [report.verdict(turn) for turn in report.turns]
    broken = [
        v for v in verdicts if (v.diff and v.diff.disturbs) or (v.where and v.where.cause and v.cause == v.where.cause)
    ]
    if broken:
        first = broken[0]
        where = first.diff or first.where
        told = describe(
            Verdict(first.turn, first.prediction, cause=(where and where.cause) or "history-rewritten", where=where),
            report.cwd,
        )
        return Check("stable-prefix", "fail", f"{place(first.turn)}{_more(broken)}: {told}")
    if compared := sum(turn.parent is not None and turn.lanes["unrecorded"] < turn.tokens for turn in report.turns):
        return Check("stable-prefix", "pass", f"no earlier content changed in {plural(compared, 'turn')}")
    return Check("stable-prefix", "unknown", "no thread has two turns to compare")


def min_hit_rate(report: Report, least: float) -> Check:
    name, simulated = f"min-hit-rate {least:g}", report.trace.what_if is not None
    rate = report.summary.predicted_hit_rate if simulated else report.summary.cache_hit_rate
    if rate is None:
        return Check(name, "unknown", "the trace reports no cache usage")
    evidence = f"the {'predicted ' * simulated}hit rate is {rate:.1%}"
    worst = next((finding for finding in report.findings if finding.runbook == "R1"), None)
    if rate < least and worst:
        evidence += f"; from {place(worst.turns[0])}: {worst.message}"
    return Check(name, "pass" if rate >= least else "fail", evidence)


def no_stale(report: Report) -> Check:
    if failing := [state for state in report.sources if state.fails]:
        first = failing[0]
        evidence = f"{place(first.first_turn)}: {relative(first.name, report.cwd)} is {first.reason}: {first.note}"
        return Check("no-stale", "fail", evidence + _more(failing))
    unchecked = [state for state in report.sources if state.state == "unchecked"]
    if checked := len(report.sources) - len(unchecked):
        return Check(
            "no-stale",
            "pass",
            f"{plural(checked, 'source')} checked" + f", {len(unchecked)} could not be" * bool(unchecked),
        )
    return Check(
        "no-stale",
        "unknown",
        f"no source could be checked: {unchecked[0].note}" if unchecked else "the trace has no source to check",
    )


def keep(report: Report, text: str) -> Check:
    name, found = f'keep "{one_line(text, 60)}"', report.find(text)
    if not found.present:
        return Check(name, "unknown", "no window ever held this text")
    gone = sorted((each for each in found.present if each.left_at), key=lambda each: each.cannot_tell)
    if not gone or not gone[0].left_at:
        return Check(name, "pass", f"held from {place(found.present[0].first)} to the end")
    first = gone[0]
    evidence = f"{place(gone[0].left_at)}: {first.left_by} with {report.name(first.blocks[-1])}"
    if first.cannot_tell:
        return Check(name, "unknown", f"{evidence}, into a summary that cannot be read")
    reworded = next((near for near in found.near if near.first is first.left_at), None)
    return Check(
        name, "fail", evidence + (f'; reworded as "{one_line(reworded.wording or "", 120)}"' if reworded else "")
    )


def max_tokens(report: Report, limit: int) -> Check:
    name, about = f"max-tokens {limit}", "~" * (report.summary.basis == "estimated")
    if over := [turn for turn in report.turns if turn.tokens > limit]:
        return Check(name, "fail", f"{place(over[0])} holds {about}{over[0].tokens:,} tokens{_more(over)}")
    return Check(name, "pass", f"the peak is {about}{report.summary.peak_tokens:,} tokens")


def no_errors(report: Report) -> list[Check]:
    errors = [finding for finding in report.findings if finding.severity == "error"]
    failures = [Check(each.code, "fail", f"{each.turn_range}: {each.message}") for each in errors]
    return failures or [Check("no-errors", "pass", f"no error-level finding in {plural(len(report.turns), 'turn')}")]


def cache_recovered(report: Report) -> Check:
    """R1 is done when no miss is left that the prompt or its settings caused."""
    name = "no avoidable miss"
    for finding in report.findings:
        if (
            finding.runbook == "R1"
            and finding.severity != "info"
            and (finding.fixes or finding.code not in ("expired", "unexplained"))
        ):
            return Check(name, "fail", f"{finding.code} on {finding.turn_range}")
    if not any(turn.parent for turn in report.turns):
        return Check(name, "unknown", "no thread has two turns to compare")
    return Check(name, "pass", "the prefix holds from turn to turn")


def decisions_survive(report: Report) -> Check:
    name = "decisions survive"
    if lost := [departure for departure in report.departures if departure.is_lost]:
        return Check(name, "fail", f"{plural(len(lost), 'decision')} lost, first at {place(lost[0].turn)}")
    if unknown := report.summary.decisions_unknown:
        return Check(name, "unknown", f"{plural(unknown, 'decision')} went into a summary that cannot be read")
    return Check(name, "pass", "no decision was found lost")


def run_checks(
    report: Report,
    *,
    stable: bool = False,
    hit_rate: float | None = None,
    fresh: bool = False,
    kept: Iterable[str] = (),
    tokens: int | None = None,
) -> list[Check]:
    """With no assertion given, any error-level finding fails."""
    if not report.turns:
        return [Check("turns", "unknown", "the trace has no turns")]
    checks = [stable_prefix(report)] if stable else []
    checks += [min_hit_rate(report, hit_rate)] if hit_rate is not None else []
    checks += [no_stale(report)] if fresh else []
    checks += [keep(report, text) for text in kept]
    checks += [max_tokens(report, tokens)] if tokens is not None else []
    return checks or no_errors(report)
