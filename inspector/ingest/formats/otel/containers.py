"""Taking spans out of OTLP JSON, Tempo and Jaeger exports and flat lists, into one shape."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from inspector.ingest.json_values import Json, as_dict, as_list, as_number, as_text, as_time, first_object

_CONTAINERS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "data",
)
_SPAN_ID_KEYS = ("spanId", "span_id", "spanID")
# OTLP needs three levels, and exporters wrap it in a few more.
_MAX_CONTAINER_DEPTH = 6
# An attribute's value keeps OTLP's wrappers from this depth on. Unwrapping it all could use up Python's stack.
_MAX_VALUE_DEPTH = 100
_DETAILS_EVENT = "gen_ai.client.inference.operation.details"

SpanId = tuple[str, str]
"""The trace's id and the span's own."""


class Span(Struct, frozen=True, kw_only=True):
    id: SpanId
    parent: SpanId | None
    start: float | None
    end: float | None
    attributes: Json
    scope: str
    """The instrumentation that wrote it."""
    failed: bool

    @property
    def trace_id(self) -> str:
        return self.id[0]


def spans_in(record: Json) -> list[Span]:
    """Takes any object, and never raises."""
    return [_span(raw) for raw in raw_spans(record)]


def raw_spans(holder: Json, depth: int = 0) -> Iterator[Json]:
    """The spans as they were written, each with the scope of its container unless it has its own."""
    if holder.keys() & _SPAN_ID_KEYS or "span_id" in as_dict(holder.get("context")):
        yield holder
    elif depth < _MAX_CONTAINER_DEPTH:
        scope = holder.get("scope") or holder.get("instrumentationLibrary")
        inherited = {"scope": scope} if scope else {}
        for name in _CONTAINERS:
            for inner in as_list(holder.get(name)):
                yield from raw_spans(inherited | as_dict(inner), depth + 1)


def _span(raw: Json) -> Span:
    raw = as_dict(raw.get("context")) | raw
    trace_id = as_text(_first(raw, "traceId", "trace_id", "traceID"))
    parent_id = _first(raw, "parentSpanId", "parent_span_id", "parent_id")
    parent_id = parent_id or first_object(raw.get("references")).get("spanID")
    start = as_time(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = as_time(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time"))
    microseconds = as_number(raw.get("duration"))
    if start and microseconds and not end:
        end = start + microseconds / 1e6
    attributes = _attributes(_first(raw, "attributes", "tags"))
    for event in map(as_dict, as_list(_first(raw, "events", "span_events"))):
        if event.get("name") == _DETAILS_EVENT:
            attributes = _attributes(event.get("attributes")) | attributes
    # The status of an error is 2, "ERROR" or "STATUS_CODE_ERROR".
    status = as_text(as_dict(raw.get("status")).get("code")).upper()
    return Span(
        id=(trace_id, as_text(_first(raw, *_SPAN_ID_KEYS))),
        parent=(trace_id, as_text(parent_id)) if parent_id else None,
        start=start,
        end=end,
        attributes=attributes,
        scope=as_text(as_dict(raw.get("scope")).get("name")),
        failed=status.endswith(("2", "ERROR")) or "error.type" in attributes,
    )


def _first(holder: Json, *names: str) -> Any:
    return next((holder[name] for name in names if holder.get(name) is not None), None)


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
