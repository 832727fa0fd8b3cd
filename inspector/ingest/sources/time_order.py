"""A file of JSON lines that is read in the order of its lines' times.

A logger writes a line as its call ends, so a slow call lands after those that began later.
"""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from io import BufferedReader
from itertools import pairwise
from time import monotonic
from typing import BinaryIO, NamedTuple, cast

from inspector.ingest.json_values import RecordError, encode
from inspector.ingest.sources.files import MAX_LINE_BYTES, TraceFile
from inspector.ingest.sources.growing_file import GrowingFile, indented_record, is_left_open
from inspector.ingest.sources.protocol import Entry
from inspector.ingest.sources.values import records_in_a_row, value_or_error

TimeOfLine = Callable[[bytes], float | None]

# A followed file is read again no sooner than this rate allows. Reading is about ten times as fast, so it takes a
# small share of the time however many lines come late.
_REREAD_BYTES_PER_SECOND = 5 << 20
_LEAST_SECONDS_BETWEEN_REREADS = 1
_BEFORE_A_RECORD = BOM_UTF8 + b" \t"


class _Line(NamedTuple):
    time: float
    number: int
    bounds: tuple[int, int]


class InTimeOrder(GrowingFile):
    """What the file holds at the first read comes by time. Only the lines' places are kept in memory for that.

    Lines that are added later come at once. If one of them is late, the file soon counts as replaced.
    """

    def __init__(self, file: TraceFile, time_of: TimeOfLine) -> None:
        super().__init__(file)
        self._time_of = time_of
        self._opened = monotonic()
        self._is_scanned = False
        self._waiting: list[_Line] = []
        """Scanned lines that are still to come, the next one last. Empty if the file is in order as it is."""
        self._line_after_scan = 1
        self._scanned_bytes = 0
        self._latest_time = 0.0
        self._has_late_line = False

    def go_on_from(self, as_written: GrowingFile) -> bool:
        """Start where that reading stands, to spare parsing its lines again. False if the file is out of order."""
        with self.file.open() as stream:
            self._scan(stream)
        if self._waiting:
            return False
        self.offset = as_written.offset
        self._line_number = as_written._line_number
        return True

    def was_replaced(self) -> bool:
        pause = max(self.offset / _REREAD_BYTES_PER_SECOND, _LEAST_SECONDS_BETWEEN_REREADS)
        if self._has_late_line and monotonic() >= self._opened + pause:
            return True
        return super().was_replaced()

    def _lines(self, file: BinaryIO) -> Iterator[Entry]:
        if not self._is_scanned:
            self._scan(file)
        while self._waiting:
            yield self._next_waiting(file)
        file.seek(self.offset)
        for number, value in super()._lines(file):
            if self.offset > self._scanned_bytes and type(value) is dict:
                self._note_time(self._time_of(encode(value)))
            yield number, value

    def _scan(self, file: BinaryIO) -> None:
        """A line without a time stays behind the line before it."""
        self._is_scanned = True
        lines = []
        time = 0.0
        while line := file.readline(MAX_LINE_BYTES):
            has_ended = line.endswith(b"\n")
            start = self._scanned_bytes
            number = self._line_after_scan
            is_indented = is_left_open(line) and line.lstrip(_BEFORE_A_RECORD).startswith((b"{", b"["))
            if is_indented:
                line, has_ended = indented_record(file, line)
                file.seek(start + len(line))
            if not has_ended and isinstance(value_or_error(line), RecordError):
                break  # It is half-written or too long, which the plain reading deals with.
            self._scanned_bytes += len(line)
            self._line_after_scan += line.count(b"\n") if is_indented else has_ended
            if not line.isspace():
                time = self._time_of(_on_one_line(line) if is_indented else line) or time
                lines.append(_Line(time, number, (start, self._scanned_bytes)))
            if not has_ended:
                break
        self._latest_time = max((each.time for each in lines), default=0.0)
        if any(later.time < earlier.time for earlier, later in pairwise(lines)):
            self._waiting = sorted(lines, reverse=True)

    def _next_waiting(self, file: BinaryIO) -> Entry:
        _, number, (start, end) = self._waiting.pop()
        file.seek(start)
        # A plain read would fill the file's whole buffer anew at every jump.
        content = b""
        while part := cast(BufferedReader, file).read1(end - start - len(content)):
            content += part
        self.offset += end - start
        if not self._waiting:
            self.offset = self._scanned_bytes
            self._line_number = self._line_after_scan
        value = value_or_error(content)
        if isinstance(value, RecordError):
            records, length = records_in_a_row(content)
            if not content[length:].strip():
                value = records
        return number, value

    def _note_time(self, time: float | None) -> None:
        if time is None:
            return
        if time < self._latest_time:
            self._has_late_line = True
        self._latest_time = max(self._latest_time, time)


def _on_one_line(indented: bytes) -> bytes:
    value = value_or_error(indented)
    return b"" if isinstance(value, RecordError) else encode(value)
