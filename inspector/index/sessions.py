"""The way into the index: entries for some sessions, those that are kept at once and the others as they come."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inspector.index.jobs import Answer, Entry, Job, Kind, Settings, failure_in
from inspector.index.lost_lines import is_still_lost
from inspector.index.records import Failure, Record
from inspector.index.stamps import digest, edition_of, stamp_of, stamp_of_files
from inspector.index.store import Store
from inspector.ingest.discovery import SessionFile

_ENTRY_DECODER = msgspec.msgpack.Decoder(Entry)
_RECORD_DECODER = msgspec.msgpack.Decoder(Record)


class Indexed(Struct, frozen=True, kw_only=True):
    """A file with its record, or else with the reason why it has none."""

    file: SessionFile
    record: Record | None = None
    failure: Failure | None = None


class Index:
    """Each of its iterators belongs to the thread that runs it."""

    def __init__(
        self, settings: Settings, *, in_background: bool = False, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        """In the background, workers give way to other work. `should_stop` is asked several times a second."""
        self.settings = settings
        self._in_background = in_background
        self._should_stop = should_stop
        self._edition = edition_of(settings)
        self._has_tidied = False

    def records(self, files: Sequence[SessionFile]) -> Iterator[Indexed]:
        """In the background, files that have changed are read in the order given."""
        jobs = [(file, Job(path=file.path, kinds=("record",))) for file in files]
        for file, answer in self.answers(jobs):
            if "record" in answer:
                yield Indexed(file=file, record=_RECORD_DECODER.decode(answer["record"].content))
            else:
                yield Indexed(file=file, failure=failure_in(answer))

    def answers(self, jobs: Sequence[tuple[SessionFile, Job]]) -> Iterator[tuple[SessionFile, Answer]]:
        with contextlib.closing(Store()) as store:
            missing = {}
            for file, job in jobs:
                if self._should_stop():
                    return
                # Taken before the file is read, so that what is written meanwhile is read next time.
                stamp = stamp_of(file, self._edition)
                kept = _kept(store, job, stamp)
                lacking = tuple(kind for kind in job.kinds if kind not in kept)
                if lacking and "failure" not in kept:
                    missing[job.path] = _Missing(file=file, job=replace(job, kinds=lacking), stamp=stamp, kept=kept)
                else:
                    yield file, kept
            if not self._has_tidied:
                self._has_tidied = True
                _forget_what_is_gone(store, {os.path.abspath(file.path) for file, _ in jobs})
            if not missing:
                return
            from inspector.index.workers import answers_to

            in_order = missing.values() if self._in_background else _quickest_order(list(missing.values()))
            to_do = [each.job for each in in_order]
            fresh = answers_to(to_do, self.settings, in_background=self._in_background, should_stop=self._should_stop)
            with contextlib.closing(fresh):
                for job, answer in fresh:
                    asked = missing.pop(job.path)
                    _keep(store, job, asked.stamp, answer)
                    yield asked.file, asked.kept | answer


class _Missing(Struct, frozen=True, kw_only=True):
    file: SessionFile
    job: Job
    stamp: bytes
    kept: Answer


def _quickest_order(missing: list[_Missing]) -> list[_Missing]:
    """The main agent's sessions from the largest down, and then the others' from the smallest up.

    The workers start at both ends and finish together, on small files. Few of them load the other agents' vocabulary.
    """
    sizes: Counter[str] = Counter()
    for each in missing:
        sizes[each.file.agent] += each.file.size
    [(main_agent, _)] = sizes.most_common(1)
    by_size = sorted(missing, key=lambda each: each.file.size)
    of_main_agent = [each for each in reversed(by_size) if each.file.agent == main_agent]
    return of_main_agent + [each for each in by_size if each.file.agent != main_agent]


def _kept(store: Store, job: Job, stamp: bytes) -> Answer:
    answer: Answer = {kind: entry for kind in job.kinds if (entry := _kept_entry(store, job, kind, stamp))}
    if not answer and (failure := _kept_entry(store, job, "failure", stamp)):
        answer["failure"] = failure
    return answer


def _kept_entry(store: Store, job: Job, kind: Kind, stamp: bytes) -> Entry | None:
    content = store.get(os.path.abspath(job.path), kind, _stamp_for(kind, job, stamp))
    if content is None:
        return None
    entry = _ENTRY_DECODER.decode(content)
    if entry.watched and stamp_of_files(entry.watched) != entry.watched_stamp:
        return None
    if not all(is_still_lost(path, line) for path, line in entry.lost_lines):
        return None
    return entry


def _keep(store: Store, job: Job, stamp: bytes, answer: Answer) -> None:
    path = os.path.abspath(job.path)
    if "failure" in answer:
        # A replay that failed says nothing against the session's record.
        if failure_in(answer).may_pass or "record" not in job.kinds:
            return
        store.forget(path)
    for kind, entry in answer.items():
        store.put(path, kind, _stamp_for(kind, job, stamp), msgspec.msgpack.encode(entry))


def _stamp_for(kind: Kind, job: Job, stamp: bytes) -> bytes:
    terms = job.terms_for(kind)
    return stamp if terms is None else digest((stamp, terms))


def _forget_what_is_gone(store: Store, listed: set[str]) -> None:
    """A session in a database has the path DATABASE/ID. It is gone if others of that database are listed."""
    listed_folders = set(map(os.path.dirname, listed))
    for path in store.paths():
        if path in listed or os.path.exists(path):
            continue
        folder = os.path.dirname(path)
        if folder in listed_folders or not os.path.isfile(folder):
            store.forget(path)
