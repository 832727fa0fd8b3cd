"""The fields of our own trace format, read and written. `Recorder` and `assemble` import this, so it stays light.

Format 1 is lenient, and that is a promise: a number may be a string, an id a number, and an empty string is nothing.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from inspector.ingest.json_values import Json, RecordError, as_count, as_name, as_number, as_time
from inspector.model.blocks import LANES, Block, Kind, Lane, Source
from inspector.model.content import Content, content_key
from inspector.model.spelling import respelled

VERSION = 1

_Value = TypeVar("_Value")
_FieldReader = Callable[[Mapping[str, Any], str], _Value | None]

_KIND_BY_LANE: dict[Lane, Kind] = {"tools": "tool", "tool_output": "result", "scratchpad": "thinking"}
_TRUE = (True, "true")


def _field_reader(convert: Callable[[Any], _Value | None], expected: str) -> _FieldReader[_Value]:
    """A field that is there but unreadable is an error: ignoring it would give a wrong result quietly."""

    def read(holder: Mapping[str, Any], name: str) -> _Value | None:
        given = holder.get(name)
        if given is None or given == "":
            return None
        value = convert(given)
        if value is None:
            raise RecordError(f'"{name}" is not {expected}')
        return value

    return read


def _as_source(given: Any) -> Source | None:
    if isinstance(given, str):
        return Source(uri=given)
    if isinstance(given, Source):
        given = given._asdict()
    if not isinstance(given, Mapping):
        return None
    return Source(
        uri=read_name(given, "uri"),
        path=read_name(given, "path"),
        sha256=read_name(given, "sha256"),
        commit=read_name(given, "commit"),
        version=read_name(given, "version"),
        fetched_at=read_time(given, "fetched_at"),
        ttl=read_number(given, "ttl"),
        expires_at=read_time(given, "expires_at"),
        refreshed_by=read_name(given, "refreshed_by"),
    )


read_name: _FieldReader[str] = _field_reader(as_name, "text")
read_count: _FieldReader[int] = _field_reader(as_count, "a whole number, 0 or more")
read_number: _FieldReader[float] = _field_reader(as_number, "a number")
read_time: _FieldReader[float] = _field_reader(as_time, "a time (ISO 8601 or epoch)")
read_source: _FieldReader[Source] = _field_reader(_as_source, "text or an object")


def read_block(entry: Mapping[str, Any]) -> Block:
    """A new block with a `Content` of its own. Raises `RecordError`, naming the field."""
    lane = respelled(entry.get("lane"), LANES)
    if lane not in LANES:
        raise RecordError(f'a block\'s "lane" is not one of {", ".join(LANES)}')
    text = entry.get("text")
    if not isinstance(text, str):
        raise RecordError('a block has no "text"')
    call_id = read_name(entry, "call_id")
    tool = read_name(entry, "tool")
    if tool is None and lane == "tools":
        tool = as_name(entry.get("id"))
    return Block(
        # The format has no roles, and a tool's name may come and go without the prompt changing.
        content=Content(text=text, key=content_key(None, call_id, None, text)),
        lane=lane,
        kind=_kind_of(lane, call_id),
        call_id=call_id,
        tool=tool,
        id=None if entry.get("anonymous") else read_name(entry, "id"),
        tokens=read_count(entry, "tokens"),
        priority=read_number(entry, "priority"),
        score=read_number(entry, "score"),
        stable=entry.get("stable") in _TRUE,
        pinned=entry.get("pinned") in _TRUE,
        source=read_source(entry, "source"),
    )


def _kind_of(lane: Lane, call_id: str | None) -> Kind:
    if call_id and lane != "tool_output":
        return "call"
    return _KIND_BY_LANE.get(lane, "text")


def write_block(block: Block) -> Json:
    """The entry for a block, without the fields that say nothing."""
    entry = without_none(
        {
            "id": block.id,
            "lane": block.lane,
            "text": block.content.text,
            "tokens": block.tokens,
            "priority": block.priority,
            "score": block.score,
            "call_id": block.call_id,
        }
    )
    if block.stable:
        entry["stable"] = True
    if block.pinned:
        entry["pinned"] = True
    if block.tool and block.tool != block.id:
        entry["tool"] = block.tool
    if block.source:
        entry["source"] = without_none(block.source._asdict())
    return entry


def without_none(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
