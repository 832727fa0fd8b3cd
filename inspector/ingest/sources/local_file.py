"""What the sources that read a file have in common."""

from __future__ import annotations

from typing import BinaryIO

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.sources.files import FileStatus, TraceFile

# This much from each end of what was read is enough to notice a file that was rewritten in place.
_FINGERPRINT_BYTES = 256


class FileState(Struct, frozen=True, kw_only=True):
    status: FileStatus
    fingerprint: bytes


class LocalFile:
    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.offset = 0
        self.unfinished = False
        self._last_read: FileState | None = None

    def size(self) -> int:
        return self.file.size()

    def modified(self) -> float:
        return self._last_read.status.modified_ns / 1e9 if self._last_read else 0.0

    def was_replaced(self) -> bool:
        if self.file.is_outdated():
            return True
        if self._last_read is None or not self.offset:
            return False
        try:
            with self.file.open() as stream:
                now = self._state(stream, self.file.status())
        except InspectorError:
            return False  # Gone for the moment: keep what was read until something takes its place.
        return self._differs(self._last_read, now)

    def _differs(self, before: FileState, now: FileState) -> bool:
        """Whether what has been read is no longer the start of the file."""
        return now.status.inode != before.status.inode or now.fingerprint != before.fingerprint

    def _state(self, stream: BinaryIO, status: FileStatus) -> FileState:
        """`status` is from when the stream was opened: by now the path may name another file."""
        length = min(self.offset, _FINGERPRINT_BYTES)
        stream.seek(0)
        start = stream.read(length)
        stream.seek(self.offset - length)
        end = stream.read(length)
        return FileState(status=status, fingerprint=start + end)
