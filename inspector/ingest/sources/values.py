"""From bytes to JSON values, without raising."""

from __future__ import annotations

import json
from typing import Any

from inspector.ingest.json_values import RecordError, decode
from inspector.model.patterns import lazy_pattern

_BEFORE_A_RECORD = lazy_pattern(r"[\s\ufeff]*(?=[{\[])")


def value_or_error(data: bytes | str) -> Any:
    """The JSON value, or the `RecordError` that says why there is none."""
    try:
        return decode(data)
    except RecordError as error:
        return error


def records_in_a_row(data: bytes) -> tuple[list[Any], int]:
    """The objects, and the items of the arrays, that `data` starts with; and how many bytes they take up."""
    text = data.decode("utf-8", "surrogateescape")
    find_end = json.JSONDecoder().raw_decode
    records: list[Any] = []
    position = 0
    while gap := _BEFORE_A_RECORD.match(text, position):
        try:
            _, end = find_end(text, gap.end())
            value = decode(text[gap.end() : end].encode("utf-8", "surrogateescape"))
        except (ValueError, RecursionError):
            break
        records += value if isinstance(value, list) else [value]
        position = end
    return records, len(text[:position].encode("utf-8", "surrogateescape"))
