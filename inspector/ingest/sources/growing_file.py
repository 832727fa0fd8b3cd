"""A file of records that may still be growing. Loading is tailing from byte 0.

Mostly a line is a record. Only where a line is not JSON is it tried as the start of an indented record, or as several.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import Any, BinaryIO

from inspector.ingest.json_values import ProseError, RecordError
from inspector.ingest.sources.files import MAX_LINE_BYTES, TraceFile
from inspector.ingest.sources.local_file import LocalFile
from inspector.ingest.sources.protocol import Entry
from inspector.ingest.sources.values import records_in_a_row, value_or_error
from inspector.model.patterns import lazy_pattern

_INDENTS = b" \t\r\n"
_OPENING = (b"{", b"[")
_CLOSING = (b"}", b"]")
# Room for the spaces that may trail a line, without copying all of a long one.
_LINE_END_BYTES = 64
# A piece of a record starts one or has a key. A crash leaves zeros in its place.
_SIGN_OF_A_RECORD = lazy_pattern(r'\A[ \t]*\{|\A\[\s*\Z|":|\x00')


class GrowingFile(LocalFile):
    can_pause = True

    def __init__(self, file: TraceFile) -> None:
        super().__init__(file)
        self._line_number = 1
        """Of the line that `offset` is in."""
        self._is_discarding = False
        """That line has been reported as unreadable, so the rest of it is passed over."""

    def entries(self) -> Iterator[Entry]:
        status = self.file.status()
        with self.file.open() as stream:
            self.unfinished = False
            stream.seek(self.offset)
            try:
                yield from self._lines(stream)
            finally:
                self._last_read = self._state(stream, status)

    def _lines(self, stream: BinaryIO) -> Iterator[Entry]:
        # One byte for the line's end, and one to show that a line is over the limit.
        while line := stream.readline(MAX_LINE_BYTES + 2):
            number = self._line_number
            if self._is_discarding or line.isspace():
                self._pass(line)
                continue
            value: Any
            if len(line) > MAX_LINE_BYTES and len(line.removesuffix(b"\n")) > MAX_LINE_BYTES:
                value = _too_long()
                self._discard(line)
            elif isinstance(value := value_or_error(line), RecordError):
                value = self._unusual(stream, line, value)
                if self.unfinished:
                    return
                stream.seek(self.offset)
                if isinstance(value, RecordError) and not _SIGN_OF_A_RECORD.search(line.decode("latin-1")):
                    value = ProseError(str(value))
            else:
                self._pass(line)
            yield number, value

    def _unusual(self, stream: BinaryIO, line: bytes, error: RecordError) -> Any:
        """Pass over what starts on a line that is no JSON value, and return its value. Or else set `unfinished`."""
        first_character = line.lstrip(codecs.BOM_UTF8 + _INDENTS)[:1]
        if first_character and first_character not in _OPENING:
            self._discard(line)
            return error
        has_ended = line.endswith(b"\n")
        content = line
        value: Any = error
        if is_left_open(line):
            content, has_ended = indented_record(stream, line)
            value = _too_long() if len(content) > MAX_LINE_BYTES else value_or_error(content)
        if isinstance(value, RecordError) and len(content) <= MAX_LINE_BYTES:
            records, length = records_in_a_row(content)
            if length:
                content = content[:length]
                value = records
            elif not has_ended:
                self.unfinished = True
                return None
        self.offset += len(content)
        self._line_number += content.count(b"\n")
        return value

    def _pass(self, line: bytes) -> None:
        """Move on over a line, or over as much of one as there is."""
        self.offset += len(line)
        if line.endswith(b"\n"):
            self._line_number += 1
            self._is_discarding = False

    def _discard(self, line: bytes) -> None:
        self._is_discarding = True
        self._pass(line)


def is_left_open(line: bytes) -> bool:
    """Whether a whole line may be the first of an indented record."""
    return line.endswith(b"\n") and line[-_LINE_END_BYTES:].rstrip().endswith((*_OPENING, b","))


def indented_record(stream: BinaryIO, first_line: bytes) -> tuple[bytes, bool]:
    """All up to the next line with no indent, with the bracket that this starts with; and whether that line came."""
    content = bytearray(first_line)
    while len(content) <= MAX_LINE_BYTES and (line := stream.readline(MAX_LINE_BYTES + 2)):
        if line[0] not in _INDENTS:
            if line.startswith(_CLOSING):
                content.append(line[0])
            return bytes(content), True
        content += line
    return bytes(content), False


def _too_long() -> RecordError:
    return RecordError(f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
