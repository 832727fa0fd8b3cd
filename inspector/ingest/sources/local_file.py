"""What the sources that read a file on disk have in common."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.json_values import RecordError, decode

# Records are often tens of kilobytes long, so the default buffer would be refilled several times for each.
_BUFFER_BYTES = 1 << 20
# This much from each end of what was read is enough to notice a file that was rewritten in place.
_FINGERPRINT_BYTES = 256


class FileState(Struct, frozen=True, kw_only=True):
    inode: int
    size: int
    modified_ns: int
    fingerprint: bytes


def open_file(path: Path) -> BinaryIO:
    """Raises `InspectorError` for anything but a regular file that can be read. Opening a pipe would block."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISREG(mode):
            return path.open("rb", buffering=_BUFFER_BYTES)
    except OSError as error:
        raise InspectorError(f"cannot read {path}: {error.strerror}") from None
    what = "a folder" if stat.S_ISDIR(mode) else "not a regular file"
    raise InspectorError(f"{path} is {what}; name a trace file")


def size_of(path: Path) -> int:
    """0 for a file that is not there."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def value_or_error(data: bytes | str) -> Any:
    """The JSON value, or the `RecordError` that says why there is none."""
    try:
        return decode(data)
    except RecordError as error:
        return error


class LocalFile:
    """The file is opened anew for each read, so that one which takes its place is noticed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.unfinished = False
        self._last_read: FileState | None = None

    def size(self) -> int:
        return size_of(self.path)

    def modified(self) -> float:
        return self._last_read.modified_ns / 1e9 if self._last_read else 0.0

    def was_replaced(self) -> bool:
        if self._last_read is None or not self.offset:
            return False
        try:
            with open_file(self.path) as file:
                now = self._state(file)
        except InspectorError:
            return False  # Gone for the moment: keep what was read until something takes its place.
        return self._differs(self._last_read, now)

    def _differs(self, before: FileState, now: FileState) -> bool:
        """Whether what has been read is no longer the start of the file."""
        return now.inode != before.inode or now.fingerprint != before.fingerprint

    def _state(self, file: BinaryIO) -> FileState:
        status = os.fstat(file.fileno())
        length = min(self.offset, _FINGERPRINT_BYTES)
        file.seek(0)
        start = file.read(length)
        file.seek(self.offset - length)
        end = file.read(length)
        return FileState(
            inode=status.st_ino, size=status.st_size, modified_ns=status.st_mtime_ns, fingerprint=start + end
        )
