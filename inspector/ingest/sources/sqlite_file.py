"""Reading an SQLite database that another program owns, without creating or changing any of its files."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.ingest.sources.files import DiskFile, FileStatus, TraceFile

_SESSIONS_NAMED = 5
# An agent holds its lock for one small write at a time.
_LOCK_WAIT_SECONDS = 2


class StoredSession(NamedTuple):
    id: str
    modified: float
    size: int
    """An estimate. Like `modified`, it changes only when this session or one of its sub-agents does."""


def write_status(file: TraceFile) -> tuple[FileStatus, ...]:
    """That of the database and of its write-ahead log. Every write changes one of them."""
    if not isinstance(file, DiskFile):
        return (file.status(),)
    return file.status(), DiskFile(_beside(file.path.resolve(), "-wal")).status()


@contextmanager
def snapshot(file: TraceFile) -> Iterator[sqlite3.Connection]:
    """A connection whose queries all see one state. Raises `InspectorError` if the database cannot be read."""
    try:
        with ExitStack() as stack:
            connection = sqlite3.connect(_address(file, stack), timeout=_LOCK_WAIT_SECONDS, uri=True)
            stack.callback(connection.close)
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield connection
    except (sqlite3.Error, OSError) as error:
        is_cut_off = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY_ROLLBACK
        reason = "a write to it was cut off, which its agent mends when it next starts" if is_cut_off else error
        raise InspectorError(f"cannot read the database {file.name}: {reason}") from None


def tables_in(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def chosen_among(sessions: list[str], file: TraceFile) -> str | None:
    """The newest, which is the first. For a file that names no session, or one that was not found."""
    if file.session:
        newest = ", ".join(sessions[:_SESSIONS_NAMED]) or "none"
        raise InspectorError(f"no session {file.session!r} in this database; the newest are {newest}")
    if len(sessions) > 1:
        file.remark = f"of its {len(sessions):,} sessions this is the newest, {sessions[0]}; name another with --thread"
    return sessions[0] if sessions else None


def _address(file: TraceFile, stack: ExitStack) -> str:
    """Even a read-only connection creates the log and its index if they are missing, and writes to the index."""
    path = file.path.resolve() if isinstance(file, DiskFile) else None
    if path and not _beside(path, "-wal").exists():
        # With a journal, the file itself is being changed, and only its lock says when it is whole again.
        return path.as_uri() + ("?mode=ro" if _beside(path, "-journal").exists() else "?immutable=1")
    if path and _beside(path, "-shm").exists():
        return f"{path.as_uri()}?mode=ro&readonly_shm=1"
    # What was unpacked or piped in has no path. A log without its index, as in a backup, needs one to be made.
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "copy"
    with file.open() as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    if path:
        shutil.copyfile(_beside(path, "-wal"), _beside(copy, "-wal"))
    return copy.as_uri()


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)
