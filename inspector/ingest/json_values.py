"""JSON in and out, and the values in it checked for type.

The `as_...` functions take anything and never raise. `one_object` and `objects` are for what a record must have.
"""

import json
from datetime import UTC, datetime
from typing import Any

import orjson

Json = dict[str, Any]

# As deep as orjson reads.
MAX_DEPTH = 1024
_TOO_DEEP = f"nested deeper than {MAX_DEPTH:,} levels"
# Beyond these a value is damage, and would overflow a sum or a date further on.
_MAX_NUMBER = 1e30
_MAX_COUNT = 1 << 32
_FIRST_YEAR = 1970
_END_YEAR = 3000
_MAX_TIME = datetime(_END_YEAR, 1, 1, tzinfo=UTC).timestamp()


class RecordError(ValueError):
    """A record that cannot be used. The message is shown, so it never quotes the record."""


class ProseError(RecordError):
    """A line of ordinary text, which is no piece of any record."""


def decode(data: bytes | str) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise RecordError(_TOO_DEEP) from None
    return _decode_leniently(data)


def _decode_leniently(data: bytes | str) -> Any:
    """Node agents write lone surrogates and Python ones NaN. Those go here, so that nothing later meets them."""
    try:
        value = json.loads(data, parse_constant=lambda _: None)
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        return orjson.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except RecursionError:
        raise RecordError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise RecordError(f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except UnicodeDecodeError:
        raise RecordError("not UTF-8 text") from None
    except ValueError:
        raise RecordError("holds a number that is out of range") from None


def encode(value: Any) -> bytes:
    """Compact JSON in the value's own key order. Whatever `decode` gave can be encoded."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return _encode_without_recursion(value)


def _encode_without_recursion(value: Any) -> bytes:
    """orjson writes only 254 of the levels that it reads, and `json` only as many as Python's stack has room for."""
    written = []
    # Values that are still to be written, and between them punctuation as bytes. The next one is last.
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, bytes):
            written.append(item)
        elif isinstance(item, dict):
            members = [step for key, inner in item.items() for step in (b",", str(key), b":", inner)]
            waiting += reversed([b"{", *members[1:], b"}"])
        elif isinstance(item, list):
            members = [step for inner in item for step in (b",", inner)]
            waiting += reversed([b"[", *members[1:], b"]"])
        else:
            written.append(json.dumps(item, ensure_ascii=False).encode())
    return b"".join(written)


def one_object(value: Any, what: str) -> Json:
    """`what` names the value in the error, as in "a message"."""
    if type(value) is not dict:
        raise RecordError(f"{what} is not a JSON object")
    return value


def objects(value: Any, what: str = "a field") -> list[Json]:
    """A list of JSON objects, where None is an empty one. `what` names the value in the error."""
    if value is None:
        return []
    if type(value) is not list or any(type(item) is not dict for item in value):
        raise RecordError(f"{what} is not a list of JSON objects")
    return value


def as_text(value: Any) -> str:
    """A string as it is and anything else as JSON, with its key order."""
    if type(value) is str:
        return value
    return "" if value is None else encode(value).decode()


def as_name(value: Any) -> str | None:
    """A string that is not empty, or a number as a string."""
    if type(value) is str:
        return value or None
    return str(value) if type(value) in (int, float) else None


def as_dict(value: Any) -> Json:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def first_object(value: Any) -> Json:
    """The object that a list starts with, or an empty one."""
    return as_dict(value[0]) if type(value) is list and value else {}


def as_number(value: Any) -> float | None:
    if type(value) is str:
        try:
            value = float(value)
        except ValueError:
            return None
    return value if type(value) in (int, float) and abs(value) < _MAX_NUMBER else None


def as_count(value: Any) -> int | None:
    if type(value) is not int:
        number = as_number(value)
        if number is None:
            return None
        value = int(number)
    return value if 0 <= value < _MAX_COUNT else None


def first_count(*values: Any) -> int | None:
    """The first of the values that is a count. A count of 0 is one."""
    return next((count for count in map(as_count, values) if count is not None), None)


def as_seconds(milliseconds: Any) -> float | None:
    number = as_number(milliseconds)
    return None if number is None else number / 1000


def as_time(value: Any) -> float | None:
    """Epoch seconds from ISO 8601, a mail or HTTP date, or an epoch number in any unit. No zone means UTC."""
    if type(value) is str and (":" in value or not value.replace(".", "", 1).isdecimal()):
        moment = _parse_date(value)
        if moment is None or not _FIRST_YEAR <= moment.year < _END_YEAR:
            return None
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=UTC)
        return moment.timestamp()
    if isinstance(value, datetime):
        return value.timestamp()
    number = as_number(value)
    if number is None or number < 0:
        return None
    while number > _MAX_TIME:
        number /= 1000
    return number


def _parse_date(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_unusual_date(text)


def _parse_unusual_date(text: str) -> datetime | None:
    from email.utils import parsedate_to_datetime

    tidied = text.strip().upper().replace("/", "-").replace(" UTC", "Z").replace(" +", "+")
    for parse, spelling in ((datetime.fromisoformat, tidied), (parsedate_to_datetime, text)):
        try:
            return parse(spelling)
        except (ValueError, OverflowError):
            continue
    return None
