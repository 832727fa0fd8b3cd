"""The size that each turn's window had to fit in."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from inspector.analysis.cost.prices import Prices, Tariff
from inspector.model.trace import TraceFacts
from inspector.model.turns import Turn

# genai-prices lists today's windows. Until this day, Claude 4.6 had more than 200k only in a beta.
_LONG_WINDOW_RELEASE = datetime(2026, 3, 13, tzinfo=UTC).timestamp()
_CLAUDE_4_6 = re.compile(r"claude-(?:opus|sonnet)-4[-.]6")
_WINDOW_BEFORE_RELEASE = 200_000

_Route = tuple[str | None, str | None, bool]
"""A model, the host that served it, and whether that was before `_LONG_WINDOW_RELEASE`."""


def _route(turn: Turn) -> _Route:
    return turn.model, turn.host, turn.time is not None and turn.time < _LONG_WINDOW_RELEASE


class Budgets(Struct, frozen=True, kw_only=True):
    windows: Mapping[_Route, Sequence[int]]
    """The sizes that the model's window may have had, smallest first."""
    peaks: Mapping[str | None, int]
    """The largest reported prompt for each model."""
    client_window: int | None

    def of(self, turn: Turn) -> int | None:
        """The trace's own, else the model's window, unless reported usage shows that figure to be wrong."""
        if turn.budget:
            return turn.budget
        for window in self.windows[_route(turn)]:
            if self.client_window and not turn.thread.own_file:
                window = min(window, self.client_window)
            if self.peaks.get(turn.model, 0) <= window:
                return window
        return None


class BudgetTracker:
    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._windows: dict[_Route, Sequence[int]] = {}
        self._peaks: dict[str | None, int] = {}

    def add(self, turns: Sequence[Turn]) -> None:
        for turn in turns:
            route = _route(turn)
            # Behind a deployment's name, only a call that was answered shows the model.
            if not self._windows.get(route):
                self._windows[route] = _windows(self._prices.tariff(turn), before_release=route[-1])
            usage = turn.recorded.usage
            if usage and usage.input > self._peaks.get(turn.model, 0):
                self._peaks[turn.model] = usage.input

    def snapshot(self, facts: TraceFacts) -> Budgets:
        return Budgets(windows=dict(self._windows), peaks=dict(self._peaks), client_window=facts.window)


def _windows(tariff: Tariff, *, before_release: bool) -> Sequence[int]:
    if tariff.window is None:
        return ()
    if before_release and not tariff.is_window_configured and _CLAUDE_4_6.search(tariff.route.model):
        return _WINDOW_BEFORE_RELEASE, tariff.window
    return (tariff.window,)
