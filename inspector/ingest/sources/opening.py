"""Choosing the source for a file, and looking at a file's start without reading it all."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, RecordError
from inspector.ingest.sources.conversion import unpacked, with_plain_lines
from inspector.ingest.sources.document import WholeDocument, records_in
from inspector.ingest.sources.files import MAX_LINE_BYTES, TraceFile, disk_file, is_sqlite
from inspector.ingest.sources.growing_file import GrowingFile
from inspector.ingest.sources.protocol import Entry, RecordSource
from inspector.ingest.sources.temporary_copy import TemporaryCopy
from inspector.ingest.sources.values import value_or_error
from inspector.model.patterns import lazy_pattern

# How much of a file is looked at to tell how it is laid out.
_START_BYTES = 4096
# An array, or an object whose first line is left open.
_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{(?:[^\n]{0,200}[{\[,])?[ \r]*\n)")
_HAR_START = lazy_pattern(r'\ufeff?\{\s*"log"\s*:\s*\{')
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?+\s*+[^\n]*+")
# A line with no indent, unless it is the bracket that ends the file.
_UNINDENTED_LINE = re.compile(rb"\n(?![}\]]\s*+\Z)\S")
_UP_TO_FIRST_MESSAGE = lazy_pattern(r'(?s)\{.*?\n  "messages": \[.*?\n    \}')

# Enough to get past an agent's opening bookkeeping to the first prompt, and little enough to do for thousands of files.
_PEEK_BYTES = 256 << 10
_PEEK_RECORDS = 60


class FileStart(Struct, frozen=True, kw_only=True):
    content: bytes
    records: list[Json]
    is_cut: bool
    """The file is longer than what was read, so `records` may lack even the first."""


def open_source(file: TraceFile) -> RecordSource:
    """The source that suits an unpacked file as it is now. If the file cannot be read, reading the source says why."""
    file = with_plain_lines(file)
    return WholeDocument(file) if _is_document(file) else GrowingFile(file)


def open_database(file: TraceFile) -> RecordSource | None:
    """None unless it is a database of a kind that is read."""
    if not is_sqlite(file):
        return None
    from inspector.ingest.sources.databases import kind_of

    kind = kind_of(file)
    return kind.source(file) if kind else None


def _is_document(file: TraceFile) -> bool:
    start = file.start(_START_BYTES)
    size = file.size()
    if not _DOCUMENT_START.match(start):
        # Some proxies write a HAR on one line, however long.
        return size > MAX_LINE_BYTES and _HAR_START.match(start.decode(errors="replace")) is not None
    is_too_large = size > file.max_document_bytes
    content = file.start(MAX_LINE_BYTES if is_too_large else size)
    first_line = _FIRST_LINE.match(content)
    unindented = _UNINDENTED_LINE.search(content, first_line.end()) if first_line else None
    if first_line is None or unindented is None:
        return True
    # These may be records in a row, or one document with little or no indent. Only parsing can tell.
    if is_too_large or not isinstance(value_or_error(first_line[0]), RecordError):
        return False
    if unindented.start() == first_line.end():
        return records_in(content) is not None
    return not isinstance(value_or_error(content), RecordError)


def peek(path: Path) -> FileStart:
    """The first records that can be read cheaply. There are none if the file cannot be read."""
    file = disk_file(path)
    if is_sqlite(file):
        return FileStart(content=b"", records=_first_in_database(file), is_cut=False)
    content = unpacked(file, up_to=_PEEK_BYTES).start(_PEEK_BYTES)
    start = TemporaryCopy(str(path))
    start.fill([content])
    entries = islice(open_source(start).entries(), _PEEK_RECORDS)
    records = _objects_in(entries)[:_PEEK_RECORDS]
    is_cut = len(content) == _PEEK_BYTES
    if is_cut and not records:
        records = _start_of_document(content)
    return FileStart(content=content, records=records, is_cut=is_cut)


def _first_in_database(file: TraceFile) -> list[Json]:
    from inspector.ingest.sources.databases import kind_of

    try:
        kind = kind_of(file)
        return kind.first_records(file) if kind else []
    except InspectorError:
        return []


def _start_of_document(content: bytes) -> list[Json]:
    """An agent's indented document up to its first message, closed there."""
    found = _UP_TO_FIRST_MESSAGE.match(content.decode("utf-8-sig", "replace"))
    return _objects_in([(None, value_or_error(found[0] + "]}"))]) if found else []


def _objects_in(entries: Iterable[Entry]) -> list[Json]:
    objects: list[Json] = []
    for _, value in entries:
        items = value if isinstance(value, list) else [value]
        objects += [item for item in items if isinstance(item, dict)]
    return objects
