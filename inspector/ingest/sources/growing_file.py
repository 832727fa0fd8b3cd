"""A file of JSON lines that may still be growing. Loading is tailing from byte 0."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from inspector.ingest.json_values import RecordError
from inspector.ingest.sources.local_file import LocalFile, open_file, value_or_error
from inspector.ingest.sources.protocol import Entry

MAX_LINE_BYTES = 128 << 20
"""Far above the largest request that a provider takes, and still safe to hold in memory."""


class GrowingFile(LocalFile):
    can_pause = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._line_number = 0
        self._is_mid_line = False
        """The last read ended before its line did."""
        self._is_discarding = False
        """That line has been reported as unreadable, so the rest of it is passed over."""

    def entries(self) -> Iterator[Entry]:
        with open_file(self.path) as file:
            self.unfinished = False
            file.seek(self.offset)
            try:
                yield from self._lines(file)
            finally:
                self._last_read = self._state(file)

    def _lines(self, file: BinaryIO) -> Iterator[Entry]:
        # One byte for the line's end, and one to show that a line is over the limit.
        while line := file.readline(MAX_LINE_BYTES + 2):
            has_ended = line.endswith(b"\n")
            if self._is_discarding or line.isspace():
                self._pass(line, has_ended)
                continue
            value: Any
            if len(line) - has_ended > MAX_LINE_BYTES:
                value = RecordError(f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
            else:
                value = value_or_error(line)
                if not has_ended and isinstance(value, RecordError) and _may_become_a_record(line):
                    self.unfinished = True
                    return
            self._is_discarding = isinstance(value, RecordError)
            self._pass(line, has_ended)
            yield self._line_number, value

    def _pass(self, line: bytes, has_ended: bool) -> None:
        """Move on over a line, or over as much of one as there is."""
        if not self._is_mid_line:
            self._line_number += 1
        self._is_mid_line = not has_ended
        if has_ended:
            self._is_discarding = False
        self.offset += len(line)


def _may_become_a_record(start: bytes) -> bool:
    first_character = start.lstrip(codecs.BOM_UTF8 + b" \t\r")[:1]
    return first_character in (b"", b"{", b"[")
