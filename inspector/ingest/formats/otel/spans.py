"""Turning the model calls among spans into turns.

Any later line may hold a call's other span, its content or its ids, or show what its counts mean. So spans are only
gathered as they come, and are joined whenever the file has no more.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.chains import Chains
from inspector.ingest.formats.otel import conventions, events, messages
from inspector.ingest.formats.otel.containers import LogRecord, Span, SpanId, entries_in, is_export, raw_entries
from inspector.ingest.formats.otel.counts import Habits
from inspector.ingest.formats.otel.held_history import HeldHistory, Restored
from inspector.ingest.formats.otel.retrievals import Retrievals
from inspector.ingest.formats.otel.sightings import Sighting, sighting_of, span_counts
from inspector.ingest.formats.otel.tree import Node, find_calls
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError
from inspector.ingest.providers.pieces import located
from inspector.ingest.threads import ThreadFinder
from inspector.model.blocks import missing_head
from inspector.model.calls import ModelCall, Usage
from inspector.model.trace import Skipped
from inspector.model.turns import Turn

# Calls with no messages are in a thread named for this much of its first trace's id.
_TRACE_ID_SHOWN = 8


class _Call(Struct, frozen=True, kw_only=True):
    seen: Sighting
    usage: Usage | None


class OtelReader(Reader):
    name = "otel"
    description = "OpenTelemetry spans"
    shares_output = True
    text_is_optional = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory(builder.split_rules)
        self._retrievals = Retrievals(self._factory)
        self._last_added: dict[str, float] = {}
        """When each trace's newest turn began. A retriever's span from before that has come late."""
        self._nodes: dict[SpanId, Node] = {}
        self._logged = events.LoggedCalls()
        self._has_news = False
        self._added: list[_Call] = []
        self._skipped: list[Skipped] = []
        self._held = HeldHistory()
        self._threads = ThreadFinder()
        self._chains = Chains(builder, self._threads, shows_breakpoints=False)
        self._threads_without_text: dict[object, str] = {}

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        if any(map(is_export, records)):
            return Score.CERTAIN
        return Score.LIKELY if any(entry for record in records for entry in raw_entries(record)) else Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        prompts = (_first_prompt(entry) for record in records for entry in entries_in(record))
        return Preview(prompt=next(filter(None, prompts), ""))

    def feed(self, record: Json, line: int | None) -> None:
        entries = entries_in(record)
        if not entries and not is_export(record):
            raise RecordError("not a span or a log record")
        self._has_news = True
        self._logged.add_batch([entry for entry in entries if isinstance(entry, LogRecord)], line)
        for entry in entries:
            if isinstance(entry, Span) and entry.id not in self._nodes:
                self._nodes[entry.id] = self._node(entry, line)
                self._note_retrieval(entry)

    def caught_up(self) -> None:
        if not self._has_news:
            return
        self._has_news = False
        for span, line in self._logged.take_changed():
            self._nodes[span.id] = self._node(span, line, is_logged=True)
        calls, skipped = self._calls()
        if calls[: len(self._added)] != self._added or skipped[: len(self._skipped)] != self._skipped:
            self.builder.must_read_again = True
            return
        for each in skipped[len(self._skipped) :]:
            self.builder.skip(each.line, each.reason)
        self._skipped = skipped
        for call in calls[len(self._added) :]:
            self._added.append(call)
            self._add(call.seen, call.usage)

    def _note_retrieval(self, span: Span) -> None:
        trace_id, _ = span.id
        if self._retrievals.add(span) and (span.start or 0) < self._last_added.get(trace_id, 0):
            self.builder.must_read_again = True

    def _node(self, span: Span, line: int | None, *, is_logged: bool = False) -> Node:
        if span.events:
            span = replace(span, attributes=events.as_attributes(span.events) | span.attributes)
        counts = span_counts(span)
        has_evidence = counts is not None or messages.has_prompt(span.attributes)
        role = conventions.role(span.attributes, has_evidence=has_evidence)
        if role == "model" and not has_evidence and "._" in span.name:
            role = "other"  # LlamaIndex marks a model's private helpers as calls.
        if role != "model" and not has_evidence:
            ids = conventions.ids(span.attributes, {})
            return Node(id=span.id, parent=span.parent, role=role, ids=ids, sighting=None)
        sighting = replace(sighting_of(self._factory, span, counts, line), is_logged=is_logged)
        return Node(id=span.id, parent=span.parent, role=role, ids=sighting.ids, sighting=sighting)

    def _calls(self) -> tuple[list[_Call], list[Skipped]]:
        """All that the file has shown so far, and what of it cannot be used."""
        found = find_calls(self._nodes)
        habits = Habits(counts for call in found.calls for counts in call.counts)
        calls = []
        skipped = [Skipped(agent.line, "an agent's span has usage, but no model span") for agent in found.unexplained]
        for seen in found.calls:
            if reason := _why_unreadable(seen):
                skipped.append(Skipped(seen.line, reason))
                continue
            usage = habits.usage(seen.counts, seen.answered)
            if seen.counts and usage is None:
                reason = "a model span's input count may or may not include cached tokens; its counts are not used"
                skipped.append(Skipped(seen.line, reason))
            calls.append(_Call(seen=seen, usage=usage))
        return calls, sorted(skipped, key=lambda each: each.line or 0)

    def _add(self, seen: Sighting, usage: Usage | None) -> None:
        call = ModelCall(
            line=seen.line,
            id=seen.response_id,
            time=seen.start,
            latency=seen.end - seen.start if seen.start and seen.end else None,
            model=seen.model,
            host=seen.host,
            upstream=seen.provider,
            settings=seen.settings,
            usage=usage,
            failed=seen.failed,
        )
        if seen.content.capture != "whole":
            unknown = missing_head("content not captured", owner=str(len(self._added)))
            self.builder.add_whole(call, self._thread_without_text(seen), [unknown])
            return
        reply = located(seen.reply, seen.line, first=len(seen.content.request.messages))
        call = replace(call, reply=reply)
        restored = self._held.restore(seen, usage, reply)
        ids = {"conversation": seen.ids.get("session"), **seen.ids}
        turn = None
        # A retriever's chunks may be anywhere in the prompt, and a chain's blocks go by one line.
        if not (self._retrievals or restored.is_guess) and seen.content.line == seen.line:
            turn = self._chains.add(restored.continued, restored.request, call, ids)
        turn = turn or self._add_whole(seen, call, restored, ids)
        self._last_added[seen.spans[-1][0]] = seen.start or 0
        self._threads.learn_from(turn)
        self._chains.note(turn, restored.request, None if self._retrievals else restored.kept)

    def _add_whole(self, seen: Sighting, call: ModelCall, restored: Restored, ids: Mapping[str, str | None]) -> Turn:
        prompt = restored.prompt(seen.content.line)
        blocks = self._retrievals.joined(prompt.located_blocks(), seen) if self._retrievals else prompt.blocks
        placement = self._threads.place(blocks, call, ids)
        call = placement.applied_to(call)
        if restored.is_guess:
            call = replace(call, link_in_doubt=True)
        locate = None if self._retrievals else prompt.locate
        return self.builder.add_whole(call, placement.thread, placement.marked(blocks), locate=locate)

    def _thread_without_text(self, seen: Sighting) -> str:
        """By the response that it continues, else by its conversation, else by its trace.

        Among calls with text, it would look as if all their text had been evicted.
        """
        threads = self._threads_without_text
        trace_id, _ = seen.spans[-1]
        key = seen.ids.get("user"), seen.ids.get("conversation") or seen.ids.get("session") or trace_id
        name = threads.get(seen.previous_id) or threads.get(key)
        if name is None:
            name = f"trace-{trace_id.removeprefix('0x')[:_TRACE_ID_SHOWN]}"
            if name in threads:
                name += f"-{len(self._added)}"
        threads.update(dict.fromkeys(filter(None, (name, key, seen.response_id)), name))
        return name


def _why_unreadable(seen: Sighting) -> str | None:
    if seen.content.capture == "malformed":
        return "a model span has malformed messages"
    if seen.content.capture == "absent" and not seen.counts and not seen.failed:
        return "a model span has neither messages nor token counts in a form that is read"
    return None


def _first_prompt(entry: Span | LogRecord) -> str:
    attributes = events.as_attributes([entry.event]) if isinstance(entry, LogRecord) else entry.attributes
    try:
        return messages.request(BlockFactory(), attributes).first_prompt
    except RecordError:
        return ""
