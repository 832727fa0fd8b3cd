"""Finding the model calls among spans, whichever container holds them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from inspector.formats.otel import conventions
from inspector.formats.reader import Reader
from inspector.formats.request_log import split_head
from inspector.formats.values import Json, as_dict, as_list, as_name, as_number, as_text, as_time
from inspector.formats.wire.content import Content
from inspector.model.builder import Builder
from inspector.model.threads import ThreadFinder
from inspector.model.trace import Skipped, Turn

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


class _Span(NamedTuple):
    id: tuple[str, str]
    parent: tuple[str, str]
    start: float | None
    end: float | None
    attributes: Json
    scope: str
    """The instrumentation that wrote it."""


def _raw_spans(holder: Json, depth: int = 0) -> Iterator[Json]:
    if holder.keys() & {"spanId", "span_id", "spanID"} or "span_id" in as_dict(holder.get("context")):
        yield holder
    elif depth < 6:
        for name in _CONTAINERS:
            for inner in as_list(holder.get(name)):
                if scope := holder.get("scope") or holder.get("instrumentationLibrary"):
                    as_dict(inner).setdefault("scope", scope)
                yield from _raw_spans(as_dict(inner), depth + 1)


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    if "arrayValue" in typed:
        return [_value(item) for item in as_list(as_dict(typed["arrayValue"]).get("values"))]
    if "kvlistValue" in typed:
        return _attributes(as_dict(typed["kvlistValue"]).get("values"))
    return next(iter(typed.values()), None)


def _attributes(given: Any) -> Json:
    if isinstance(given, dict):
        return given
    return {as_text(as_dict(pair).get("key")): _value(as_dict(pair).get("value")) for pair in as_list(given)}


def _first(holder: Json, *names: str) -> Any:
    return next((holder[name] for name in names if holder.get(name) is not None), None)


def _span(raw: Json) -> _Span:
    raw = as_dict(raw.get("context")) | raw
    trace = as_text(_first(raw, "traceId", "trace_id", "traceID"))
    reference = as_dict(next(iter(as_list(raw.get("references"))), None))
    parent = _first(raw, "parentSpanId", "parent_span_id", "parent_id") or reference.get("spanID")
    start = as_time(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = as_time(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time"))
    if start and (microseconds := as_number(raw.get("duration"))):
        end = end or start + microseconds / 1e6
    attributes = _attributes(_first(raw, "attributes", "tags"))
    if as_text(as_dict(raw.get("status")).get("code")).upper().endswith(("2", "ERROR")):
        attributes.setdefault("error.type", "error")
    for event in as_list(_first(raw, "events", "span_events")):
        if as_dict(event).get("name") == "gen_ai.client.inference.operation.details":
            attributes = _attributes(event.get("attributes")) | attributes
    return _Span(
        (trace, as_text(_first(raw, "spanId", "span_id", "spanID"))),
        (trace, as_text(parent)),
        start,
        end,
        attributes,
        as_text(as_dict(raw.get("scope")).get("name")),
    )


class OtelReader(Reader):
    name = "otel"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._content = Content()
        # Two instrumentations can record one call in different words, which must not pass for a rewritten prompt.
        numbers = count(1)
        self._threads: dict[str, ThreadFinder] = defaultdict(lambda: ThreadFinder(numbers))
        self._parents: dict[tuple[str, str], tuple[str, str]] = {}
        self._calls: set[tuple[str, str]] = set()
        self._above_a_call: set[tuple[str, str]] = set()

    @staticmethod
    def claims(record: Json) -> bool:
        return "resourceSpans" in record or next(_raw_spans(record), None) is not None

    def gather(self, records: list[Json]) -> list[Json]:
        return [{"spans": [span for record in records for span in _raw_spans(record)]}]

    def feed(self, record: Json, line: int | None) -> None:
        spans = [_span(raw) for raw in _raw_spans(record)]
        self._parents.update((span.id, span.parent) for span in spans)
        for span in spans:
            if span.id in self._above_a_call:
                self._above_a_call.update(self._ancestors(span))
        # One call can show on nested spans. The one with the messages stands for it, else the innermost.
        candidates = [span for span in spans if conventions.is_model_call(span.attributes)]
        candidates.sort(key=lambda span: (not conventions.has_messages(span.attributes), -len(self._ancestors(span))))
        chosen = []
        for span in candidates:
            ancestors = self._ancestors(span)
            if span.id not in self._above_a_call and self._calls.isdisjoint([span.id, *ancestors]):
                self._calls.add(span.id)
                self._above_a_call.update(ancestors)
                chosen.append(span)
        nested = {other.id: other for other in candidates} | {other.parent: other for other in candidates}
        by_id = {other.id: other for other in candidates}
        for span in sorted(chosen, key=lambda span: span.start or 0):
            try:
                self._add(span, [span, nested[span.id], by_id.get(span.parent, span)], line)
            except (ValueError, TypeError, AttributeError):
                self.trace.skipped.append(Skipped(line, "a model span has malformed messages"))

    def _ancestors(self, span: _Span) -> list[tuple[str, str]]:
        found = {span.id: None}
        at: tuple[str, str] | None = span.parent
        while at and at[1] and at not in found:
            found[at] = None
            at = self._parents.get(at)
        return list(found)[1:]

    def _add(self, span: _Span, same_call: list[_Span], line: int | None) -> None:
        attributes = span.attributes
        blocks, reply = conventions.prompt(self._content, attributes), conventions.reply(self._content, attributes)
        turn = Turn(
            line,
            as_name(attributes.get("gen_ai.response.id")),
            span.start,
            conventions.model(attributes),
            next(filter(None, (conventions.usage(each.attributes) for each in same_call)), None),
            reply,
            span.end - span.start if span.start and span.end else None,
        )
        turn.failed = not turn.usage and "error.type" in attributes
        if conventions.has_messages(attributes):
            thread = self._threads[span.scope].place(turn, *split_head(blocks))
        else:
            thread, blocks = f"trace-{span.id[0][:8]}", []
        self.builder.add(turn, thread, blocks)
