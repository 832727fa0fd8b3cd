"""Running jobs in other processes, one on each core.

They are plain child processes. `multiprocessing` cannot start any while Textual holds the standard streams, and its
pools outlive a parent that was killed.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence

from inspector.index.jobs import Answer, Job, Settings, failed
from inspector.index.records import Failure

# Each worker may hold a large session, so a machine with many cores does not use them all.
_MOST_WORKERS = 12
# Starting a worker takes as long as reading a few sessions.
_JOBS_WORTH_A_WORKER = 4
_SECONDS_BETWEEN_LOOKS = 0.1
# A worker that was only starting when it was stopped ends by itself, and is not waited for longer than this.
_SECONDS_TO_END = 0.5
_CRASHED = Failure(reason="the process that read it ended early, perhaps for lack of memory", may_pass=True)


def answers_to(
    jobs: Sequence[Job], settings: Settings, *, in_background: bool, should_stop: Callable[[], bool]
) -> Generator[tuple[Job, Answer]]:
    """As they come. Closing the iterator ends the workers.

    In the background the jobs are started in their order. Otherwise the last worker starts from the far end.
    """
    waiting = deque(jobs)
    done: queue.SimpleQueue[tuple[Job, Answer]] = queue.SimpleQueue()
    count = min(_cores(), _MOST_WORKERS, len(jobs) // _JOBS_WORTH_A_WORKER + 1)
    takers = [waiting.popleft] * count
    if count > 1 and not in_background:
        takers[-1] = waiting.pop
    workers = [_Worker(take, done, settings, in_background=in_background) for take in takers]
    try:
        for worker in workers:
            worker.start()
        remaining = len(jobs)
        while remaining and not should_stop():
            try:
                answered = done.get(timeout=_SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            remaining -= 1
            yield answered
    finally:
        waiting.clear()
        for worker in workers:
            worker.stop()


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Worker(threading.Thread):
    """Feeds one process, and starts another if that one dies."""

    def __init__(
        self,
        take: Callable[[], Job],
        done: queue.SimpleQueue[tuple[Job, Answer]],
        settings: Settings,
        *,
        in_background: bool,
    ) -> None:
        super().__init__(name="index", daemon=True)
        self._take = take
        self._done = done
        self._settings = settings
        self._in_background = in_background
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        while True:
            try:
                job = self._take()
            except IndexError:
                break
            self._done.put((job, self._answer(job)))
        self._end_process()

    def stop(self) -> None:
        if process := self._process:
            process.kill()
        if self.is_alive():
            self.join(_SECONDS_TO_END)

    def _answer(self, job: Job) -> Answer:
        try:
            if self._process is None:
                self._process = _start_process(in_background=self._in_background)
            assert self._process.stdin and self._process.stdout
            pickle.dump((job, self._settings), self._process.stdin)
            self._process.stdin.flush()
            answer: Answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end_process()
            return failed(_CRASHED)
        return answer

    def _end_process(self) -> None:
        if process := self._process:
            self._process = None
            # Leaving the block closes its pipes and waits for it.
            with contextlib.suppress(OSError), process:
                process.kill()


def _start_process(*, in_background: bool) -> subprocess.Popen[bytes]:
    """It imports from where we do, and `-P` keeps the current folder out of that."""
    command = [sys.executable, "-P", "-m", "inspector.index.worker_main", str(sys.getrecursionlimit())]
    if in_background:
        command.append("--background")
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for the parent. A worker whose parent is gone ends at its closed pipe.
        start_new_session=True,
    )
