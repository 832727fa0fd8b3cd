"""Making a session's record from its report."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator

from inspector.analysis.report import Report
from inspector.index.call_keys import keys_of
from inspector.index.packing import packed
from inspector.index.records import Call, Column, Finding, Record, Timeline, spending_of
from inspector.model.names import one_line
from inspector.model.turns import Turn
from inspector.present.catalogue.cost import gap_sentences
from inspector.present.catalogue.findings import word
from inspector.present.figures import UNKNOWN, place
from inspector.present.safe_text import visible
from inspector.present.timeline import timeline_of
from inspector.present.title import first_prompt
from inspector.present.wording import Quoter
from inspector.simulation.levers import fixes_called_for

_TITLE_WIDTH = 200
_PREVIEW_COLUMNS = 120
# The rest of a longer message was pasted, not typed.
_LONGEST_TYPED = 4000
# Where agents and people keep a repository's worktrees inside it.
_WORKTREE = re.compile(r"(?<=.)[/\\]\.(?:claude[/\\])?worktrees[/\\].*")


def record_of(report: Report) -> Record:
    """All its text is safe to print."""
    summary = report.summary
    quoter = Quoter.of(report)
    agent = quoter.reader
    calls = [_call(report, turn) for turn in report.turns]
    times = [call.time for call in calls if call.time is not None]
    said = [each for turn in report.timeline for each in turn.said or ()]
    return Record(
        agent=agent.name if agent else report.trace.facts.format,
        project=visible(_WORKTREE.sub("", report.cwd or "")),
        title=visible(one_line(first_prompt(report), _TITLE_WIDTH)),
        typed=visible("\n".join(dict.fromkeys(one_line(each.text, _LONGEST_TYPED) for each in said))),
        started=min(times, default=None),
        ended=max(times, default=None),
        turns=summary.turns,
        peak_tokens=summary.peak_tokens,
        cost_usd=summary.cost_usd,
        is_estimated=summary.basis != "reported",
        cache_hit_rate=summary.cache_hit_rate,
        compactions=len(report.compactions),
        findings=list(_findings(report, quoter)),
        cost_gaps=list(map(visible, gap_sentences(summary, quoter))),
        spending=spending_of(calls),
        skipped_lines=len(report.trace.skipped),
        is_builders=agent is None,
        fixes=fixes_called_for(report),
        packed_keys=array("Q", keys_of(report.turns)).tobytes(),
        packed_calls=packed(calls),
        packed_timeline=packed(_timeline(report)),
    )


def paid_for(report: Report, turn: Turn) -> float | None:
    """As in the report's total, a refused call is free, and so is one to a local server beside calls with a price."""
    cost = report.cost(turn)
    if (cost.local and report.summary.cost_usd is not None) or (turn.failed and not turn.usage):
        return 0.0
    return cost.paid


def _call(report: Report, turn: Turn) -> Call:
    usage = turn.usage
    read = prompt = 0
    if usage and usage.cache_read is not None:
        read = usage.cache_read
        prompt = usage.input
    model = visible(turn.model or UNKNOWN)
    return Call(time=turn.time, model=model, usd=paid_for(report, turn), read_tokens=read, prompt_tokens=prompt)


def _findings(report: Report, quoter: Quoter) -> Iterator[Finding]:
    positions = {turn: position for position, turn in enumerate(report.turns)}
    for finding in report.findings:
        wording = word(finding, quoter)
        yield Finding(
            code=finding.code,
            runbook=finding.runbook,
            severity=finding.severity,
            place=visible(place(*finding.turns)),
            message=visible(wording.message),
            fix=visible(wording.fix),
            paste=visible(wording.paste) if wording.paste else None,
            usd=finding.usd,
            calls=[positions[turn] for turn in finding.turns],
        )


def _timeline(report: Report) -> Timeline:
    whole = timeline_of(report, _PREVIEW_COLUMNS)
    columns = [Column(lanes=column.lanes, problem=column.problem) for column in whole.columns]
    return Timeline(columns=columns, scale=whole.scale, budget=whole.budget)
