"""A file that is one JSON value, and so must be read all at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from inspector.errors import InspectorError
from inspector.ingest.json_values import RecordError
from inspector.ingest.sources.local_file import FileState, LocalFile
from inspector.ingest.sources.protocol import Entry
from inspector.ingest.sources.values import records_in_a_row, value_or_error


class WholeDocument(LocalFile):
    can_pause = False

    def entries(self) -> Iterator[Entry]:
        if self.offset:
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
            self.unfinished = records is None
            if records is not None:
                self.offset = len(content)
            self._last_read = self._state(stream, status)
        del content  # It is as large as the file, and this generator lives while the records are read.
        if records is not None:
            yield None, records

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
