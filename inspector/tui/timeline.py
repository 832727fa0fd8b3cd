"""Every turn as a column, stacked by lane or by what the cache did."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import groupby

from rich.text import Text

from inspector.analysis.memory.search import Found
from inspector.analysis.report import Problem, Report
from inspector.model.trace import INDEX, Turn
from inspector.output.lanes import COLOURS, LETTERS, STACKING
from inspector.text import one_line, short
from inspector.tui.ink import Ink, line
from inspector.tui.scene import Scene

GUTTER = 7
SYMBOLS: dict[Problem, str] = {"compaction": "◆", "stale": "!", "miss": "✗", "eviction": "▼", "other": "•"}
_NAMES = {"compaction": "compaction", "stale": "stale", "miss": "cache miss", "eviction": "evicted", "other": "finding"}
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_WIDEST = 12
Cell = tuple[str, str]
Layer = tuple[int, str, str]


def joined(cells: list[Cell]) -> list[Cell]:
    return [("".join(text for text, _ in run), style) for style, run in groupby(cells, key=lambda cell: cell[1])]


class Columns:
    """Which turns each column stands for. With more turns than columns, a column shows its largest."""

    def __init__(self, count: int, width: int) -> None:
        self.count = count
        self.width = max(min(width - GUTTER, count * _WIDEST), 1)
        self.gapped = self.width >= count * 4

    def turns_at(self, column: int) -> range:
        first = min(max(column, 0), self.width - 1) * self.count // self.width
        return range(
            first,
            max(min((column + 1) * self.count // self.width, self.count), first + 1)
            if self.count > self.width
            else first + 1,
        )

    def of(self, position: int) -> int:
        if self.count > self.width:
            return min(((position + 1) * self.width - 1) // self.count, self.width - 1)
        start, end = (-(-edge * self.width // self.count) for edge in (position, position + 1))
        return (start + end - 1 - self.gapped) // 2


def _stack(layers: list[Layer], scale: int, height: int, plain: bool) -> list[Cell | None]:
    """A column from the bottom up. A cell has two colours and eight levels between them."""
    levels: list[Layer] = []
    total = 0
    for layer in layers:
        total += layer[0]
        levels += [layer] * (min(round(total * height * 8 / scale), height * 8) - len(levels))
    if total and not levels:
        levels = [max(layers)]
    cells: list[Cell | None] = []
    for row in range(height):
        part = levels[row * 8 : row * 8 + 8]
        if not part:
            cells.append(None)
            continue
        main = max(part, key=part.count)
        if len(part) < 8:
            cells.append((_EIGHTHS[len(part)], main[1]))
        elif plain or part[0] is part[-1]:
            cells.append((main[2], "") if plain else ("█", f"{main[1]} on {main[1]}"))
        else:
            lower, upper = (main, part[-1]) if main is not part[-1] else (part[0], main)
            cells.append((_EIGHTHS[part.index(upper)], f"{lower[1]} on {upper[1]}"))
    return cells


def _by_lane(turns: list[Turn]) -> list[Layer]:
    lanes = max(turns, key=lambda turn: turn.window.tokens).lanes
    return [(lanes[lane], COLOURS[lane], LETTERS[lane]) for lane in STACKING if lanes[lane]]


def _by_cache(report: Report, turns: list[Turn], ink: Ink) -> list[Layer]:
    """Thousandths of the turns' tokens that were read, paid again and new."""
    verdicts, tokens = [report.verdict(turn) for turn in turns], sum(turn.window.tokens for turn in turns) or 1
    read = min(1000 * sum(verdict.read for verdict in verdicts) // tokens, 1000)
    lost = min(1000 * sum(verdict.lost for verdict in verdicts) // tokens, 1000 - read)
    return [(read, COLOURS["system"], "█"), (lost, COLOURS["tool_output"], "x"), (1000 - read - lost, ink.faint, "·")]


@lru_cache(maxsize=2)
def _chart(report: Report, width: int, height: int, ink: Ink, by_cache: bool) -> tuple[list[Text], list[Cell]]:
    turns = report.timeline
    columns = Columns(len(turns), width)
    chosen = [columns.turns_at(column) for column in range(columns.width)]
    groups = {held: turns[held.start : held.stop] for held in chosen}
    layers = {held: _by_cache(report, group, ink) if by_cache else _by_lane(group) for held, group in groups.items()}
    peak = max(sum(layer[0] for layer in each) for each in layers.values()) or 1
    budget = None if by_cache else report.budget_of(turns[-1])
    in_sight = budget is not None and budget <= peak * 2
    scale = 1000 if by_cache else max(peak, budget or 0) if in_sight else peak
    budget_row = min((budget * height - 1) // scale, height - 1) if budget and in_sight else None
    stacks = {held: _stack(each, scale, height, ink.plain) for held, each in layers.items()}
    rows = []
    for row in reversed(range(height)):
        empty = ("╌", ink.quiet) if row == budget_row else (" ", "")
        cells = [
            empty if columns.gapped and chosen[column + 1 : column + 2] != [at] else stacks[at][row] or empty
            for column, at in enumerate(chosen)
        ]
        cells += [empty] * (width - GUTTER - len(cells))
        caption = (
            " budget "
            if row == budget_row
            else f"budget {short(budget)} ↑"
            if budget and not in_sight and row == height - 1
            else ""
        )
        if caption and all(cell is empty for cell in cells[1 : len(caption) + 2]):
            cells[1 : len(caption) + 1] = [(letter, ink.quiet) for letter in caption]
        label = (
            short(budget) if row == budget_row else ("100%" if by_cache else short(scale)) if row == height - 1 else ""
        )
        rows.append(line((f"{label:>{GUTTER - 1}}{'┤' if label else '│'}", ink.quiet), *joined(cells)))
    return rows, _marks(report, columns, ink)


def _marks(report: Report, columns: Columns, ink: Ink) -> list[Cell]:
    colours = {"compaction": ink.what_if, "stale": ink.warn, "miss": ink.bad, "eviction": ink.accent, "other": ink.warn}
    order = list(SYMBOLS)
    worst: dict[int, Problem] = {}
    for position, turn in enumerate(report.timeline):
        if problem := report.problems.get(turn):
            column = columns.of(position)
            worst[column] = min(problem, worst.get(column, problem), key=order.index)
    return [
        (SYMBOLS[worst[at]], colours[worst[at]]) if at in worst else ("─", ink.faint) for at in range(columns.width)
    ]


def _band(found: Found, turns: list[Turn], columns: Columns, ink: Ink) -> Text:
    cells: list[Cell] = [("·", ink.faint)] * columns.width
    shown = {turn.thread for turn in turns}
    for presences, cell in ((found.near, ("≈", ink.warn)), (found.present, ("━", ink.good))):
        for presence in presences:
            first, end = (
                bisect_left(turns, presence.first.index, key=INDEX),
                bisect_right(turns, presence.last.index, key=INDEX),
            )
            for column in range(columns.width) if presence.first.thread in shown else ():
                held = columns.turns_at(column)
                if held.start < end and held.stop > first:
                    cells[column] = cell
            if presence.cannot_tell and end < len(turns):
                cells[columns.of(end)] = "?", ink.warn
    return line((f"{one_line(found.phrase, GUTTER - 1):>{GUTTER - 1}} ", ink.good), *joined(cells))


def timeline(scene: Scene, width: int, height: int, by_cache: bool, with_legend: bool) -> list[Text]:
    ink, turns = scene.ink, scene.turns
    rows, marks = _chart(scene.report, width, height, ink, by_cache)
    columns = Columns(len(turns), width)
    at = columns.of(scene.position)
    cursor = ("▲", "bold") if marks[at][0] == "─" else (marks[at][0], f"bold reverse {marks[at][1]}")
    axis = line((f"{'└':>{GUTTER}}", ink.quiet), *joined([*marks[:at], cursor, *marks[at + 1 :]]))
    lines = [*rows, axis, *(_band(found, turns, columns, ink) for found in scene.followed())]
    if with_legend:
        present = {cell[0]: cell[1] for cell in marks}
        legend = [
            part
            for kind, symbol in SYMBOLS.items()
            if symbol in present
            for part in ((symbol, present[symbol]), (f" {_NAMES[kind]}   ", ink.quiet))
        ]
        lines.append(line(" " * GUTTER, (f"▲ turn {scene.turn.number}   ", ink.quiet), *legend))
    return lines
