"""What the main screen shows and says. Its news and its keys change the state, and then have it drawn here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.screen import Screen

from inspector.errors import InspectorError
from inspector.present.profile import NamedProfile
from inspector.tui import chrome
from inspector.tui.inbox import Inbox
from inspector.tui.notices import tell
from inspector.tui.painter import Painter
from inspector.tui.palette import palette_of
from inspector.tui.phrases import Searched
from inspector.tui.playback import Playback
from inspector.tui.view_state import ViewState
from inspector.tui.views.cost import CostView
from inspector.tui.views.view import View
from inspector.tui.widgets import row_within


class Stage:
    def __init__(
        self, screen: Screen[None], inbox: Inbox, painter: Painter, publish: Callable[[NamedProfile | Searched], object]
    ) -> None:
        """What a drawing lacks is worked out on another thread, which calls `publish` with it."""
        self.inbox = inbox
        self.painter = painter
        self.playback = Playback(screen, self._play_on)
        self._screen = screen
        self._publish = publish

    @property
    def app(self) -> App[Any]:
        return self._screen.app

    @property
    def state(self) -> ViewState:
        assert self.inbox.state, "the screen holds keys and clicks back until there is a state"
        return self.inbox.state

    @property
    def view(self) -> View:
        return self.painter.view(self.state)

    @property
    def is_on_cost(self) -> bool:
        return self.painter.view_name == CostView.name

    def draw(self, *, reselect: bool = False, keep_place: bool = True) -> None:
        palette = palette_of(self.app)
        update = self.inbox.update
        if update is None:
            self.painter.draw_loading(palette)
        elif update.report is None:
            self.painter.draw_waiting(update.waiting, palette)
        else:
            self.state.palette = palette
            if self.is_on_cost and (work := self.state.cost.work_for(self.state.report)):
                self._screen.run_worker(lambda: self._publish(work()), thread=True)
            if search := self.state.phrases.work_for(self.state.report):
                self._screen.run_worker(lambda: self._publish(search()), thread=True)
            status = chrome.status(self.state, update, self.playback)
            self.painter.draw(self.state, status, reselect=reselect, keep_place=keep_place)

    def draw_what_if(self) -> None:
        """The recording is back at once. A simulation comes later, and its row is chosen then."""
        self.draw(reselect=not self.state.what_if.changes_anything)

    def draw_status(self) -> None:
        """A session stops being live with no news to say so."""
        if self.inbox.state and self.inbox.update:
            self.painter.draw_header(self.state, chrome.status(self.state, self.inbox.update, self.playback))

    def tell(self, message: str) -> None:
        tell(self.app, message)

    def ask(self, question: str, then: Callable[[str], None], suggestion: str = "") -> None:
        """`then` gets the answer, if there is one, and may refuse it with an `InspectorError`."""
        from inspector.tui.dialogs import Question

        def answered(answer: str | None) -> None:
            if answer and self.inbox.state:
                try:
                    then(answer)
                except InspectorError as error:
                    self.tell(str(error))

        self.app.push_screen(Question(question, suggestion), answered)

    def go(self, position: int) -> None:
        self.state.go(position)
        self.draw(reselect=True)

    def open_view(self, name: str) -> None:
        self.painter.open_view(name)
        self.draw(reselect=True)

    def select(self, index: int) -> None:
        view = self.view
        self.painter.selected = row_within(index, view.row_count)
        if view.row_moves_cursor and (evidence := view.evidence(self.painter.selected)):
            self.state.go_to(evidence.turn)
        self.draw(keep_place=False)

    def zoom_cost(self, direction: int) -> None:
        zoom = self.state.cost.zoom_in if direction > 0 else self.state.cost.zoom_out
        self.select(zoom(self.painter.selected))

    def _play_on(self, turns: int) -> None:
        if self.inbox.state:
            self.state.go(self.state.position + turns)
        if self.inbox.state is None or self.state.is_on_newest:
            self.playback.pause()
        self.draw(reselect=True)
