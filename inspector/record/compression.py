"""Undoing a body's Content-Encoding, for the log. The program and the upstream get the bytes as they came."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable

import brotli

from inspector.ingest.sources.files import MAX_LINE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A larger body would make a line that no reader takes.
MAX_BODY = MAX_LINE_BYTES
_DAMAGED = (zlib.error, gzip.BadGzipFile, zstd.ZstdError, brotli.error)


class UnreadableBodyError(ValueError):
    """The message is shown, so it never quotes the body or its headers."""


def decompressed(body: bytes, content_encoding: str) -> bytes:
    """A stream that broke off gives what it had so far."""
    for name in reversed(_names(content_encoding)):
        if name not in _DECODERS:
            raise UnreadableBodyError("compressed in an unknown way")
        try:
            body = _DECODERS[name](body)
        except _DAMAGED:
            raise UnreadableBodyError(f"not valid {name}") from None
        _check_size(body)
    _check_size(body)
    return body


def readable_offers(accept_encoding: str) -> str:
    """The client's Accept-Encoding, less what the log could not undo."""
    offers = [offer for offer in _names(accept_encoding) if offer.partition(";")[0].strip() in _DECODERS]
    return ", ".join(offers) or "identity"


def _names(header: str) -> list[str]:
    return [name.strip() for name in header.lower().split(",") if name.strip()]


def _check_size(body: bytes) -> None:
    if len(body) > MAX_BODY:
        raise UnreadableBodyError(f"larger than {MAX_BODY >> 20} MiB")


# Each decoder stops just past the limit, so that a small body cannot fill the memory.
def _read_frames(file: io.BufferedIOBase) -> bytes:
    data = bytearray()
    with file:
        try:
            while len(data) <= MAX_BODY and (piece := file.read1()):
                data += piece
        except EOFError:
            pass  # The stream broke off.
    return bytes(data)


def _gzip(body: bytes) -> bytes:
    return _read_frames(gzip.GzipFile(fileobj=io.BytesIO(body)))


def _zstd(body: bytes) -> bytes:
    return _read_frames(zstd.ZstdFile(io.BytesIO(body)))


def _deflate(body: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(body, MAX_BODY + 1)
    except zlib.error:
        # Some servers leave out zlib's header.
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, MAX_BODY + 1)


def _brotli(body: bytes) -> bytes:
    decompressor = brotli.Decompressor()
    data = bytearray(decompressor.process(body, output_buffer_limit=MAX_BODY + 1))
    # An unfinished stream holds its last output back until it is asked again.
    while len(data) <= MAX_BODY and (piece := decompressor.process(b"", output_buffer_limit=MAX_BODY + 1)):
        data += piece
    return bytes(data)


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "identity": bytes,
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
