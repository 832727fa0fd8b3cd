"""The main screen: what the keys and the mouse do to move around a trace."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.timer import Timer

from inspector.assembly.what_if import WhatIf
from inspector.model.names import title_of
from inspector.text import parse_tokens, plural
from inspector.tui import chrome
from inspector.tui.actions import ACTIONS, VIEW_NAMES
from inspector.tui.bars import block_at
from inspector.tui.ink import line
from inspector.tui.timeline import GUTTER, Columns
from inspector.tui.views.evictions import EvictionsView
from inspector.tui.what_if_keys import WhatIfKeys
from inspector.tui.widgets import Clicked


class TraceScreen(WhatIfKeys):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.keys, action.name, show=False) for action in ACTIONS.values()
    ]

    _speed = 4.0
    _timer: Timer | None = None

    def _go(self, position: int) -> None:
        self._scene.go(position)
        self.draw(reselect=True)

    def action_leap(self, turns: int) -> None:
        self._go(self._scene.position + turns)

    def action_next_turn(self) -> None:
        self.action_leap(1)

    def action_previous_turn(self) -> None:
        self.action_leap(-1)

    def action_first_turn(self) -> None:
        self._go(0)

    def action_last_turn(self) -> None:
        self._go(len(self._scene.turns))

    def action_jump(self) -> None:
        def jump(typed: str) -> None:
            self._scene.go_to(self._scene.report.turn(parse_tokens(typed) or 0))
            self.draw(reselect=True)

        self._ask("Go to turn", jump)

    def action_next_problem(self, backwards: bool = False) -> None:
        scene = self._scene
        stops, here = scene.stops(), scene.turn.index
        if not stops:
            self.tell("No window held this phrase." if scene.search else "No turn has a problem.")
            return
        before, after = [turn for turn in stops if turn.index < here], [turn for turn in stops if turn.index > here]
        scene.go_to((before or stops)[-1] if backwards else (after or stops)[0])
        self.draw(reselect=True)

    def action_previous_problem(self) -> None:
        self.action_next_problem(backwards=True)

    def action_play(self) -> None:
        if not self.playing and self._scene.cursor is None:
            self._scene.go(0)
        self._set_playing(not self.playing)

    def action_speed(self, factor: float) -> None:
        self._speed = min(max(self._speed * factor, 0.5), 512)
        self._set_playing(bool(self.playing))
        if not self.playing:
            self.tell(f"Replay speed: {self._speed:g} turns a second")

    def _set_playing(self, playing: bool) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_interval(1 / min(self._speed, 16), self._tick) if playing else None
        self.playing = self._speed if playing else None
        self.draw(reselect=True)

    def _tick(self) -> None:
        if self.scene:
            self.action_leap(max(round(self._speed / 16), 1))
        if not self.scene or self.scene.cursor is None:
            self._set_playing(False)

    def action_pick_thread(self) -> None:
        from inspector.tui.dialogs import Choice

        if not (session := self.session):
            return
        threads, ink = list(session.trace.threads.values()), self.ink
        names = [None, *(thread.name for thread in threads)]
        width = max((len(thread.name) for thread in threads), default=0)
        choices = [line(" All threads")] + [
            line(
                f" {thread.name:<{width}} ", (f"{plural(len(thread.turns), 'turn'):>11}  ", ink.quiet), title_of(thread)
            )
            for thread in threads
        ]

        def chosen(index: int | None) -> None:
            if index is not None:
                self.follower.pick_thread(names[index])

        current = names.index(session.options.thread) if session.options.thread in names else 0
        self.app.push_screen(Choice("Threads", choices, current, ink), chosen)

    def action_view(self, number: int) -> None:
        self.view_number, self.selected, self.zoomed = number, 0, False
        self.draw(reselect=True)

    def _select(self, index: int) -> None:
        scene = self._scene
        view = self.view(scene)
        self.selected = max(min(index, self.rows.count - 1), 0)
        if isinstance(view, EvictionsView) and (evidence := view.evidence(self.selected)):
            scene.go_to(evidence.turn)
        self.draw(keep_place=False)

    def action_next_row(self) -> None:
        if self.rows.display:
            self._select(self.selected + 1)
        else:
            self.detail.move(1)

    def action_previous_row(self) -> None:
        if self.rows.display:
            self._select(self.selected - 1)
        else:
            self.detail.move(-1)

    def action_page_rows(self, direction: int) -> None:
        self._select(self.selected + direction * max(self.rows.size.height, 1))

    def action_scroll_down(self) -> None:
        self.detail.move(max(self.detail.size.height - 1, 1))

    def action_scroll_up(self) -> None:
        self.detail.move(-max(self.detail.size.height - 1, 1))

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.draw()

    def action_open_evidence(self) -> None:
        scene = self._scene
        evidence = self.view(scene).evidence(self.selected)
        if evidence is None:
            self.action_zoom()
            return
        if evidence.turn not in scene.turns:
            self.follower.pick_thread(evidence.turn.thread.name)
        scene.go_to(*evidence)
        self.action_view(0)

    def action_find(self) -> None:
        def search(phrase: str) -> None:
            scene = self._scene
            scene.search = phrase
            if stops := scene.stops():
                left = [each.left_at for each in scene.followed()[-1].present if each.left_at in stops]
                scene.go_to(left[0] if left and left[0] else stops[0])
            self.action_view(0)

        self._ask("Follow a phrase", search, self._scene.search or "")

    def action_pin_phrase(self) -> None:
        scene = self._scene
        if scene.search:
            scene.phrases, scene.search = [*dict.fromkeys([*scene.phrases, scene.search])], None
        elif scene.phrases:
            scene.phrases.pop()
        else:
            self.tell("Press / to follow a phrase, then * to pin it.")
        self.draw()

    def action_copy_finding(self) -> None:
        from inspector.output.shared_finding import as_markdown

        finding = self.view(self._scene).finding(self.selected)
        if finding:
            self.app.copy_to_clipboard(as_markdown(finding))
        self.tell(f"Copied {finding.code} as Markdown." if finding else "There is no finding here to copy.")

    def action_back(self) -> None:
        scene = self._scene
        if self.zoomed:
            self.zoomed = False
        elif scene.study and VIEW_NAMES[self.view_number] == "Budget":
            scene.study = None
        elif scene.search:
            scene.search = None
        else:
            scene.study = None
            self.set_what_if(WhatIf())
        self.draw()

    def action_help(self) -> None:
        from inspector.tui.dialogs import Help

        self.app.push_screen(Help(self.ink))

    def on_clicked(self, event: Clicked) -> None:
        scene, part = self.scene, event.widget.id
        if scene is None:
            return
        if part == "tabs" and (tab := chrome.tab_at(event.x)) is not None:
            self.action_view(tab)
        elif part == "headline":
            self.action_view(VIEW_NAMES.index("Findings"))
        elif part == "timeline":
            held = Columns(len(scene.turns), self.lead_width).turns_at(event.x - GUTTER)
            self._go(next((at for at in held if scene.turns[at] in scene.report.problems), held[0]))
        elif part == "lead" and self.view_number == 0 and len(scene.shown[1].window):
            self._select(block_at(scene.shown[1], event.x, self.lead_width))
        elif part == "rows":
            self._select(event.y)
            if event.double:
                self.action_open_evidence()
