"""The lines under the timeline's chart: marks and the cursor, turns and times, and a band for each phrase."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from operator import attrgetter

from rich.text import Text

from inspector.analysis.report import Problem
from inspector.analysis.search import Found
from inspector.model.names import one_line
from inspector.model.turns import INDEX
from inspector.present.figures import clock, day
from inspector.present.timeline import MARKS
from inspector.tui.palette import Palette
from inspector.tui.text import GUTTER, Part, Styled, in_gutter, joined, line
from inspector.tui.timeline_grid import Grid

PROMPT_MARK = "┸"
IDLE_MARK = "┊"
# In cells: room for "120 · 13 Mar 14:02", or for a number alone.
_BETWEEN_TIMED_TICKS = 19
_BETWEEN_TICKS = 10
# A common phrase comes and goes thousands of times, and every key draws its band.
_BANDS_KEPT = 4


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
def _marked_cells(grid: Grid, palette: Palette) -> list[Styled]:
    cells = [("─", palette.faint)] * grid.width
    for number, column in enumerate(grid.timeline.columns):
        x = grid.middle_of(number)
        if column.problem:
            cells[x] = problem_mark(column.problem, palette)
        elif column.has_prompt:
            cells[x] = (PROMPT_MARK, palette.quiet)
        elif column.idle:
            cells[x] = (IDLE_MARK, palette.accent)
    return cells


def marks_line(grid: Grid, position: int, palette: Palette) -> Text:
    cells = list(_marked_cells(grid, palette))
    cursor = grid.x_of(position)
    problem = grid.timeline.columns[grid.timeline.column_of(position)].problem
    if problem:
        symbol, colour = problem_mark(problem, palette)
        cells[cursor] = (symbol, f"bold reverse {colour}")
    else:
        cells[cursor] = ("▲", "bold")
    return line((in_gutter("", "└"), palette.quiet), *joined(cells))


def _round_steps() -> Iterator[int]:
    for power in count():
        yield from (10**power, 2 * 10**power, 5 * 10**power)


@lru_cache(maxsize=2)
def ticks_line(grid: Grid, palette: Palette) -> Text:
    """Round turn numbers, each with its time of day. The day is given where it changes."""
    turns = grid.report.timeline
    first = grid.in_sight[0]
    last = grid.in_sight[-1]
    between = _BETWEEN_TIMED_TICKS if turns[first].time else _BETWEEN_TICKS
    least_step = between * len(grid.in_sight) / grid.width
    step = next(step for step in _round_steps() if step >= least_step)
    # One thread of several has only some of the numbers, so a tick is the first turn past each round one.
    numbers = range((turns[first].number // step + 1) * step, turns[last].number + 1, step)
    places = (bisect_left(turns, number, first, last, key=attrgetter("number")) for number in numbers)
    ticks = dict.fromkeys([first, *places])

    parts: list[Part] = [(in_gutter("turn"), palette.quiet)]
    reached = 0
    last_day = None
    for position in ticks:
        turn = turns[position]
        x = grid.x_of(position)
        when = ""
        if turn.time:
            new_day = "" if day(turn.time) == last_day else f"· {day(turn.time)} "
            when = f" {new_day}{clock(turn.time)}"
        if x + len(f"{turn.number}{when}") > grid.room:
            when = ""
        end = x + len(f"{turn.number}{when}")
        if (reached and x <= reached) or end > grid.room:
            continue
        parts += [" " * (x - reached), str(turn.number), (when, palette.quiet)]
        reached = end
        last_day = day(turn.time) if turn.time else last_day
    return line(*parts)


@lru_cache(maxsize=_BANDS_KEPT)
def band_line(grid: Grid, found: Found, palette: Palette) -> Text:
    """Where the window held a phrase. An exact match is drawn over a near one."""
    turns = grid.report.timeline
    cells = [("·", palette.faint)] * grid.width
    threads = {turn.thread for turn in turns}
    for presences, cell in ((found.near, ("≈", palette.warn)), (found.present, ("━", palette.good))):
        for presence in presences:
            if presence.first.thread not in threads:
                continue
            start = bisect_left(turns, presence.first.index, key=INDEX)
            stop = bisect_right(turns, presence.last.index, key=INDEX)
            for x in grid.cells_of(range(start, stop)):
                cells[x] = cell
            if presence.cannot_tell and stop in grid.in_sight:
                cells[grid.x_of(stop)] = ("?", palette.warn)
    label = in_gutter(one_line(found.phrase, GUTTER - 1))
    return line((label, palette.good), *joined(cells))
