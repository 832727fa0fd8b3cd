"""How loggers wrap one HTTP exchange: a bare body, `{timestamp, url, request, response}`, or claude-trace's."""

from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_seconds, as_text, as_time, decode


class LoggedExchange(Struct, frozen=True, kw_only=True):
    body: Json
    answer: Any
    """The response's body: an object, a list of events, the text of a stream, or None."""
    url: str
    time: float | None
    latency: float | None
    status: int | None

    def host_and_path(self) -> tuple[str | None, str]:
        try:
            url = urlsplit(self.url)
        except ValueError:
            raise RecordError("its URL cannot be read") from None
        return url.hostname, url.path


def unwrap(record: Json) -> LoggedExchange:
    """Takes any object, and never raises."""
    request = as_dict(_parsed(record.get("request", record)))
    time = as_time(record.get("timestamp") or request.get("timestamp"))
    latency = as_seconds(record.get("first_byte_ms", record.get("duration_ms")))
    status = record.get("status")
    answer = record.get("response")
    if isinstance(answer, dict) and answer.keys() & {"body", "body_raw", "status_code"}:
        answered = as_time(answer.get("timestamp"))
        if time is not None and answered:
            latency = answered - time
        status = answer.get("status_code") or answer.get("status")
        answer = answer.get("body") or answer.get("body_raw")
    return LoggedExchange(
        body=as_dict(_parsed(request.get("body", request))),
        answer=_parsed(answer),
        url=as_text(record.get("url") or request.get("url")),
        time=time,
        latency=latency,
        status=as_count(status),
    )


def _parsed(value: Any) -> Any:
    """Some loggers store a JSON body as a string."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        return decode(value)
    except RecordError:
        return value
