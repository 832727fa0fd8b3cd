"""The threads behind the home screen. They keep its entries up to date, and hand it overviews and savings."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from inspector.index.jobs import Settings
from inspector.index.savings import net_savings, replayed
from inspector.index.sessions import Index
from inspector.index.stamps import stamp_of
from inspector.ingest.discovery import SessionFile, find_sessions
from inspector.tui.collector import collector_paused, hide_from_collector
from inspector.tui.home.entry import Entry
from inspector.tui.home.overview import Overview, live_among, overview_of
from inspector.tui.home.periods import ALL_TIME, Period, first_period
from inspector.tui.home.topics import Topic, saving_topics

# All in seconds. Between two overviews while files are read, and between two looks at the folders.
_BETWEEN_OVERVIEWS = 0.4
_BETWEEN_LOOKS = 1
# A live session changes the savings little, and replaying it takes long.
_BETWEEN_REPLAYS = 30
# About what the screen needs to answer a key.
_GIVE_WAY = 0.03
# Repeated work waits for a lull of this length among the keys.
_LULL = 0.3
# The index notices within this time that it is to stop, and ends its workers.
_STOPPING = 0.3
# Work that is repeated rests for this many times as long as it took, so that many sessions cannot keep a core busy.
_REST_TO_WORK = 10
# It waits for a lull for at most this many rests, and then meets only a few keys in a hundred.
_RESTS_FOR_A_LULL = 3


class Replays(Struct, frozen=True, kw_only=True):
    period: Period
    share_done: float
    savings: Sequence[Topic] | None = None
    """None until all sessions are replayed, since a part of them gives no true net."""
    not_replayed: int = 0


News = Overview | Replays | Exception


class Survey:
    def __init__(self, folder: Path | None, settings: Settings, publish: Callable[[News], object]) -> None:
        """Lists the files, and opens none."""
        self._folder = folder
        self._settings = settings
        self._publish = publish
        self._entries = {entry.key: entry for entry in map(Entry, find_sessions(folder))}
        # Traces in a folder were put there to be compared, however old they are.
        self._period = ALL_TIME if folder else None
        self.overview = self._new_overview()
        """The latest."""
        self._stamps: dict[Path, bytes] = {}
        self._last_key_at = 0.0
        self._is_closed = False
        self._awake = threading.Event()
        self._has_news = threading.Event()
        self._has_new_totals = threading.Event()
        self._hurry_overview = threading.Event()
        self._hurry_replays = threading.Event()
        self._hurry_look = threading.Event()
        self._threads: list[threading.Thread] = []

    def resume(self) -> None:
        self._awake.set()
        if not self._threads:
            hide_from_collector()
            self._start(self._read_then_replay)
            self._start(self._add_up)

    def pause(self) -> None:
        """While a trace is on screen, it gets the cores."""
        self._awake.clear()

    def close(self) -> None:
        self._is_closed = True
        for event in (self._awake, self._has_news, self._has_new_totals):
            event.set()
        for event in (self._hurry_overview, self._hurry_replays, self._hurry_look):
            event.set()
        for thread in self._threads:
            thread.join(_STOPPING)

    def choose(self, period: Period) -> None:
        self._period = period
        self._has_news.set()
        self._hurry_overview.set()

    def give_way(self) -> None:
        """Pause for a moment: beside this work, the screen would get a part of the interpreter's time."""
        self._last_key_at = time.monotonic()

    def _start(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:  # The screen raises it, which ends the app with a crash report.
                self._publish(error)

        thread = threading.Thread(target=run, name="survey", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _may_go_on(self) -> bool:
        """Waits out a pause."""
        self._awake.wait()
        return not self._is_closed

    def _should_stop(self) -> bool:
        if (pause := self._last_key_at + _GIVE_WAY - time.monotonic()) > 0:
            time.sleep(pause)
        return self._is_closed or not self._awake.is_set()

    def _all_entries(self) -> list[Entry]:
        """A copy, which the other threads cannot change under its reader."""
        return list(self._entries.values())

    # Reading.

    def _read_then_replay(self) -> None:
        index = Index(self._settings, in_background=True, should_stop=self._should_stop)
        self._start(lambda: self._follow(index))
        while self._may_go_on() and (unread := [entry.file for entry in self._all_entries() if not entry.is_read]):
            self._read(index, unread)
        self._has_news.set()
        self._hurry_overview.set()
        while self._has_new_totals.wait() and self._may_go_on():
            self._has_new_totals.clear()
            self._hurry_replays.clear()
            if self._replay(index, self.overview):
                self._hurry_replays.wait(_BETWEEN_REPLAYS)
            else:
                self._has_new_totals.set()

    def _read(self, index: Index, files: Sequence[SessionFile]) -> None:
        for indexed in index.records(files):
            file = indexed.file
            known = self._entries.get(str(file.path))
            has_grown = known is not None and file.size > known.file.size
            entry = Entry(file, indexed.record, indexed.failure, has_grown=has_grown)
            self._entries[entry.key] = entry
            self._has_news.set()

    def _follow(self, index: Index) -> None:
        """It has a thread of its own, so that a live session does not wait behind thousands of old ones."""
        rest: float = _BETWEEN_LOOKS
        live = self.overview.live
        while not self._hurry_look.wait(rest) and self._may_go_on():
            self._wait_for_lull(rest, self._hurry_look)
            started = time.thread_time()
            changed = self._look()
            live_before, live = live, live_among(self._all_entries(), time.time())
            if live != live_before:
                self._has_news.set()
            rest = max(_BETWEEN_LOOKS, (time.thread_time() - started) * _REST_TO_WORK * 2)
            if changed:
                started = time.monotonic()
                self._read(index, changed)
                rest = max(rest, min(time.monotonic() - started, _BETWEEN_REPLAYS))

    def _look(self) -> list[SessionFile]:
        """Forgets the files that are gone, and gives those that are new or have changed."""
        known = self._entries.copy()
        changed = []
        now = time.time()
        for file in find_sessions(self._folder):
            entry = known.pop(str(file.path), None)
            if entry is None or entry.file != file or (entry.may_go_on(now) and self._have_sub_agents_written(file)):
                changed.append(file)
        for key in known:
            del self._entries[key]
            self._has_news.set()
        return changed

    def _have_sub_agents_written(self, file: SessionFile) -> bool:
        """True at first, since they may have while the session was read. The index knows if they have not."""
        stamp = stamp_of(file, b"")
        before = self._stamps.get(file.path)
        self._stamps[file.path] = stamp
        return stamp != before

    # Adding up.

    def _add_up(self) -> None:
        rest: float = _BETWEEN_OVERVIEWS
        while True:
            self._hurry_overview.wait(rest)
            self._has_news.wait()
            self._wait_for_lull(rest, self._hurry_overview)
            if not self._may_go_on():
                return
            self._hurry_overview.clear()
            self._has_news.clear()
            started = time.thread_time()
            period_before = self.overview.period
            with collector_paused():
                self.overview = self._new_overview()
            self._publish(self.overview)
            if not self.overview.unread:
                self._has_new_totals.set()
            if self.overview.period != period_before:
                self._hurry_replays.set()
            rest = max(_BETWEEN_OVERVIEWS, (time.thread_time() - started) * _REST_TO_WORK)

    def _wait_for_lull(self, rest: float, hurry: threading.Event) -> None:
        deadline = time.monotonic() + rest * _RESTS_FOR_A_LULL
        while (pause := min(self._last_key_at + _LULL, deadline) - time.monotonic()) > 0:
            if hurry.wait(pause):
                return

    def _new_overview(self) -> Overview:
        entries = self._all_entries()
        now = time.time()
        period = self._period
        if period is None:
            period = first_period(entries, now)
            # From here on, only the user changes it.
            if all(entry.is_read for entry in entries) and self._period is None:
                self._period = period
        return overview_of(entries, period, now)

    def _replay(self, index: Index, overview: Overview) -> bool:
        """False if it was broken off."""
        period = overview.period
        count = len(overview.totals.sessions)
        done = []
        told_at = time.monotonic()
        for replay in replayed(index, overview.totals):
            if self.overview.period != period:
                return False
            done.append(replay)
            if time.monotonic() - told_at > _BETWEEN_OVERVIEWS:
                told_at = time.monotonic()
                self._publish(Replays(period=period, share_done=len(done) / count))
        if len(done) < count:
            return False
        savings = net_savings(done)
        topics = saving_topics(savings, overview.totals)
        self._publish(Replays(period=period, share_done=1, savings=topics, not_replayed=len(savings.not_replayed)))
        return True
