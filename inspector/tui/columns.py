"""Stacked columns in a terminal's cells."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from inspector.model.blocks import Lane
from inspector.present.lanes import COLOURS, LETTERS
from inspector.tui.layer_edges import LEVELS, layer_ends
from inspector.tui.palette import Palette
from inspector.tui.text import Styled

EIGHTHS = " ▁▂▃▄▅▆▇█"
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
    a_level = scale / (height * LEVELS)
    total = sum(layer.size for layer in layers)
    if not total:
        return []
    # However small, a turn shows.
    top = min(max(round(total / a_level), 1), height * LEVELS)
    shown = [layer for layer in layers if round(layer.size / a_level)] or [max(layers)]
    ends = layer_ends(tuple(round(layer.size / a_level) for layer in shown), top)
    levels: list[Layer] = []
    for layer, end in zip(shown, ends, strict=True):
        levels += [layer] * (end - len(levels))
    return [_cell(levels[start : start + LEVELS], palette) for start in range(0, len(levels), LEVELS)]


def _cell(levels: list[Layer], palette: Palette) -> Styled:
    """It holds two layers at most, or one and the empty room above it."""
    lower = levels[0]
    upper = levels[-1]
    if len(levels) < LEVELS:
        return EIGHTHS[len(levels)], lower.colour
    if palette.plain:
        return levels[LEVELS // 2].letter, ""
    return EIGHTHS[levels.count(lower)], f"{lower.colour} on {upper.colour}"
