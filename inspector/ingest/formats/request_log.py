"""Request logs: one call to any provider's API a line, with its response if that was logged."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.chains import Chains
from inspector.ingest.formats.previews import first_folder
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.formats.request_log_answers import read_answer
from inspector.ingest.formats.request_log_copies import Copies
from inspector.ingest.formats.request_log_lines import LoggedExchange, time_of_line, unwrap
from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, as_text
from inspector.ingest.providers.dialects import Dialect, dialect_of
from inspector.ingest.providers.exchange import Request, Response
from inspector.ingest.providers.pieces import Prompt, located
from inspector.ingest.providers.server_edits import Served, as_served, tells_of_edits
from inspector.ingest.providers.server_store import ServerStore, held_in
from inspector.ingest.providers.unread import unread_api
from inspector.ingest.sources.time_order import TimeOfLine
from inspector.ingest.thread_ids import CONVERSATION
from inspector.ingest.threads import ThreadFinder
from inspector.model.blocks import missing_head
from inspector.model.calls import ModelCall
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

_MODEL_IN_PATH = lazy_pattern(r"/models?/(.+?)(?::(?:stream)?(?:[gG]enerateContent|[rR]awPredict)|/converse|/invoke)")
_NOT_A_CALL = lazy_pattern(
    r"count_?tokens|count-tokens|input_tokens|tokenize|embed|rerank|moderations|/(?:audio|images|videos|batches)\b",
    re.IGNORECASE,
)
MODEL_ENDPOINT = lazy_pattern(
    r"(?:completions?|complete|messages|responses|interactions|chat|generate\w*|predict|invoke[\w-]*|converse[\w-]*)/?$",
    re.IGNORECASE,
)
_PROMPT_FIELDS = {"prompt", "input", "inputs", "inputText", "instances", "message", "query"}
_MODEL_FIELDS = {"model", "modelId", "max_tokens", "max_new_tokens", "n_predict", "temperature"}
_USAGE_FIELDS = {"usage", "usageMetadata"}


def is_request(record: Json) -> bool:
    exchange = unwrap(record)
    return dialect_of(exchange.body, exchange.url, None) is not None


class RequestLogReader(Reader):
    name = "request-log"
    description = "request logs (Anthropic, OpenAI Chat and Responses, Gemini, Bedrock, claude-trace, LiteLLM)"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory(builder.split_rules)
        self._threads = ThreadFinder()
        self._store = ServerStore()
        self._chains = Chains(builder, self._threads)
        self._copies = Copies()
        self._logs_usage = False
        self._threads_without_text: dict[tuple[str | None, ...], str] = {}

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

    def line_clock(self, first: Json) -> TimeOfLine | None:
        return None if unwrap(first).time is None else time_of_line

    def feed(self, record: Json, line: int | None) -> None:
        exchange = unwrap(record)
        _, path = exchange.host_and_path()
        if _NOT_A_CALL.search(path):
            return
        dialect = dialect_of(exchange.body, path, exchange.answer)
        if dialect is None:
            if reason := _why_unreadable(exchange, path):
                raise RecordError(reason)
            return  # A proxy logs the client's other traffic too.
        request = dialect.request(self._factory, exchange.body)
        if dialect.makes_cache(path):
            self._store.keep_cache(request, as_text(as_dict(exchange.answer).get("name")), line)
            return

        self._add(exchange, dialect, request, line)

    def _skip(self, line: int | None, reason: str) -> None:
        self.builder.skip(line, reason)

    def _add(self, exchange: LoggedExchange, dialect: Dialect, request: Request, line: int | None) -> None:
        host, path = exchange.host_and_path()
        response, fault = read_answer(self._factory, dialect, exchange, log_has_usage=self._logs_usage)
        if fault:
            self._skip(line, f"{fault}; only the request is used")
        if self._copies.is_copy(exchange, request, response):
            return
        if response.usage:
            self._logs_usage = True
        reply = located(response.messages, line, first=len(request.messages))
        continued = self._store.continued(request)
        kept = None if response.failed else self._store.keep_call(request, response.id, reply, line)
        call = ModelCall(
            line=line,
            id=response.id,
            time=exchange.time,
            latency=response.latency if exchange.latency is None else exchange.latency,
            model=_model(exchange.body, path, response),
            api=response.server or dialect.name,
            host=host,
            upstream=response.upstream,
            settings=request.settings,
            reserve=request.reserve or 0,
            usage=response.usage,
            reply=reply,
            miss_reason=response.miss_reason,
            failed=response.failed,
        )
        ids = {
            "user": request.user_id or exchange.user_id,
            CONVERSATION: request.conversation_id or exchange.conversation_id,
        }
        if exchange.is_withheld:
            unknown = missing_head("content not captured", owner=str(len(self.builder.trace.turns)))
            threads = self._threads_without_text
            thread = threads.setdefault(tuple(ids.values()), f"no-text-{len(threads) + 1}")
            self.builder.add_whole(replace(call, reply=()), thread, [unknown])
            return
        is_edited = dialect.server_edits and tells_of_edits(response, reply)
        turn = None if is_edited else self._chains.add(continued, request, call, ids)
        if turn is None:
            sent = request.prompt(line, held=held_in(continued))
            turn = self._add_whole(call, sent, ids, response if dialect.server_edits else None)
            is_edited = is_edited or turn.window.length != len(sent.blocks)
        self._threads.learn_from(turn)
        self._chains.note(turn, request, None if is_edited or request.continues_cache else kept)

    def _add_whole(self, call: ModelCall, sent: Prompt, ids: Mapping[str, str | None], edits: Response | None) -> Turn:
        """`edits` is the response of a server that may have changed the prompt."""
        placement = self._threads.place(sent.blocks, call, ids)
        sent = replace(sent, blocks=placement.marked(sent.blocks))
        served = as_served(self._factory, sent, edits, call.reply) if edits else Served(prompt=sent)
        prompt = served.prompt
        call = placement.applied_to(replace(call, breakpoints=prompt.breakpoints, compacted=served.compacted))
        return self.builder.add_whole(
            call, placement.thread, prompt.blocks, listed=served.evicted, locate=prompt.locate
        )


def _why_unreadable(exchange: LoggedExchange, path: str) -> str | None:
    """For a line in no dialect of ours. None if it is other traffic, which hides no call."""
    body = exchange.body
    if api := unread_api(body, path, exchange.answer):
        return f"a call to {api}, which is not read"
    is_model_endpoint = MODEL_ENDPOINT.search(path) is not None
    if exchange.is_garbled and (is_model_endpoint or not path):
        return "the request's body is not a JSON object"
    if not path or "messages" in body:
        return "not a model request: it has no list of messages, input or contents"
    has_usage = not _USAGE_FIELDS.isdisjoint(as_dict(exchange.answer))
    has_prompt = not _PROMPT_FIELDS.isdisjoint(body)
    if has_prompt and (is_model_endpoint or has_usage or not _MODEL_FIELDS.isdisjoint(body)):
        return "a model call to an API that is not read"
    if is_model_endpoint and (has_usage or "model" in body or isinstance(exchange.answer, str)):
        return "a model call whose prompt was not logged, or is in a form that is not read"
    return None


def _model(body: Json, path: str, response: Response) -> str | None:
    """The one that was asked for, unless the server had another answer in its place."""
    if response.fell_back and response.model:
        return response.model
    return _model_asked_for(body, path) or response.model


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
