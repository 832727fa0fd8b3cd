"""The Cost view's picture: what is zoomed in on fills the width, under a bar for each of its ancestors."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from inspector.analysis.cost.profile_tree import Node, Path
from inspector.present.profile import amount, label_of, name_of_node
from inspector.present.profile_icicle import Frame, colour_of, frames_of, paler
from inspector.tui.palette import ON_LANE, Palette
from inspector.tui.text import Styled, line

ROWS = 4
"""The root and three levels."""
_NARROWEST = 2
_SELECTED_PALER = 0.7


class Box(Struct, frozen=True, kw_only=True):
    """A frame, at its place in the whole tree."""

    frame: Frame
    path: Path
    depth: int


def rows_of(trail: Sequence[Node], width: int) -> list[list[Box]]:
    """Always `ROWS` of them, so that nothing below the picture jumps."""
    names = tuple(node.name for node in trail[1:])
    first = max(len(names) + 2 - ROWS, 0)
    rows: list[list[Box]] = [[] for _ in range(ROWS)]
    for depth in range(first, len(names)):
        frame = Frame(node=trail[depth], path=(), start=0, end=width)
        rows[depth - first].append(Box(frame=frame, path=names[:depth], depth=depth))
    for frame in frames_of(trail[-1], width, first + ROWS - 1 - len(names), _NARROWEST):
        depth = len(names) + frame.depth
        rows[depth - first].append(Box(frame=frame, path=(*names, *frame.path), depth=depth))
    return rows


def icicle_lines(rows: Sequence[Sequence[Box]], selected: Node | None, palette: Palette, *, tall: bool) -> list[Text]:
    """In a tall terminal, each frame has its amount on a second line."""
    lines = []
    for row in rows:
        for text_line in range(2 if tall else 1):
            parts: list[Styled] = []
            reached = 0
            for box in row:
                is_selected = box.frame.node is selected
                words = _words(box.frame, text_line, tall)
                parts.append((" " * (box.frame.start - reached), ""))
                parts.append(_plain(box, words, is_selected) if palette.plain else _coloured(box, words, is_selected))
                reached = box.frame.end
            lines.append(line(*parts))
    return lines


def _words(frame: Frame, text_line: int, tall: bool) -> str:
    """What fits beside the frame's edge."""
    room = frame.end - frame.start - 1
    figure = amount(frame.node)
    if text_line:
        return figure if len(figure) <= room else ""
    name = name_of_node(frame.node)
    if not tall and cell_len(name) + len(figure) < room:
        return f"{name} {figure}"
    return label_of(name, room)


def _coloured(box: Box, words: str, is_selected: bool) -> Styled:
    text = set_cell_size(f"▏{words}", box.frame.end - box.frame.start)
    colour = colour_of(box.frame.node, box.depth)
    if is_selected:
        return text, f"bold {ON_LANE} on {paler(colour, _SELECTED_PALER)}"
    return text, f"{ON_LANE} on {colour}"


def _plain(box: Box, words: str, is_selected: bool) -> Styled:
    width = box.frame.end - box.frame.start
    return set_cell_size(f"│{words}{'·' * width}", width), "reverse" if is_selected else ""
