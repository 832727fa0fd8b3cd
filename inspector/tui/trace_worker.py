"""The thread that reads and analyses a file as it grows. It alone touches the session, and hands out frozen reports."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.forecast import Forecast
from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.ingest.discovery import LIVE_FOR
from inspector.ingest.sources.files import DiskFile, TraceFile
from inspector.ingest.sources.pipes import file_at
from inspector.model.trace import TraceSnapshot
from inspector.session.session import Options, Session
from inspector.session.what_if_run import Workbench
from inspector.tui.collector import collector_paused
from inspector.tui.right_of_way import SCREEN

# All in seconds. The first slice is read before the app opens; the others are short so that a key can come between.
_FIRST_SLICE = 0.02
_SLICE = 0.003
# Also how often files under the root are looked at, and how long a lull must be before fixes are replayed.
_POLL = 0.4
# Between two reports of a file that is still loading lie this long, and this many times what the last one took.
_LEAST_BETWEEN_REPORTS = 0.25
_READING_TO_REPORTING = 5
_LONGEST_TOOL_RUN = 3600
# In milliseconds. A write is seen within two of these, and each costs an idle app a waking.
_WATCH = 12
# A trace with fewer turns has its fixes replayed at once. A longer one waits for a lull.
_SHORT_TRACE = 200


class TraceUpdate(Struct, frozen=True, kw_only=True):
    reading: int
    """It goes up each time that the file is read from its start."""
    workbench: Workbench
    file: TraceFile
    trace: TraceSnapshot
    """Also there without a report, so that another thread can be picked."""
    thread_name: str | None
    """The thread that was asked for."""
    report: Report | None
    """It has at least one turn."""
    forecast: Forecast | None = None
    """None while loading."""
    waiting: str = ""
    """Why there is no report."""
    progress: float | None = None
    """The share that has been read, while loading."""
    active_at: float = 0
    """When the session last did anything, in epoch seconds. 0 for a pipe that has ended and gives no times."""


class TraceWorker(threading.Thread):
    def __init__(self, path: Path, options: Options, publish: Callable[[TraceUpdate | Exception], object]) -> None:
        """Reads a first slice at once, and raises `InspectorError` if that shows the file to be of no use."""
        super().__init__(name="trace worker", daemon=True)
        self._path = path
        self._file = file_at(path, follow=True, session=options.thread)
        self._options = options
        self._publish = publish
        self._session = self._new_session()
        self._reading = 1
        self._last_published: object = None
        self._loaded_bytes: int | None = None
        self._without_gains: TraceUpdate | None = None
        """The last update, if its report's fixes have yet to be replayed."""
        self.catching_up = threading.Lock()
        """Held while a new call is on its way to the screen, so that other work can leave it the interpreter."""
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._watcher: threading.Thread | None = None
        if isinstance(self._file, DiskFile) and self._file.path.exists():
            self._read_first_slice()

    def _read_first_slice(self) -> None:
        loader = self._session.loader
        if loader.read(_FIRST_SLICE):
            return
        if loader.idle_seconds() > LIVE_FOR:
            loader.flush()
        if problem := loader.problem():
            raise InspectorError(problem)

    def pick_thread(self, name: str | None) -> None:
        """None is all threads."""
        self._options = replace(self._options, thread=name)
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._watcher:
            self._watcher.join(timeout=1)

    def run(self) -> None:
        try:
            self._catch_up(first_report_after=0)
            while not self._stopping.is_set():
                self._watch_folder()
                is_lull = not self._wake.wait(_POLL)
                self._wake.clear()
                with self.catching_up:
                    had_news = self._catch_up(first_report_after=_LEAST_BETWEEN_REPORTS)
                if is_lull and not had_news and self._without_gains:
                    self._add_gains(self._without_gains)
        except Exception as error:  # The screen raises it, which ends the app with a crash report.
            self._publish(error)

    def _new_session(self) -> Session:
        return Session(self._path, self._options, vocabulary_wait=0, file=self._file)

    def _catch_up(self, first_report_after: float) -> bool:
        """Take in whatever is new. True if a report went out."""
        if self._session.loader.was_replaced() or self._session.tokenizer.arrived_late:
            self._session = self._new_session()
            self._reading += 1
            # The last reading stays on screen until this one is whole. A part of it would lose the user's place.
            first_report_after = math.inf
        session = self._session
        session.options = self._options
        loader = session.loader
        try:
            self._load(first_report_after)
        except InspectorError as error:
            if not loader.trace.turns:
                self._tell_why_unreadable(error)
                return False
        if loader.idle_seconds() > LIVE_FOR:
            loader.flush()

        trace = loader.trace
        counts = (loader.bytes_read, len(trace.turns), len(trace.skipped))
        read = (self._reading, counts, loader.problem(), self._file.has_ended, session.options.thread)
        has_disk_changed = session.project.refresh()
        if read == self._last_published and not has_disk_changed:
            return False
        self._last_published = read
        self._publish_report(try_fixes=len(loader.trace.turns) < _SHORT_TRACE)
        return True

    def _load(self, first_report_after: float) -> None:
        """Read to the end of the file, with a report now and then if that takes long."""
        loader = self._session.loader
        report_due = time.monotonic() + first_report_after
        has_more = True
        while has_more and not self._stopping.is_set():
            SCREEN.give_way()
            started = time.monotonic()
            if started >= report_due and loader.trace.turns and loader.progress() < 1:
                self._publish_report(try_fixes=False, progress=loader.progress())
                now = time.monotonic()
                report_due = now + max(_LEAST_BETWEEN_REPORTS, (now - started) * _READING_TO_REPORTING)
            with collector_paused():
                has_more = loader.read(_SLICE)
                self._session.advance()

    def _tell_why_unreadable(self, error: InspectorError) -> None:
        exists = not isinstance(self._file, DiskFile) or self._file.path.exists()
        waiting = str(error) if exists else f"Waiting for {self._path.name}, which does not exist yet."
        if waiting != self._last_published:
            self._last_published = waiting
            self._publish_update(None, waiting=waiting)

    def _publish_report(self, *, try_fixes: bool, progress: float | None = None) -> None:
        self._without_gains = None
        try:
            with collector_paused():
                report = self._session.recording(try_fixes=try_fixes, between_steps=SCREEN.give_way)
        except InspectorError as error:
            self._publish_update(None, waiting=str(error), progress=progress)
            return
        problem = self._session.loader.problem()
        if problem or not report.turns:
            no_call = (
                "The pipe ended with no model call." if self._file.has_ended else "Waiting for the first model call."
            )
            waiting = problem or no_call
            self._publish_update(None, waiting=waiting, progress=progress)
            return
        update = self._publish_update(report, progress=progress)
        if try_fixes:
            _prepare_search(report)
        else:
            self._without_gains = update

    def _add_gains(self, update: TraceUpdate) -> None:
        """Mostly no fix helps, and then there is nothing to draw."""
        assert update.report
        self._without_gains = None
        SCREEN.give_way()
        with collector_paused():
            report = self._session.with_gains(update.report)
        if [finding.gain for finding in report.findings] != [finding.gain for finding in update.report.findings]:
            self._publish(replace(update, report=report))
        _prepare_search(report)

    def _publish_update(
        self, report: Report | None, *, waiting: str = "", progress: float | None = None
    ) -> TraceUpdate:
        session = self._session
        update = TraceUpdate(
            reading=self._reading,
            workbench=session.workbench(),
            file=session.loader.plain_file,
            trace=report.trace if report else session.loader.trace.snapshot(),
            thread_name=session.options.thread,
            report=report,
            forecast=session.forecast(report) if report and progress is None else None,
            waiting=waiting,
            progress=progress,
            active_at=self._active_at(is_loading=progress is not None),
        )
        self._publish(update)
        return update

    def _active_at(self, *, is_loading: bool) -> float:
        """A file that was copied is new and its calls are not, so its own time counts only once it is seen to grow."""
        loader = self._session.loader
        if is_loading:
            return 0
        if self._loaded_bytes is None:
            self._loaded_bytes = loader.bytes_read
        written_at = max(time.time() - loader.idle_seconds(), 0)
        last = loader.trace.turns[-1] if loader.trace.turns else None
        if last is None or last.time is None or (written_at and loader.bytes_read != self._loaded_bytes):
            return written_at
        called_at = last.time + (last.latency or 0)
        # A tool may run for long after the call that asked for it, and then only the file's time shows life.
        return written_at if written_at and written_at - called_at < _LONGEST_TOOL_RUN else called_at

    def _watch_folder(self) -> None:
        """Events only wake the loop early. A file that is replaced by rename goes silent, so its folder is watched."""
        if self._watcher or not isinstance(self._file, DiskFile):
            return
        folder = self._file.path.resolve().parent
        if not folder.is_dir():
            return
        from watchfiles import watch

        def wake_on_change() -> None:
            changes = watch(
                folder, watch_filter=None, debounce=_WATCH, step=_WATCH, recursive=False, stop_event=self._stopping
            )
            try:
                for _ in changes:
                    self._wake.set()
            except (OSError, RuntimeError):
                return  # Out of watches, or the folder is gone: polling goes on.

        watcher = threading.Thread(target=wake_on_change, name="watcher", daemon=True)
        watcher.start()
        # Only now, because `stop` may join it from another thread at any moment.
        self._watcher = watcher
        self._wake.set()  # For what was written before the watch began.


def _prepare_search(report: Report) -> None:
    SCREEN.give_way()
    with collector_paused():
        report.prepare_search()
