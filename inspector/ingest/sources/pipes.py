"""Standard input and named pipes. They can be read only once, so they are copied as they come."""

from __future__ import annotations

import io
import os
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from inspector.errors import InspectorError
from inspector.ingest.sources.files import BUFFER_BYTES, TraceFile, disk_file
from inspector.ingest.sources.temporary_copy import BrokenOffError, TemporaryCopy

STDIN = Path("-")


def file_at(path: Path, *, follow: bool = False, session: str | None = None) -> TraceFile:
    """A pipe is read to its end first, unless it is to be followed. A database may hold the `session`."""
    file = _copy_of_pipe(path, follow=follow) if _is_pipe(path) else disk_file(path)
    file.session = file.session or session
    return file


def _copy_of_pipe(path: Path, *, follow: bool) -> TraceFile:
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise InspectorError("`-` reads a trace from standard input, but nothing is piped in")
    copy = TemporaryCopy("stdin" if path == STDIN else str(path))
    if follow:
        threading.Thread(target=_drain, args=(_pieces_from(path), copy), name="pipe", daemon=True).start()
    elif path == STDIN:
        _drain(_as_they_come(cast(io.BufferedIOBase, sys.stdin.buffer)), copy)
    else:
        _drain(_pieces_from(path), copy)
    return copy


def _is_pipe(path: Path) -> bool:
    try:
        return path == STDIN or stat.S_ISFIFO(path.stat().st_mode)
    except OSError:
        return False


def _drain(pieces: Iterator[bytes], copy: TemporaryCopy) -> None:
    copy.fill(pieces)
    copy.has_ended = True


def _pieces_from(path: Path) -> Iterator[bytes]:
    """Through a reader of its own: Python aborts at exit if a thread is still waiting in `sys.stdin`."""
    try:
        with open(os.dup(sys.stdin.fileno()) if path == STDIN else path, "rb") as stream:
            yield from _as_they_come(stream)
    except OSError as error:
        raise BrokenOffError(f"the pipe cannot be read ({error.strerror})") from None


def _as_they_come(stream: io.BufferedIOBase) -> Iterator[bytes]:
    while piece := stream.read1(BUFFER_BYTES):
        yield piece
