"""What the sources that follow one session in an agent's database have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any, Generic, TypeVar

from inspector.ingest.sources.files import FileStatus, TraceFile
from inspector.ingest.sources.protocol import Entry
from inspector.ingest.sources.sqlite_file import snapshot, write_status

_Row = TypeVar("_Row")


class DatabaseSource(ABC, Generic[_Row]):
    """New rows are fetched all at once and decoded one by one, so that loading can pause with no snapshot open."""

    can_pause = True

    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.offset = 0
        self.unfinished = False
        self._waiting: deque[tuple[_Row, int]] = deque()
        """Each with its size."""
        self._size = 0
        self._status: tuple[FileStatus, ...] = ()
        self._was_rewritten = False
        """Rows that have been read no longer hold."""

    @abstractmethod
    def _fetch_news(self, database: Connection) -> None:
        """Call `_add` for each new row, or else set `_was_rewritten`."""

    @abstractmethod
    def _decoded(self, row: _Row) -> Any:
        """Its record, or the `RecordError` for it."""

    def entries(self) -> Iterator[Entry]:
        if not self._waiting:
            self._look()
        while self._waiting:
            row, size = self._waiting.popleft()
            self.offset += size
            yield None, self._decoded(row)

    def size(self) -> int:
        return self._size

    def was_replaced(self) -> bool:
        return self._was_rewritten or self.file.is_outdated()

    def _look(self) -> None:
        status = write_status(self.file)
        if status == self._status or self._was_rewritten:
            return
        with snapshot(self.file) as database:
            self._fetch_news(database)
        self._status = status

    def _add(self, row: _Row, size: int) -> None:
        self._waiting.append((row, size))
        self._size += size
