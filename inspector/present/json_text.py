"""JSON as bytes that are safe to print."""

import re

import orjson

SCHEMA = 1

# JSON lets these stand raw, and a terminal would obey them. They are listed by first byte, which is quick to rule out.
_UNSAFE = {
    b"\x7f": b"",
    b"\xc2": rb"[\x80-\x9f]",
    b"\xd8": rb"\x9c",
    b"\xe2": rb"(?:\x80[\x8e\x8f\xa8-\xae]|\x81[\xa6-\xa9])",
}


def to_json(data: object) -> bytes:
    dumped = orjson.dumps(data, option=orjson.OPT_APPEND_NEWLINE)
    for first, rest in _UNSAFE.items():
        if first in dumped:
            dumped = re.sub(first + rest, lambda found: b"\\u%04x" % ord(found[0].decode()), dumped)
    return dumped
