"""JSON in and out, and the values in it checked for type."""

import json
import sys
from datetime import UTC, datetime
from typing import Any

import orjson

Json = dict[str, Any]

MAX_DEPTH = 1024
_MAX_COUNT = 1 << 32
_MAX_TIME = 32_503_680_000  # the year 3000


class RecordError(ValueError):
    """A record that cannot be used. The message is shown, so it never quotes the record."""


def decode(data: bytes | str) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise RecordError(f"nested deeper than {MAX_DEPTH:,} levels") from None
    # Node agents write lone surrogates and Python ones NaN. Those go here, so that nothing later meets them.
    try:
        text = json.dumps(json.loads(data, parse_constant=lambda _: None), ensure_ascii=False, allow_nan=False)
        return orjson.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except RecursionError:
        raise RecordError(f"nested deeper than {MAX_DEPTH:,} levels") from None
    except json.JSONDecodeError as error:
        raise RecordError(f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except UnicodeDecodeError:
        raise RecordError("not UTF-8 text") from None
    except ValueError:
        raise RecordError("holds a number that is out of range") from None


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # orjson writes 254 levels but reads 1,024.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * 2))
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def as_text(value: Any) -> str:
    """A string as it is and anything else as JSON, with its key order."""
    return value if type(value) is str else "" if value is None else encode(value).decode()


def as_name(value: Any) -> str | None:
    return value or None if type(value) is str else str(value) if type(value) in (int, float) else None


def as_dict(value: Any) -> Json:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def as_number(value: Any) -> float | None:
    if type(value) is str:
        try:
            value = float(value)
        except ValueError:
            return None
    return value if type(value) in (int, float) and abs(value) < 1e30 else None


def as_count(value: Any) -> int | None:
    if type(value) is not int:
        value = None if (number := as_number(value)) is None else int(number)
    return value if value is not None and 0 <= value < _MAX_COUNT else None


def as_time(value: Any) -> float | None:
    """Epoch seconds from ISO 8601, a mail or HTTP date, or an epoch number in any unit. No zone means UTC."""
    if isinstance(value, datetime):
        return value.timestamp()
    if type(value) is str and not value.replace(".", "", 1).isdecimal():
        moment = _parse_date(value)
        if moment is None or not 1970 <= moment.year < 3000:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    number = as_number(value)
    while number is not None and number > _MAX_TIME:
        number /= 1000
    return number if number is not None and number >= 0 else None


def _parse_date(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from email.utils import parsedate_to_datetime

    tidied = text.strip().upper().replace("/", "-").replace(" UTC", "Z").replace(" +", "+")
    for parse, spelling in ((datetime.fromisoformat, tidied), (parsedate_to_datetime, text)):
        try:
            return parse(spelling)
        except (ValueError, OverflowError):
            continue
    return None
