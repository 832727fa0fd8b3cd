"""Content that an instrumentation writes as events, on its span or in log records of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from inspector.ingest.formats.otel.containers import Event, LogRecord, Span, SpanId
from inspector.ingest.json_values import Json, as_dict, as_list, as_text, encode
from inspector.ingest.providers.streams import parse_arguments

_DETAILS = "gen_ai.client.inference.operation.details"
_CHOICE = "gen_ai.choice"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def as_attributes(events: Sequence[Event]) -> Json:
    """What the events say, as a span of the current convention would say it."""
    attributes: Json = {}
    for event in events:
        if event.name == _DETAILS:
            attributes |= event.fields
        elif event.name in _ROLES:
            _append(attributes, "gen_ai.input.messages", _message(event.fields, _ROLES[event.name]))
        elif event.name == _CHOICE:
            said = event.fields.get("message")
            fields = as_dict(said) or {"content": said}
            _append(attributes, "gen_ai.output.messages", _message(fields, "assistant"))
    return attributes


def _append(attributes: Json, name: str, message: Json) -> None:
    attributes[name] = [*as_list(attributes.get(name)), message]


def _message(fields: Json, role: str) -> Json:
    """In Chat's shape."""
    return {
        "role": fields.get("role") or role,
        "content": _content(fields.get("content"), role),
        "tool_calls": fields.get("tool_calls"),
        "tool_call_id": fields.get("id"),
    }


def _content(given: Any, role: str) -> Any:
    if role != "tool" and isinstance(given, str) and given.startswith('[{"'):
        return parse_arguments(given)
    return given if isinstance(given, list) else as_text(given)


class LoggedCalls:
    """Gathers log records into calls. A call is one record of details, or one record for each message and choice."""

    def __init__(self) -> None:
        self._count = 0
        self._seen: set[int] = set()
        self._newest: dict[SpanId, tuple[int, list[LogRecord]]] = {}
        """By span: the number of the call whose messages are being logged, and its records so far."""
        self._changed: dict[int, tuple[list[LogRecord], int | None]] = {}

    def add_batch(self, records: Sequence[LogRecord], line: int | None) -> None:
        """An exporter may send a batch again. Within one, equal records are two messages that a coarse clock timed."""
        keys = [hash((each.span, each.time, each.event.name, encode(each.event.fields))) for each in records]
        for record, key in zip(records, keys, strict=True):
            if record.time is None or key not in self._seen:
                self._add(record, line)
        self._seen.update(keys)

    def _add(self, record: LogRecord, line: int | None) -> None:
        name = record.event.name
        if name == _DETAILS:
            self._count += 1
            self._changed[self._count] = [record], line
        elif name in _ROLES or name == _CHOICE:
            number, records = self._newest.get(record.span, (0, []))
            if not records or (records[-1].event.name == _CHOICE and name != _CHOICE):
                self._count += 1
                number = self._count
                records = []
                self._newest[record.span] = number, records
            records.append(record)
            self._changed[number] = records, line

    def take_changed(self) -> list[tuple[Span, int | None]]:
        """Each call that is new or has grown, with its line, as a child of the span that it was logged under."""
        spans = [(_as_span(number, records), line) for number, (records, line) in self._changed.items()]
        self._changed = {}
        return spans


def _as_span(number: int, records: Sequence[LogRecord]) -> Span:
    first = records[0]
    trace_id, _ = first.span
    attributes = {"gen_ai.operation.name": "chat"} | as_attributes([record.event for record in records])
    return Span(
        id=(trace_id, f"log {number}"),
        parent=first.span,
        name="log",
        start=first.time,
        end=None,
        attributes=attributes,
        scope=first.scope,
        failed="error.type" in attributes,
    )
