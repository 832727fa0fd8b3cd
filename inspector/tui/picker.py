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

from inspector.formats.discovery import LIVE_FOR, Preview, SessionFile, find_sessions, preview
from inspector.samples import demo_path
from inspector.text import duration, one_line, plural
from inspector.tui.ink import Ink, line, spread
from inspector.tui.widgets import Clicked, Lines, Rows


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size // 1000, 1)} kB"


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

    def __init__(self, folder: Path | None, ink: Ink) -> None:
        super().__init__()
        self._folder, self._ink = folder, ink
        self._sessions = find_sessions(folder)
        self._previews: dict[Path, Preview] = {}
        self._listed: list[SessionFile] = []
        self._selected = 0
        self._filter = Input(placeholder="Type to filter by project, prompt or agent")
        self._rows = Rows("sessions")

    def compose(self) -> ComposeResult:
        yield from (Lines("header"), self._filter, self._rows, Lines("footer"))

    def on_mount(self) -> None:
        ink = self._ink
        where = f"traces in {self._folder}" if self._folder else "your Claude Code, Codex and pi sessions"
        self.query_one("#header", Lines).show([line(("context-inspector", "bold"), (f" · {where}", ink.quiet))])
        keys = {"↑↓": "select", "enter": "open", "esc": "leave"}
        self.query_one("#footer", Lines).show(
            [line(*(part for key, label in keys.items() for part in ((key, f"bold {ink.accent}"), f" {label}  ")))]
        )
        self._list()
        self.run_worker(self._preview_all, thread=True)

    def _preview(self, session: SessionFile) -> Preview:
        return self._previews.get(session.path) or self._previews.setdefault(session.path, preview(session.path))

    def _preview_all(self) -> None:
        for done, session in enumerate(self._sessions, 1):
            if get_current_worker().is_cancelled:
                return
            self._preview(session)
            if done % 200 == 0 or done == len(self._sessions):
                self.call_later(self._list)

    def _matches(self, session: SessionFile, words: list[str]) -> bool:
        seen = self._previews.get(session.path) or Preview("", "", "")
        text = f"{session.agent} {seen.project} {seen.prompt} {session.path.name} {session.path.parent.name}".lower()
        return (seen.format is not None or not self._folder) and all(word in text for word in words)

    def _list(self) -> None:
        words = self._filter.value.lower().split()
        self._listed = [session for session in self._sessions if self._matches(session, words)]
        self._rows.entitle(f"{plural(len(self._listed), 'trace' if self._folder else 'session')}, newest first")
        self.action_move(0)

    def action_move(self, step: int) -> None:
        self._selected = max(min(self._selected + step, len(self._listed) - 1), 0)
        self._rows.show(len(self._listed) or 1, self._row, self._selected, self._ink.selected)

    def _row(self, index: int, width: int) -> Text:
        ink = self._ink
        if not self._listed:
            nothing = (
                "Nothing matches." if self._filter.value else f"No {'traces' if self._folder else 'sessions'} found."
            )
            return line(f" {nothing} ", ("Press enter to open the demo.", ink.accent))
        session = self._listed[index]
        seen, age = self._preview(session), max(time.time() - session.modified, 0)
        label = (
            str(session.path.relative_to(self._folder))
            if self._folder
            else re.split(r"[/\\]", seen.project)[-1] or session.path.parent.name
        )
        column = max(width // (3 if self._folder else 5), 10)
        name = line(
            ("● " if age < LIVE_FOR else "  ", ink.good),
            (label if len(label) <= column else "…" + label[1 - column :], "bold"),
        )
        name.truncate(column + 3, pad=True)
        when = ("live", ink.good) if age < LIVE_FOR else (re.sub(r"\.\d", "", duration(age)), ink.quiet)
        right = line(
            (f"{session.agent or seen.format or '':<11}", ink.quiet),
            (f"{when[0]:>7}", when[1]),
            (f"{_size(session.size):>9}", ink.quiet),
        )
        return spread(name.append_text(line(one_line(seen.prompt, 200))), right, width)

    def on_input_changed(self) -> None:
        self._selected = 0
        self._list()

    def on_input_submitted(self) -> None:
        self.post_message(Picked(self._listed[self._selected].path if self._listed else demo_path("r1")))

    def on_clicked(self, event: Clicked) -> None:
        if event.widget is self._rows:
            self._selected = event.y
            self.on_input_submitted()
