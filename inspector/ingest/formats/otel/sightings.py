"""What one span says about a model call, and what several say together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.otel import capture, conventions, messages
from inspector.ingest.formats.otel.containers import Span, SpanId
from inspector.ingest.formats.otel.counts import Counts, counts_of
from inspector.ingest.json_values import Json, RecordError
from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece

Capture = Literal["whole", "partial", "malformed", "absent"]
"""How much of the prompt there is, the best first. A partial one was cut, redacted or left without its text."""

_CAPTURE_RANKS: dict[Capture, int] = {"whole": 3, "partial": 2, "malformed": 1, "absent": 0}


class Content(Struct, frozen=True, kw_only=True):
    capture: Capture
    request: Request = Request(head=(), messages=())
    line: int | None = None

    @property
    def question(self) -> str | None:
        """The last thing that the user said, which any instrumentation writes in the same way."""
        if self.capture != "whole":
            return None
        newest_first = (block for piece in reversed(self.request.messages) for block in reversed(piece.blocks))
        return next((block.text for block in newest_first if block.kind == "prompt"), None)

    @property
    def has_system_text(self) -> bool:
        opening = (*self.request.head, *self.request.messages[:1])
        return any(block.role == "system" for piece in opening for block in piece.blocks)

    def completeness(self) -> tuple[int, bool, bool]:
        """Block counts are left out, or the choice between two instrumentations could change from call to call."""
        has_tools = any(block.kind == "tool" for piece in self.request.head for block in piece.blocks)
        return _CAPTURE_RANKS[self.capture], self.has_system_text, has_tools


NO_CONTENT = Content(capture="absent")


class Sighting(Struct, frozen=True, kw_only=True):
    spans: tuple[SpanId, ...]
    """Here and in `counts`, the nearest to the provider comes first."""
    emitters: frozenset[str]
    """The instrumentations. Exports that do not name them are told apart by their spans' names."""
    is_logged: bool = False
    """It comes from log records, which have no duration."""
    line: int | None
    start: float | None
    end: float | None
    ids: Mapping[str, str]
    response_id: str | None
    previous_id: str | None
    asked: str | None
    answered: str | None
    host: str | None
    provider: str | None
    settings: Mapping[str, str]
    counts: tuple[Counts, ...]
    content: Content
    reply: Sequence[Piece]
    failed: bool

    @property
    def model(self) -> str | None:
        return self.asked or self.answered

    @property
    def has_answer(self) -> bool:
        return not self.failed and bool(self.counts or self.reply)


def span_counts(span: Span) -> Counts | None:
    attributes = span.attributes
    # A span's name goes on with the model's.
    operation = span.name.partition(" ")[0]
    source = f"{span.scope} {operation} {conventions.provider(attributes)} {conventions.host(attributes)}"
    return counts_of(attributes, source.strip())


def sighting_of(factory: BlockFactory, span: Span, counts: Counts | None, line: int | None) -> Sighting:
    attributes = span.attributes
    parameters = conventions.json_object(attributes, "llm.invocation_parameters")
    response = conventions.json_object(attributes, "output.value")
    return Sighting(
        spans=(span.id,),
        emitters=frozenset({span.scope or span.name}),
        line=line,
        start=span.start,
        end=span.end,
        ids=conventions.ids(attributes, parameters),
        response_id=conventions.response_id(attributes, response),
        previous_id=conventions.previous_response_id(attributes, parameters, response),
        asked=conventions.asked_model(attributes, parameters),
        answered=conventions.answering_model(attributes),
        host=conventions.host(attributes),
        provider=conventions.provider(attributes),
        settings=conventions.settings(parameters),
        counts=(counts,) if counts else (),
        content=_content(factory, span, counts, line),
        reply=_reply(factory, attributes),
        failed=span.failed,
    )


def _content(factory: BlockFactory, span: Span, counts: Counts | None, line: int | None) -> Content:
    if not messages.has_prompt(span.attributes):
        return NO_CONTENT
    try:
        request = messages.request(factory, span.attributes)
    except messages.UnreadableJsonError:
        return Content(capture="partial", line=line)
    except RecordError:
        return Content(capture="malformed", line=line)
    if not request.messages:
        return Content(capture="absent", request=request, line=line)
    if not capture.is_whole(span, request, counts.input if counts else None):
        return Content(capture="partial", line=line)
    return Content(capture="whole", request=request, line=line)


def _reply(factory: BlockFactory, attributes: Json) -> Sequence[Piece]:
    """A reply that was cut costs little, since the next prompt repeats it."""
    try:
        return messages.reply(factory, attributes)
    except RecordError:
        return ()


def merged(one: Sighting, other: Sighting) -> Sighting:
    """Two sightings of one call. Where both say a thing, the one that is nearer to the provider is believed."""
    inner, outer = sorted((one, other), key=_nearness, reverse=True)
    # The reply must be worded as the prompts that will repeat it are.
    teller, second = sorted((inner, outer), key=lambda each: each.content.completeness(), reverse=True)
    return Sighting(
        spans=inner.spans + outer.spans,
        emitters=inner.emitters | outer.emitters,
        is_logged=inner.is_logged,
        line=teller.line,
        start=inner.start,
        end=inner.end,
        ids={**outer.ids, **inner.ids},
        response_id=inner.response_id or outer.response_id,
        previous_id=inner.previous_id or outer.previous_id,
        asked=inner.asked or outer.asked,
        answered=inner.answered or outer.answered,
        host=inner.host or outer.host,
        provider=inner.provider or outer.provider,
        settings=inner.settings or outer.settings,
        counts=inner.counts + outer.counts,
        content=teller.content,
        reply=teller.reply or second.reply,
        failed=_has_failed(inner, outer),
    )


def _nearness(sighting: Sighting) -> tuple[bool, float, float, list[str]]:
    return not sighting.is_logged, sighting.start or 0, -(sighting.end or 0), sorted(sighting.emitters)


def _has_failed(inner: Sighting, outer: Sighting) -> bool:
    """An error in a framework, after the provider has answered, is no failure of the call."""
    if outer.is_logged:
        return inner.failed or outer.failed
    return (inner.failed or outer.failed) and not (inner.has_answer or outer.has_answer)
