"""The main screen: it hands each key, click and piece of news to the collaborator for it, and has the result drawn."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.present.profile import NamedProfile
from inspector.session.demos import display_name
from inspector.session.session import Options
from inspector.tui.actions import ACTIONS
from inspector.tui.collector import count_as_in_use, free_given_up
from inspector.tui.handlers.clipboard import ClipboardKeys
from inspector.tui.handlers.lists import ListKeys
from inspector.tui.handlers.mouse import Mouse
from inspector.tui.handlers.turns import TurnKeys
from inspector.tui.handlers.what_if import WhatIfKeys
from inspector.tui.inbox import Inbox, Replaced
from inspector.tui.painter import Painter
from inspector.tui.palette import palette_of
from inspector.tui.phrases import Searched
from inspector.tui.probe_run import ProbeRunner, Subject
from inspector.tui.right_of_way import SCREEN
from inspector.tui.savings_worker import Saved, SavingsWorker
from inspector.tui.simulation_worker import Outcome
from inspector.tui.stage import Stage
from inspector.tui.trace_worker import TraceUpdate, TraceWorker
from inspector.tui.view_state import ViewState
from inspector.tui.what_if_controller import WhatIfController
from inspector.tui.widgets import Clicked, Wheeled

# A timer that was cancelled keeps its screen, and so the whole trace, until it would have been due.
_STATUS_SECONDS = 1
_ACTIONS_WITHOUT_A_TRACE = ("help", "view", "pick_thread", "toggle_bell")

News = TraceUpdate | Outcome | NamedProfile | Saved | Searched | Exception


class Published(Message):
    """Carries a worker's news over to the screen's thread."""

    def __init__(self, news: News) -> None:
        super().__init__()
        self.news = news


class TraceScreen(Screen[None]):
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.keys, action.call, show=False) for action in ACTIONS.values()
    ]
    DEFAULT_CSS = """
    TraceScreen { overflow: hidden hidden; }
    TraceScreen Lines { padding: 0 1; }
    TraceScreen #panes { height: 1fr; layout: horizontal; }
    TraceScreen #detail { width: 1fr; padding-left: 1; }
    """

    def __init__(self, path: Path, options: Options) -> None:
        """Raises `InspectorError` if the path is a file of no use."""
        super().__init__()
        self._trace_worker = TraceWorker(path, options, self._publish)
        self._what_ifs = WhatIfController(self._publish)
        self._savings_worker = SavingsWorker(self._publish, gives_way_to=self._trace_worker.catching_up)
        self._inbox = Inbox(self._what_ifs, options.what_if)
        self._painter = Painter(self, display_name(path))
        self._stage = Stage(self, self._inbox, self._painter, self._publish)
        self._probes = ProbeRunner(self.call_later, self._stage.draw, self._stage.tell, options.config)
        turns = TurnKeys(self._stage)
        lists = ListKeys(self._stage, self._trace_worker.pick_thread)
        self.handlers = {
            "turns": turns,
            "lists": lists,
            "clipboard": ClipboardKeys(self._stage),
            "what_if": WhatIfKeys(self._stage, self._what_ifs),
        }
        self._mouse = Mouse(self._stage, turns, lists)

    @property
    def state(self) -> ViewState:
        return self._stage.state

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._inbox.state is not None or action in _ACTIONS_WITHOUT_A_TRACE

    def compose(self) -> ComposeResult:
        return self._painter.compose()

    def on_mount(self) -> None:
        self._trace_worker.start()
        self._what_ifs.start()
        self._savings_worker.start()
        self.set_interval(_STATUS_SECONDS, self._stage.draw_status)
        self.app.theme_changed_signal.subscribe(self, lambda _theme: self._stage.draw())

    def on_unmount(self) -> None:
        # The signal would keep this screen, and with it the whole trace.
        self.app.theme_changed_signal.unsubscribe(self)
        self._probes.stop()
        self._savings_worker.stop()
        self._what_ifs.stop()
        self._trace_worker.stop()

    def on_screen_resume(self) -> None:
        """A dialog has closed, and the work that it asked for must not hold up the frame without it."""
        SCREEN.claim()

    def on_resize(self) -> None:
        self._stage.draw()

    # News from the workers.

    def _publish(self, news: News) -> None:
        SCREEN.claim()
        self.post_message(Published(news))

    def on_published(self, event: Published) -> None:
        news = event.news
        if isinstance(news, TraceUpdate):
            self._take_update(news)
        elif isinstance(news, Saved):
            self._inbox.take_savings(news)
            self._stage.draw()
        elif isinstance(news, NamedProfile):
            self._take_profile(news)
        elif isinstance(news, Searched):
            self._take_search(news)
        elif isinstance(news, InspectorError):
            self._take_refusal(news)
        elif isinstance(news, Exception):
            raise news
        elif replaced := self._inbox.take_outcome(news):
            self._draw_news(replaced)

    def _take_update(self, update: TraceUpdate) -> None:
        last = self._inbox.update
        if last is None or last.progress is not None:
            count_as_in_use()
        elif last.reading != update.reading:
            self.call_after_refresh(free_given_up)
        self._painter.forecast.take(update)
        self._draw_news(self._inbox.take_update(update, palette_of(self.app)))
        self._savings_worker.follow(update)

    def _draw_news(self, replaced: Replaced) -> None:
        """The selected row stays, unless its list is a new one."""
        self._stage.draw(reselect=replaced == "trace" or (replaced == "window" and self._painter.follows_turn))

    def _take_profile(self, shown: NamedProfile) -> None:
        if self._inbox.state:
            selected = self.state.cost.take(shown, self._painter.selected)
            if self._stage.is_on_cost:
                self._painter.selected = selected
                self._stage.draw()

    def _take_search(self, searched: Searched) -> None:
        """The first answer to a new search moves the cursor. Those for a newer report do not."""
        if self._inbox.state:
            self.state.phrases.take(searched)
            found = self.state.phrases.newly_found()
            if found:
                self.state.go_to_phrase(found)
            self._stage.draw(reselect=found is not None)

    def _take_refusal(self, error: InspectorError) -> None:
        """The what-if cannot be simulated, as when its reserve is larger than its budget."""
        self._stage.tell(str(error))
        if self._inbox.state:
            self._what_ifs.change_to(self.state, WhatIf())
            self._stage.draw(reselect=True)

    # Keys and clicks.

    def action_handle(self, call: str) -> None:
        """Textual finds actions only on the app and its widgets, so those of the handlers come through here."""
        handler, method, arguments = parse(call)
        getattr(self.handlers[handler], method)(*arguments)

    def on_wheeled(self, event: Wheeled) -> None:
        if self._inbox.state:
            self._mouse.wheel(event)

    def on_clicked(self, event: Clicked) -> None:
        if self._inbox.state:
            self._mouse.click(event)

    def action_view(self, name: str) -> None:
        self._stage.open_view(name)

    def action_pick_thread(self) -> None:
        from inspector.tui.dialogs import ThreadChoice

        if update := self._inbox.update:
            choice = ThreadChoice(
                update.trace, update.thread_name, palette_of(self.app), self._trace_worker.pick_thread
            )
            self.app.push_screen(choice)

    def action_probe(self) -> None:
        from inspector.tui.probe_dialog import ProbeDialog

        state = self.state
        if state.working:
            self._stage.tell("The what-if is still being worked out.")
        elif update := self._inbox.update:
            subject = Subject(file=update.file, report=state.report, turn=state.turn, marks=state.probed)
            self.app.push_screen(ProbeDialog(self._probes, subject, state.palette))

    def action_toggle_bell(self) -> None:
        forecast = self._painter.forecast
        forecast.rings = not forecast.rings
        forecast.redraw()
        if forecast.rings:
            self._stage.tell(
                "The bell will ring for a new warning, and shortly before the cache expires or a compaction."
            )
        else:
            self._stage.tell("The bell is off.")

    def action_help(self) -> None:
        from inspector.tui.dialogs import Help

        self.app.push_screen(Help(palette_of(self.app)))
