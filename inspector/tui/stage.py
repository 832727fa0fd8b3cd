"""The main screen's drawing: it lays a scene out in widgets, and takes in what the threads publish."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen

from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.samples import display_name
from inspector.session import Session
from inspector.text import visible
from inspector.tui import chrome
from inspector.tui.follower import Follower, Snapshot
from inspector.tui.ink import Ink, Part, ink_for, line
from inspector.tui.lab import Lab, Request, Result
from inspector.tui.scene import Scene
from inspector.tui.timeline import timeline
from inspector.tui.views.budget import BudgetView
from inspector.tui.views.cache import CacheView
from inspector.tui.views.evictions import EvictionsView
from inspector.tui.views.findings import FindingsView
from inspector.tui.views.stale import StaleView
from inspector.tui.views.view import View
from inspector.tui.views.window import WindowView
from inspector.tui.widgets import Lines, Prose, Rows

VIEWS: tuple[type[View], ...] = (WindowView, CacheView, StaleView, EvictionsView, BudgetView, FindingsView)
_TALL = 34


class Published(Message):
    def __init__(self, news: Snapshot | Result | BaseException) -> None:
        super().__init__()
        self.news = news


class Stage(Screen[None]):
    AUTO_FOCUS = None
    DEFAULT_CSS = """
    Stage { overflow: hidden hidden; }
    Stage Lines { padding: 0 1; }
    Stage #panes { height: 1fr; }
    Stage #rows { width: 44%; }
    Stage #detail { width: 1fr; padding-left: 1; }
    """

    def __init__(self, path: Path, follower: Follower, what_if: WhatIf) -> None:
        super().__init__()
        self._title = display_name(path)
        self.follower = follower
        self.scene: Scene | None = None
        self.view_number = 0
        self.selected = 0
        self.zoomed = False
        self.playing: float | None = None
        """Turns a second, during a replay."""
        self._first_what_if = what_if
        self._snapshot: Snapshot | None = None
        self._request: Request | None = None
        self._lab = Lab(lambda news: self.post_message(Published(news)))
        self._view: tuple[object, View] | None = None
        self._parts = {name: Lines(name) for name in ("header", "tabs", "headline", "timeline", "lead", "footer")}
        self.rows, self.detail = Rows("rows"), Prose("detail")

    def compose(self) -> ComposeResult:
        *above, footer = self._parts.values()
        yield from (*above, Horizontal(self.rows, self.detail, id="panes"), footer)

    def on_mount(self) -> None:
        self.follower.publish = lambda news: self.post_message(Published(news))
        self.follower.start()
        self._lab.start()
        self.app.theme_changed_signal.subscribe(self, lambda _: self.draw())

    def on_unmount(self) -> None:
        self._lab.stop()
        self.follower.stop()

    def on_key(self) -> None:
        self.follower.give_way()

    def on_resize(self, _: events.Resize) -> None:
        self.draw()

    @property
    def ink(self) -> Ink:
        return ink_for(self.app.current_theme.dark, self.app.no_color)

    @property
    def session(self) -> Session | None:
        return self._snapshot.session if self._snapshot else None

    @property
    def lead_width(self) -> int:
        return max(self.size.width - 2, 20)

    @property
    def _scene(self) -> Scene:
        assert self.scene, "check_action holds actions back until there is a scene"
        return self.scene

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.scene is not None or action in ("help", "view", "pick_thread")

    def _ask(self, question: str, then: Callable[[str], None], suggestion: str = "") -> None:
        from inspector.tui.dialogs import Question

        def answered(answer: str | None) -> None:
            try:
                if answer and self.scene:
                    then(answer)
            except InspectorError as error:
                self.tell(str(error))

        self.app.push_screen(Question(question, suggestion), answered)

    def tell(self, message: str) -> None:
        self.notify(visible(message), markup=False, timeout=4)

    def on_published(self, event: Published) -> None:
        news = event.news
        if isinstance(news, InspectorError):
            self.tell(str(news))
            self.set_what_if(WhatIf())
        elif isinstance(news, BaseException):
            raise news
        elif isinstance(news, Snapshot):
            self._take_snapshot(news)
        elif self.scene and news.request is self._request:
            self._take_result(self.scene, news)

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        restarted, self._snapshot = self.session is not snapshot.session, snapshot
        scene = self.scene
        before = scene and scene.turn.index
        if snapshot.report is None:
            self._first_what_if, self.scene = scene.what_if if scene else self._first_what_if, None
        elif scene is None:
            self.scene = Scene(snapshot.report, self.ink, self._first_what_if)
        else:
            scene.recording = snapshot.report
            if restarted:
                scene.simulated = scene.preview = None
        if self.scene and self.scene.what_if.changes_anything and snapshot.progress is None:
            self.ask_lab(quietly=self.scene.simulated is not None)
        self.draw(
            reselect=not self.scene
            or scene is None
            or restarted
            or (self.scene.turn.index != before and VIEWS[self.view_number].follows_turn)
        )

    def _take_result(self, scene: Scene, result: Result) -> None:
        before, was_working = scene.turn.index, scene.working
        if result.report is None:
            scene.trials, scene.study_finished = result.trials, result.finished
        elif result.is_preview:
            scene.preview = result.report
        else:
            scene.simulated, scene.preview, scene.working = result.report, None, False
        self.draw(reselect=(was_working or scene.turn.index != before) and VIEWS[self.view_number].follows_turn)

    def set_what_if(self, what_if: WhatIf) -> None:
        if scene := self.scene:
            scene.what_if, scene.preview = what_if, None
            if not what_if.changes_anything:
                scene.simulated = None
            self.ask_lab()
            self.draw(reselect=not what_if.changes_anything)

    def ask_lab(self, quietly: bool = False) -> None:
        """`quietly` keeps up with a file that grew, without saying that the figures are out of date."""
        scene, session = self.scene, self.session
        if scene is None or session is None:
            return
        if not quietly:
            scene.working, scene.trials, scene.study_finished = scene.what_if.changes_anything, (), False
        study = None if scene.study_finished else scene.study
        wanted = scene.what_if.changes_anything or study
        self._request = Request(session, scene.what_if, scene.turn.recorded, study) if wanted else None
        self._lab.ask(self._request)

    def view(self, scene: Scene) -> View:
        kind = VIEWS[self.view_number]
        key = kind, scene.report, scene.ink, scene.shown if kind.follows_turn else None
        if self._view is None or self._view[0] != key:
            self._view = key, kind(scene)
        return self._view[1]

    def draw(self, reselect: bool = False, keep_place: bool = True) -> None:
        """`reselect` lets the view choose the row that suits the turn."""
        scene, parts, width, height = self.scene, self._parts, self.lead_width, self.size.height
        if scene is None:
            self._draw_waiting()
            return
        scene.ink = ink = self.ink
        view, tall = self.view(scene), height >= _TALL
        title, count = view.rows()
        if reselect and (suited := view.row_for_turn()) is not None:
            self.selected = suited
        selected = self.selected = max(min(self.selected, count - 1), 0)
        gap = [line()] * tall
        told = chrome.headline(scene)
        lead = [] if self.zoomed else [*view.lead(width, tall), *gap]
        chart_height = max(
            min((height - 12) // 3, 12) - (not tall) * (len(scene.followed()) + max(len(lead) - 4, 0)), 2
        )
        parts["header"].show([chrome.header(self._title, scene, self._status(scene), width)])
        parts["tabs"].show([chrome.tabs(self.view_number, ink, len(scene.recording.trace.skipped), width), *gap])
        parts["headline"].show([*(told.wrap(self.app.console, width, no_wrap=False)[:2] if tall else [told]), *gap])
        parts["timeline"].show(
            [] if self.zoomed else [*timeline(scene, width, chart_height, isinstance(view, CacheView), tall), *gap]
        )
        parts["lead"].show(lead)
        parts["footer"].show([chrome.footer(self._footer_keys(scene, view), ink, width)])
        self.rows.display = not (self.zoomed or view.needs_full_width)
        self.rows.entitle(title)
        self.rows.show(count, view.row, selected, ink.selected)
        self.detail.entitle(view.detail_title(selected))
        self.detail.show(lambda room: view.detail(selected, room), keep_place=keep_place and not reselect)

    def _footer_keys(self, scene: Scene, view: View) -> list[str]:
        can_go_back = self.zoomed or scene.search or scene.study or scene.what_if.changes_anything
        keys = ["back"] * bool(can_go_back) + ["pin_phrase"] * bool(scene.search) + list(view.keys)
        keys += ["pick_thread"] * (len(scene.recording.trace.threads) > 1) + [
            "next_row",
            "scroll_down",
            "next_turn",
            "next_problem",
            "find",
        ]
        has_fix = scene.what_if.fixes or any(finding.fixes for finding in scene.recording.findings)
        return [key for key in keys if has_fix or key != "try_fix"]

    def _status(self, scene: Scene) -> list[Part]:
        ink = scene.ink
        if self._snapshot and self._snapshot.progress is not None:
            return chrome.progress_bar(self._snapshot.progress, ink)
        if self.playing:
            return [(f"▶ {self.playing:g}/s", ink.accent)]
        return [("● live", ink.good)] if scene.cursor is None else [("‖ paused", ink.quiet)]

    def _draw_waiting(self) -> None:
        ink, snapshot = self.ink, self._snapshot
        for name, part in self._parts.items():
            part.show(
                {"header": [line((self._title, "bold"))], "footer": [chrome.footer([], ink, self.lead_width)]}.get(
                    name, []
                )
            )
        self.rows.display = False
        self.detail.entitle("Waiting" if snapshot else "Loading")
        told = snapshot and snapshot.waiting
        self.detail.show(
            lambda _: (
                [line(told), line(("It will show here as soon as there is something to show.", ink.quiet))]
                if told
                else []
            )
        )
