"""The thread that works out savings behind the screen."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from msgspec import Struct

from inspector.simulation.savings import Saving
from inspector.tui.collector import hide_from_collector
from inspector.tui.right_of_way import SCREEN
from inspector.tui.trace_worker import TraceUpdate

# After a run it rests for this many times as long, so that a growing file cannot keep it busy.
_REST_TO_WORK = 10


class Saved(Struct, frozen=True, kw_only=True):
    update: TraceUpdate
    """What the savings are of."""
    savings: tuple[Saving, ...]

    def holds_for(self, update: TraceUpdate | None) -> bool:
        """They stand while the file grows, until newer ones come."""
        return _is_same_recording(self.update, update)


class _CancelledError(Exception):
    pass


class SavingsWorker(threading.Thread):
    def __init__(self, publish: Callable[[Saved | Exception], object], gives_way_to: threading.Lock) -> None:
        super().__init__(name="savings worker", daemon=True)
        self._publish = publish
        self._gives_way_to = gives_way_to
        self._update: TraceUpdate | None = None
        self._has_news = threading.Event()
        self._is_of_no_use = threading.Event()
        """What it is working on, or has last worked on, is no longer on screen."""
        self._is_stopping = False

    def follow(self, update: TraceUpdate) -> None:
        last = self._update
        self._update = update
        if not _is_same_recording(update, last):
            self._is_of_no_use.set()
        if _extent(update) != _extent(last):
            self._has_news.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._is_of_no_use.set()
        self._has_news.set()

    def run(self) -> None:
        while self._has_news.wait() and not self._is_stopping:
            self._has_news.clear()
            self._is_of_no_use.clear()
            started = time.thread_time()
            try:
                self._serve(self._update)
            except _CancelledError:
                continue
            except Exception as error:  # The screen raises it, which ends the app with a crash report.
                self._publish(error)
                return
            self._is_of_no_use.wait((time.thread_time() - started) * _REST_TO_WORK)

    def _serve(self, update: TraceUpdate | None) -> None:
        from inspector.session.savings_run import savings_of

        if update is None or update.report is None or update.progress is not None:
            return
        savings = savings_of(update.report, update.workbench, self._between_steps)
        self._publish(Saved(update=update, savings=tuple(savings)))

    def _between_steps(self) -> None:
        hide_from_collector()
        with self._gives_way_to:
            pass
        SCREEN.give_way()
        if self._is_of_no_use.is_set() or self._is_stopping:
            raise _CancelledError


def _is_same_recording(one: TraceUpdate, other: TraceUpdate | None) -> bool:
    return other is not None and (one.reading, one.thread_name) == (other.reading, other.thread_name)


def _extent(update: TraceUpdate | None) -> object:
    """What savings depend on. A change on disk, or in the measured gains, leaves it as it is."""
    if update is None or update.report is None or update.progress is not None:
        return None
    return update.reading, update.thread_name, len(update.report.turns), update.report.summary.cost_usd
