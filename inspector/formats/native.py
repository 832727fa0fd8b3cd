"""Our own trace format: one turn a line, with lanes, priorities and sources declared."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from inspector.errors import InspectorError
from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_count, as_dict, as_name, as_number, as_text, as_time, encode
from inspector.model.blocks import LANES, Block, Kind, Source
from inspector.model.builder import Builder
from inspector.model.trace import Eviction, How, Turn, Usage

VERSION = 1

_Value = TypeVar("_Value")
_KINDS: dict[str, Kind] = {"tools": "tool", "tool_output": "result", "scratchpad": "thinking"}
_HOWS: dict[str, How] = {"compact": "compacted", "summar": "compacted", "clear": "cleared", "truncat": "truncated"}
_EXPECTED = {as_time: "a time (ISO 8601 or epoch)", as_count: "a whole number, 0 or more", as_number: "a number"}


def _field(holder: Mapping[str, Any], name: str, read: Callable[[Any], _Value | None]) -> _Value | None:
    """A field that is there but unreadable is an error: ignoring it would give a wrong result quietly."""
    given = holder.get(name)
    if given is None or given == "":
        return None
    if (value := read(given)) is None:
        raise RecordError(f'"{name}" is not {_EXPECTED.get(read, "text")}')  # type: ignore[arg-type]
    return value


def read_block(given: Mapping[str, Any]) -> Block:
    lane, text = given.get("lane"), given.get("text")
    if lane not in LANES:
        raise RecordError(f'a block\'s "lane" is not one of {", ".join(LANES)}')
    if not isinstance(text, str):
        raise RecordError('a block has no "text"')
    call_id = _field(given, "call_id", as_name)
    kind = "call" if call_id and lane != "tool_output" else _KINDS.get(lane, "text")
    return Block(
        lane,
        text,
        kind,
        call_id=call_id,
        tool=_field(given, "tool", as_name) or (as_name(given.get("id")) if lane == "tools" else None),
        id=None if given.get("anonymous") else _field(given, "id", as_name),
        tokens=_field(given, "tokens", as_count),
        priority=_field(given, "priority", as_number),
        score=_field(given, "score", as_number),
        stable=given.get("stable") in (True, "true"),
        pinned=given.get("pinned") in (True, "true"),
        source=_field(given, "source", _read_source),
        key=hash((text, call_id)),
    )


def as_block(given: Block | Mapping[str, Any]) -> Block:
    """A caller's block, checked as a file's would be."""
    try:
        return read_block(write_block(given) if isinstance(given, Block) else given)
    except RecordError as error:
        raise InspectorError(str(error)) from None


def _read_source(given: Any) -> Source | None:
    if isinstance(given, Source):
        given = given._asdict()
    if not isinstance(given, Mapping):
        return Source(uri=given) if isinstance(given, str) else None
    return Source(
        _field(given, "uri", as_name),
        _field(given, "path", as_name),
        _field(given, "sha256", as_name),
        _field(given, "commit", as_name),
        _field(given, "version", as_name),
        _field(given, "fetched_at", as_time),
        _field(given, "ttl", as_number),
        _field(given, "expires_at", as_time),
        _field(given, "refreshed_by", as_name),
    )


def write_block(block: Block) -> Json:
    fields = {name: getattr(block, name) for name in ("id", "lane", "text", "tokens", "priority", "score", "call_id")}
    written = {name: value for name, value in fields.items() if value is not None}
    written |= {name: True for name in ("stable", "pinned") if getattr(block, name)}
    if block.tool and block.tool != block.id:
        written["tool"] = block.tool
    if block.source:
        source = block.source._asdict() if isinstance(block.source, Source) else block.source
        written["source"] = {name: value for name, value in source.items() if value is not None}
    return written


class NativeReader(Reader):
    name = "inspector"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self.trace.declares_lanes = True
        self._by_id: dict[str, Block] = {}
        self._by_content: dict[int, Block] = {}

    @staticmethod
    def claims(record: Json) -> bool:
        blocks = record.get("blocks")
        is_turn = isinstance(blocks, list) and (not blocks or bool(as_dict(blocks[0]).keys() & {"lane", "id"}))
        return is_turn or (as_count(record.get("v")) or 0) > VERSION

    def feed(self, record: Json, line: int | None) -> None:
        version = _field(record, "v", as_count) or 1
        if version > VERSION:
            raise RecordError(
                f"trace format version {version} is newer than this release reads; upgrade context-inspector"
            )
        if not isinstance(record.get("blocks"), list):
            raise RecordError('not a turn: it has no list of "blocks"')
        blocks = self._blocks(record["blocks"])
        given, answer = as_dict(record.get("usage")), as_text(record.get("answer"))
        counts = [_field(given, name, as_count) for name in ("input", "cache_read", "cache_write", "output")]
        turn = Turn(
            line,
            as_name(record.get("id")),
            _field(record, "timestamp", as_time),
            as_name(record.get("model")),
            Usage(counts[0], counts[1], counts[2], counts[3]) if counts[0] else None,
            [Block("history", answer, "reply")] if answer else (),
            None if (milliseconds := as_number(record.get("latency_ms"))) is None else milliseconds / 1000,
            budget=_field(record, "budget", as_count) or None,
            reserve=_field(record, "reserve", as_count) or 0,
            evicted=[self._eviction(entry) for entry in record.get("evicted") or ()],
        )
        turn.compacted = any(eviction.how == "compacted" for eviction in turn.evicted)
        self.trace.declares_evictions |= record.get("evicted") is not None
        self.builder.add(turn, as_name(record.get("thread")) or "main", blocks)

    def _blocks(self, entries: list[Any]) -> list[Block]:
        """Reads on past a bad block, so that later turns can still repeat the good ones by id."""
        blocks, problem = [], None
        for entry in entries:
            try:
                blocks.append(self._block(entry))
            except RecordError as error:
                problem = problem or error
        if problem:
            raise problem
        return blocks

    def _block(self, given: Any) -> Block:
        if type(given) is not dict:
            raise RecordError("a block is not an object")
        if "text" not in given and "id" in given:
            block = self._by_id.get(as_name(given["id"]) or "")
            if block is None:
                raise RecordError("a block is given by id alone, but no earlier block has that id")
            if len(given) == 1:
                return block
            given = write_block(block) | given
        key = hash(encode(given))
        block = self._by_content.get(key)
        if block is None:
            block = self._by_content[key] = read_block(given)
        if name := as_name(given.get("id")):
            self._by_id[name] = block
        return block

    def _eviction(self, given: Any) -> Eviction:
        given = {"id": given} if isinstance(given, str) else given
        reason = as_text(given.get("reason"))
        said = (as_text(given.get("how")) or reason).lower()
        how: How = next((how for word, how in _HOWS.items() if word in said), "dropped")
        entry = {name: value for name, value in given.items() if name not in ("reason", "how", "lost")}
        known = self._by_id.get(as_name(entry.get("id")) or "")
        if "text" not in entry and not known:
            block = read_block({"lane": "retrieval", "text": ""} | entry)
        else:
            block = self._block({"lane": known.lane} | entry if known and "text" in entry else entry)
        if known and how == "truncated":
            self._by_id[as_text(entry["id"])] = known
        for_space = not any(word in reason.lower() for word in ("stale", "expired", "supersed", "replac", "duplicate"))
        lost = _field(given, "lost", as_count)
        return Eviction(block, block.lane, -1 if lost is None else lost, how, reason, for_space, declared=True)
