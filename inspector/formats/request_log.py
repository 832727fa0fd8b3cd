"""Request logs: bare bodies, `{timestamp, url, request, response}` lines and claude-trace lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_count, as_dict, as_name, as_number, as_text, as_time, decode
from inspector.formats.wire.content import CLEARED, Content
from inspector.formats.wire.dialects import Dialect, dialect_of
from inspector.formats.wire.exchange import Request, Response, stream_events
from inspector.model.blocks import Block, missing_history
from inspector.model.builder import Builder
from inspector.model.sizing import share
from inspector.model.threads import ThreadFinder
from inspector.model.trace import Eviction, Mark, Skipped, Turn

_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?::(?:stream)?(?:[gG]enerateContent|[rR]awPredict)|/converse|/invoke)")
_NOT_A_CALL = re.compile(r"count_?tokens|count-tokens|input_tokens|embed|moderations|/audio/|/batches", re.IGNORECASE)


class _Exchange(NamedTuple):
    body: Json
    answer: Any
    url: str
    time: float | None
    latency: float | None
    status: int | None


class _Held(NamedTuple):
    """What a server keeps under an id: the blocks before this link, and the link's own."""

    before: _Held | None
    blocks: Sequence[Block]


def _unwrap(record: Json) -> _Exchange:
    request, answer = record.get("request", record), record.get("response")
    request = as_dict(_parsed(request))
    url, stamp = record.get("url") or request.get("url"), record.get("timestamp") or request.get("timestamp")
    time, status = as_time(stamp), record.get("status")
    milliseconds = as_number(record.get("first_byte_ms", record.get("duration_ms")))
    latency = None if milliseconds is None else milliseconds / 1000
    if isinstance(answer, dict) and answer.keys() & {"body", "body_raw", "status_code"}:
        if time is not None and (answered := as_time(answer.get("timestamp"))):
            latency = answered - time
        status, answer = answer.get("status_code") or answer.get("status"), answer.get("body") or answer.get("body_raw")
    body = as_dict(_parsed(request["body"])) if "body" in request else request
    return _Exchange(body, _parsed(answer), as_text(url), time, latency, as_count(status))


def _parsed(value: Any) -> Any:
    """Some loggers store a JSON body as a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return decode(value)
        except RecordError:
            return value
    return value


def split_head(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """Tools and opening system text, and the conversation after them."""
    end = next(
        (at for at, block in enumerate(blocks) if block.role not in ("", "system") or block.kind == "summary"),
        len(blocks),
    )
    return blocks[:end], blocks[end:]


class RequestLogReader(Reader):
    name = "request-log"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._content = Content()
        self._threads = ThreadFinder()
        self._held: dict[str, _Held] = {}
        self._logs_usage = False

    @staticmethod
    def claims(record: Json) -> bool:
        exchange = _unwrap(record)
        return dialect_of(exchange.body, exchange.url, None) is not None

    def gather(self, records: list[Json]) -> list[Json]:
        times = [_unwrap(record).time for record in records]
        if None in times:
            return records
        return [records[index] for index in sorted(range(len(records)), key=lambda index: times[index] or 0)]

    def feed(self, record: Json, line: int | None) -> None:
        exchange = _unwrap(record)
        url = urlsplit(exchange.url)
        dialect = dialect_of(exchange.body, url.path, exchange.answer)
        if _NOT_A_CALL.search(url.path) or (dialect is None and url.path and "messages" not in exchange.body):
            return
        if dialect is None:
            raise RecordError("not a model request: it has no list of messages, input or contents")
        request = dialect.request(self._content, exchange.body)
        if url.path.endswith("/cachedContents"):
            stored = [replace(b, lane="retrieval", kind="text") if b.kind == "prompt" else b for b in request.blocks]
            self._held[as_text(as_dict(exchange.answer).get("name"))] = _Held(None, stored)
            return
        response = self._response(dialect, exchange.answer, line)
        in_path = _MODEL_IN_PATH.search(url.path)
        asked_for = as_name(exchange.body.get("model") or exchange.body.get("modelId"))
        turn = Turn(
            line,
            response.id,
            exchange.time,
            asked_for or (unquote(in_path[1]) if in_path else response.model),
            response.usage,
            response.reply,
            response.latency if exchange.latency is None else exchange.latency,
            response.server or dialect.name,
            url.hostname,
            request.marks,
            request.settings,
            response.miss_reason,
            reserve=request.reserve or 0,
        )
        # In a log that has responses, a call without one never completed.
        unanswered = self._logs_usage and not exchange.answer
        turn.failed = not response.usage and (response.failed or unanswered or (exchange.status or 0) >= 400)
        self._logs_usage |= response.usage is not None
        self._add(turn, dialect, request, response, "conversation" in exchange.body)

    def _response(self, dialect: Dialect, answer: Any, line: int | None) -> Response:
        try:
            events = stream_events(answer) if isinstance(answer, str) else answer if isinstance(answer, list) else None
            body = answer if events is None else dialect.join_stream(events)
            response = dialect.response(self._content, body) if isinstance(body, dict) else Response()
            last = as_dict(events[-1] if events else answer)
            response.failed = bool(last.get("error")) or last.get("type") in ("error", "response.failed")
            return response
        except (RecordError, TypeError, AttributeError, KeyError):
            self.trace.skipped.append(Skipped(line, "the response is malformed; only the request is used"))
            return Response()

    def _add(self, turn: Turn, dialect: Dialect, request: Request, response: Response, by_conversation: bool) -> None:
        blocks, held = request.blocks, None
        own = blocks[request.resent :]
        if request.continues:
            name = "earlier turns, held by the server"
            held = self._held.get(request.continues) or _Held(None, [missing_history(name, request.continues)])
            earlier = _chain(held)
            blocks = [*blocks[: request.resent], *earlier, *own]
            turn.marks = [Mark(end + len(earlier) * (end > request.resent), ttl) for end, ttl in request.marks]
            if dialect.name == "gemini":
                turn.marks = [Mark(request.resent + len(earlier))]
        head, messages = split_head(blocks)
        thread = self._threads.place(turn, head, messages)
        if request.stored and (key := request.continues if by_conversation else response.id):
            compacted = any(block.kind == "summary" and block.opaque for block in response.reply)
            self._held[key] = _Held(None, response.reply) if compacted else _Held(held, [*own, *response.reply])
        self.builder.add(turn, thread, head + _as_served(turn, len(head), messages, response))


def _chain(held: _Held | None) -> list[Block]:
    links = []
    while held:
        links.append(held.blocks)
        held = held.before
    return [block for link in reversed(links) for block in link]


def _as_served(turn: Turn, start: int, messages: list[Block], response: Response) -> list[Block]:
    """The messages as the model saw them, after the server's own clearing and compaction."""
    if turn.api != "anthropic":
        return messages
    if response.cleared:
        oldest = set(islice((block for block in messages if block.kind == "result"), response.cleared))
        messages = [block.with_text(CLEARED) if block in oldest else block for block in messages]
    if any(block.role == "server" for block in response.reply) and turn.usage and turn.usage.billed:
        before = max(turn.usage.billed[0].input - turn.usage.input, 0)
        messages = messages[_last_compaction(messages) :]
        sizes = share(before, [len(block.text) for block in messages])
        turn.evicted = [
            Eviction(block, block.lane, size, "compacted") for block, size in zip(messages, sizes, strict=True)
        ]
        turn.compacted, turn.marks = True, [mark for mark in turn.marks or () if mark.end <= start]
        return [block for block in response.reply if block.role == "server"]
    if cut := _last_compaction(messages):
        turn.marks = [
            Mark(end if end <= start else end - cut, ttl)
            for end, ttl in turn.marks or ()
            if not start < end <= start + cut
        ]
    return messages[cut:]


def _last_compaction(messages: list[Block]) -> int:
    roles = [block.role for block in messages]
    return len(roles) - 1 - roles[::-1].index("server") if "server" in roles else 0
