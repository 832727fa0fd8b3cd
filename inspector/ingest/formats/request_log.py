"""Request logs: one call to any provider's API a line, with its response if that was logged."""

from __future__ import annotations

import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.previews import first_folder
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.formats.request_log_lines import LoggedExchange, unwrap
from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, as_text, objects
from inspector.ingest.providers.dialects import Dialect, dialect_of
from inspector.ingest.providers.exchange import Response
from inspector.ingest.providers.pieces import located
from inspector.ingest.providers.server_edits import Served, as_served
from inspector.ingest.providers.server_store import ServerStore
from inspector.ingest.providers.streams import stream_events
from inspector.ingest.threads import ThreadFinder
from inspector.model.calls import ModelCall

_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?::(?:stream)?(?:[gG]enerateContent|[rR]awPredict)|/converse|/invoke)")
_NOT_A_CALL = re.compile(r"count_?tokens|count-tokens|input_tokens|embed|moderations|/audio/|/batches", re.IGNORECASE)


def is_request(record: Json) -> bool:
    exchange = unwrap(record)
    return dialect_of(exchange.body, exchange.url, None) is not None


class RequestLogReader(Reader):
    name = "request-log"
    description = "request logs (Anthropic, OpenAI Chat and Responses, Gemini, Bedrock, claude-trace)"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory()
        self._threads = ThreadFinder()
        self._store = ServerStore()
        self._logs_usage = False

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        # Many formats hold a list of messages, so any that knows more about the file goes first.
        return Score.POSSIBLE if any(map(is_request, records)) else Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        prompt = next(filter(None, map(_first_prompt, records)), "")
        return Preview(project=first_folder(records), prompt=prompt)

    def in_order(self, records: list[Json]) -> list[Json]:
        times = [time for record in records if (time := unwrap(record).time) is not None]
        if len(times) < len(records):
            return records
        return [records[index] for index in sorted(range(len(records)), key=times.__getitem__)]

    def feed(self, record: Json, line: int | None) -> None:
        exchange = unwrap(record)
        host, path = exchange.host_and_path()
        if _NOT_A_CALL.search(path):
            return
        dialect = dialect_of(exchange.body, path, exchange.answer)
        if dialect is None:
            if path and "messages" not in exchange.body:
                return  # A proxy logs the client's other traffic too.
            raise RecordError("not a model request: it has no list of messages, input or contents")
        request = dialect.request(self._factory, exchange.body)
        if dialect.makes_cache(path):
            self._store.keep_cache(request, as_text(as_dict(exchange.answer).get("name")), line)
            return

        response = self._response(dialect, exchange.answer, line)
        reply = located(response.messages, line, first=len(request.messages))
        model = _model_asked_for(exchange.body, path) or response.model
        sent = request.prompt(line, held=self._store.held_for(request))
        self._store.keep_call(request, response.id, reply, line)

        placement = self._threads.place(sent.blocks, ModelCall(reply=reply, model=model))
        sent = replace(sent, blocks=placement.marked(sent.blocks))
        served = as_served(self._factory, sent, response, reply) if dialect.server_edits else Served(prompt=sent)
        call = ModelCall(
            line=line,
            id=response.id,
            time=exchange.time,
            latency=response.latency if exchange.latency is None else exchange.latency,
            model=model,
            api=response.server or dialect.name,
            host=host,
            breakpoints=served.prompt.breakpoints,
            settings=request.settings,
            reserve=request.reserve or 0,
            compacted=served.compacted,
            rewound=placement.rewound,
            usage=response.usage,
            reply=reply,
            miss_reason=response.miss_reason,
            failed=self._has_failed(exchange, response),
        )
        if response.usage:
            self._logs_usage = True
        prompt = served.prompt
        turn = self.builder.add_whole(
            call, placement.thread, prompt.blocks, listed=served.evicted, locate=prompt.locate
        )
        self._threads.learn_from(turn)

    def _response(self, dialect: Dialect, answer: Any, line: int | None) -> Response:
        try:
            return _parse_response(self._factory, dialect, answer)
        except RecordError:
            self.builder.skip(line, "the response is malformed; only the request is used")
            return Response()

    def _has_failed(self, exchange: LoggedExchange, response: Response) -> bool:
        if response.usage:
            return False
        # In a log that has responses, a call without one never completed.
        unanswered = self._logs_usage and not exchange.answer
        return response.failed or unanswered or (exchange.status or 0) >= HTTPStatus.BAD_REQUEST


def _parse_response(factory: BlockFactory, dialect: Dialect, answer: Any) -> Response:
    if isinstance(answer, dict):
        body = ending = answer
    elif isinstance(answer, str | list):
        events = stream_events(answer) if isinstance(answer, str) else objects(answer, "a stream")
        body = dialect.join_stream(events)
        ending = events[-1] if events else {}
    else:
        return Response()
    failed = bool(ending.get("error")) or ending.get("type") in ("error", "response.failed")
    return replace(dialect.response(factory, body), failed=failed)


def _model_asked_for(body: Json, path: str) -> str | None:
    if model := as_name(body.get("model") or body.get("modelId")):
        return model
    in_path = _MODEL_IN_PATH.search(path)
    return unquote(in_path[1]) if in_path else None


def _first_prompt(record: Json) -> str:
    exchange = unwrap(record)
    try:
        _, path = exchange.host_and_path()
        dialect = dialect_of(exchange.body, path, exchange.answer)
        return dialect.request(BlockFactory(), exchange.body).first_prompt if dialect else ""
    except RecordError:
        return ""
