"""One self-contained HTML page for a bug report."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.model.trace import Turn
from inspector.output import tables
from inspector.output.lanes import COLOURS, STACKING
from inspector.output.secrets import masked
from inspector.output.shared_finding import shared
from inspector.text import dollars, one_line, short, visible

_COLUMNS = 250
_ROWS = 200
_WIDTH, _HEIGHT = 1000, 200


def _safe(text: str) -> str:
    return visible(one_line(masked(text[:2000]), 100))


def _columns(report: Report, turns: list[Turn], scale: int) -> Iterator[dict[str, Any]]:
    """Where turns outnumber columns, each column shows its largest turn and the marks of all."""
    count = min(len(turns), _COLUMNS)
    for at in range(count):
        group = turns[at * len(turns) // count : (at + 1) * len(turns) // count]
        turn = max(group, key=lambda each: each.tokens)
        lanes, top, bars = turn.lanes, float(_HEIGHT), []
        for lane in STACKING:
            if height := lanes[lane] * _HEIGHT / scale:
                top -= height
                bars.append((round(top, 1), round(height, 1), COLOURS[lane]))
        marks = {
            "◆": any(each.compacted for each in group),
            "✗": any(report.verdict(each).lost for each in group),
            "▼": any(each.evicted for each in group),
        }
        mark = next((symbol for symbol, present in marks.items() if present), "")
        yield {
            "x": round(at * _WIDTH / count, 1),
            "bars": bars,
            "mark": mark,
            "label": f"turn {turn.number}: {tables.size_of(turn)} tokens",
        }


def write_page(target: Path, trace: Path, report: Report, keep: Path | None = None) -> None:
    if target.exists() and (target.suffix == ".jsonl" or any(path and target.samefile(path) for path in (trace, keep))):
        raise InspectorError(f"{target} is a trace; give --html another file")
    try:
        target.write_text(_render(trace.name, report), encoding="utf-8")
    except OSError as error:
        raise InspectorError(f"cannot write {target}: {error.strerror}") from None


def _render(name: str, report: Report) -> str:
    turns = report.timeline
    peak = max((turn.tokens for turn in turns), default=0) or 1
    budget = report.budget_of(turns[-1]) if turns else None
    scale = max(peak, budget) if budget and budget <= peak * 2 else peak
    misses = sorted(
        (report.verdict(turn) for turn in report.turns if report.verdict(turn).cause), key=lambda verdict: -verdict.lost
    )
    evictions = sorted(
        ((turn, each) for turn in report.turns for each in turn.evicted), key=lambda pair: -pair[1].tokens
    )
    environment = Environment(
        loader=PackageLoader("inspector.output", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("page.html.j2").render(
        name=_safe(name),
        subtitle=f"{report.trace.format} · {len(report.turns):,} turns",
        what_if=report.trace.what_if and _safe(report.trace.what_if),
        headline=None if report.worst else report.headline,
        summary=tables.summary_rows(report.summary) if turns else [],
        columns=list(_columns(report, turns, scale)),
        column_width=round(_WIDTH / max(min(len(turns), _COLUMNS), 1), 2),
        scale=short(scale),
        budget_y=round(_HEIGHT - budget * _HEIGHT / scale, 1) if budget and budget <= scale else None,
        span=(turns[0].number, turns[-1].number) if turns else (0, 0),
        legend={lane: COLOURS[lane] for lane in STACKING if any(turn.lanes[lane] for turn in turns)},
        findings=[shared(finding) for finding in report.findings[:_ROWS]],
        finding_count=len(report.findings),
        misses=[
            [
                verdict.turn.number,
                _safe(verdict.turn.thread.name),
                verdict.cause,
                short(verdict.reported),
                f"~{short(verdict.prediction.read)}",
                short(verdict.lost),
                dollars(report.miss_cost(verdict.turn)),
            ]
            for verdict in sorted(misses[:_ROWS], key=lambda verdict: verdict.turn.index)
        ],
        miss_count=len(misses),
        # A name made from a block's first words would quote text that no finding needs.
        evictions=[
            [
                turn.number,
                each.how,
                each.lane,
                short(each.tokens),
                _safe(each.block.id or (each.block.call or each.block).tool or each.block.kind),
            ]
            for turn, each in sorted(evictions[:_ROWS], key=lambda pair: pair[0].index)
        ],
        eviction_count=len(evictions),
        skipped=len(report.trace.skipped),
    )
