"""Values that are seldom looked at, kept small, since those of thousands of sessions are in memory at once."""

import zlib
from typing import TypeVar

import msgspec

_Value = TypeVar("_Value")
_QUICKEST = 1


def packed(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), _QUICKEST)


def unpacked(content: bytes, kind: type[_Value]) -> _Value:
    return msgspec.msgpack.decode(zlib.decompress(content), type=kind)
