"""Moving through the turns, and following a phrase through them."""

from __future__ import annotations

from inspector.present.figures import parse_tokens
from inspector.tui.stage import Stage


class TurnKeys:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def step(self, direction: int) -> None:
        if self._stage.is_on_cost:
            self._stage.zoom_cost(direction)
        else:
            self.leap(direction)

    def leap(self, turns: int) -> None:
        self._stage.go(self._stage.state.position + turns)

    def first_turn(self) -> None:
        self._stage.go(0)

    def last_turn(self) -> None:
        self._stage.go(len(self._stage.state.turns) - 1)

    def jump(self) -> None:
        def jump(typed: str) -> None:
            state = self._stage.state
            state.go_to(state.report.turn(parse_tokens(typed) or 0))
            self._stage.draw(reselect=True)

        self._stage.ask("Go to turn", jump)

    def go_to_stop(self, direction: int) -> None:
        state = self._stage.state
        if stop := state.next_stop(backwards=direction < 0):
            state.go_to(stop)
            self._stage.draw(reselect=True)
        else:
            self._stage.tell("No window held this phrase." if state.phrases.search else "No turn has a problem.")

    def zoom_timeline(self, closer: bool) -> None:
        state = self._stage.state
        zoom = state.zoom.closer if closer else state.zoom.wider
        zoom(len(state.turns))
        self._stage.draw()

    def play(self) -> None:
        state = self._stage.state
        playback = self._stage.playback
        if playback.is_playing:
            playback.pause()
        else:
            if state.is_on_newest:
                state.go(0)
            playback.play()
        self._stage.draw(reselect=True)

    def speed(self, factor: float) -> None:
        playback = self._stage.playback
        playback.change_speed(factor)
        self._stage.draw(reselect=True)
        if not playback.is_playing:
            self._stage.tell(f"Replay speed: {playback.speed:g} turns a second")

    def find(self) -> None:
        def search(phrase: str) -> None:
            self._stage.state.phrases.start_search(phrase)
            self._stage.open_view("Window")

        self._stage.ask("Follow a phrase", search, self._stage.state.phrases.search or "")

    def pin_phrase(self) -> None:
        state = self._stage.state
        if state.phrases.search:
            state.phrases.pin_search()
        elif state.phrases.pinned:
            state.phrases.pinned.pop()
        else:
            self._stage.tell("Press / to follow a phrase, then * to pin it.")
        self._stage.draw()
