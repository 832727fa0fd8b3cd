"""Draws spend by day as columns."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, timedelta

from rich.text import Text
from textual.color import Color

from inspector.tui.columns import EIGHTHS
from inspector.tui.home.figures import day_name
from inspector.tui.home.topics import Topic
from inspector.tui.layer_edges import LEVELS
from inspector.tui.palette import Palette
from inspector.tui.text import Styled, joined, line

# In cells. A few days are not stretched over the whole pane.
_WIDEST_DAY = 7
_GAP_FROM = 2
_BETWEEN_LABELS = 2
# From here on, cents would only widen the scale.
_WHOLE_DOLLARS_FROM = 10
# How far the columns' colour has gone from one of the palette's to another at the top.
_GRADIENT = 0.7
# Days that touch are told apart by this much of a shade.
_SHADE = 0.18


class DayChart:
    """Every day of the period if they fit, else only those with calls, and of those as many as fit."""

    def __init__(self, days: Sequence[Topic], since: date | None, *, width: int, near: Topic | None) -> None:
        """`days` are in order, and there is at least one. The day `near` will be in sight."""
        self._topics = {date.fromisoformat(topic.name): topic for topic in days}
        self._most = max(topic.usd or 0 for topic in days)
        self._scale = f"${math.ceil(self._most):,}" if self._most >= _WHOLE_DOLLARS_FROM else f"${self._most:.2f}"
        self._gutter = len(self._scale) + 1
        self._room = max(width - self._gutter, 1)

        dates = list(self._topics)
        first, last = (since, max(date.today(), dates[-1])) if since else (dates[0], dates[-1])
        span = (last - first).days + 1
        self.skips_days = span > self._room
        if not self.skips_days:
            dates = [first + timedelta(days=number) for number in range(span)]
        end = len(dates)
        if near:
            # A page at a time, so that the columns stand still while the cursor crosses them.
            pages_back = (end - 1 - dates.index(date.fromisoformat(near.name))) // self._room
            end = max(end - pages_back * self._room, self._room)
        self._dates = dates[max(end - self._room, 0) : end]
        self._has_earlier = self._dates[0] != dates[0]
        count = len(self._dates)
        used = min(self._room, count * _WIDEST_DAY)
        self._has_gaps = used >= count * _GAP_FROM
        self._edges = [number * used // count for number in range(count + 1)]
        self._bar = round(used / count) - 1
        self._do_days_touch = not self._has_gaps or self._bar == used // count

    def topic_at(self, x: int) -> Topic | None:
        number = bisect_right(self._edges, x - self._gutter) - 1
        return self._topics.get(self._dates[number]) if 0 <= number < len(self._dates) else None

    def lines(self, height: int, selected: Topic | None, palette: Palette) -> list[Text]:
        """The last line holds the dates."""
        rows = max(height - 1, 1)
        lines = []
        for row in reversed(range(rows)):
            colour = Color.parse(palette.accent).blend(Color.parse(palette.what_if), _GRADIENT * row / rows)
            shades = (colour.hex, colour.blend(Color.parse(palette.faint), _SHADE if self._do_days_touch else 0).hex)
            cells: list[Styled] = []
            for number, day in enumerate(self._dates):
                topic = self._topics.get(day)
                filled = self._levels(topic, rows) - row * LEVELS
                if filled > 0:
                    cell = (EIGHTHS[min(filled, LEVELS)], palette.warn if topic is selected else shades[number % 2])
                else:
                    cell = ("_" if row == 0 else " ", palette.faint)
                step = self._edges[number + 1] - self._edges[number]
                bar = self._bar if self._has_gaps else step
                cells += [cell] * bar + [(" ", cell[1])] * (step - bar)
            gutter = f"{self._scale}┤" if row == rows - 1 else "│".rjust(self._gutter)
            lines.append(line((gutter, palette.quiet), *joined(cells)))
        return [*lines, self._labels(selected, palette)]

    def _levels(self, topic: Topic | None, rows: int) -> int:
        """However small, a day with calls shows."""
        if topic is None:
            return 0
        return max(round((topic.usd or 0) / (self._most or 1) * rows * LEVELS), 1)

    def _labels(self, selected: Topic | None, palette: Palette) -> Text:
        start = ("‹" if self._has_earlier else "").rjust(self._gutter - 1) + " "
        if selected:
            x = self._edges[self._dates.index(date.fromisoformat(selected.name))] + max(self._bar - 1, 0) // 2
            label = f"{selected.label} {selected.figure}"
            if x + len(f"▲ {label}") > self._room and x > len(label):
                return line((start, palette.quiet), (f"{label} ▲".rjust(x + 1), f"bold {palette.warn}"))
            return line((start, palette.quiet), (f"{' ' * x}▲ {label}", f"bold {palette.warn}"))
        labels = ""
        for x, day in zip(self._edges, self._dates, strict=False):
            is_clear = not labels or x >= len(labels) + _BETWEEN_LABELS
            if is_clear and x + len(day_name(day)) <= self._room:
                labels = labels.ljust(x) + day_name(day)
        return line((start + labels, palette.quiet))
