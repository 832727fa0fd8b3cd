"""A request and its response, in terms that every provider shares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inspector.formats.values import Json, RecordError, as_dict, as_text, decode
from inspector.model.blocks import Block
from inspector.model.trace import Mark, Usage

_TTLS = {"5m": 300.0, "30m": 1800.0, "1h": 3600.0, "12h": 43200.0, "24h": 86400.0, "in_memory": 600.0}


class Piece(NamedTuple):
    """The blocks of one message or definition, and the cache marks among them."""

    blocks: Sequence[Block]
    marks: Sequence[Mark] = ()


@dataclass(slots=True)
class Request:
    blocks: list[Block] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    reserve: int | None = None
    continues: str | None = None
    """The id under which the server holds the start of this prompt."""
    stored: bool = False
    """Whether a later request may continue this one."""
    resent: int = 0
    """The leading blocks that such a request does not inherit."""

    def extend(self, pieces: Iterable[Piece]) -> None:
        blocks = self.blocks
        for piece in pieces:
            if piece.marks:
                self.marks += [Mark(len(blocks) + mark.end, mark.ttl) for mark in piece.marks]
            blocks += piece.blocks


@dataclass(slots=True)
class Response:
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    reply: Sequence[Block] = ()
    miss_reason: str | None = None
    latency: float | None = None
    cleared: int = 0
    """How many of the oldest tool results the server cleared."""
    server: str | None = None
    failed: bool = False


def ttl_of(marker: Any) -> float | None:
    return _TTLS.get(as_text(as_dict(marker).get("ttl") if isinstance(marker, dict) else marker))


def pick_settings(body: Json, *paths: str) -> dict[str, str]:
    """The values at dotted paths, as text that ignores key order."""
    found = {}
    for path in paths:
        value: Any = body
        for key in path.split("."):
            value = as_dict(value).get(key)
        if value is not None:
            found[path] = as_text(dict(sorted(value.items())) if isinstance(value, dict) else value)
    return found


def stream_events(text: str) -> list[Json]:
    """The JSON events of a server-sent stream. A stream that was cut short keeps what arrived."""
    events = []
    for line in text.split("\n"):
        if line.startswith("data:") and "{" in line[:8]:
            try:
                events.append(decode(line[5:]))
            except RecordError:
                continue
    return [event for event in events if isinstance(event, dict)]


def parse_arguments(text: str) -> Any:
    """Streamed tool input, in the form that the client will send back."""
    try:
        return decode(text or "{}")
    except RecordError:
        return text
