"""Only rebuilds the windows, with no analysis and no output: `python -m benchmarks.rebuild [TRACE]`.

It shows how much of a command's time no analysis could save. With no TRACE it reads the agents' sessions on every core.
"""

import gc
import sys
from multiprocessing import Pool
from pathlib import Path

from inspector.cli.process import keep_until_exit, run_and_exit
from inspector.ingest.discovery import find_sessions
from inspector.ingest.loader import Loader
from inspector.model.tokens import Tokenizer


def rebuild(path):
    loader = Loader(path, Tokenizer())
    while loader.read(seconds=60):
        pass
    loader.flush()
    return loader


def rebuild_and_drop(path):
    rebuild(path)
    gc.collect(0)


def main():
    if sys.argv[1:]:
        keep_until_exit(rebuild(Path(sys.argv[1])))
        return
    gc.freeze()
    with Pool() as pool:
        pool.map(rebuild_and_drop, [session.path for session in find_sessions()], chunksize=1)


if __name__ == "__main__":
    run_and_exit(main)
