"""The line above the footer that says what a live session's next turn will meet, and the bell that goes with it."""

from __future__ import annotations

import time
from collections.abc import Hashable, Sequence

from rich.text import Text

from inspector.analysis.forecast import WORTH_RESUMING, Forecast
from inspector.analysis.report import Report
from inspector.present.forecast import SEPARATOR, Phrase, phrases
from inspector.tui.palette import Palette, palette_of
from inspector.tui.text import Part, line
from inspector.tui.trace_worker import TraceUpdate
from inspector.tui.widgets import Lines

_TICK_SECONDS = 1
_MARK = "» "
_PADDING = 2


class ForecastLine(Lines):
    def __init__(self) -> None:
        super().__init__("forecast")
        self.rings = False
        self._update: TraceUpdate | None = None
        self._loaded_turns = 0
        self._warnings: set[Hashable] = set()
        self._causes: set[Hashable] | None = None
        """What has been worth a bell so far. None until the file is loaded, since what it held then is no news."""

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, self.redraw)

    def take(self, update: TraceUpdate) -> None:
        if update.progress is not None:
            return
        last = self._update
        if last is None or (last.reading, last.thread_name) != (update.reading, update.thread_name):
            self._causes = None
            self._loaded_turns = len(update.trace.turns)
        self._update = update
        self._warnings = _warnings_in(update.report) if update.report else set()
        self.redraw()

    def redraw(self) -> None:
        if self._update is None:
            return
        now = time.time()
        forecast = self._update.forecast
        self._ring_for_news(self._warnings | (_deadlines(forecast, now) if forecast else set()))
        has_grown = len(self._update.trace.turns) > self._loaded_turns
        if forecast and (has_grown or now - (forecast.called_at or 0) < WORTH_RESUMING):
            self.show([self._line(forecast, now)])
        else:
            self.show([])

    def _line(self, forecast: Forecast, now: float) -> Text:
        width = self.screen.size.width - _PADDING - len(_MARK)
        said = phrases(forecast, now, width, remark="bell on" if self.rings else "")
        return forecast_line(said, palette_of(self.app))

    def _ring_for_news(self, causes: set[Hashable]) -> None:
        if self.rings and self._causes is not None and causes - self._causes:
            self.app.bell()
        self._causes = causes


def forecast_line(said: Sequence[Phrase], palette: Palette) -> Text:
    parts: list[Part] = [(_MARK, palette.accent)]
    for phrase in said:
        parts.append((phrase.text, f"bold {palette.warn}") if phrase.is_warning else phrase.text)
        parts.append((SEPARATOR, palette.quiet))
    return line(*parts[:-1])


def _warnings_in(report: Report) -> set[Hashable]:
    """A finding stays the same one while it gathers more turns."""
    serious = (finding for finding in report.findings if finding.severity != "info")
    return {(finding.code, finding.turns[0].index) for finding in serious}


def _deadlines(forecast: Forecast, now: float) -> set[Hashable]:
    near: set[Hashable] = set()
    if forecast.is_expiry_near(now):
        near.add("expiry")
    if forecast.is_limit_near:
        near.add("limit")
    return near
