"""Draws the timeline: each column stacked by lane, or by what its turn was paid for."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct, field
from rich.text import Text

from inspector.present.figures import clock, day, dollars, duration, short
from inspector.present.lanes import LABELS
from inspector.present.timeline import MARKS
from inspector.present.turn_spend import ITEM_COLOURS, ITEM_LABELS, ITEM_LETTERS, dearest_of, has_prices, spend_of
from inspector.tui.columns import BLANK, Layer, lane_stack, stack
from inspector.tui.palette import Palette
from inspector.tui.text import GUTTER, Part, Styled, in_gutter, joined, line, spread
from inspector.tui.timeline_axes import IDLE_MARK, PROMPT_MARK, band_line, marks_line, problem_mark, ticks_line
from inspector.tui.timeline_grid import Grid, grid_of
from inspector.tui.view_state import ViewState

# What one row may stand for, times a power of ten. They lie close, so that little of the chart stays empty.
_ROUND_STEPS = (1, 1.2, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10)
# One miss can cost thirty ordinary turns. The scale ends at this many times the ninth decile, or they would be flat.
_OUTLIER_TIMES = 2.5
_ORDINARY_SHARE = 0.9
# From this many rows on, only every other has a label.
_SPARSE_LABELS_FROM = 5
_MOST_PAUSES_NAMED = 5
# Beside a night, a coffee break is not worth a label.
_DWARFED_BY = 30
_MINUTE = 60
_TEN_CENTS = 0.1
# A lane with less of the window is too thin to need its name.
_NAMED_SHARE = 0.02

_Entry = tuple[Part, str]
"""Of the legend: a mark, and what it means."""


class _Plot(Struct, kw_only=True):
    stacks: list[list[Styled]]
    """Each column's cells, from the bottom up."""
    step: float
    """What one row stands for."""
    figure: Callable[[float], str]
    budget_row: int | None = None
    cut_off: dict[int, str] = field(default_factory=dict)
    """The true size of each column that is higher than the chart, by its number. The highest comes first."""


def timeline_lines(
    state: ViewState, width: int, height: int, *, by_cost: bool, with_title: bool, with_lanes: bool
) -> list[Text]:
    grid = grid_of(state, width)
    palette = state.palette
    lines = [_title(grid, state, width, by_cost, with_lanes)] if with_title else []
    lines += _chart(grid, height, palette, by_cost)
    lines.append(marks_line(grid, state.position, palette))
    lines += [band_line(grid, found, palette) for found in state.phrases.found()]
    lines += state.probed.band(grid, palette)
    return [*lines, ticks_line(grid, palette)]


def _title(grid: Grid, state: ViewState, width: int, by_cost: bool, with_lanes: bool) -> Text:
    """What the chart shows, and as much of its legend as fits."""
    palette = state.palette
    what = "Tokens in the window"
    if by_cost:
        what = "Cost of each turn" if has_prices(grid.report) else "Tokens of each turn (no price is known)"
    title = line(" " * GUTTER, (what, "bold"))
    if state.zoom.span:
        turns = grid.turns_at(grid.in_sight)
        title.append(f" · turns {turns[0].number}-{turns[-1].number}", palette.accent)
    if moment := state.turn.time:
        title.append(f" · ▲ {day(moment)} {clock(moment)}", palette.quiet)
    room = width - title.cell_len - 1
    entries = _marks(grid, palette)
    if by_cost:
        entries = _items(grid, palette) + entries
    elif with_lanes:
        both = _lanes(grid, palette) + entries
        entries = both if sum(_entry_line(entry, palette).cell_len for entry in both) <= room else entries
    legend = line()
    for entry in entries:
        if legend.cell_len + (text := _entry_line(entry, palette)).cell_len <= room:
            legend.append_text(text)
    return spread(title, legend, width)


def _entry_line(entry: _Entry, palette: Palette) -> Text:
    mark, label = entry
    return line("  ", mark, (f" {label}", palette.quiet))


def _items(grid: Grid, palette: Palette) -> list[_Entry]:
    items = spend_of(grid.report, grid.timeline.columns[0].largest)
    return [((ITEM_LETTERS[item] if palette.plain else "■", ITEM_COLOURS[item]), ITEM_LABELS[item]) for item in items]


def _lanes(grid: Grid, palette: Palette) -> list[_Entry]:
    """Those that can be seen in the highest column, from the top down."""
    highest = max(grid.timeline.columns, key=lambda column: column.largest.tokens)
    least = highest.largest.tokens * _NAMED_SHARE
    return [(palette.swatch(lane), LABELS[lane]) for lane, size in reversed(highest.lanes.items()) if size >= least]


def _marks(grid: Grid, palette: Palette) -> list[_Entry]:
    timeline = grid.timeline
    entries: list[_Entry] = [(problem_mark(problem, palette), MARKS[problem].label) for problem in timeline.problems]
    if any(column.has_prompt for column in timeline.columns):
        entries.append(((PROMPT_MARK, palette.quiet), "prompt"))
    if any(column.idle for column in timeline.columns):
        entries.append(((IDLE_MARK, palette.accent), "idle"))
    return entries


@lru_cache(maxsize=2)
def _chart(grid: Grid, height: int, palette: Palette, by_cost: bool) -> list[Text]:
    """The rows from the top down."""
    plot = _cost_plot(grid, height, palette) if by_cost else _lane_plot(grid, height, palette)
    canvas = grid.canvas(plot.stacks, height)
    for number, size in plot.cut_off.items():
        _write_beside(canvas[-1], grid, number, (f"↑{size}", f"bold {palette.bad}"))
    if not by_cost:
        _name_budget(canvas, grid, plot, palette)
    _mark_pauses(canvas, grid, plot, palette)

    labels = _row_labels(plot, height)
    if plot.budget_row is not None:
        labels[plot.budget_row] = short(grid.timeline.budget)
        dash = ("╌", palette.quiet)
        canvas[plot.budget_row] = [dash if cell is BLANK else cell for cell in canvas[plot.budget_row]]
    rows = []
    for row in reversed(range(height)):
        gutter = in_gutter(labels[row], "┤") if row in labels else in_gutter("", "│")
        rows.append(line((gutter, palette.quiet), *joined(canvas[row])))
    return rows


def _row_step(peak: float, height: int) -> float:
    least = peak / height
    power = 10.0 ** math.floor(math.log10(least))
    return next((step * power for step in _ROUND_STEPS if step * power >= least), least)


def _row_labels(plot: _Plot, height: int) -> dict[int, str]:
    """Each is the figure at the top of its row. The highest row always has one."""
    every = 2 if height >= _SPARSE_LABELS_FROM else 1
    return {row: plot.figure(plot.step * (row + 1)) for row in range(height - 1, -1, -every)}


def _lane_plot(grid: Grid, height: int, palette: Palette) -> _Plot:
    timeline = grid.timeline
    step = _row_step(timeline.scale, height)
    stacks = [lane_stack(column.lanes, step * height, height, palette) for column in timeline.columns]
    budget_row = min(math.ceil(timeline.budget_line / step), height) - 1 if timeline.budget_line else None
    return _Plot(stacks=stacks, step=step, figure=short, budget_row=budget_row)


def _cost_plot(grid: Grid, height: int, palette: Palette) -> _Plot:
    """Of the turns that share a column, the dearest is drawn."""
    report = grid.report
    spends = [spend_of(report, dearest_of(report, grid.turns_at(column.positions))) for column in grid.timeline.columns]
    totals = [sum(spend.values()) for spend in spends]
    ordinary = sorted(totals)[int(len(totals) * _ORDINARY_SHARE)]
    step = _row_step(min(max(totals), ordinary * _OUTLIER_TIMES) or max(totals) or 1, height)
    stacks = []
    for spend in spends:
        layers = [Layer(size, ITEM_COLOURS[item], ITEM_LETTERS[item]) for item, size in spend.items()]
        stacks.append(stack(layers, step * height, height, palette))
    highest_first = sorted(enumerate(totals), key=lambda numbered: -numbered[1])
    figure = dollars if has_prices(report) else short
    return _Plot(
        stacks=stacks,
        step=step,
        figure=_row_dollars if has_prices(report) else short,
        cut_off={number: figure(total) for number, total in highest_first if total > step * height},
    )


def _row_dollars(amount: float) -> str:
    """With as many decimals as tell two rows apart and fit the gutter."""
    figure = dollars(amount) if amount >= _TEN_CENTS else f"${amount:.4f}".rstrip("0").ljust(len("$0.00"), "0")
    if len(figure) < GUTTER:
        return figure
    return figure.replace("$0.", "$.") if amount < 1 else f"${short(amount)}"


def _name_budget(canvas: list[list[Styled]], grid: Grid, plot: _Plot, palette: Palette) -> None:
    if plot.budget_row is not None:
        _write(canvas[plot.budget_row], 1, (" budget ", palette.quiet))
    elif budget := grid.timeline.budget:
        _write(canvas[-1], 1, (f"↑ the window holds {short(budget)}", palette.quiet))


def _mark_pauses(canvas: list[list[Styled]], grid: Grid, plot: _Plot, palette: Palette) -> None:
    """The longest pauses get a line, and their length where there is room. The very longest is always named."""
    paused = [(column.idle, number) for number, column in enumerate(grid.timeline.columns) if column.idle]
    longest = sorted(paused, reverse=True)[:_MOST_PAUSES_NAMED]
    longest = [pause for pause in longest if pause[0] * _DWARFED_BY >= longest[0][0]]
    for seconds, number in longest:
        words = (f"{duration(round(seconds / _MINUTE) * _MINUTE)} idle", palette.accent)
        is_named = any(_write_beside(row, grid, number, words) for row in reversed(canvas))
        if not is_named and seconds == longest[0][0] and not plot.cut_off:
            _write_over(canvas[-1], grid.start_of(number), (f" {words[0]} {IDLE_MARK}", palette.accent))
    for _, number in longest:
        for row in canvas:
            _write(row, grid.start_of(number), (IDLE_MARK, palette.faint))


def _write_beside(row: list[Styled], grid: Grid, number: int, words: Styled) -> bool:
    """Right of a column's start, or of the whole column, or else left of it."""
    text, style = words
    start = grid.start_of(number)
    places = (start + 1, grid.start_of(number + 1), start - len(text) - 1)
    return any(_write(row, x, (f"{text} ", style)) for x in places)


def _write_over(row: list[Styled], end: int, words: Styled) -> None:
    text, style = words
    if len(text) <= end:
        row[end - len(text) : end] = [(letter, style) for letter in text]


def _write(row: list[Styled], x: int, words: Styled) -> bool:
    """Only where nothing is drawn yet."""
    text, style = words
    if x < 0 or x + len(text) > len(row) or any(cell is not BLANK for cell in row[x : x + len(text)]):
        return False
    row[x : x + len(text)] = [(letter, style) for letter in text]
    return True
