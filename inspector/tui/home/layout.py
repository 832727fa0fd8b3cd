"""Where each pane lies, for a size of terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from textual.geometry import Region, Size, clamp

from inspector.tui.home.panes import AGENTS, DAYS, DETAIL, FINDINGS, MODELS, PROJECTS, SAVINGS, SESSIONS, TIMELINE

# In cells and lines. From these sizes on there is room for three panes abreast, and for two rows of them.
_WIDE = 110
_TALL = 34
# Below these heights, the table is left no room by the preview, and then by the figures.
_LEAST_FOR_PREVIEW = 22
_LEAST_FOR_FIGURES = 16
_LINES_ABOVE = 2
# The table's border and heading.
_TABLE_FRAME = 3
_LEAST_TABLE_ROWS = 4
# A saving's sentences, its fix and what to paste, in a border.
_LINES_FOR_ADVICE = 8


class Slot(NamedTuple):
    """Panes that share one place, as tabs."""

    names: tuple[str, ...]
    region: Region


_Band = Sequence[tuple[int, tuple[str, ...]]]
"""Slots side by side, each with its share of the width."""

_GROUPS = (PROJECTS, MODELS, AGENTS)
_BANDS: dict[tuple[bool, bool], Sequence[_Band]] = {
    # By whether the terminal is wide, and whether it is tall.
    (True, True): (
        ((46, (DAYS,)), (28, (PROJECTS,)), (26, (MODELS,))),
        ((39, (SAVINGS,)), (35, (FINDINGS,)), (26, (AGENTS,))),
    ),
    (True, False): (((34, (DAYS,)), (30, _GROUPS), (36, (SAVINGS, FINDINGS))),),
    (False, True): (((52, (DAYS,)), (48, _GROUPS)), ((50, (SAVINGS,)), (50, (FINDINGS,)))),
    (False, False): (((41, (DAYS,)), (59, (PROJECTS, MODELS, SAVINGS, FINDINGS, AGENTS))),),
}
_PREVIEW: _Band = ((46, (TIMELINE,)), (54, (DETAIL,)))
_DETAIL_ALONE: _Band = ((1, (DETAIL,)),)


def slots_for(size: Size, *, sessions: int, lines_below: int, detail_alone: bool) -> list[Slot]:
    """What a short list of sessions leaves of the table's height goes to the preview."""
    width, height = size
    slots: list[Slot] = []
    top = _LINES_ABOVE
    if height >= _LEAST_FOR_FIGURES:
        bands = _BANDS[width >= _WIDE, height >= _TALL]
        heights = (clamp(height // 5, 6, 11), clamp(height // 7 + 1, 6, 8))
        for band, band_height in zip(bands, heights, strict=False):
            slots += _side_by_side(band, Region(0, top, width, band_height))
            top += band_height

    room = max(height - top - lines_below, 0)
    preview_height = 0
    if height >= _LEAST_FOR_PREVIEW:
        spare = room - _TABLE_FRAME - max(sessions, _LEAST_TABLE_ROWS)
        preview_height = max(clamp(height // 4 - 1, _LINES_FOR_ADVICE if detail_alone else 6, 14), spare)
    table = Region(0, top, width, room - preview_height)
    slots.append(Slot((SESSIONS,), table))
    if preview_height:
        slots += _side_by_side(
            _DETAIL_ALONE if detail_alone else _PREVIEW, Region(0, table.bottom, width, preview_height)
        )
    return slots


def _side_by_side(band: _Band, region: Region) -> Iterator[Slot]:
    shares = [0, *accumulate(share for share, _ in band)]
    edges = [region.width * share // shares[-1] for share in shares]
    for (_, names), (left, right) in zip(band, pairwise(edges), strict=True):
        yield Slot(names, Region(left, region.y, right - left, region.height))
