"""The process that `status` starts in the background: `python -m inspector.cli.renew_note TRANSCRIPT [ROOT]`."""

import sys
from pathlib import Path

from inspector.cli import process
from inspector.companion.note import Subject, renew_and_unlock


def run() -> None:
    process.prepare()
    transcript, *root = map(Path, sys.argv[1:])
    renew_and_unlock(Subject(transcript=transcript, root=root[0] if root else None))


if __name__ == "__main__":
    process.run_and_exit(run)
