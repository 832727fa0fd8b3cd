"""Making plain UTF-8 lines of a file that is compressed, is protobuf, is in UTF-16, or ends its lines in CR."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator

from inspector.ingest.sources import otlp_protobuf
from inspector.ingest.sources.files import MAX_LINE_BYTES, FileStatus, TraceFile
from inspector.ingest.sources.temporary_copy import BrokenOffError, TemporaryCopy

_GZIP_START = b"\x1f\x8b"
# A frame, or one of the frames without data that some tools put first.
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_SIGNATURE_BYTES = 4
# Small, because the piece in which damage is met is lost.
_PIECE_BYTES = 32 << 10


class _Converted(TemporaryCopy):
    def __init__(self, original: TraceFile) -> None:
        super().__init__(original.name)
        self.max_document_bytes = original.max_document_bytes
        self.damage = original.damage
        self.session = original.session
        self._original = original
        self._original_status = original.status()

    def status(self) -> FileStatus:
        return FileStatus(size=super().status().size, modified_ns=self._original_status.modified_ns)

    def is_outdated(self) -> bool:
        now = self._original.status()
        is_gone = now == FileStatus()
        return self._original.is_outdated() or (now != self._original_status and not is_gone)


def unpacked(file: TraceFile, up_to: int | None = None) -> TraceFile:
    """The file itself unless it is compressed or protobuf. With `up_to`, unpacking stops at that many bytes."""
    file = _decompressed(file, up_to)
    if not otlp_protobuf.is_otlp(file):
        return file
    copy = _Converted(file)
    lines = otlp_protobuf.json_lines(file)
    copy.fill(lines if up_to is None else _first_bytes(lines, up_to))
    return copy


def unpacked_bytes(content: bytes) -> bytes:
    """For a part of a record that may be compressed. It gives no more than a record may hold."""
    packed = TemporaryCopy("a record")
    packed.fill([content])
    plain = _decompressed(packed, up_to=MAX_LINE_BYTES)
    return plain.start(plain.size())


def _decompressed(file: TraceFile, up_to: int | None) -> TraceFile:
    start = file.start(_SIGNATURE_BYTES)
    if not start.startswith(_GZIP_START) and not _ZSTD_START.match(start):
        return file
    copy = _Converted(file)
    # The size of a compressed file gives no warning of the memory that it will take.
    copy.max_document_bytes = MAX_LINE_BYTES
    pieces = _gzip_pieces(file) if start.startswith(_GZIP_START) else _zstd_pieces(file)
    copy.fill(pieces if up_to is None else _first_bytes(pieces, up_to))
    return copy


def _gzip_pieces(file: TraceFile) -> Iterator[bytes]:
    import gzip
    import zlib

    with file.open() as stream:
        yield from _unpacked_pieces(gzip.GzipFile(fileobj=stream, mode="rb"), (gzip.BadGzipFile, zlib.error))


def _zstd_pieces(file: TraceFile) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with file.open() as stream:
        yield from _unpacked_pieces(zstd.ZstdFile(stream), (zstd.ZstdError,))


def _unpacked_pieces(archive: io.BufferedIOBase, damage: tuple[type[Exception], ...]) -> Iterator[bytes]:
    try:
        with archive:
            while piece := archive.read1(_PIECE_BYTES):
                yield piece
    except EOFError:
        raise BrokenOffError("the compressed data is cut short") from None
    except damage:
        raise BrokenOffError("the compressed data is damaged") from None


def _first_bytes(pieces: Iterable[bytes], length: int) -> Iterator[bytes]:
    for piece in pieces:
        yield piece
        length -= len(piece)
        if length <= 0:
            return


def with_plain_lines(file: TraceFile) -> TraceFile:
    """The file itself if it is UTF-8 with lines that end in LF."""
    start = file.start(_SIGNATURE_BYTES)
    encoding = json.detect_encoding(start)
    if not start or (encoding.startswith("utf-8") and not _ends_lines_in_cr(file)):
        return file
    copy = _Converted(file)
    copy.fill(_plain_pieces(file, encoding))
    return copy


def _ends_lines_in_cr(file: TraceFile) -> bool:
    """The first line decides, however long it is."""
    with file.open() as stream:
        while stream.tell() <= MAX_LINE_BYTES and (piece := stream.readline(_PIECE_BYTES)):
            if b"\r" in piece.rstrip(b"\r\n"):
                return True
            if piece.endswith(b"\n"):
                break
    return False


def _plain_pieces(file: TraceFile, encoding: str) -> Iterator[bytes]:
    # Bytes that are not UTF-8 stay as they are, so that their line is reported as in any other file.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    with io.TextIOWrapper(file.open(), encoding, errors, newline=None) as text:
        while piece := text.read(_PIECE_BYTES):
            yield piece.encode("utf-8", "surrogateescape")
