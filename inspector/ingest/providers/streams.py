"""What the providers' streamed responses have in common."""

from typing import Any

from inspector.ingest.json_values import Json, RecordError, decode

STREAM_STARTS = ("data:", "event:", ":")


def stream_events(text: str) -> list[Json]:
    """The JSON events of a server-sent stream. A stream that was cut short keeps what arrived."""
    events = []
    for section in text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n"):
        lines = [line.removeprefix("data:") for line in section.split("\n") if line.startswith("data:")]
        event = _event("\n".join(lines))
        if event is not None:
            events.append(event)
        elif len(lines) > 1:
            # Some loggers drop the blank lines between events.
            events += [event for event in map(_event, lines) if event is not None]
    return events


def _event(data: str) -> Json | None:
    if not data.lstrip().startswith("{"):
        return None
    try:
        event: Json = decode(data)
    except RecordError:
        return None
    return event


def parse_arguments(text: str) -> Any:
    """Streamed tool input, in the form that the client will send back."""
    try:
        return decode(text or "{}")
    except RecordError:
        return text
