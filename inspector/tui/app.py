"""The app: themes, the palette, and which screen is up."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.app import App, SystemCommand
from textual.screen import Screen

from inspector.errors import InspectorError
from inspector.session import Options
from inspector.text import crash_report, visible
from inspector.tui.actions import ACTIONS
from inspector.tui.follower import Follower
from inspector.tui.ink import DARK, LIGHT, ink_for
from inspector.tui.picker import Picked, Picker
from inspector.tui.screen import TraceScreen


class InspectorApp(App[None]):
    TITLE = "context-inspector"
    CSS = "#header, #footer { background: $panel; padding: 0 1; }"

    def __init__(self, path: Path | None, options: Options | None = None) -> None:
        """Raises `InspectorError` if the path is a file of no use."""
        super().__init__()
        self._options = options or Options()
        self._folder = path if path and path.is_dir() else None
        self._first = self._screen_for(path) if path and not self._folder else None
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = DARK.name

    def _screen_for(self, path: Path) -> TraceScreen:
        return TraceScreen(path, Follower(path, self._options), self._options.what_if)

    def on_mount(self) -> None:
        if self._first:
            self.push_screen(self._first)
            self._first = None
        else:
            self.action_sessions()

    def action_sessions(self) -> None:
        self.push_screen(Picker(self._folder, ink_for(self.current_theme.dark, self.no_color)))

    def action_leave_picker(self) -> None:
        if len(self.screen_stack) > 2:
            self.pop_screen()
        else:
            self.exit()

    async def on_picked(self, event: Picked) -> None:
        try:
            screen = self._screen_for(event.path)
        except InspectorError as error:
            self.notify(visible(str(error)), severity="error", markup=False)
            return
        while len(self.screen_stack) > 2:
            await self.pop_screen()
        await self.switch_screen(screen)

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in ACTIONS.values():
            if action.name != "app.command_palette" and (
                isinstance(screen, TraceScreen) or action.name in ("app.quit", "app.switch_theme")
            ):
                yield SystemCommand(
                    action.description,
                    f"key: {action.shown_as}".replace("[", r"\["),
                    partial(self.run_action, action.name, screen),
                )

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which hold trace text."""
        self.panic(Text(crash_report(self._exception or RuntimeError())))


def run(path: Path | None, options: Options) -> int:
    """Returns the exit code."""
    app = InspectorApp(path, options)
    if not sys.stdout.isatty():
        raise InspectorError("the app needs a terminal; `inspector report PATH` prints the findings instead")
    # Reading runs beside the screen. At the default 5 ms each key press would wait its turn several times over.
    sys.setswitchinterval(0.001)
    app.run()
    return 2 if app.return_code else 0
