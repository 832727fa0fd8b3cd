"""The panes' names, and the framed widget that most of them are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.text import Text
from textual import events
from textual.message import Message

from inspector.tui.palette import Palette
from inspector.tui.text import line
from inspector.tui.widgets import Rows

DAYS = "Days"
PROJECTS = "Projects"
MODELS = "Models"
AGENTS = "Agents"
SAVINGS = "Savings"
FINDINGS = "Findings"
SESSIONS = "Sessions"
TIMELINE = "Timeline"
DETAIL = "Detail"

TOPIC_PANES = (DAYS, PROJECTS, MODELS, SAVINGS, FINDINGS, AGENTS)
"""Each line of these leads to its sessions. They are in the order of their number keys, which is that of reading."""
NO_ROW = -1

_TITLES = {
    DAYS: "Spend by day",
    PROJECTS: "By project",
    MODELS: "By model",
    AGENTS: "By agent",
    SAVINGS: "Best savings",
    FINDINGS: "Costliest findings",
}
# A title starts after the corner, a dash and a space, and needs as much at its end.
TITLE_MARGIN = 3
# Several screens of rows.
_ROWS_KEPT = 500


class TabClicked(Message):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


class Pane(Rows):
    DEFAULT_CSS = """
    Pane { padding-left: 1; border-title-style: none; }
    Pane.active { border: round $primary; }
    Pane.active:nocolor { border: heavy $foreground; }
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._tab_ends: dict[str, int] = {}
        self._frame = (line(), line())

    def set_active(self, is_active: bool) -> None:
        self.set_class(is_active, "active")

    def set_frame(self, title: Text, subtitle: Text) -> None:
        if (title, subtitle) != self._frame:
            self._frame = (title, subtitle)
            self.border_title = title
            self.border_subtitle = subtitle

    def tabs(self, names: Sequence[str], palette: Palette, width: int) -> Text:
        """A title that names the panes which share this one's place, with their keys if there is room."""
        for with_keys, gap in ((True, "  "), (True, " "), (False, "  "), (False, " ")):
            title = line()
            for name in names:
                if with_keys:
                    title.append_text(line(palette.key(str(TOPIC_PANES.index(name) + 1)), " "))
                if len(names) == 1:
                    title.append_text(line((_TITLES[name], "bold")))
                else:
                    title.append_text(line((name, "bold underline" if name == self.id else palette.quiet), gap))
                self._tab_ends[name] = title.cell_len + TITLE_MARGIN
            title.rstrip()
            if title.cell_len + 2 * TITLE_MARGIN <= width:
                break
        self._tab_ends = {name: self._tab_ends[name] for name in names}
        return title

    def show(self, count: int, row: Callable[[int, int], Text], selected: int, selected_style: str) -> None:
        super().show(count, lru_cache(_ROWS_KEPT)(row), selected, selected_style)

    def select(self, position: int) -> None:
        """For when only the cursor has moved. Rows that were drawn before are not made again."""
        self.selected = position
        self.move(self._lines_to_selected())

    def show_lines(self, lines: Sequence[Text]) -> None:
        self.show(len(lines), lambda index, _width: lines[index], NO_ROW, "")

    def on_click(self, event: events.Click) -> None:
        if event.y == 0 and self.id:
            self.post_message(
                TabClicked(next((name for name, end in self._tab_ends.items() if event.x < end), self.id))
            )
