"""Reports as text. Everything from a trace passes through `visible`."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from click import style

from inspector.analysis.cache.findings import describe
from inspector.analysis.checks import Check
from inspector.analysis.finding import Finding
from inspector.analysis.report import Report
from inspector.experiments import Trial
from inspector.model.textdiff import common_prefix, excerpt
from inspector.model.trace import Turn
from inspector.output import tables
from inspector.text import one_line, plural, short, visible

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "fail": "red", "pass": "green", "unknown": "yellow"}
_SKIPPED_SHOWN = 20


def _wrapped(text: str, indent: str = "    ") -> str:
    width = min(shutil.get_terminal_size((10_000, 0)).columns, 10_000)
    return textwrap.fill(
        visible(text), max(width, 40), initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def table(rows: Sequence[Sequence[str]], heading: bool = False) -> list[str]:
    lines = ["  " + line for line in tables.aligned([[visible(cell) for cell in row] for row in rows])]
    return [style(lines[0], bold=True), *lines[1:]] if heading else lines


def title(name: str, report: Report) -> str:
    models = list(dict.fromkeys(turn.model for turn in report.turns if turn.model))
    parts = [name, report.trace.format, plural(len(report.turns), "turn")]
    parts += [plural(len(report.threads), "thread")] * (len(report.threads) > 1) + [one_line(", ".join(models), 60)]
    what_if = (
        style(f"\nWHAT-IF: {visible(report.trace.what_if)}", fg="magenta", bold=True) if report.trace.what_if else ""
    )
    return style(visible(" · ".join(filter(None, parts))), bold=True) + what_if


def report_lines(name: str, report: Report) -> Iterator[str]:
    yield title(name, report)
    if report.turns:
        yield from ("", *table(tables.summary_rows(report.summary)))
    yield from finding_lines(report)


def finding_lines(report: Report) -> Iterator[str]:
    if not report.worst:
        yield from ("", _wrapped(report.headline, ""))
    for finding in report.findings:
        yield from ("", _finding_heading(finding), _wrapped(finding.message), _wrapped(f"Fix: {finding.fix}"))
    yield from skipped_lines(report)


def _finding_heading(finding: Finding) -> str:
    return (
        f"{style(finding.severity, fg=_COLOURS[finding.severity], bold=True)} {finding.runbook} "
        f"{style(finding.code, bold=True)} · {visible(finding.place)}"
    )


def skipped_lines(report: Report) -> Iterator[str]:
    if skipped := report.trace.skipped:
        yield from ("", style(f"{plural(len(skipped), 'line')} skipped", fg="yellow", bold=True))
        yield from (
            _wrapped(f"line {each.line}: {each.reason}" if each.line else each.reason)
            for each in skipped[:_SKIPPED_SHOWN]
        )
        if len(skipped) > _SKIPPED_SHOWN:
            yield "    … --json lists them all"


def window_lines(report: Report, turn: Turn) -> Iterator[str]:
    verdict, budget, change = report.verdict(turn), report.budget_of(turn), turn.change
    heading = (
        f"turn {turn.number} · {turn.thread.name} · {turn.model or 'unknown model'} · "
        f"{tables.size_of(turn)} tokens ({turn.basis})"
    )
    yield style(visible(heading + (f" of {short(budget)}" if budget else "")), bold=True)
    if report.trace.what_if:
        yield style(f"WHAT-IF: {visible(report.trace.what_if)}", fg="magenta", bold=True)
    yield "  " + " · ".join(f"{lane} {short(tokens)}" for lane, tokens in turn.lanes.items() if tokens)
    yield f"  cache read: {short(verdict.reported)} reported, ~{short(verdict.prediction.read)} predicted"
    if verdict.cause:
        yield _wrapped(
            f"{verdict.cause}: {describe(verdict, report.cwd)} {short(verdict.lost)} tokens were paid again.", "  "
        )
    marks = dict.fromkeys((placed.position for placed in change.added), "+") | {
        new.position: "~" for _, new in change.edits
    }
    stale = report.stale_in(turn)
    rows = [
        [
            marks.get(placed.position, " "),
            turn.lane_of(placed),
            f"{placed.tokens:>7,}",
            one_line(report.name(placed.block), 70),
            f"stale: {state.reason}" if (state := stale.get(placed.block.key)) else "",
        ]
        for placed in turn.window
    ]
    yield from ("", *table(rows), "")
    if turn.parent:
        yield style(
            f"Since turn {turn.parent.number}: {len(change.added) - len(change.edits)} added (+), "
            f"{len(change.edits)} changed (~), {len(turn.evicted)} evicted",
            bold=True,
        )
    for old, new in change.edits:
        offset = common_prefix(old.block.text, new.block.text)
        yield f"  {visible(one_line(report.name(new.block)))}, character {offset}"
        yield style(f"    - {visible(excerpt(old.block.text, offset, 100))}", fg="red")
        yield style(f"    + {visible(excerpt(new.block.text, offset, 100))}", fg="green")
    yield from table(
        [[each.how, each.lane, f"{each.tokens:>7,}", one_line(report.name(each.block), 70)] for each in turn.evicted]
    )
    yield from skipped_lines(report)


def trial_lines(trials: Sequence[Trial]) -> list[str]:
    return table([tables.TRIAL_HEADINGS, *map(tables.trial_row, trials)], heading=True)


def check_line(check: Check) -> str:
    return (
        f"{style(check.status.upper(), fg=_COLOURS[check.status], bold=True)} {visible(check.name)}: "
        f"{visible(check.evidence)}"
    )
