"""A file that is one JSON value, and so must be read all at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, RecordError, as_dict
from inspector.ingest.sources.files import FileStatus, TraceFile
from inspector.ingest.sources.local_file import FileState, LocalFile
from inspector.ingest.sources.protocol import Entry
from inspector.ingest.sources.values import records_in_a_row, value_or_error


class WholeDocument(LocalFile):
    can_pause = False

    def __init__(self, file: TraceFile) -> None:
        super().__init__(file)
        self.goes_on_in: Callable[[Json], bool] | None = None
        """Set for a document that its client writes anew. A version that passes is given as one more record."""
        self._is_another = False

    def has_changed(self) -> bool:
        """Since it was last looked at. One that is gone for the moment has not."""
        return self._last_read is None or self.file.status() not in (self._last_read.status, FileStatus())

    def entries(self) -> Iterator[Entry]:
        is_rewritten = self.offset > 0
        if is_rewritten and not (self.goes_on_in and self.has_changed()):
            return
        status = self.file.status()
        with self.file.open() as stream:
            if status.size > self.file.max_document_bytes:
                raise InspectorError(
                    f"{self.file.name} is one JSON document of over {self.file.max_document_bytes >> 20:,} MiB;"
                    " save it uncompressed, with one record a line"
                )
            content = stream.read(status.size)
            records = records_in(content)
            if is_rewritten and not records:
                records = None  # The client has emptied the file, and is about to write it.
            self.unfinished = records is None
            if records is not None:
                self.offset = len(content)
            self._last_read = self._state(stream, status)
        del content  # It is as large as the file, and this generator lives while the records are read.
        if records is None:
            return
        if is_rewritten and not self._is_next_version(records):
            self._is_another = True
        if not self._is_another:
            yield None, records

    def _is_next_version(self, records: list[Any]) -> bool:
        return len(records) == 1 and self.goes_on_in is not None and self.goes_on_in(as_dict(records[0]))

    def was_replaced(self) -> bool:
        if self.goes_on_in:
            return self._is_another or self.file.is_outdated()
        return super().was_replaced()

    def _differs(self, before: FileState, now: FileState) -> bool:
        """A document cannot grow: any change makes it another one."""
        return now != before


def records_in(content: bytes) -> list[Any] | None:
    """None for a document that is not all there."""
    value = value_or_error(content.decode("utf-8-sig", "replace"))
    if not isinstance(value, RecordError):
        return value if isinstance(value, list) else [value]
    records, length = records_in_a_row(content)
    return None if content[length:].strip() else records
