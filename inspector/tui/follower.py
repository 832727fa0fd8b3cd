"""The thread that reads and analyses a file as it grows, and hands the screen finished snapshots."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.formats.discovery import LIVE_FOR
from inspector.session import Options, Session, collector_paused

_FIRST_SLICE = 0.02
_SLICE = 0.003
_GIVE_WAY = 0.02
# Also how often files under the root are looked at, and how long a lull must be before fixes are replayed.
_POLL = 0.4


class Snapshot(NamedTuple):
    session: Session
    report: Report | None
    progress: float | None = None
    """The share that has been read, while loading."""
    waiting: str | None = None
    """Why there is nothing to show."""


class Follower(threading.Thread):
    def __init__(self, path: Path, options: Options) -> None:
        """Reads a first slice at once, and raises if that shows the file to be of no use."""
        super().__init__(name="follower", daemon=True)
        self.publish: Callable[[Snapshot | BaseException], object] = lambda _: None
        self._path = path
        self._options = options
        self._session = self._new_session()
        self._wake = threading.Event()
        self._stopped = threading.Event()
        self._watcher: threading.Thread | None = None
        self._published: object = None
        self._resume_at = 0.0
        if (
            path.exists()
            and not self._session.loader.read(_FIRST_SLICE)
            and (problem := self._session.loader.problem())
        ):
            raise InspectorError(problem)

    def _new_session(self) -> Session:
        return Session(self._path, self._options, vocabulary_wait=0)

    def pick_thread(self, name: str | None) -> None:
        self._options = self._options._replace(thread=name)
        self._wake.set()

    def give_way(self) -> None:
        """Pause loading for a moment: beside it, the screen would get half of the interpreter's time."""
        self._resume_at = time.monotonic() + _GIVE_WAY

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        if self._watcher:
            self._watcher.join(1)

    def run(self) -> None:
        try:
            unproved = self._catch_up(first=True)
            while not self._stopped.is_set():
                self._watch()
                lull = not self._wake.wait(_POLL)
                self._wake.clear()
                if self._catch_up():
                    unproved = True
                elif unproved and lull:
                    unproved = False
                    self._report(try_fixes=True)
        except Exception as error:
            self.publish(error)

    def _catch_up(self, first: bool = False) -> bool:
        """Take in whatever is new. True if a report went out without fresh figures for the fixes."""
        if self._session.loader.was_replaced() or self._session.tokenizer.arrived_late:
            gc.unfreeze()
            self._session = self._new_session()
        session = self._session
        session.options = self._options
        try:
            self._load(session, due=0 if first else time.monotonic() + 0.25)
        except InspectorError as error:
            if not session.trace.turns:
                waiting = (
                    str(error) if self._path.exists() else f"Waiting for {self._path.name}, which does not exist yet."
                )
                if waiting != self._published:
                    self._published = waiting
                    self.publish(Snapshot(session, None, waiting=waiting))
                return False
        if session.loader.idle_seconds() > LIVE_FOR:
            session.loader.flush()
        read = session, session.loader.bytes_read, len(session.trace.turns), session.options.thread
        if session.project.refresh() or read != self._published:
            self._published = read
            is_short = len(session.trace.turns) < 200
            self._report(try_fixes=is_short)
            return not is_short
        return False

    def _load(self, session: Session, due: float) -> None:
        more = True
        while more and not self._stopped.is_set():
            if (pause := self._resume_at - time.monotonic()) > 0:
                time.sleep(pause)
            if (started := time.monotonic()) >= due and session.trace.turns and session.loader.progress() < 1:
                self._report(progress=session.loader.progress())
                due = time.monotonic() + max(0.25, (time.monotonic() - started) * 5)
            with collector_paused():
                more = session.loader.read(_SLICE)
                session.analyser.advance()
                if more:
                    gc.freeze()  # What was loaded stays, and walking it would stall the screen.

    def _report(self, try_fixes: bool = False, progress: float | None = None) -> None:
        session = self._session
        try:
            report = session.recording(try_fixes)
        except InspectorError as error:
            self.publish(Snapshot(session, None, progress, str(error)))
            return
        if not report.turns:
            self.publish(
                Snapshot(session, None, progress, session.loader.problem() or "Waiting for the first model call.")
            )
            return
        # Worked out here, so that the screen finds them ready.
        _ = report.problems, report.timeline, report.threads
        self.publish(Snapshot(session, report, progress))
        if try_fixes:
            report.prepare_search()

    def _watch(self) -> None:
        """Events only wake the loop early. A file that is replaced by rename goes silent, so its folder is watched."""
        folder = self._path.resolve().parent
        if self._watcher or not folder.is_dir():
            return
        from watchfiles import watch

        def wake_on_change() -> None:
            try:
                for _ in watch(
                    folder, watch_filter=None, debounce=20, step=10, recursive=False, stop_event=self._stopped
                ):
                    self._wake.set()
            except (OSError, RuntimeError):
                return  # Out of watches, or the folder is gone: polling goes on.

        self._watcher = threading.Thread(target=wake_on_change, name="watcher", daemon=True)
        self._watcher.start()
        self._wake.set()
