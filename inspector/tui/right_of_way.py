"""The screen goes first. Threads share one interpreter, so each that works beside the screen halves its speed."""

import threading
import time

# In seconds. A key that changes nothing brings no frame, and the others must not wait for one for long.
_LONGEST_CLAIM = 0.05


class RightOfWay:
    def __init__(self) -> None:
        self._is_free = threading.Event()
        self._claimed_until = 0.0

    def claim(self) -> None:
        """The screen has a key or news to answer. Any thread may say so."""
        self._claimed_until = time.monotonic() + _LONGEST_CLAIM
        self._is_free.clear()

    def release(self) -> None:
        """Its frame is out."""
        self._is_free.set()

    def has_rested(self, seconds: float) -> bool:
        """No key or news has come for this long."""
        return time.monotonic() > self._claimed_until + seconds

    def give_way(self) -> None:
        """For the other threads, between two steps of their work."""
        self._is_free.wait(self._claimed_until - time.monotonic())


SCREEN = RightOfWay()
"""One for the process, as there is one interpreter."""
