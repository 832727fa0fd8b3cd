"""The bytes of a trace, wherever they are kept."""

from __future__ import annotations

import os
import stat
from abc import ABC, abstractmethod
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from inspector.errors import InspectorError

MAX_LINE_BYTES = 128 << 20
"""Far above the largest request that a provider takes, and still safe to hold in memory."""
MAX_DOCUMENT_BYTES = 1 << 30
"""Parsed, a document takes several times its size in memory."""
BUFFER_BYTES = 1 << 20
"""Records are often tens of kilobytes long, so the default buffer would be refilled several times for each."""
COMPRESSED_ENDINGS = (".gz", ".zst")
"""Only for finding files. The content says whether one is compressed."""
JSONL_ENDINGS = tuple(".jsonl" + packing for packing in ("", *COMPRESSED_ENDINGS))
_SQLITE_START = b"SQLite format 3\0"


class FileStatus(Struct, frozen=True, kw_only=True):
    inode: int = 0
    size: int = 0
    modified_ns: int = 0


class TraceFile(ABC):
    """Bytes that can be read any number of times, and that may still grow."""

    def __init__(self, name: str) -> None:
        self.name = name
        """As messages give it."""
        self.max_document_bytes = MAX_DOCUMENT_BYTES
        self.damage: str | None = None
        """Why this is not all that there should be."""
        self.has_ended = False
        """It is certain that nothing more will come."""
        self.session: str | None = None
        """Which one is meant, in a database that holds several."""
        self.remark: str | None = None
        """What the user should know about the part of it that is read."""

    @abstractmethod
    def open(self) -> BinaryIO:
        """A seekable reader of its own. Raises `InspectorError` if there can be none."""

    @abstractmethod
    def status(self) -> FileStatus: ...

    def is_outdated(self) -> bool:
        """Whether this was made from a file that has changed since."""
        return False

    def size(self) -> int:
        return self.status().size

    def start(self, length: int) -> bytes:
        """The first bytes. There are none if the file cannot be read."""
        try:
            with self.open() as stream:
                return stream.read(length)
        except InspectorError:
            return b""


class DiskFile(TraceFile):
    """It is opened anew for each read, so that a file which takes its place is noticed."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.path = path

    def open(self) -> BinaryIO:
        try:
            mode = self.path.stat().st_mode
            if stat.S_ISREG(mode):
                return self.path.open("rb", buffering=BUFFER_BYTES)
            if stat.S_ISDIR(mode):
                os.scandir(self.path).close()  # That it may not be listed says more than that it is a folder.
        except OSError as error:
            raise InspectorError(f"cannot read {self.name}: {error.strerror}") from None
        what = "a folder" if stat.S_ISDIR(mode) else "neither a file nor a pipe"
        raise InspectorError(f"{self.name} is {what}; name a trace file")

    def status(self) -> FileStatus:
        """All zero for a file that is not there."""
        try:
            status = self.path.stat()
        except OSError:
            return FileStatus()
        return FileStatus(inode=status.st_ino, size=status.st_size, modified_ns=status.st_mtime_ns)


def disk_file(path: Path) -> DiskFile:
    """One session in a database has the path DATABASE/ID."""
    database = DiskFile(path.parent)
    if not is_sqlite(database):
        return DiskFile(path)
    database.name = str(path)
    database.session = path.name
    return database


def is_sqlite(file: TraceFile) -> bool:
    return file.start(len(_SQLITE_START)) == _SQLITE_START
