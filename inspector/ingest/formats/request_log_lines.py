"""How loggers wrap an exchange: a bare body, `{timestamp, url, request, response}`, claude-trace's or LiteLLM's."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from inspector.ingest.formats import litellm
from inspector.ingest.json_values import (
    Json,
    RecordError,
    as_count,
    as_dict,
    as_name,
    as_seconds,
    as_text,
    as_time,
    decode,
)

# Most loggers write the time first, so it can be had without parsing a line that may be megabytes long.
_LEADING_TIME = re.compile(rb'\{\s*(?:"request":\s*\{\s*)?"timestamp":\s*"?([\w:.+ -]+)"?\s*,')
_CONVERSATION_FIELDS = ("conversation_id", "thread_id", "session_id")
CONVERSATION_HEADERS = ("conversation_id", "session_id", "session-id", "x-session-id", "x-claude-code-session-id")


class LoggedExchange(Struct, frozen=True, kw_only=True):
    body: Json
    is_garbled: bool
    """Something was sent, but not a JSON object."""
    is_withheld: bool = False
    """The logger left the prompt out."""
    answer: Any
    """The response's body: an object, a list of events, the text of a stream, or None."""
    url: str
    time: float | None
    latency: float | None
    duration: float | None
    status: int | None
    is_broken_off: bool
    """The logger noted an error of its own, such as a lost connection."""
    user_id: str | None
    conversation_id: str | None
    """These two are the logger's or a header's. The body may have its own."""

    def host_and_path(self) -> tuple[str | None, str]:
        return _host_and_path(self.url)


@lru_cache(maxsize=64)
def _host_and_path(url: str) -> tuple[str | None, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise RecordError("its URL cannot be read") from None
    return parts.hostname, parts.path


def unwrap(record: Json) -> LoggedExchange:
    """Takes any object, and never raises."""
    if litellm.is_payload(record):
        record = litellm.as_log_line(record)
    sent = parsed(record.get("request", record))
    request = as_dict(sent)
    body = parsed(request.get("body", sent))
    time = as_time(record.get("timestamp") or request.get("timestamp"))
    latency = as_seconds(record.get("first_byte_ms", record.get("duration_ms")))
    duration = as_seconds(record.get("duration_ms"))
    status = record.get("status", record.get("status_code"))
    answer = record.get("response")
    if isinstance(answer, dict) and answer.keys() & {"body", "body_raw", "status_code"}:
        answered = as_time(answer.get("timestamp"))
        if time is not None and answered:
            latency = duration = answered - time
        status = answer.get("status_code") or answer.get("status")
        answer = answer.get("body") or answer.get("body_raw")
    return LoggedExchange(
        body=as_dict(body),
        is_garbled=bool(body) and type(body) is not dict,
        is_withheld=record.get("prompt_withheld") is True,
        answer=parsed(answer),
        url=as_text(record.get("url") or request.get("url")),
        time=time,
        latency=latency,
        duration=duration,
        status=as_count(status),
        is_broken_off=bool(record.get("error")),
        user_id=as_name(record.get("user_id")),
        conversation_id=_conversation_id(record, as_dict(request.get("headers"))),
    )


def time_of_line(line: bytes) -> float | None:
    """When the call on this line was sent. Never raises."""
    if leading := _LEADING_TIME.match(line):
        return as_time(leading[1].decode())
    try:
        return unwrap(as_dict(decode(line))).time
    except RecordError:
        return None


def _conversation_id(record: Json, headers: Json) -> str | None:
    for field in _CONVERSATION_FIELDS:
        if field in record:
            return as_name(record[field])
    return next((as_name(value) for name, value in headers.items() if name.lower() in CONVERSATION_HEADERS), None)


def parsed(value: Any) -> Any:
    """Some loggers store a JSON body as a string."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        return decode(value)
    except RecordError:
        return value
