"""Draws the timeline that the index keeps of a session."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from inspector.index.records import Column, Timeline
from inspector.model.blocks import Lane
from inspector.present.lanes import LABELS, STACKING
from inspector.present.timeline import MARKS, even_parts, most_telling, most_telling_first
from inspector.tui.columns import ColumnLayout, lane_stack
from inspector.tui.home.figures import in_thousands
from inspector.tui.palette import Palette
from inspector.tui.text import joined, line
from inspector.tui.timeline_axes import problem_mark

# In cells.
_WIDEST_COLUMN = 8
_GUTTER = 6


def timeline_lines(timeline: Timeline, width: int, height: int, palette: Palette) -> list[Text]:
    """The last line is the axis, with the marks."""
    room = max(width - _GUTTER, 1)
    columns = _at_most(room, timeline.columns)
    layout = ColumnLayout(len(columns), room, widest=_WIDEST_COLUMN)
    # The largest turn fills the height, since a preview has no line for the budget.
    scale = max(max(map(_tokens, columns)), 1)
    chart_height = max(height - 1, 1)

    rows = layout.canvas([lane_stack(column.lanes, scale, chart_height, palette) for column in columns], chart_height)
    axis = [("─", palette.faint)] * layout.width
    for number, column in enumerate(columns):
        if column.problem:
            axis[layout.middle_of(number)] = problem_mark(column.problem, palette)

    gutters = [f"{in_thousands(scale)}┤", *["│"] * (chart_height - 1), "└"]
    cells_by_line = [*reversed(rows), axis]
    return [
        line((gutter.rjust(_GUTTER), palette.quiet), *joined(cells))
        for gutter, cells in zip(gutters, cells_by_line, strict=True)
    ]


def legend(timeline: Timeline, width: int, palette: Palette) -> Text:
    """The marks, and then as many lanes as fit, the largest first."""
    marked = most_telling_first(column.problem for column in timeline.columns)
    keys = [(problem_mark(problem, palette), MARKS[problem].label) for problem in marked]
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
    merged = []
    for part in even_parts(range(len(columns)), count):
        sharing = columns[part.start : part.stop]
        problem = most_telling(column.problem for column in sharing)
        merged.append(Column(lanes=max(sharing, key=_tokens).lanes, problem=problem))
    return merged


def _tokens(column: Column) -> int:
    return sum(column.lanes.values())
