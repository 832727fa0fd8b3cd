"""A file that must be read all at once: one JSON value, or lines that are in UTF-16 or end in CR."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from inspector.errors import InspectorError
from inspector.ingest.json_values import RecordError
from inspector.ingest.sources.local_file import FileState, LocalFile, open_file, value_or_error
from inspector.ingest.sources.protocol import Entry

MAX_DOCUMENT_BYTES = 1 << 30
"""Parsed, a document takes several times its size in memory."""
START_BYTES = 4096
"""How much of a file is looked at to tell how it is laid out."""

_LINE_END = re.compile("\r\n?|\n")


class WholeDocument(LocalFile):
    can_pause = False

    def entries(self) -> Iterator[Entry]:
        if self.offset:
            return
        with open_file(self.path) as file:
            if self.size() > MAX_DOCUMENT_BYTES:
                raise InspectorError(f"{self.path} is one JSON document of over 1 GiB; save it with one record a line")
            content = file.read()
            entries = entries_in(content)
            self.unfinished = entries is None
            if entries is not None:
                self.offset = len(content)
            self._last_read = self._state(file)
        del content  # It is as large as the file, and this generator lives while the records are read.
        yield from entries or ()

    def _differs(self, before: FileState, now: FileState) -> bool:
        """A document cannot grow: any change makes it another one."""
        return now != before or now.size != self.offset


def has_plain_lines(start: bytes) -> bool:
    """Whether a file that starts like this is UTF-8 with lines that end in LF."""
    return json.detect_encoding(start).startswith("utf-8") and b"}\r{" not in start


def entries_in(content: bytes) -> Iterator[Entry] | None:
    """None for a document that is not all there."""
    text = content.decode(json.detect_encoding(content), "replace")
    value = value_or_error(text)
    if not isinstance(value, RecordError):
        records = value if isinstance(value, list) else [value]
        return iter([(None, records)])
    if has_plain_lines(content[:START_BYTES]):
        return None
    lines = enumerate(_LINE_END.split(text), start=1)
    return ((number, value_or_error(line)) for number, line in lines if line.strip())
