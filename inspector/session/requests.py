"""A turn's window as a request. Only text is kept in memory, so what was sent is read from the file again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from inspector.errors import InspectorError
from inspector.ingest.formats.request_log import RequestLogReader
from inspector.ingest.formats.request_log_lines import LoggedExchange, unwrap
from inspector.ingest.json_values import Json, RecordError
from inspector.ingest.providers.dialects import dialect_of
from inspector.ingest.providers.exchange import ttl_of
from inspector.ingest.providers.render import Rendered, render
from inspector.ingest.providers.render_marks import with_marks
from inspector.ingest.providers.render_pieces import mended
from inspector.ingest.providers.render_sent import DIALECTS, Api, SentRequest, wording_of
from inspector.ingest.providers.render_shape import Lacks, lack_of
from inspector.ingest.providers.server_edits import SERVER
from inspector.ingest.sources.files import TraceFile
from inspector.ingest.sources.growing_file import GrowingFile
from inspector.ingest.sources.opening import open_source
from inspector.model.blocks import Block
from inspector.model.calls import CacheBreakpoint
from inspector.model.trace import TraceFacts
from inspector.model.turns import Turn

# Anthropic's API needs a limit on the answer, and most files do not say which was set.
_USUAL_MAX_TOKENS = 4096
# A line that is a bare body may also have these, which no API takes.
_LOGGERS_FIELDS = (
    *("timestamp", "url", "response", "status", "status_code", "error", "duration_ms", "first_byte_ms"),
    *("user_id", "conversation_id", "thread_id", "session_id"),
)


def api_named(name: str) -> Api:
    for api in DIALECTS:
        if api == name:
            return api
    raise InspectorError(f"there is no API {name!r}; choose from {', '.join(DIALECTS)}")


class TurnRequests:
    """Makes requests to one API from one turn's blocks. It shares nothing with the thread that reads the file."""

    def __init__(self, file: TraceFile, facts: TraceFacts, turn: Turn, api: Api) -> None:
        self._file = file
        self._turn = turn
        self._api = api
        self._recorded = turn.recorded.window.blocks()
        self._sent: SentRequest | None = None
        self._parts: dict[int, Json] = {}
        self._lacks: Lacks = Counter()
        if facts.format == RequestLogReader.name:
            self._read_records()

    def whole(self) -> Rendered:
        """The turn's own request."""
        turn = self._turn
        blocks = self.mended(turn.window.blocks())
        is_as_sent = self._sent is not None and turn.window.same_content(turn.recorded.window)
        if self._sent and is_as_sent:
            body = self._sent.body
            lacks: Lacks = Counter()
        else:
            rendered = self.of(blocks)
            body, lacks = rendered.body, rendered.lacks
        breakpoints = _breakpoints(turn)
        is_marked_anew = breakpoints != _breakpoints(turn.recorded)
        if self._api == "anthropic" and breakpoints and (is_marked_anew or not is_as_sent):
            body = with_marks(body, blocks, breakpoints)
        elif self._sent and turn.recorded.breakpoints and is_marked_anew:
            lacks["markers"] += 1
        needed: Json = {"model": turn.model or "unknown"}
        if self._api == "anthropic":
            needed["max_tokens"] = turn.reserve or _USUAL_MAX_TOKENS
        own = {name: value for name, value in body.items() if name not in _LOGGERS_FIELDS}
        return Rendered(body=needed | own, lacks=lacks)

    def can_send(self, block: Block) -> bool:
        return block.key in self._parts or lack_of(block) is None

    def mended(self, blocks: Sequence[Block]) -> list[Block]:
        """For the window's blocks, or some of them."""
        return mended(blocks, self._recorded)

    def of(self, blocks: Sequence[Block], question: str | None = None) -> Rendered:
        """With these mended blocks in place of the window's, and a question after them."""
        rendered = render(blocks, self._api, self._sent, self._parts, question)
        return replace(rendered, lacks=rendered.lacks + self._lacks)

    def _read_records(self) -> None:
        recorded = self._turn.recorded
        wording = wording_of(self._recorded)
        # Where the server edits or continues a prompt, the window is not what was sent.
        has_servers_summary = any(block.role == SERVER for block in self._recorded)
        for exchange in self._exchanges({recorded.line}):
            if exchange.time == recorded.time and (sent := _taken_apart(exchange, self._api)):
                if sent.wording == wording:
                    self._sent = sent
                    break
                if has_servers_summary or exchange.body.keys() & {"context_management", "thread"}:
                    self._sent = sent
        if self._sent:
            self._parts = self._sent.parts()
            self._read_earlier_parts()
        elif recorded.api == DIALECTS[self._api].name:
            self._lacks["record"] += 1

    def _read_earlier_parts(self) -> None:
        """A what-if may keep an image or signed thinking that the turn's own request no longer held."""
        absent = [block for block in self._turn.window.blocks() if block.key not in self._parts]
        wanted = [block for block in absent if (block.opaque or block.unseen) and block.line is not None]
        keys = {block.key for block in wanted}
        for exchange in self._exchanges({block.line for block in wanted}):
            if sent := _taken_apart(exchange, self._api):
                self._parts |= {key: part for key, part in sent.parts().items() if key in keys}

    def _exchanges(self, lines: Collection[int | None]) -> Iterator[LoggedExchange]:
        # If the file is gone, the request's lacks say so.
        with suppress(InspectorError):
            for value in _values_on(self._file, lines):
                records = value if isinstance(value, list) else [value]
                yield from (unwrap(record) for record in records if isinstance(record, dict))


def _values_on(file: TraceFile, lines: Collection[int | None]) -> Iterator[Any]:
    """No other line is parsed. A file that is one document has all its records on the line None."""
    if None in lines:
        yield from (value for _, value in open_source(file).entries())
        return
    last = max((line for line in lines if line), default=0)
    with file.open() as stream:
        for number in range(1, last + 1):
            if number in lines:
                source = GrowingFile(file)
                source.offset = stream.tell()
                yield next((value for _, value in source.entries()), None)
            stream.readline()


def _taken_apart(exchange: LoggedExchange, api: Api) -> SentRequest | None:
    """None unless it is a request to this API."""
    with suppress(RecordError):
        _, path = exchange.host_and_path()
        if dialect_of(exchange.body, path, exchange.answer) is DIALECTS[api]:
            return SentRequest(exchange.body, api)
    return None


def _breakpoints(turn: Turn) -> list[CacheBreakpoint]:
    """A fix that sets the cache's lifetime does so for all of them."""
    lifetime = ttl_of(turn.settings) if "ttl" in turn.settings else None
    return [CacheBreakpoint(end, lifetime or ttl) for end, ttl in turn.breakpoints or ()]
