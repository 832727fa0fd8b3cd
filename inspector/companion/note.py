"""The saved forecast that the status line prints from, and the full analysis that renews it."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from msgspec import Struct

from inspector.analysis.forecast import Forecast
from inspector.companion import state
from inspector.companion.launch import IMPORT_PATH, python_running
from inspector.companion.state import Signature, signature
from inspector.errors import InspectorError

# Between two analyses lie this many seconds, and this many times what the last one took.
_LEAST_REST = 3
_REST_TO_WORK = 10
# An analysis that has not ended after this many seconds has died, and another may start.
_LOCK_SECONDS = 120


class Subject(Struct, frozen=True, kw_only=True):
    """A session, and the folder to check its files against."""

    transcript: Path
    root: Path | None = None
    """None leaves it to the session, as in every other command."""

    def file(self, kind: str) -> Path:
        return state.state_file(kind, self.transcript, self.root or Path())


class Note(Struct, frozen=True, kw_only=True):
    forecast: Forecast | None
    """None if the session had made no call."""
    made_at: float
    took: float
    transcript: Signature
    files: dict[str, Signature]
    """The other files that the forecast rests on: those in the window, and the config."""

    def have_files_changed(self) -> bool:
        return any(signature(path) != seen for path, seen in self.files.items())


def saved_note(subject: Subject) -> Note | None:
    return state.load(subject.file("note"), Note)


def renew(subject: Subject) -> Note:
    from inspector.config import load_config
    from inspector.session.session import Options, Session

    started = time.time()
    transcript = signature(subject.transcript)
    config = load_config()
    # Sizes come from reported usage, and a vocabulary might have to be downloaded first.
    session = Session(subject.transcript, Options(root=subject.root, config=config, tokenizer="estimate"))
    session.read_all()
    report = session.recording(try_fixes=False)
    files = session.project.files_read()
    if config.path:
        files.append(str(config.path.absolute()))
    note = Note(
        forecast=session.forecast(report),
        made_at=started,
        took=time.time() - started,
        transcript=transcript,
        files={path: signature(path) for path in files},
    )
    with contextlib.suppress(OSError, InspectorError):  # The line can be printed without it.
        state.save(subject.file("note"), note)
    return note


def renew_in_background(subject: Subject, last: Note | None) -> None:
    """Unless that is under way, or was done only just now."""
    if last and 0 <= time.time() - last.made_at < max(_LEAST_REST, last.took * _REST_TO_WORK):
        return
    with contextlib.suppress(OSError):  # The line goes on saying how old its figures are.
        if state.claim(subject.file("lock"), _LOCK_SECONDS):
            _start(subject)


def _start(subject: Subject) -> None:
    import subprocess

    paths = [path.absolute() for path in (subject.transcript, subject.root) if path]
    # It shares no pipe and no session with the client, which would wait for it or end it.
    subprocess.Popen(
        [*python_running("inspector.cli.renew_note"), *paths],
        env=os.environ | {"PYTHONPATH": IMPORT_PATH},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def renew_and_unlock(subject: Subject) -> None:
    """After a failure the lock stays, so that the next try has to wait for it to run out."""
    renew(subject)
    subject.file("lock").unlink(missing_ok=True)
