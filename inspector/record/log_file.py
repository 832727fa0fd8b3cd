"""A private file that is only ever appended to, a whole line at a time, by any number of writers."""

import enum
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError

_PRIVATE = 0o600
# How much of a line is kept to know it again. Our lines open with their time, so this tells any two apart.
_OPENING_BYTES = 256
# Windows keeps readers out of a locked range, so the lock is on a byte far past the end.
_WINDOWS_LOCK_OFFSET = 1 << 40


class FileState(enum.Enum):
    """What has become of the file since this writer's last line."""

    NEW = enum.auto()
    """It does not hold that line: there was none, or the file has been deleted, rotated or truncated."""
    SHARED = enum.auto()
    """It holds that line, and another writer has appended since."""
    UNCHANGED = enum.auto()
    """It ends with that line."""


class _WrittenLine(NamedTuple):
    start: int
    end: int
    opening: bytes


class LogFile:
    """Follows its path, not the file that was there first. Threads that share one LogFile need a lock of their own."""

    def __init__(self, path: Path) -> None:
        try:
            self._path = path.absolute()
            self._file = _open_private(self._path)
        except OSError as error:
            raise InspectorError(f"cannot write {path}: {error.strerror}") from None
        self._last_line: _WrittenLine | None = None

    def append(self, line: bytes) -> None:
        """Raises OSError if the line could not be written. A later one still may be."""
        self.append_from(lambda _: line)

    def append_from(self, make_line: Callable[[FileState], bytes]) -> None:
        """Append a line that depends on what the file holds. No other writer comes between the look and the write."""
        if self._was_moved():
            reopened = _open_private(self._path)
            self._file.close()
            self._file = reopened
            self._last_line = None
        with _locked(self._file):
            self._write(make_line(self.state()) + b"\n")

    def state(self) -> FileState:
        if self._last_line is None or self._was_moved():
            return FileState.NEW
        status = os.fstat(self._file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return FileState.UNCHANGED
        start, end, opening = self._last_line
        # The size alone would miss a file that was emptied and has grown again.
        if status.st_size < end or self._read(start, len(opening)) != opening:
            return FileState.NEW
        return FileState.UNCHANGED if status.st_size == end else FileState.SHARED

    def close(self) -> None:
        self._file.close()

    def _was_moved(self) -> bool:
        held = os.fstat(self._file.fileno())
        try:
            return not os.path.samestat(held, self._path.stat())
        except FileNotFoundError:
            return True

    def _read(self, start: int, count: int) -> bytes:
        self._file.seek(start)
        return self._file.read(count)

    def _write(self, data: bytes) -> None:
        status = os.fstat(self._file.fileno())
        start = status.st_size if stat.S_ISREG(status.st_mode) else 0
        # A writer that died, or a full disk, may have left half a line. It must not swallow this one.
        if start and self._read(start - 1, 1) != b"\n":
            data = b"\n" + data
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
        self._last_line = _WrittenLine(start, start + len(data), data[:_OPENING_BYTES])


def _open_private(path: Path) -> io.FileIO:
    file = io.FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, _PRIVATE))
    mode = os.fstat(file.fileno()).st_mode
    # A device, such as /dev/null, is not ours to change.
    if stat.S_ISREG(mode) and stat.S_IMODE(mode) != _PRIVATE:
        try:
            path.chmod(_PRIVATE)
        except OSError as error:
            file.close()
            raise OSError(error.errno, f"it cannot be made private ({error.strerror})") from None
    return file


@contextmanager
def _locked(file: io.FileIO) -> Iterator[None]:
    # Not every system can lock a pipe or a terminal.
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        yield
        return
    _set_lock(file, held=True)
    try:
        yield
    finally:
        _set_lock(file, held=False)


def _set_lock(file: io.FileIO, *, held: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        file.seek(_WINDOWS_LOCK_OFFSET)
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if held else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)
