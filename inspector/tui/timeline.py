"""Draws the timeline in a terminal's cells: each column stacked by lane, or by what the cache did."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.text import Text

from inspector.analysis.report import Problem, Report
from inspector.analysis.search import Found
from inspector.model.blocks import Lane
from inspector.model.names import one_line
from inspector.model.turns import INDEX, Turn
from inspector.present.figures import short
from inspector.present.lanes import COLOURS, LETTERS
from inspector.present.timeline import MARKS, CacheSplit, cache_split, timeline_of
from inspector.tui.palette import CACHE_LOST, CACHE_READ, Palette
from inspector.tui.text import GUTTER, Styled, in_gutter, joined, line
from inspector.tui.view_state import ViewState

EIGHTHS = " ▁▂▃▄▅▆▇█"
_LEVELS = 8
# In cells. A few turns are not stretched over the whole screen, and only a wide column can spare a gap.
_WIDEST_COLUMN = 12
_GAP_FROM = 4
# The cache chart is drawn in thousandths of each column's tokens.
_WHOLE = 1000


class _Layer(NamedTuple):
    size: int
    colour: str
    letter: str
    """What fills it where there is no colour."""


class _Grid:
    """A report's timeline spread over the cells of a line. `x` counts from the gutter."""

    def __init__(self, report: Report, width: int) -> None:
        room = max(width - GUTTER, 1)
        self.report = report
        self.timeline = timeline_of(report, room)
        self.room = room
        count = len(self.timeline.columns)
        self.width = min(room, count * _WIDEST_COLUMN)
        self.has_gaps = self.width >= count * _GAP_FROM
        self.numbers = [x * count // self.width for x in range(self.width)]
        """The number of the column at each x."""

    def positions_at(self, x: int) -> range:
        nearest = min(max(x, 0), self.width - 1)
        return self.timeline.columns[self.numbers[nearest]].positions

    def is_gap(self, x: int) -> bool:
        ends_a_column = x == self.width - 1 or self.numbers[x + 1] != self.numbers[x]
        return self.has_gaps and ends_a_column

    def middle_of(self, number: int) -> int:
        """The x under the middle of a column."""
        first = bisect_left(self.numbers, number)
        last = bisect_right(self.numbers, number) - 1
        if self.has_gaps:
            last -= 1
        return (first + last) // 2

    def x_of(self, position: int) -> int:
        return self.middle_of(self.timeline.column_of(position))


# Two, so that going back and forth between a recording and its what-if works nothing out again.
_grid = lru_cache(maxsize=2)(_Grid)


def position_at(report: Report, width: int, x: int) -> int:
    """The place in `report.timeline` that a click means: of a column's turns, the first with a problem if any."""
    positions = _grid(report, width).positions_at(x - GUTTER)
    return next((position for position in positions if report.timeline[position] in report.problems), positions[0])


def timeline_lines(state: ViewState, width: int, height: int, *, by_cache: bool, with_legend: bool) -> list[Text]:
    """The chart, its axis with the marks and the cursor, and a band for each phrase that is followed."""
    grid = _grid(state.report, width)
    lines = [*_chart(grid, height, state.palette, by_cache), _axis(grid, state.position, state.palette)]
    lines += [_band(grid, found, state.turns, state.palette) for found in state.followed()]
    if with_legend:
        lines.append(_legend(grid, state.turn, state.palette))
    return lines


@lru_cache(maxsize=2)
def _chart(grid: _Grid, height: int, palette: Palette, by_cache: bool) -> list[Text]:
    """The rows from the top down."""
    timeline = grid.timeline
    top = height - 1
    labels: dict[int, str] = {}
    captions: dict[int, str] = {}
    budget_row = None
    if by_cache:
        splits = [cache_split(grid.report, column) for column in timeline.columns]
        stacks = [_stack(_cache_layers(split, palette), _WHOLE, height, palette) for split in splits]
        labels[top] = "100%"
    else:
        stacks = [lane_stack(column.lanes, timeline.scale, height, palette) for column in timeline.columns]
        labels[top] = short(timeline.scale)
        if timeline.budget_line:
            budget_row = (timeline.budget_line * height - 1) // timeline.scale
            labels[budget_row] = short(timeline.budget)
            captions[budget_row] = " budget "
        elif timeline.budget:
            captions[top] = f"budget {short(timeline.budget)} ↑"

    rows = []
    for row in reversed(range(height)):
        empty = ("╌", palette.quiet) if row == budget_row else (" ", "")
        cells = [empty] * grid.room
        for x, number in enumerate(grid.numbers):
            if row < len(stacks[number]) and not grid.is_gap(x):
                cells[x] = stacks[number][row]
        caption = captions.get(row)
        if caption and all(cell is empty for cell in cells[1 : len(caption) + 2]):
            cells[1 : len(caption) + 1] = [(letter, palette.quiet) for letter in caption]
        gutter = in_gutter(labels[row], "┤") if row in labels else in_gutter("", "│")
        rows.append(line((gutter, palette.quiet), *joined(cells)))
    return rows


def lane_stack(lanes: dict[Lane, int], scale: int, height: int, palette: Palette) -> list[Styled]:
    """A column's cells from the bottom up. One of full height holds `scale` tokens."""
    layers = [_Layer(tokens, COLOURS[lane], LETTERS[lane]) for lane, tokens in lanes.items()]
    return _stack(layers, scale, height, palette)


def _cache_layers(split: CacheSplit, palette: Palette) -> list[_Layer]:
    tokens = max(split.tokens, 1)
    read = min(_WHOLE * split.read // tokens, _WHOLE)
    lost = min(_WHOLE * split.lost // tokens, _WHOLE - read)
    new = _WHOLE - read - lost
    return [_Layer(read, CACHE_READ, "█"), _Layer(lost, CACHE_LOST, "x"), _Layer(new, palette.faint, "·")]


def _stack(layers: list[_Layer], scale: int, height: int, palette: Palette) -> list[Styled]:
    """A column's cells from the bottom up, as far as it reaches."""
    most_levels = height * _LEVELS
    levels: list[_Layer] = []
    total = 0
    for layer in layers:
        total += layer.size
        reached = min(round(total * most_levels / scale), most_levels)
        levels += [layer] * (reached - len(levels))
    if total and not levels:
        levels = [max(layers)]  # However small, a turn shows.
    return [_cell(levels[start : start + _LEVELS], palette) for start in range(0, len(levels), _LEVELS)]


def _cell(levels: list[_Layer], palette: Palette) -> Styled:
    """A cell has two colours, and the edge between them can lie at any eighth of its height."""
    main = max(levels, key=levels.count)
    if len(levels) < _LEVELS:
        return EIGHTHS[len(levels)], main.colour
    if palette.plain:
        return main.letter, ""
    upper = levels[-1]
    if levels[0] is upper:
        return "█", f"{main.colour} on {main.colour}"
    lower = levels[0] if main is upper else main
    return EIGHTHS[levels.index(upper)], f"{lower.colour} on {upper.colour}"


def problem_mark(problem: Problem, palette: Palette) -> Styled:
    colours = {
        "compaction": palette.what_if,
        "stale": palette.warn,
        "miss": palette.bad,
        "eviction": palette.accent,
        "other": palette.warn,
    }
    return MARKS[problem].symbol, colours[problem]


@lru_cache(maxsize=2)
def _marks(grid: _Grid, palette: Palette) -> dict[int, Styled]:
    """By x."""
    columns = enumerate(grid.timeline.columns)
    return {
        grid.middle_of(number): problem_mark(column.problem, palette) for number, column in columns if column.problem
    }


def _axis(grid: _Grid, position: int, palette: Palette) -> Text:
    marks = _marks(grid, palette)
    unmarked = ("─", palette.faint)
    cells = [marks.get(x, unmarked) for x in range(grid.width)]
    cursor = grid.x_of(position)
    if cursor in marks:
        symbol, colour = marks[cursor]
        cells[cursor] = (symbol, f"bold reverse {colour}")
    else:
        cells[cursor] = ("▲", "bold")
    return line((in_gutter("", "└"), palette.quiet), *joined(cells))


def _band(grid: _Grid, found: Found, turns: Sequence[Turn], palette: Palette) -> Text:
    """Where the window held a phrase. An exact match is drawn over a near one."""
    cells = [("·", palette.faint)] * grid.width
    threads = {turn.thread for turn in turns}
    for presences, cell in ((found.near, ("≈", palette.warn)), (found.present, ("━", palette.good))):
        for presence in presences:
            start = bisect_left(turns, presence.first.index, key=INDEX)
            stop = bisect_right(turns, presence.last.index, key=INDEX)
            if presence.first.thread in threads:
                for x in range(grid.width):
                    positions = grid.positions_at(x)
                    if positions.start < stop and positions.stop > start:
                        cells[x] = cell
            if presence.cannot_tell and stop < len(turns):
                cells[grid.x_of(stop)] = ("?", palette.warn)
    label = in_gutter(one_line(found.phrase, GUTTER - 1))
    return line((label, palette.good), *joined(cells))


def _legend(grid: _Grid, turn: Turn, palette: Palette) -> Text:
    legend = line(" " * GUTTER, (f"▲ turn {turn.number}   ", palette.quiet))
    for problem in grid.timeline.problems:
        legend.append_text(line(problem_mark(problem, palette), (f" {MARKS[problem].label}   ", palette.quiet)))
    return legend
