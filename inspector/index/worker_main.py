"""A worker process: it answers the jobs on its standard input, holding one session at a time."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import sys
from itertools import count

from inspector.index.answers import answer_to

# Low enough in priority that the app's keys never wait for a worker.
_BACKGROUND_NICENESS = 10
# A full collection also walks the libraries and prices that were loaded on the way.
_JOBS_BETWEEN_FULL_COLLECTIONS = 32


def _serve() -> None:
    sys.setrecursionlimit(int(sys.argv[1]))
    if "--background" in sys.argv and sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)
    # An analysis makes no garbage until its session is dropped, and then all of it is.
    gc.disable()
    gc.freeze()
    with contextlib.suppress(EOFError):
        for done in count(1):
            job, settings = pickle.load(sys.stdin.buffer)
            pickle.dump(answer_to(job, settings), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            # The youngest generation is all that this job made.
            gc.collect(0 if done % _JOBS_BETWEEN_FULL_COLLECTIONS else 2)


if __name__ == "__main__":
    _serve()
