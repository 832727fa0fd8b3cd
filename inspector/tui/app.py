"""The app: themes, the command palette, and which screen is up."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from inspector.errors import InspectorError
from inspector.ingest.sources.pipes import STDIN
from inspector.present.safe_text import crash_report
from inspector.session.session import Options
from inspector.tui.actions import ACTIONS
from inspector.tui.collector import count_as_in_use, free_given_up, may_have_piled_up
from inspector.tui.notices import tell
from inspector.tui.palette import DARK, LIGHT
from inspector.tui.right_of_way import SCREEN

if TYPE_CHECKING:
    from inspector.tui.home.screen import HomeScreen, Picked
    from inspector.tui.screen import TraceScreen

# The height of the stack with one screen of ours on it: Textual keeps an empty one at the bottom.
_LONE_SCREEN = 2
_COMMANDS_ON_EVERY_SCREEN = ("quit", "switch_theme")
_TO_BE_ANSWERED = (events.Key, events.MouseUp, events.MouseScrollUp, events.MouseScrollDown)
# A key passes through three threads and many turns of the event loop. Beside a busy thread, each waits this long.
_THREAD_SWITCH_SECONDS = 0.0003
_LULL_SECONDS = 1
_STDIN_NAMES = (STDIN, Path("/dev/stdin"), Path("/dev/fd/0"))
_NO_TERMINAL = "the app needs a terminal; `inspector report PATH` prints the findings instead"


class InspectorApp(App[None]):
    TITLE = "context-inspector"
    CSS = "#header, #footer { background: $panel; padding: 0 1; }"

    def __init__(self, path: Path | None, options: Options | None = None) -> None:
        """Raises `InspectorError` if the path is a file of no use."""
        super().__init__()
        self._options = options or Options()
        self._folder: Path | None = None
        self._first_screen: TraceScreen | None = None
        self._home: HomeScreen | None = None
        if path and path.is_dir():
            self._folder = path
        elif path:
            self._first_screen = self._trace_screen(path)
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = DARK.name

    def on_mount(self) -> None:
        count_as_in_use()
        self.set_interval(_LULL_SECONDS, self._tidy_up)
        if self._first_screen:
            self.push_screen(self._first_screen)
            self._first_screen = None  # Or its trace would stay in memory after another is opened.
        else:
            self.action_sessions()

    def _tidy_up(self) -> None:
        if may_have_piled_up(is_lull=SCREEN.has_rested(_LULL_SECONDS)):
            free_given_up()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, _TO_BE_ANSWERED) and not event.is_forwarded:
            SCREEN.claim()
        await super().on_event(event)

    def post_display_hook(self) -> None:
        SCREEN.release()

    def _trace_screen(self, path: Path) -> TraceScreen:
        """Each screen is imported when it is first needed, so that the other's first frame does not wait for it."""
        from inspector.tui.screen import TraceScreen

        return TraceScreen(path, self._options)

    def action_sessions(self) -> None:
        from inspector.tui.home.screen import HomeScreen

        if self._home is None:
            self._home = HomeScreen(self._folder, self._options)
            # An installed screen outlasts its place on the stack, and with it the user's place and filter.
            self.install_screen(self._home, "home")
        if self._home not in self.screen_stack:
            self.push_screen(self._home)

    def action_leave_home(self) -> None:
        """Back to the trace under it, if there is one."""
        if self._home is self.screen and len(self.screen_stack) > _LONE_SCREEN:
            self._home.survey.pause()
            self.pop_screen()

    async def on_picked(self, event: Picked) -> None:
        if self._home is not self.screen:
            return  # A second press came before the first had opened its trace.
        try:
            screen = self._trace_screen(event.path)
        except InspectorError as error:
            tell(self, str(error))
            return
        self._home.survey.pause()
        replaces_a_trace = len(self.screen_stack) > _LONE_SCREEN
        if replaces_a_trace:
            await self.pop_screen()
        await self.switch_screen(screen)
        if replaces_a_trace:
            screen.call_after_refresh(free_given_up)
        if event.view:
            await self.run_action(ACTIONS[event.view].call, screen)

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        from inspector.tui.home.actions import ACTIONS as HOME_ACTIONS

        for action in (HOME_ACTIONS if screen is self._home else ACTIONS).values():
            if action.name == "command_palette":
                continue
            if not screen.is_modal or action.name in _COMMANDS_ON_EVERY_SCREEN:
                key = action.shown_as.replace("[", r"\[")  # Textual reads this as markup.
                yield SystemCommand(action.description, f"key: {key}", partial(self.run_action, action.call, screen))

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which hold trace text."""
        self.panic(Text(crash_report(self._exception or RuntimeError())))


def _take_keys_from_terminal() -> None:
    """Textual reads keys from descriptor 0, so the terminal goes there, and `sys.stdin` keeps the pipe."""
    if not sys.stdout.isatty():
        raise InspectorError(_NO_TERMINAL)
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        raise InspectorError(
            "standard input holds the trace, and there is no terminal to take keys from instead;"
            " save the trace to a file, or use `inspector report -`"
        ) from None
    sys.stdin = os.fdopen(os.dup(0))
    os.dup2(terminal, 0)
    os.close(terminal)


def run(path: Path | None, options: Options) -> int:
    """Returns the exit code."""
    if path in _STDIN_NAMES and not sys.stdin.isatty():
        path = STDIN
        _take_keys_from_terminal()
    app = InspectorApp(path, options)
    if not sys.stdout.isatty():
        raise InspectorError(_NO_TERMINAL)
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    app.run()
    return 2 if app.return_code else 0
