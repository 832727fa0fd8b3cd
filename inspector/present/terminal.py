"""Reports as text. Everything from a trace passes through `visible`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from click import style

from inspector.analysis.finding import Finding
from inspector.analysis.report import Report
from inspector.model.names import one_line
from inspector.model.textdiff import common_prefix
from inspector.model.turns import Turn
from inspector.present import tables
from inspector.present.catalogue.cache import describe
from inspector.present.catalogue.cost import NOTABLE_BILL
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.judgements import SUBJECTS, why
from inspector.present.checks import Check
from inspector.present.figures import percent, place, plural, short
from inspector.present.headline import headline
from inspector.present.layout import paste_lines, wrapped
from inspector.present.safe_text import visible
from inspector.present.title import Title, title_for
from inspector.present.what_if_text import no_effect_line
from inspector.present.wording import Quoter
from inspector.simulation.experiments import Trial

if TYPE_CHECKING:
    from inspector.present.savings import WordedSaving

_COLOURS = {
    **dict.fromkeys(("error", "problem", "fail"), "red"),
    **dict.fromkeys(("warning", "unknown"), "yellow"),
    **dict.fromkeys(("ok", "pass"), "green"),
    "info": "blue",
}
_RUNBOOK_WIDTH = 18
_STATUS_WIDTH = 9
_DOMINANT_SHARE = 0.5
_SKIPPED_SHOWN = 20
_MODELS_WIDTH = 60
_NAME_WIDTH = 70
_DIFF_WIDTH = 100


def table(rows: Sequence[Sequence[str]], *, heading: bool = False) -> list[str]:
    lines = ["  " + line for line in tables.aligned([[visible(cell) for cell in row] for row in rows])]
    if heading:
        lines[0] = style(lines[0], bold=True)
    return lines


def title_lines(name: str, report: Report) -> Iterator[str]:
    title = title_for(name, report, Quoter.of(report))
    parts = [name, report.trace.facts.format, plural(len(report.turns), "turn")]
    if len(report.threads) > 1:
        parts.append(plural(len(report.threads), "thread"))
    models = dict.fromkeys(turn.model for turn in report.turns if turn.model)
    parts.append(one_line(", ".join(models), _MODELS_WIDTH))
    facts = visible(" · ".join(filter(None, parts)))
    if title == Title(name=name):
        yield style(facts, bold=True)
    else:
        yield style(visible(str(title)), bold=True)
        yield style(facts, dim=True)
    yield from config_lines(report)
    yield from _what_if_lines(report)


def config_lines(report: Report) -> Iterator[str]:
    if report.config_path:
        yield visible(f"Config: {report.config_path}")


def _what_if_lines(report: Report) -> Iterator[str]:
    if report.what_if:
        yield style(f"WHAT-IF: {visible(tables.describe_what_if(report.what_if))}", fg="magenta", bold=True)
    if no_effect := no_effect_line(report):
        yield no_effect


def report_lines(name: str, report: Report) -> Iterator[str]:
    yield from title_lines(name, report)
    if report.turns:
        yield ""
        yield from table(tables.summary_rows(report))
        yield from _pointer_to_profile(report)
    yield from finding_lines(report)


def _pointer_to_profile(report: Report) -> Iterator[str]:
    """A report replays no saving, and its findings say nothing of the cost of a large window."""
    if report.what_if or (report.summary.cost_usd or 0) < NOTABLE_BILL:
        return
    parts = report.cost_parts()
    if parts and parts.read > parts.total * _DOMINANT_SHARE:
        share = percent(parts.read / parts.total)
        told = (
            f"Carrying the window is {share} of the cost. `inspector profile` shows what fills it, and what would save."
        )
        yield ""
        yield wrapped(told, indent="  ")


def saving_lines(savings: Sequence[WordedSaving]) -> Iterator[str]:
    from inspector.present.savings import NO_SAVING

    yield ""
    if not savings:
        yield f"  {NO_SAVING}"
        return
    yield style("  What would save most" + (", each replayed by itself" if len(savings) > 1 else ""), bold=True)
    for saving in savings:
        yield ""
        yield "  " + style(saving.summary, fg="green", bold=True)
        yield wrapped(f"{saving.forgets} {saving.assumes}")
        yield wrapped(f"See it: inspector simulate PATH {shlex.join(saving.options)}")
        yield wrapped(f"Fix: {saving.fix}")
        yield from paste_lines(saving.paste)


def baseline_lines(name: str, baseline: Report, report: Report) -> Iterator[str]:
    rows = tables.side_by_side(baseline.summary, report.summary, predicted=report.what_if is not None)
    yield from title_lines(name, report)
    yield ""
    yield from table([["", "Baseline", "This trace"], *rows, *tables.finding_counts(baseline, report)], heading=True)
    yield from finding_lines(report)


def what_if_lines(name: str, recording: Report, what_if: Report) -> Iterator[str]:
    rows = tables.side_by_side(recording.summary, what_if.summary, predicted=True)
    yield from title_lines(name, what_if)
    yield ""
    yield from table([["", "Recording", "What-if"], *rows], heading=True)


def finding_lines(report: Report) -> Iterator[str]:
    quoter = Quoter.of(report)
    yield ""
    if report.turns:
        yield from _runbook_lines(report, quoter)
    tone, sentence = headline(report, quoter)
    if not report.turns:
        yield sentence
    elif tone == "ok":
        yield ""
        yield "Nothing is wrong."
    last_fix = None
    for finding in report.findings:
        wording = word(finding, quoter)
        yield ""
        yield _finding_heading(finding)
        yield wrapped(wording.message)
        if wording.in_one_line == last_fix:
            yield wrapped("Fix: as above.")
            continue
        yield wrapped(f"Fix: {wording.fix}")
        yield from paste_lines(wording.paste)
        last_fix = wording.in_one_line
    yield from skipped_lines(report)


def _runbook_lines(report: Report, quoter: Quoter) -> Iterator[str]:
    for runbook, judged in report.runbooks.items():
        name = f"  {runbook} {SUBJECTS[runbook]}".ljust(_RUNBOOK_WIDTH)
        status = style(judged.status.ljust(_STATUS_WIDTH), fg=_COLOURS[judged.status], bold=True)
        reason = wrapped(why(judged, quoter), indent=" " * (_RUNBOOK_WIDTH + _STATUS_WIDTH))
        yield name + status + reason.lstrip()


def _finding_heading(finding: Finding[Any]) -> str:
    severity = style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
    code = style(finding.code, bold=True)
    return f"{severity} {code} · {visible(place(*finding.turns))}"


def skipped_lines(report: Report) -> Iterator[str]:
    skipped = report.trace.skipped
    if not skipped:
        return
    yield ""
    yield style(f"{plural(len(skipped), 'line')} skipped", fg="yellow", bold=True)
    for line, reason in skipped[:_SKIPPED_SHOWN]:
        yield wrapped(f"line {line}: {reason}" if line else reason)
    if len(skipped) > _SKIPPED_SHOWN:
        yield "    … --json lists them all"


def window_lines(report: Report, turn: Turn) -> Iterator[str]:
    quoter = Quoter.of(report)
    verdict = report.verdict(turn)
    size = f"{tables.size_of(turn)} tokens ({turn.basis})"
    if budget := report.budgets.of(turn):
        size += f" of {short(budget)}"
    heading = f"turn {turn.number} · {turn.thread.name} · {turn.model or 'unknown model'} · {size}"
    yield style(visible(heading), bold=True)
    yield from _what_if_lines(report)
    yield "  " + " · ".join(f"{lane} {short(tokens)}" for lane, tokens in turn.lanes.items() if tokens)
    yield f"  cache read: {short(verdict.reported)} reported, ~{short(verdict.prediction.read)} predicted"
    if verdict.cause:
        told = f"{verdict.cause}: {describe(verdict, quoter)} {short(verdict.lost)} tokens were paid again."
        yield wrapped(told, indent="  ")
    yield ""
    yield from table(_block_rows(report, turn, quoter))
    yield ""
    yield from _change_lines(turn, quoter)
    yield from skipped_lines(report)


def _block_rows(report: Report, turn: Turn, quoter: Quoter) -> tables.Rows:
    marks = {placed.position: "+" for placed in turn.change.added}
    marks |= {new.position: "~" for _, new in turn.change.edits}
    stale = report.stale_in(turn)
    rows = []
    for placed in turn.window:
        state = stale.get(placed.block.key)
        name = one_line(quoter.name(placed.block), _NAME_WIDTH)
        remark = f"stale: {state.reason}" if state else ""
        rows.append([marks.get(placed.position, " "), turn.lane_of(placed), f"{placed.tokens:>7,}", name, remark])
    return rows


def _change_lines(turn: Turn, quoter: Quoter) -> Iterator[str]:
    edits = turn.change.edits
    if turn.parent:
        counts = f"{len(turn.change.added) - len(edits)} added (+), {len(edits)} changed (~)"
        yield style(f"Since turn {turn.parent.number}: {counts}, {len(turn.evicted)} evicted", bold=True)
    for old, new in edits:
        offset = common_prefix(old.block.text, new.block.text)
        yield f"  {visible(one_line(quoter.name(new.block)))}, character {offset}"
        yield style(f"    - {visible(quoter.around(old.block.text, offset, _DIFF_WIDTH))}", fg="red")
        yield style(f"    + {visible(quoter.around(new.block.text, offset, _DIFF_WIDTH))}", fg="green")
    evicted = [
        [eviction.how, eviction.lane, f"{eviction.tokens:>7,}", one_line(quoter.name(eviction.block), _NAME_WIDTH)]
        for eviction in turn.evicted
    ]
    yield from table(evicted)


def trial_lines(trials: Sequence[Trial]) -> list[str]:
    return table([tables.TRIAL_HEADINGS, *map(tables.trial_row, trials)], heading=True)


def check_line(check: Check) -> str:
    status = style(check.status.upper(), fg=_COLOURS[check.status], bold=True)
    return f"{status} {visible(check.name)}: {visible(check.evidence)}"
