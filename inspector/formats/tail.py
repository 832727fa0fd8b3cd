"""Records from a file that may still be growing. Loading is tailing from byte 0."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from inspector.errors import InspectorError
from inspector.formats.values import RecordError, decode

MAX_LINE = 128 << 20
_BUFFER = 1 << 20
_FINGERPRINT = 256
# An array, or an object whose first line is left open.
_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{(?:[^\n]{0,200}[{\[,])?[ \r]*\n)")
_TOO_LONG = f"longer than the limit of {MAX_LINE >> 20} MiB"


class Document(NamedTuple):
    """A whole file that is one JSON value."""

    value: Any


class Tail:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.unfinished = False
        """Whether a half-written last line is being waited for."""
        self._line = 0
        self._mid_line = False
        self._skipping = False
        self.whole = False
        self._seen: tuple[int, int, bytes] | None = None

    @property
    def modified(self) -> float:
        """When the file was last written, as of the last read."""
        return self._seen[1] / 1e9 if self._seen else 0.0

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def was_replaced(self) -> bool:
        """Whether what has been read is no longer the start of this file."""
        if not self._seen or not self.offset:
            return False
        try:
            with self._open() as file:
                status = os.fstat(file.fileno())
                rewritten = self.whole and (status.st_size, status.st_mtime_ns) != (self.offset, self._seen[1])
                return rewritten or status.st_ino != self._seen[0] or self._fingerprint(file) != self._seen[2]
        except InspectorError:
            return False  # Gone for the moment: keep what was read until something takes its place.

    def records(self) -> Iterator[tuple[int | None, Any]]:
        """Each new line's number and value. The value is a `RecordError` for a line that cannot be read."""
        with self._open() as file:
            try:
                self.unfinished = False
                if not self.offset:
                    yield from self._whole_file(file)
                if not self.unfinished:
                    file.seek(self.offset)
                    yield from self._lines(file)
            finally:
                status = os.fstat(file.fileno())
                self._seen = status.st_ino, status.st_mtime_ns, self._fingerprint(file)

    def _open(self) -> BinaryIO:
        try:
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise InspectorError(
                    f"{self.path} is {'a folder' if self.path.is_dir() else 'not a regular file'}; name a trace file"
                )
            return self.path.open("rb", buffering=_BUFFER)
        except OSError as error:
            raise InspectorError(f"cannot read {self.path}: {error.strerror}") from None

    def _fingerprint(self, file: BinaryIO) -> bytes:
        length = min(self.offset, _FINGERPRINT)
        file.seek(0)
        start = file.read(length)
        file.seek(self.offset - length)
        return start + file.read(length)

    def _whole_file(self, file: BinaryIO) -> Iterator[tuple[int | None, Any]]:
        """Files that cannot be taken line by line: JSON laid out over many lines, UTF-16, and lines that end in CR."""
        start = file.read(4096)
        encoding = json.detect_encoding(start)
        by_line = encoding.startswith("utf-8") and b"}\r{" not in start
        if by_line and not _DOCUMENT_START.match(start):
            return
        if self.size() > MAX_LINE * 8:
            raise InspectorError(f"{self.path} is one JSON document of over 1 GiB; save it with one record a line")
        data = start + file.read()
        text = data.decode(encoding, "replace")
        found = _decoded(text)
        if not isinstance(found, RecordError):
            self.whole, self.offset = True, len(data)
            yield None, Document(found)
        elif not by_line:
            self.whole, self.offset = True, len(data)
            yield from (
                (number, _decoded(line)) for number, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip()
            )
        else:
            # With indented lines it is a document that is not all there yet. Otherwise only the first line is bad.
            self.unfinished = text.lstrip().partition("\n")[2][:1] in (" ", "\t", "")

    def _lines(self, file: BinaryIO) -> Iterator[tuple[int | None, Any]]:
        while line := file.readline(MAX_LINE + 2):
            ended = line[-1] == 10
            if self._skipping or line.isspace():
                value = None
            elif len(line) - ended > MAX_LINE:
                value = RecordError(_TOO_LONG)
            else:
                value = _decoded(line)
                if not ended and isinstance(value, RecordError) and line.lstrip(b"\xef\xbb\xbf \t\r")[:1] in b"{[":
                    self.unfinished = True
                    return
                value = RecordError("not a JSON object") if value is None else value
            self._skipping = not ended and (self._skipping or isinstance(value, RecordError))
            self._line += not self._mid_line
            self._mid_line = not ended
            self.offset += len(line)
            if value is not None:
                yield self._line, value


def _decoded(data: bytes | str) -> Any:
    try:
        return decode(data)
    except RecordError as error:
        return error
