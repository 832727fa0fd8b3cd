"""Taking spans and log records out of OTLP JSON, Tempo and Jaeger exports and flat lists, into one shape."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_number, as_text, as_time, first_object

_CONTAINERS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "data",
    "resourceLogs",
    "resource_logs",
    "scopeLogs",
    "scope_logs",
    "logRecords",
    "log_records",
)
_LOG_RECORD_KEYS = ("body", "eventName", "event_name", "observedTimeUnixNano", "observed_time_unix_nano")
_SPAN_ID_KEYS = ("spanId", "span_id", "spanID")
# OTLP needs three levels, and exporters wrap it in a few more.
_MAX_CONTAINER_DEPTH = 6
# An attribute's value keeps OTLP's wrappers from this depth on. Unwrapping it all could use up Python's stack.
_MAX_VALUE_DEPTH = 100

SpanId = tuple[str, str]
"""The trace's id and the span's own."""


class Event(Struct, frozen=True, kw_only=True):
    """One of a span's events, or a log record."""

    name: str
    fields: Json
    """Its attributes and its body together."""


class Span(Struct, frozen=True, kw_only=True):
    id: SpanId
    parent: SpanId | None
    name: str = ""
    start: float | None
    end: float | None
    attributes: Json
    events: Sequence[Event] = ()
    scope: str
    """The instrumentation that wrote it."""
    failed: bool = False
    lost_attributes: bool = False
    """It had more attributes than the SDK's limit."""


class LogRecord(Struct, frozen=True, kw_only=True):
    span: SpanId
    """The span that was current when it was written."""
    time: float | None
    scope: str
    event: Event


def is_export(record: Json) -> bool:
    """Whether it is one of OTLP's messages, which may hold nothing of use here."""
    return any(name in record for name in ("resourceSpans", "resourceLogs", "resourceMetrics", "resource_metrics"))


def entries_in(record: Json) -> list[Span | LogRecord]:
    """Takes any object, and never raises."""
    return [_log_record(raw) if raw.keys() & _LOG_RECORD_KEYS else _span(raw) for raw in raw_entries(record)]


def raw_entries(holder: Json, depth: int = 0) -> Iterator[Json]:
    """The spans and log records as they were written, each with the scope of its container unless it has its own."""
    is_log_record = depth > 0 and "attributes" in holder and holder.keys() & _LOG_RECORD_KEYS
    if is_log_record or holder.keys() & _SPAN_ID_KEYS or "span_id" in as_dict(holder.get("context")):
        yield holder
    elif depth < _MAX_CONTAINER_DEPTH:
        scope = holder.get("scope") or holder.get("instrumentationLibrary")
        inherited = {"scope": scope} if scope else {}
        for name in filter(holder.__contains__, _CONTAINERS):
            for inner in as_list(holder[name]):
                yield from raw_entries(inherited | as_dict(inner), depth + 1)


def _span(raw: Json) -> Span:
    raw = as_dict(raw.get("context")) | raw
    trace_id, span_id = _id(raw)
    parent_id = _first(raw, "parentSpanId", "parent_span_id", "parent_id")
    parent_id = parent_id or first_object(raw.get("references")).get("spanID")
    start = as_time(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = as_time(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time"))
    microseconds = as_number(raw.get("duration"))
    if start and microseconds and not end:
        end = start + microseconds / 1e6
    attributes = _attributes(_first(raw, "attributes", "tags"))
    return Span(
        id=(trace_id, span_id),
        parent=(trace_id, as_text(parent_id)) if parent_id else None,
        name=as_text(_first(raw, "name", "operationName")),
        start=start,
        end=end,
        attributes=attributes,
        events=[_event(as_dict(event)) for event in as_list(_first(raw, "events", "span_events"))],
        scope=_scope(raw) or as_text(attributes.get("otel.scope.name")),
        failed=_has_failed(raw, attributes),
        lost_attributes=bool(as_count(_first(raw, "droppedAttributesCount", "dropped_attributes_count"))),
    )


def _log_record(raw: Json) -> LogRecord:
    times = ("timeUnixNano", "time_unix_nano", "timestamp", "observedTimeUnixNano", "observed_timestamp")
    time = next(filter(None, (as_time(raw.get(name)) for name in times)), None)
    return LogRecord(span=_id(raw), time=time, scope=_scope(raw), event=_event(raw))


def _event(raw: Json) -> Event:
    attributes = _attributes(raw.get("attributes"))
    body = as_dict(raw.get("body"))
    if "kvlistValue" in body:
        body = _value(body, depth=0)
    name = _first(raw, "name", "eventName", "event_name") or attributes.get("event.name")
    return Event(name=as_text(name), fields=attributes | as_dict(body))


def _id(raw: Json) -> SpanId:
    return as_text(_first(raw, "traceId", "trace_id", "traceID")), as_text(_first(raw, *_SPAN_ID_KEYS))


def _scope(raw: Json) -> str:
    return as_text(as_dict(_first(raw, "scope", "instrumentation_scope", "instrumentationScope")).get("name"))


def _has_failed(raw: Json, attributes: Json) -> bool:
    given = raw.get("status")
    code = _first(given, "code", "status_code") if isinstance(given, dict) else given
    code = code or raw.get("status_code") or attributes.get("otel.status_code")
    # The status of an error is 2, "ERROR" or "STATUS_CODE_ERROR". Jaeger has a tag instead.
    is_error = code in (2, "2") or as_text(code).upper().endswith("ERROR")
    return is_error or "error.type" in attributes or attributes.get("error") is True


def _first(holder: Json, *names: str) -> Any:
    for name in names:
        if holder.get(name) is not None:
            return holder[name]
    return None


def _attributes(given: Any, depth: int = 0) -> Json:
    """From an object, or from a list of `{key, value}`."""
    if isinstance(given, dict):
        return given
    return {as_text(pair.get("key")): _value(pair.get("value"), depth) for pair in map(as_dict, as_list(given))}


def _value(typed: Any, depth: int) -> Any:
    """A plain value from OTLP's `{"stringValue": ...}` and the like."""
    if not isinstance(typed, dict) or depth >= _MAX_VALUE_DEPTH:
        return typed
    if "arrayValue" in typed:
        return [_value(item, depth + 1) for item in as_list(as_dict(typed["arrayValue"]).get("values"))]
    if "kvlistValue" in typed:
        return _attributes(as_dict(typed["kvlistValue"]).get("values"), depth + 1)
    return next(iter(typed.values()), None)
