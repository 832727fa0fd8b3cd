"""Choosing the source for a path, and looking at a file's start without reading it all."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json
from inspector.ingest.sources.document import (
    MAX_DOCUMENT_BYTES,
    START_BYTES,
    WholeDocument,
    entries_in,
    has_plain_lines,
)
from inspector.ingest.sources.growing_file import GrowingFile
from inspector.ingest.sources.local_file import open_file, size_of, value_or_error
from inspector.ingest.sources.protocol import RecordSource

# An array, or an object whose first line is left open.
_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{(?:[^\n]{0,200}[{\[,])?[ \r]*\n)")
_UNINDENTED_SECOND_LINE = re.compile(rb"(?:\xef\xbb\xbf)?+\s*+[^\n]*+\n[^ \t]")

# Enough to get past an agent's opening bookkeeping to the first prompt, and little enough to do for thousands of files.
_PEEK_BYTES = 256 << 10
_PEEK_RECORDS = 60


class FileStart(Struct, frozen=True, kw_only=True):
    records: list[Json]
    is_cut: bool
    """The file is longer than what was read, so `records` may lack even the first."""


def open_source(path: Path) -> RecordSource:
    """The source that suits the file as it is now. If the file cannot be read, reading the source says why."""
    try:
        is_document = _is_document(path)
    except InspectorError:
        is_document = False
    return WholeDocument(path) if is_document else GrowingFile(path)


def _is_document(path: Path) -> bool:
    with open_file(path) as file:
        start = file.read(START_BYTES)
        if not has_plain_lines(start):
            return True
        if not _DOCUMENT_START.match(start):
            return False
        if size_of(path) > MAX_DOCUMENT_BYTES:
            return True
        content = start + file.read()
    if _UNINDENTED_SECOND_LINE.match(content):
        # These may be JSON lines of which the first is an array, or is broken. Only parsing can tell.
        return entries_in(content) is not None
    return True


def peek(path: Path) -> FileStart:
    """The first records that can be read cheaply. There are none if the file cannot be read."""
    try:
        with open_file(path) as file:
            content = file.read(_PEEK_BYTES)
    except InspectorError:
        return FileStart(records=[], is_cut=False)
    is_cut = len(content) == _PEEK_BYTES
    start = content[:START_BYTES]
    entries = None
    if not has_plain_lines(start) or _DOCUMENT_START.match(start):
        entries = entries_in(content)
    if entries is None:
        lines = content.split(b"\n", _PEEK_RECORDS)[:_PEEK_RECORDS]
        values = [value_or_error(line) for line in lines]
    else:
        values = [value for _, value in entries]
    return FileStart(records=_objects_in(values)[:_PEEK_RECORDS], is_cut=is_cut)


def _objects_in(values: list[Any]) -> list[Json]:
    objects: list[Json] = []
    for value in values:
        items = value if isinstance(value, list) else [value]
        objects += [item for item in items if isinstance(item, dict)]
    return objects
