"""A stacked column in a terminal's cells."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from inspector.model.blocks import Lane
from inspector.present.lanes import COLOURS, LETTERS
from inspector.tui.palette import Palette
from inspector.tui.text import Styled

EIGHTHS = " ▁▂▃▄▅▆▇█"
_LEVELS = 8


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
    most_levels = height * _LEVELS
    levels: list[Layer] = []
    total = 0.0
    for layer in layers:
        total += layer.size
        reached = min(round(total * most_levels / scale), most_levels)
        levels += [layer] * (reached - len(levels))
    if total and not levels:
        levels = [max(layers)]  # However small, a turn shows.
    return [_cell(levels[start : start + _LEVELS], palette) for start in range(0, len(levels), _LEVELS)]


def _cell(levels: list[Layer], palette: Palette) -> Styled:
    """A cell has two colours, so it shows its two largest layers. A thin one never takes a thick one's place."""
    largest = Counter(levels).most_common(2)
    main = largest[0][0]
    if len(levels) < _LEVELS:
        return EIGHTHS[len(levels)], main.colour
    if palette.plain:
        return main.letter, ""
    if len(largest) == 1:
        return "█", f"{main.colour} on {main.colour}"
    (lower, below), (upper, above) = sorted(largest, key=lambda counted: levels.index(counted[0]))
    return EIGHTHS[round(_LEVELS * below / (below + above))], f"{lower.colour} on {upper.colour}"
