"""One self-contained HTML page for a bug report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import Struct

from inspector.analysis.report import Report
from inspector.model.names import one_line
from inspector.present import tables
from inspector.present.catalogue.judgements import SUBJECTS, why
from inspector.present.export_file import check_target, write_whole
from inspector.present.export_quoters import export_quoter
from inspector.present.figures import about, dollars, short
from inspector.present.lanes import COLOURS, LABELS, STACKING
from inspector.present.page_profile import drawn_profile
from inspector.present.safe_text import visible
from inspector.present.savings import WordedSaving
from inspector.present.shared_finding import shared
from inspector.present.timeline import MARKS, Column, Mark, timeline_of
from inspector.present.title import title_for
from inspector.present.wording import Quoter

# Limits that keep the page small enough to attach, however long the trace.
_MOST_COLUMNS = 250
_MOST_ROWS = 200
_NAME_WIDTH = 100
# The chart's size in the units of the template's SVG.
_WIDTH = 1000
_HEIGHT = 200


class _Bar(Struct, frozen=True, kw_only=True):
    y: float
    height: float
    colour: str


class _DrawnColumn(Struct, frozen=True, kw_only=True):
    x: float
    bars: list[_Bar]
    mark: Mark | None
    label: str


class _Chart(Struct, frozen=True, kw_only=True):
    columns: list[_DrawnColumn]
    column_width: float
    scale: str
    budget_y: float | None
    first_number: int
    last_number: int
    lanes: dict[str, str]
    """The colour of each lane that is drawn, for the legend."""
    marks: list[Mark]
    """Those that are drawn."""


class _Table(Struct, frozen=True, kw_only=True):
    title: str
    headings: list[str]
    rows: tables.Rows
    """The largest, in the order of their turns."""
    count: int
    """Of all that there are."""


def write_page(target: Path, name: str, report: Report, savings: Sequence[WordedSaving], *, excerpts: bool) -> None:
    """`name` is the trace's. Only a page of ours is replaced."""
    check_target(target, _is_a_page)
    write_whole(target, _render(name, report, savings, excerpts))


def _is_a_page(text: str) -> bool:
    return text.lstrip().startswith("<!doctype html>") and "· context-inspector</title>" in text


def _render(name: str, report: Report, savings: Sequence[WordedSaving], excerpts: bool) -> str:
    quoter = export_quoter(report, excerpts=excerpts)
    environment = Environment(
        loader=PackageLoader("inspector.present", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    return environment.get_template("page.html.j2").render(
        name=visible(str(title_for(name, report, quoter))),
        subtitle=f"{report.trace.facts.format} · {len(report.turns):,} turns",
        skipped=len(report.trace.skipped),
        what_if=_safe(tables.describe_what_if(report.what_if)) if report.what_if else None,
        config=_safe(report.config_path.name) if report.config_path else None,
        summary=tables.summary_rows(report, quoter) if report.turns else [],
        runbooks=[
            (f"{SUBJECTS[runbook].capitalize()} ({runbook})", judged.status, visible(why(judged, quoter)))
            for runbook, judged in report.runbooks.items()
        ],
        excerpts=excerpts,
        chart=_chart(report),
        savings=savings,
        profile=drawn_profile(report, quoter),
        findings=[shared(finding, quoter) for finding in report.findings[:_MOST_ROWS]],
        finding_count=len(report.findings),
        tables=[_misses(report, quoter), _evictions(report, quoter)],
    )


def _safe(text: str) -> str:
    return visible(one_line(text, _NAME_WIDTH))


def _chart(report: Report) -> _Chart:
    timeline = timeline_of(report, _MOST_COLUMNS)
    turns = report.timeline
    column_width = _WIDTH / max(len(timeline.columns), 1)
    budget_y = None
    if timeline.budget_line:
        budget_y = round(_HEIGHT - timeline.budget_line * _HEIGHT / timeline.scale, 1)
    drawn_lanes = {lane for column in timeline.columns for lane in column.lanes}
    return _Chart(
        columns=[
            _drawn(column, number * column_width, timeline.scale) for number, column in enumerate(timeline.columns)
        ],
        column_width=round(column_width, 2),
        scale=short(timeline.scale),
        budget_y=budget_y,
        first_number=turns[0].number if turns else 0,
        last_number=turns[-1].number if turns else 0,
        lanes={LABELS[lane]: COLOURS[lane] for lane in STACKING if lane in drawn_lanes},
        marks=[MARKS[problem] for problem in timeline.problems],
    )


def _drawn(column: Column, x: float, scale: int) -> _DrawnColumn:
    bars = []
    top = float(_HEIGHT)
    for lane, tokens in column.lanes.items():
        height = tokens * _HEIGHT / scale
        top -= height
        bars.append(_Bar(y=round(top, 1), height=round(height, 1), colour=COLOURS[lane]))
    return _DrawnColumn(
        x=round(x, 1),
        bars=bars,
        mark=MARKS[column.problem] if column.problem else None,
        label=f"turn {column.largest.number}: {tables.size_of(column.largest)} tokens",
    )


def _misses(report: Report, quoter: Quoter) -> _Table:
    misses = [verdict for verdict in map(report.verdict, report.turns) if verdict.cause]
    largest = sorted(misses, key=lambda verdict: -verdict.lost)[:_MOST_ROWS]
    rows = [
        [
            str(verdict.turn.number),
            _safe(quoter.thread(verdict.turn.thread)),
            str(verdict.cause),
            short(verdict.reported),
            about(short(verdict.prediction.read)),
            short(verdict.lost),
            dollars(verdict.lost_usd),
        ]
        for verdict in sorted(largest, key=lambda verdict: verdict.turn.index)
    ]
    headings = ["Turn", "Thread", "Cause", "Read", "Predicted", "Paid again", "Cost"]
    return _Table(title="Cache misses", headings=headings, rows=rows, count=len(misses))


def _evictions(report: Report, quoter: Quoter) -> _Table:
    evictions = [(turn, eviction) for turn in report.turns for eviction in turn.evicted]
    largest = sorted(evictions, key=lambda pair: -pair[1].tokens)[:_MOST_ROWS]
    rows = [
        [
            str(turn.number),
            eviction.how,
            LABELS[eviction.lane],
            short(eviction.tokens),
            _safe(quoter.name(eviction.block)),
        ]
        for turn, eviction in sorted(largest, key=lambda pair: pair[0].index)
    ]
    headings = ["Turn", "How", "Lane", "Tokens", "Block"]
    return _Table(title="Evictions", headings=headings, rows=rows, count=len(evictions))
