"""Stepping through the turns on a timer."""

from __future__ import annotations

from collections.abc import Callable

from textual.message_pump import MessagePump
from textual.timer import Timer

# In turns a second.
_FIRST_SPEED = 4.0
_SLOWEST = 0.5
_FASTEST = 512
# Beyond this many frames a second the screen could fall behind, so a faster replay skips turns instead.
_MOST_FRAMES = 16


class Playback:
    def __init__(self, owner: MessagePump, step: Callable[[int], None]) -> None:
        """`step` is told how many turns to move on. The timer belongs to `owner`, and ends with it."""
        self.speed = _FIRST_SPEED
        self._owner = owner
        self._step = step
        self._timer: Timer | None = None

    @property
    def is_playing(self) -> bool:
        return self._timer is not None

    def play(self) -> None:
        self.pause()
        frames = min(self.speed, _MOST_FRAMES)
        turns_a_frame = round(self.speed / frames)
        self._timer = self._owner.set_interval(1 / frames, lambda: self._step(turns_a_frame))

    def pause(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = None

    def change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SLOWEST), _FASTEST)
        if self.is_playing:
            self.play()
