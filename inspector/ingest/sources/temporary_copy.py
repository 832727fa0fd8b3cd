"""A copy of what cannot be read in place, such as a pipe or a compressed file."""

from __future__ import annotations

import io
import threading
import time
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

from inspector.ingest.sources.files import BUFFER_BYTES, FileStatus, TraceFile

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Without these, an endless pipe or a small file made to unpack to terabytes would fill the disk, and take hours.
MAX_COPY_BYTES = 4 << 30
MAX_COPY_LINES = 10_000_000
# A larger copy moves to a file that has no name, so that no prompt stays on the disk however the program ends.
_KEPT_IN_MEMORY_BYTES = 8 << 20


class BrokenOffError(Exception):
    """There should be more bytes, but they cannot be had. The message says why."""


class TemporaryCopy(TraceFile):
    """One thread may fill it while another reads."""

    def __init__(self, name: str) -> None:
        import tempfile

        super().__init__(name)
        self._storage = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY_BYTES)  # noqa: SIM115  # Closed with this object.
        weakref.finalize(self, self._storage.close)
        self._lock = threading.Lock()
        self._status = FileStatus(modified_ns=time.time_ns())

    def open(self) -> BinaryIO:
        return io.BufferedReader(_CopyReader(self), BUFFER_BYTES)

    def status(self) -> FileStatus:
        return self._status

    def read_at(self, position: int, length: int) -> bytes:
        with self._lock:
            self._storage.seek(position)
            return self._storage.read(length)

    def fill(self, pieces: Iterable[bytes]) -> None:
        """Keeps what came before any failure, and names the failure in `damage`."""
        try:
            self._append_within_limits(pieces)
        except BrokenOffError as error:
            self.damage = f"{error}; the rest was not read"
        except OSError as error:
            self.damage = f"copying it to the temporary folder failed ({error.strerror}); the rest was not read"

    def _append_within_limits(self, pieces: Iterable[bytes]) -> None:
        size = 0
        lines = 0
        line_length = 0
        for piece in pieces:
            line_ends = piece.count(b"\n")
            # A line that is over every limit will be skipped, so there is no need to keep all of it.
            if line_ends or line_length <= self.max_document_bytes:
                self._append(piece)
            if line_ends:
                line_length = len(piece) - piece.rindex(b"\n") - 1
            else:
                line_length += len(piece)
            size += len(piece)
            lines += line_ends
            if size > MAX_COPY_BYTES or lines > MAX_COPY_LINES:
                limits = f"{MAX_COPY_BYTES >> 30} GiB or {MAX_COPY_LINES:,} lines"
                raise BrokenOffError(f"only a plain file may hold over {limits}")

    def _append(self, piece: bytes) -> None:
        with self._lock:
            self._storage.seek(self._status.size)
            self._storage.write(piece)
            self._storage.flush()
            self._status = FileStatus(size=self._status.size + len(piece), modified_ns=time.time_ns())


class _CopyReader(io.RawIOBase):
    """A file without a name cannot be opened again, so each reader keeps its own position in the one that is open."""

    def __init__(self, copy: TemporaryCopy) -> None:
        self._copy = copy
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._copy.size()}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        content = self._copy.read_at(self._position, len(view))
        view[: len(content)] = content
        self._position += len(content)
        return len(content)
