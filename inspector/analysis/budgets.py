"""The size that each turn's window had to fit in."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from inspector.analysis.cost.prices import Prices
from inspector.model.trace import TraceFacts
from inspector.model.turns import Turn

_Route = tuple[str | None, str | None]
"""A model, and the host that served it."""


class Budgets(Struct, frozen=True, kw_only=True):
    windows: Mapping[_Route, int | None]
    peaks: Mapping[str | None, int]
    """The largest reported prompt for each model."""
    client_window: int | None

    def of(self, turn: Turn) -> int | None:
        """The trace's own, else the model's window, unless reported usage shows that figure to be wrong."""
        if turn.budget:
            return turn.budget
        window = self.windows[turn.model, turn.host]
        if window and self.client_window and not turn.thread.own_file:
            window = min(window, self.client_window)
        if window and self.peaks.get(turn.model, 0) <= window:
            return window
        return None


class BudgetTracker:
    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._windows: dict[_Route, int | None] = {}
        self._peaks: dict[str | None, int] = {}

    def add(self, turns: Sequence[Turn]) -> None:
        for turn in turns:
            route = turn.model, turn.host
            if route not in self._windows:
                self._windows[route] = self._prices.window(turn)
            usage = turn.recorded.usage
            if usage and usage.input > self._peaks.get(turn.model, 0):
                self._peaks[turn.model] = usage.input

    def snapshot(self, facts: TraceFacts) -> Budgets:
        return Budgets(windows=dict(self._windows), peaks=dict(self._peaks), client_window=facts.window)
