"""A chart of the turns in which the window held each of the largest blocks."""

from __future__ import annotations

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from rich.text import Text

from inspector.analysis.report import Report
from inspector.model.names import name_of
from inspector.model.trace import Residency
from inspector.model.turns import INDEX
from inspector.present.figures import short
from inspector.present.lanes import COLOURS
from inspector.tui.palette import Palette
from inspector.tui.text import line, spread

_ROWS = 25
# Residencies share rows, so more are looked at than there are rows. Naming all of them would be slow.
_LOOKED_AT = _ROWS * 20
# In cells.
_NARROWEST_NAME = 12
_WIDEST_NAME = 44
_SIZE_WIDTH = 6
_AROUND_TRACK = 3
_SHORTEST_TRACK = 4


def lifetime_lines(report: Report, palette: Palette, width: int) -> Iterator[Text]:
    label_width = min(max(width // 3, _NARROWEST_NAME), _WIDEST_NAME) + _SIZE_WIDTH
    track_width = max(width - label_width - _AROUND_TRACK, _SHORTEST_TRACK)
    first, last = (f"turn {turn.number}" for turn in (report.timeline[0], report.timeline[-1]))
    yield line((f"{'Tokens':>{label_width}} {first}{last:>{max(track_width - len(first), 0)}}", palette.quiet))
    for name, residencies in list(_largest_by_name(report).items())[:_ROWS]:
        largest = residencies[0]
        lane = largest.block.lane
        label = spread(line(palette.swatch(lane), " ", name), line(f"{short(largest.tokens):>5}"), label_width)
        yield label.append_text(line(" ", (_track(report, residencies, track_width), COLOURS[lane])))


@lru_cache(maxsize=1)
def _largest_by_name(report: Report) -> dict[str, list[Residency]]:
    """The versions of one block, and the reads of one file, have the same name. The largest come first."""
    threads = dict.fromkeys(turn.thread for turn in report.timeline)
    residencies = (residency for thread in threads for residency in report.trace.threads[thread].residencies)
    by_name: dict[str, list[Residency]] = {}
    for residency in heapq.nlargest(_LOOKED_AT, residencies, key=attrgetter("tokens")):
        by_name.setdefault(name_of(residency.block, report.cwd), []).append(residency)
    return by_name


def _track(report: Report, residencies: Sequence[Residency], width: int) -> str:
    """A bar for each residency, and a mark after it if the block left."""
    turns = report.timeline
    cells = [" "] * (width + 1)
    for residency in sorted(residencies, key=lambda residency: residency.first.index):
        last = report.trace.last_held(residency.first.thread, residency.left_at)
        start = bisect_left(turns, residency.first.index, key=INDEX) * width // len(turns)
        stop = bisect_right(turns, last.index, key=INDEX) * width // len(turns)
        start = min(start, width - 1)
        stop = max(stop, start + 1)
        cells[start:stop] = "━" * (stop - start)
        if residency.left_at and cells[stop] == " ":
            cells[stop] = "▼"
    return "".join(cells)
