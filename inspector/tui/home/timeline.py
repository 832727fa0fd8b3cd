"""Draws the timeline that the index keeps of a session."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from inspector.index.records import Column, Timeline
from inspector.model.blocks import Lane
from inspector.present.lanes import LABELS, STACKING
from inspector.present.timeline import MARKS
from inspector.tui.columns import lane_stack
from inspector.tui.home.figures import in_thousands
from inspector.tui.palette import Palette
from inspector.tui.text import Styled, joined, line
from inspector.tui.timeline_axes import problem_mark

# In cells. A few turns are not stretched over the whole pane, and only a wide column can spare a gap.
_WIDEST_COLUMN = 8
_GAP_FROM = 4
_GUTTER = 6
_BLANK: Styled = (" ", "")


def timeline_lines(timeline: Timeline, width: int, height: int, palette: Palette) -> list[Text]:
    """The last line is the axis, with the marks."""
    room = max(width - _GUTTER, 1)
    columns = _at_most(room, timeline.columns)
    room = min(room, len(columns) * _WIDEST_COLUMN)
    gap = 1 if room >= len(columns) * _GAP_FROM else 0
    # The largest turn fills the height, since a preview has no line for the budget.
    scale = max(max(map(_tokens, columns)), 1)
    chart_height = max(height - 1, 1)

    rows: list[list[Styled]] = [[] for _ in range(chart_height)]
    axis: list[Styled] = []
    for number, column in enumerate(columns):
        cells = (number + 1) * room // len(columns) - number * room // len(columns)
        stack = lane_stack(column.lanes, scale, chart_height, palette)
        for level, row in enumerate(rows):
            row += [stack[level] if level < len(stack) else _BLANK] * (cells - gap) + [_BLANK] * gap
        under: list[Styled] = [("─", palette.faint)] * cells
        if column.problem:
            under[(cells - gap - 1) // 2] = problem_mark(column.problem, palette)
        axis += under

    gutters = [f"{in_thousands(scale)}┤", *["│"] * (chart_height - 1), "└"]
    cells_by_line = [*reversed(rows), axis]
    return [
        line((gutter.rjust(_GUTTER), palette.quiet), *joined(cells))
        for gutter, cells in zip(gutters, cells_by_line, strict=True)
    ]


def legend(timeline: Timeline, width: int, palette: Palette) -> Text:
    """The marks, and then as many lanes as fit, the largest first."""
    marked = {column.problem for column in timeline.columns}
    keys = [(problem_mark(problem, palette), mark.label) for problem, mark in MARKS.items() if problem in marked]
    tokens: dict[Lane, int] = {lane: sum(each.lanes.get(lane, 0) for each in timeline.columns) for lane in STACKING}
    lanes = sorted(filter(tokens.get, tokens), key=tokens.__getitem__, reverse=True)
    keys += [(palette.swatch(lane), LABELS[lane]) for lane in lanes]
    text = line()
    for symbol, label in keys:
        key = line(symbol, (f" {label} ", palette.quiet))
        if text.cell_len + key.cell_len - 1 > width:
            break
        text.append_text(key)
    text.rstrip()
    return text


def _at_most(count: int, columns: Sequence[Column]) -> Sequence[Column]:
    """Neighbours that share a column show the largest turn, and the most telling mark."""
    if len(columns) <= count:
        return columns
    merged = []
    for number in range(count):
        sharing = columns[number * len(columns) // count : (number + 1) * len(columns) // count]
        problems = {column.problem for column in sharing}
        problem = next((problem for problem in MARKS if problem in problems), None)
        merged.append(Column(lanes=max(sharing, key=_tokens).lanes, problem=problem))
    return merged


def _tokens(column: Column) -> int:
    return sum(column.lanes.values())
