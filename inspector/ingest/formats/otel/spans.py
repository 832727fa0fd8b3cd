"""Finding the model calls among spans."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.otel import conventions
from inspector.ingest.formats.otel.containers import Span, SpanId, raw_spans, spans_in
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_name
from inspector.ingest.providers.pieces import located
from inspector.ingest.threads import ThreadFinder
from inspector.model.calls import ModelCall, Usage

# Calls with no messages are grouped by their trace, in a thread named for this much of its id.
_TRACE_ID_SHOWN = 8


class _SpanTree:
    """One call can show on nested spans, which may arrive in any order and on different lines."""

    def __init__(self) -> None:
        self._parents: dict[SpanId, SpanId | None] = {}
        self._calls: set[SpanId] = set()
        self._above_a_call: set[SpanId] = set()

    def add(self, spans: Sequence[Span]) -> None:
        self._parents.update((span.id, span.parent) for span in spans)
        for span in spans:
            if span.id in self._above_a_call:
                self._above_a_call.update(self.ancestors(span))

    def claim(self, span: Span) -> bool:
        """Let this span stand for its call. False if one above or below it already does."""
        ancestors = self.ancestors(span)
        if span.id in self._above_a_call or not self._calls.isdisjoint([span.id, *ancestors]):
            return False
        self._calls.add(span.id)
        self._above_a_call.update(ancestors)
        return True

    def ancestors(self, span: Span) -> set[SpanId]:
        found = set()
        parent = span.parent
        # A damaged file can hold a loop.
        while parent and parent != span.id and parent not in found:
            found.add(parent)
            parent = self._parents.get(parent)
        return found


class OtelReader(Reader):
    name = "otel"
    description = "OpenTelemetry spans"
    text_is_optional = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory()
        self._tree = _SpanTree()
        # Two instrumentations can record one call in different words, which must not pass for a rewritten prompt.
        numbers = count(1)
        self._threads_by_scope: dict[str, ThreadFinder] = defaultdict(lambda: ThreadFinder(numbers))

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        if any("resourceSpans" in record for record in records):
            return Score.CERTAIN
        return Score.LIKELY if any(span for record in records for span in raw_spans(record)) else Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        prompts = (_first_prompt(span) for record in records for span in spans_in(record))
        return Preview(prompt=next(filter(None, prompts), ""))

    def in_order(self, records: list[Json]) -> list[Json]:
        """All spans as one record, which `feed` sorts."""
        return [{"spans": [span for record in records for span in raw_spans(record)]}]

    def feed(self, record: Json, line: int | None) -> None:
        spans = spans_in(record)
        self._tree.add(spans)
        candidates = [span for span in spans if conventions.is_model_call(span.attributes)]
        candidates.sort(key=self._precedence)
        calls = [span for span in candidates if self._tree.claim(span)]
        by_id = {span.id: span for span in candidates}
        by_parent = {span.parent: span for span in candidates}
        for span in sorted(calls, key=lambda span: span.start or 0):
            child = by_parent.get(span.id)
            parent = by_id.get(span.parent) if span.parent else None
            try:
                self._add(span, _first_usage(span, child, parent), line)
            except RecordError:
                self.builder.skip(line, "a model span has malformed messages")

    def _precedence(self, span: Span) -> tuple[bool, int]:
        """Of a call's spans, the one with the messages stands for it, else the innermost."""
        return not conventions.has_messages(span.attributes), -len(self._tree.ancestors(span))

    def _add(self, span: Span, usage: Usage | None, line: int | None) -> None:
        attributes = span.attributes
        request = conventions.request(self._factory, attributes)
        reply = located(conventions.reply(self._factory, attributes), line, first=len(request.messages))
        call = ModelCall(
            line=line,
            id=as_name(attributes.get("gen_ai.response.id")),
            time=span.start,
            latency=span.end - span.start if span.start and span.end else None,
            model=conventions.model(attributes),
            usage=usage,
            reply=reply,
            failed=span.failed and usage is None,
        )
        if not conventions.has_messages(attributes):
            self.builder.add_whole(call, f"trace-{span.trace_id[:_TRACE_ID_SHOWN]}", [])
            return
        prompt = request.prompt(line)
        threads = self._threads_by_scope[span.scope]
        placement = threads.place(prompt.blocks, replace(call, reply=reply))
        call = replace(call, rewound=placement.rewound)
        turn = self.builder.add_whole(call, placement.thread, placement.marked(prompt.blocks), locate=prompt.locate)
        threads.learn_from(turn)


def _first_usage(*same_call: Span | None) -> Usage | None:
    usages = (conventions.usage(span.attributes) for span in same_call if span)
    return next(filter(None, usages), None)


def _first_prompt(span: Span) -> str:
    try:
        return conventions.request(BlockFactory(), span.attributes).first_prompt
    except RecordError:
        return ""
