"""Stacked columns in a terminal's cells."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from inspector.model.blocks import Lane
from inspector.present.lanes import COLOURS, LETTERS
from inspector.tui.palette import Palette
from inspector.tui.text import Styled

EIGHTHS = " ▁▂▃▄▅▆▇█"
LEVELS = len(EIGHTHS) - 1
BLANK: Styled = (" ", "")
# In cells. Only a column this wide can spare a gap.
_GAP_FROM = 4


class ColumnLayout:
    """Columns side by side, over the cells of a line."""

    def __init__(self, count: int, room: int, *, widest: int) -> None:
        """There is `room` for a cell each. A few columns are not stretched to more than `widest` cells."""
        self.room = room
        self.width = min(room, count * widest)
        self._has_gaps = self.width >= count * _GAP_FROM
        self._numbers = [x * count // self.width for x in range(self.width)]

    def number_at(self, x: int) -> int:
        """Of the nearest column."""
        return self._numbers[min(max(x, 0), self.width - 1)]

    def start_of(self, number: int) -> int:
        """The first x of a column."""
        return bisect_left(self._numbers, number)

    def middle_of(self, number: int) -> int:
        filled = self._filled(number)
        return (filled[0] + filled[-1]) // 2

    def _filled(self, number: int) -> range:
        gap = 1 if self._has_gaps else 0
        return range(self.start_of(number), self.start_of(number + 1) - gap)

    def canvas(self, stacks: Sequence[Sequence[Styled]], height: int) -> list[list[Styled]]:
        """The rows from the bottom up, with a stack in each column."""
        rows = [[BLANK] * self.room for _ in range(height)]
        for number, cells in enumerate(stacks):
            for x in self._filled(number):
                for row, cell in enumerate(cells):
                    rows[row][x] = cell
        return rows


class Layer(NamedTuple):
    size: float
    colour: str
    letter: str
    """What fills it where there is no colour."""


def lane_stack(lanes: dict[Lane, int], scale: float, height: int, palette: Palette) -> list[Styled]:
    layers = [Layer(tokens, COLOURS[lane], LETTERS[lane]) for lane, tokens in lanes.items()]
    return stack(layers, scale, height, palette)


def stack(layers: list[Layer], scale: float, height: int, palette: Palette) -> list[Styled]:
    """A column's cells from the bottom up, as far as it reaches. One of full height holds `scale`."""
    most_levels = height * LEVELS
    levels: list[Layer] = []
    total = 0.0
    for layer in layers:
        total += layer.size
        reached = min(round(total * most_levels / scale), most_levels)
        levels += [layer] * (reached - len(levels))
    if total and not levels:
        levels = [max(layers)]  # However small, a turn shows.
    return [_cell(levels[start : start + LEVELS], palette) for start in range(0, len(levels), LEVELS)]


def _cell(levels: list[Layer], palette: Palette) -> Styled:
    """A cell has two colours, so it shows its two largest layers. A thin one never takes a thick one's place."""
    largest = Counter(levels).most_common(2)
    main = largest[0][0]
    if len(levels) < LEVELS:
        return EIGHTHS[len(levels)], main.colour
    if palette.plain:
        return main.letter, ""
    if len(largest) == 1:
        return "█", f"{main.colour} on {main.colour}"
    (lower, below), (upper, above) = sorted(largest, key=lambda counted: levels.index(counted[0]))
    return EIGHTHS[round(LEVELS * below / (below + above))], f"{lower.colour} on {upper.colour}"
