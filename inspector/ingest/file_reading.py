"""Feeding one file's records to the reader of its format."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspector.errors import InspectorError
from inspector.ingest.builder import Builder
from inspector.ingest.formats.belonging import Belonging
from inspector.ingest.formats.reader import Reader
from inspector.ingest.formats.refused import SIGNATURE_BYTES, RefusedError, RefusedFormat, refused_by_start
from inspector.ingest.formats.registry import FormatChoice
from inspector.ingest.json_values import Json, ProseError, RecordError
from inspector.ingest.sources.conversion import unpacked
from inspector.ingest.sources.document import WholeDocument
from inspector.ingest.sources.files import TraceFile, is_sqlite
from inspector.ingest.sources.growing_file import GrowingFile
from inspector.ingest.sources.opening import open_database, open_source
from inspector.ingest.sources.protocol import RecordSource
from inspector.ingest.sources.time_order import InTimeOrder

INTERNAL_ERROR = "an internal error of the inspector, not a fault in the file"

# A file that has shown no known format in this many records is not going to, and may be a huge log of something else.
_GIVE_UP_AFTER_RECORDS = 5000
# Each skipped line is kept in memory, and far fewer than this say all that there is to say.
_MAX_SKIPPED = 100_000
_NOT_AN_OBJECT = "not a JSON object"
_PACKAGE = Path(__file__).parent.parent


class UnknownFormatError(Exception):
    """So much of the file is in no known format that reading on is of no use."""


class FileReading:
    """One file on its way into a trace. A record that cannot be used is listed as skipped, and reading goes on."""

    def __init__(self, path: Path, file: TraceFile, builder: Builder, reader: Reader | None = None) -> None:
        """`reader` is given for a companion file. Otherwise the content decides."""
        self.reader = reader
        self.waiting: list[tuple[int | None, Json]] = []
        """The records that came before the format was known, with their lines."""
        self.belonging = Belonging(type(reader)) if reader else None
        self.file = file
        self._builder = builder
        self._choice = FormatChoice()
        self._reason_prefix = f"{path.name}: " if reader else ""
        self._records_without_format = 0
        self._early_prose: set[int | None] = set()
        """The lines of it that came before the format was known."""
        self._has_told_damage = False
        self._has_given_up = False
        self._refused_by_start: RefusedFormat | None = None
        self.source = self._open()

    def _open(self) -> RecordSource:
        self._size_when_opened = self.file.size()
        file = unpacked(self.file)
        database = open_database(file)
        self._refused_by_start = None if database else refused_by_start(file.start(SIGNATURE_BYTES))
        if database:
            return database
        # Choosing a source may convert the whole file, which is wasted on one that is refused.
        return GrowingFile(file) if self._refused_by_start else open_source(file)

    def may_have_news(self) -> bool:
        has_untold_damage = self.source.file.damage is not None and not self._has_told_damage
        is_rewritten = isinstance(self.source, WholeDocument) and self.source.has_changed()
        return has_untold_damage or is_rewritten or self.source.size() > self.source.offset

    def read(self, deadline: float) -> bool:
        """Take in new records until `time.monotonic()` passes the deadline. True if it stopped for that reason."""
        if self._has_given_up:
            return False
        # The file may have been too short to show which kind of source it needs. A new database gets its tables
        # in a second file, and so does not grow.
        may_be_new_database = self._refused_by_start and is_sqlite(self.file)
        if not self.source.offset and (may_be_new_database or self.file.size() != self._size_when_opened):
            self.source = self._open()
        if self.reader is None:
            self._refuse_if_known()
        source = self.source
        has_more = self._read_entries(deadline)
        if self.source is not source:
            has_more = self._read_entries(deadline)
        damage = self.source.file.damage
        if damage and not has_more and not self._has_told_damage:
            self._has_told_damage = True
            self._skip(None, damage)
        if self.reader and not has_more:
            self._guarded(self.reader.caught_up)
            if isinstance(self.source, WholeDocument):
                self.source.goes_on_in = self.reader.version_check()
        return has_more

    def _refuse_if_known(self) -> None:
        if refused := self._refused_by_start or self._choice.refused:
            raise RefusedError(self.file.name, refused)

    def _read_entries(self, deadline: float) -> bool:
        skipped = self._builder.trace.skipped
        for line, value in self.source.entries():
            if type(value) is dict:
                if self.reader is None:
                    self._look_for_format(value, line)
                    if self._change_to_time_order(value, line):
                        return True
                self._take(value, line)
            elif type(value) is list:
                self._take_together(value, line)
            elif isinstance(value, RecordError):
                self._skip_unreadable(value, line)
            else:
                self._skip(line, _NOT_AN_OBJECT)
            if self.reader is None:
                self._refuse_if_known()
                self._records_without_format += 1
                if self._records_without_format > _GIVE_UP_AFTER_RECORDS:
                    raise UnknownFormatError
            if len(skipped) > _MAX_SKIPPED:
                self._has_given_up = True
                self._skip(line, f"over {_MAX_SKIPPED:,} lines were skipped; the rest was not read")
                return False
            if self.source.can_pause and time.monotonic() > deadline:
                return True
        return False

    def flush(self) -> None:
        if self.reader:
            self._guarded(self.reader.finish)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self._skip_for(error, None)

    def _change_to_time_order(self, first: Json, line: int | None) -> bool:
        """Only if the format, just found by this record, asks for it. No turn has been made yet."""
        clock = self.reader.line_clock(first) if self.reader else None
        if clock is None or not isinstance(self.source, GrowingFile):
            return False
        as_written = self.source
        self.source = by_time = InTimeOrder(as_written.file, clock)
        if by_time.go_on_from(as_written):
            self._take(first, line)
        else:
            self._builder.trace.skipped.clear()  # It starts over.
        return True

    def _take(self, record: Json, line: int | None) -> None:
        if self.reader is None:
            self.waiting.append((line, record))
        elif self._belongs(record, line):
            self._feed(self.reader, record, line)

    def _skip_unreadable(self, error: RecordError, line: int | None) -> None:
        if isinstance(error, ProseError):
            if self.reader is None:
                self._early_prose.add(line)
            elif self.reader.shares_output:
                return
        self._skip(line, str(error))

    def _belongs(self, record: Json, line: int | None) -> bool:
        try:
            if self.belonging:
                self.belonging.check(record)
        except Exception as error:
            self._skip_for(error, line)
            return False
        return True

    def _feed(self, reader: Reader, record: Json, line: int | None) -> None:
        try:
            reader.feed(record, line)
        except Exception as error:
            self._skip_for(error, line)

    def _take_together(self, items: list[Any], line: int | None) -> None:
        records = [item for item in items if type(item) is dict]
        if len(records) < len(items):
            self._skip(line, _NOT_AN_OBJECT)
        for record in records:
            if self.reader is None:
                self._look_for_format(record, line)
        if self.reader is None:
            self.waiting += [(line, record) for record in records]
            return
        records = [record for record in records if self._belongs(record, line)]
        try:
            records = self.reader.in_order(records)
        except Exception as error:
            self._skip_for(error, line)  # They can still be tried in the order that they have.
        for record in records:
            self._feed(self.reader, record, line)

    def _look_for_format(self, record: Json, line: int | None) -> None:
        try:
            found = self._choice.after(record)
        except Exception as error:
            self._skip_for(error, line)
            self._choice = FormatChoice()  # Or the same record would spoil every later choice.
            return
        if found:
            self._start(found)

    def _start(self, reader: type[Reader]) -> None:
        trace = self._builder.trace
        trace.learn(format=reader.name)
        self.reader = reader(self._builder)
        self.belonging = Belonging(reader)
        if reader.shares_output:
            trace.skipped[:] = [each for each in trace.skipped if each.line not in self._early_prose]
        for line, record in self.waiting:
            self._take(record, line)
        self.waiting = []
        self._choice = FormatChoice()  # The old one holds the first records, which may be large.
        trace.skipped.sort(key=lambda skipped: skipped.line or 0)

    def _skip_for(self, error: Exception, line: int | None) -> None:
        """Only a `RecordError` blames the file. An `InspectorError` concerns the whole run, and ends it."""
        if isinstance(error, InspectorError):
            raise error
        if isinstance(error, RecordError):
            self._skip(line, str(error))
        else:
            # The exception's own message is left out, because it may quote the trace.
            self._skip(line, f"{INTERNAL_ERROR} ({type(error).__name__} at {_place_in_our_code(error)})")

    def _skip(self, line: int | None, reason: str) -> None:
        self._builder.skip(line, self._reason_prefix + reason)


def _place_in_our_code(error: Exception) -> str:
    """The innermost line of this package that the exception passed through."""
    import traceback

    place = ""
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        if file.is_relative_to(_PACKAGE):
            place = f"{file.relative_to(_PACKAGE.parent).as_posix()}:{line_number}"
    return place
