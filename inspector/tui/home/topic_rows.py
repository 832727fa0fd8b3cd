"""Draws the rows of the panes of projects, models, agents, savings and findings."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from inspector.present.figures import plural
from inspector.tui.home.figures import fitted
from inspector.tui.home.panes import SAVINGS
from inspector.tui.home.topics import Topic
from inspector.tui.palette import Palette
from inspector.tui.text import Part, line, tail

# In cells. A bar shorter than the first is left out, and names are cut to make one of the second.
_SHORTEST_BAR = 4
_USUAL_BAR = 6
_ROOM_FOR_NAME = 16
# With less room than this for its name, a saving or a finding does not count its sessions.
_ROOM_FOR_ADVICE = 32
_MARK_WIDTH = 2


class TopicRows:
    def __init__(self, topics: Sequence[Topic], palette: Palette) -> None:
        self._topics = topics
        self._palette = palette
        self._most = max(topic.usd or 0 for topic in topics)
        self._figure_width = max(len(topic.figure) for topic in topics)
        self._label_width = max(cell_len(topic.label + _aside(topic)) for topic in topics)
        self._count_width = len(plural(max(len(topic.sessions) for topic in topics), "session"))

    def row(self, position: int, width: int) -> Text:
        topic = self._topics[position]
        room = width - self._figure_width - 1
        start = self._advice(topic, room) if topic.is_advice else self._group(topic, room)
        style = "bold"
        if topic.pane == SAVINGS:
            style = self._palette.quiet if topic.severity else f"bold {self._palette.good}"
        return line(*start, " ", (topic.figure.rjust(self._figure_width), style))

    def _group(self, topic: Topic, room: int) -> list[Part]:
        label_width = min(self._label_width, max(room - _USUAL_BAR - 1, _ROOM_FOR_NAME))
        bar = room - label_width - 1
        if bar < _SHORTEST_BAR:
            return [_name(topic, room)]
        halves = round((topic.usd or 0) / (self._most or 1) * bar * 2)
        filled = "━" * (halves // 2) + "╸" * (halves % 2 or (not halves and bool(topic.usd)))
        rest = (" " if self._palette.plain else "━") * (bar - len(filled))
        return [_name(topic, label_width), " ", (filled, self._palette.accent), (rest, self._palette.faint)]

    def _advice(self, topic: Topic, room: int) -> list[Part]:
        palette = self._palette
        symbol, colour = palette.severity_mark(topic.severity) if topic.severity else ("↓", palette.good)
        room -= _MARK_WIDTH
        count = ""
        if room - self._count_width - 2 >= min(self._label_width, _ROOM_FOR_ADVICE):
            digits, noun = plural(len(topic.sessions), "session").split()
            count = f"{digits} {noun:<8} ".rjust(self._count_width + 2)
        text = fitted(topic.label + _aside(topic), max(room - len(count), 1))
        label, aside = text[: len(topic.label)], text[len(topic.label) :]
        return [(f"{symbol} ", f"bold {colour}"), label, (aside + count, palette.quiet)]


def _name(topic: Topic, width: int) -> str:
    """The end of a path says the most."""
    return fitted(tail(topic.label, width) if "/" in topic.label else topic.label, width)


def _aside(topic: Topic) -> str:
    return f" {topic.aside}" if topic.aside else ""
