"""How many turns the timeline shows, and which."""

from __future__ import annotations

_FEWEST_TURNS = 10


class TimelineZoom:
    def __init__(self) -> None:
        self.span: int | None = None
        """None is all turns."""
        self._first: int | None = None

    def closer(self, turn_count: int) -> None:
        self._set_span(max((self.span or turn_count) // 2, _FEWEST_TURNS), turn_count)

    def wider(self, turn_count: int) -> None:
        # Twice a half can be one turn short of the whole, which is no zoom worth a key of its own.
        self._set_span((self.span or turn_count) * 2 + 1, turn_count)

    def _set_span(self, span: int, turn_count: int) -> None:
        self.span = span if span < turn_count else None
        self._first = None

    def in_sight(self, position: int, turn_count: int) -> range:
        """The chart stays still while the cursor is in sight, and else puts the cursor in its middle."""
        if self.span and self.span >= turn_count:
            self.span = None  # The file was replaced by a shorter one, or another thread was picked.
        if self.span is None:
            return range(turn_count)
        first = self._first
        if first is None or not first <= position < first + self.span:
            first = position - self.span // 2
        self._first = min(max(first, 0), turn_count - self.span)
        return range(self._first, self._first + self.span)
