"""The text of a request or a response in a HAR, however its exporter stored it."""

from __future__ import annotations

from binascii import a2b_base64

from inspector.ingest.formats.request_log_lines import parsed
from inspector.ingest.json_values import Json, as_list, as_text
from inspector.ingest.providers.streams import STREAM_STARTS
from inspector.ingest.sources.conversion import unpacked_bytes

# The characters in which Windows-1252 differs from Latin-1, and their bytes.
_WINDOWS_1252_BYTES = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xA0)}


def body_text(body: Json) -> str:
    """`body` is a `postData` or a `content`. Never raises.

    The standard has no mark for base64 in a request, and a `content-encoding` header may stand over text that is
    already decoded. So the content decides.
    """
    text = as_text(body.get("text")).removeprefix("\ufeff").lstrip()
    if text.startswith('["') and body.get("encoding") == "base64":
        # Polly.js lists the chunks as they arrived.
        return _from_base64(as_list(parsed(text))) or text
    if text.startswith(STREAM_STARTS):
        return _as_utf8(text)
    if not text or text.startswith(("{", "[")):
        return text
    return _from_base64([text]) or text


def _from_base64(chunks: list[object]) -> str:
    """Empty if it is something else."""
    try:
        content = b"".join(a2b_base64("".join(as_text(chunk).split()), strict_mode=True) for chunk in chunks)
    except ValueError:
        return ""
    return unpacked_bytes(content).decode("utf-8-sig", "replace").lstrip()


def _as_utf8(stream: str) -> str:
    """A stream is always UTF-8, but exporters take one that names no charset for Latin-1 or Windows-1252."""
    if stream.isascii():
        return stream
    try:
        return stream.translate(_WINDOWS_1252_BYTES).encode("latin-1").decode()
    except UnicodeError:
        return stream
