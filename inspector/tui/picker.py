"""The session picker."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input
from textual.worker import get_current_worker

from inspector.ingest.discovery import LIVE_FOR, FilePreview, SessionFile, find_sessions, preview
from inspector.model.names import one_line
from inspector.present.figures import duration, plural
from inspector.session.demos import demo_path
from inspector.tui.palette import Palette
from inspector.tui.text import line, spread, tail
from inspector.tui.widgets import Clicked, Lines, Rows, row_within

_KEYS = {"↑↓": "select", "enter": "open", "esc": "leave"}
# The list is filtered again after this many files have been looked into, and not after each.
_PREVIEWS_A_REFRESH = 200
_NOT_PREVIEWED = FilePreview()
_PROMPT_WIDTH = 200
_NARROWEST_LABEL = 10
_KILOBYTE = 1000
_MEGABYTE = 1_000_000


def _size(size: int) -> str:
    if size >= _MEGABYTE:
        return f"{size / _MEGABYTE:.1f} MB"
    return f"{max(size // _KILOBYTE, 1)} kB"


class Picked(Message):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path


class Picker(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("down", "move(1)"),
        ("up", "move(-1)"),
        ("pagedown", "move(10)"),
        ("pageup", "move(-10)"),
        ("escape", "app.leave_picker"),
        Binding("ctrl+c", "app.quit", priority=True),
    ]
    DEFAULT_CSS = """
    Picker Input, Picker Input:focus { border: none; height: 1; padding: 0 1; margin-top: 1; background: $background; }
    Picker Rows { height: 1fr; }
    """

    def __init__(self, folder: Path | None, palette: Palette) -> None:
        """Lists the traces in `folder`, or without one the sessions in the agents' own folders."""
        super().__init__()
        self._folder = folder
        self._palette = palette
        self._noun = "trace" if folder else "session"
        self._sessions = find_sessions(folder)
        self._previews: dict[Path, FilePreview] = {}
        self._listed: list[SessionFile] = []
        self._selected = 0
        self._header = Lines("header")
        self._filter = Input(placeholder="Type to filter by project, prompt or agent")
        self._rows = Rows("sessions")
        self._footer = Lines("footer")

    def compose(self) -> ComposeResult:
        yield from (self._header, self._filter, self._rows, self._footer)

    def on_mount(self) -> None:
        where = f"traces in {self._folder}" if self._folder else "your Claude Code, Codex and pi sessions"
        self._header.show([line(("context-inspector", "bold"), (f" · {where}", self._palette.quiet))])
        hints = line()
        for key, label in _KEYS.items():
            hints.append_text(line(self._palette.key(key), f" {label}  "))
        self._footer.show([hints])
        self._apply_filter()
        self.run_worker(self._preview_all, thread=True)

    def _preview(self, session: SessionFile) -> FilePreview:
        if session.path not in self._previews:
            self._previews[session.path] = preview(session.path)
        return self._previews[session.path]

    def _preview_all(self) -> None:
        for done, session in enumerate(self._sessions, 1):
            if get_current_worker().is_cancelled:
                return
            self._preview(session)
            if done % _PREVIEWS_A_REFRESH == 0 or done == len(self._sessions):
                self.call_later(self._apply_filter)

    def _matches(self, session: SessionFile, words: list[str]) -> bool:
        seen = self._previews.get(session.path, _NOT_PREVIEWED)
        if self._folder and seen.format is None:
            return False  # Any folder may hold JSON that is no trace.
        text = f"{session.agent} {seen.project} {seen.prompt} {session.path.name} {session.path.parent.name}".lower()
        return all(word in text for word in words)

    def _apply_filter(self) -> None:
        words = self._filter.value.lower().split()
        self._listed = [session for session in self._sessions if self._matches(session, words)]
        self._rows.set_title(f"{plural(len(self._listed), self._noun)}, newest first")
        self.action_move(0)

    def action_move(self, step: int) -> None:
        self._selected = row_within(self._selected + step, len(self._listed))
        if self._listed:
            self._rows.show(len(self._listed), self._row, self._selected, self._palette.selected)
        else:
            self._rows.show(1, self._demo_row, 0, self._palette.selected)

    def _demo_row(self, _index: int, _width: int) -> Text:
        nothing = "Nothing matches." if self._filter.value else f"No {self._noun}s found."
        return line(f" {nothing} ", ("Press enter to open the demo.", self._palette.accent))

    def _row(self, index: int, width: int) -> Text:
        palette = self._palette
        session = self._listed[index]
        seen = self._preview(session)
        age = max(time.time() - session.modified, 0)
        is_live = age < LIVE_FOR

        if self._folder:
            label = str(session.path.relative_to(self._folder))
            label_width = max(width // 3, _NARROWEST_LABEL)
        else:
            label = re.split(r"[/\\]", seen.project)[-1] or session.path.parent.name
            label_width = max(width // 5, _NARROWEST_LABEL)
        dot = "● " if is_live else "  "
        left = line((dot, palette.good), (tail(label, label_width), "bold"))
        left.truncate(len(dot) + label_width + 1, pad=True)
        left.append_text(line(one_line(seen.prompt, _PROMPT_WIDTH)))

        agent = session.agent or seen.format or ""
        when = "live" if is_live else re.sub(r"\.\d", "", duration(age))
        right = line(
            (f"{agent:<11}", palette.quiet),
            (f"{when:>7}", palette.good if is_live else palette.quiet),
            (f"{_size(session.size):>9}", palette.quiet),
        )
        return spread(left, right, width)

    def on_input_changed(self) -> None:
        self._selected = 0
        self._apply_filter()

    def on_input_submitted(self) -> None:
        path = self._listed[self._selected].path if self._listed else demo_path("r1")
        self.post_message(Picked(path))

    def on_clicked(self, event: Clicked) -> None:
        if event.widget is self._rows:
            self._selected = event.y
            self.on_input_submitted()
