"""The newest transcripts describe each request exactly, with messages given by hash."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import orjson

from inspector.formats.values import Json, as_count, as_dict, as_list, as_text
from inspector.formats.wire import anthropic
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import ttl_of
from inspector.model.blocks import Block
from inspector.model.trace import Mark


class _Shape(NamedTuple):
    blocks: list[Block]
    tools: int


class _Message(NamedTuple):
    """One link of a request's message list. Requests share the links that they have in common."""

    before: _Message | None
    blocks: list[Block] | None
    number: int
    end: int
    complete: bool


class Described(NamedTuple):
    shape: _Shape
    last: _Message | None
    marks: list[Mark]
    params: Json

    def blocks_after(self, earlier: Described | None) -> tuple[list[Block], bool]:
        """The window, or only what is new where it extends `earlier`, and which of the two it is."""
        stop = earlier.last if earlier and earlier.shape is self.shape else None
        links, link = [], self.last
        while link and link is not stop:
            links.append(link.blocks or [])
            link = link.before
        blocks = [block for each in reversed(links) for block in each]
        return (blocks, True) if link else ([*self.shape.blocks, *blocks], False)


class RequestRows:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._shapes: dict[str, _Shape] = {}
        self._messages: dict[str, list[Block]] = {}
        self._requests: dict[str, Described] = {}
        self.recent: list[Json] = []
        """Ordinary rows' messages that are not hashed yet. A message equal to its rows has no blob."""

    def feed(self, kind: str, row: Json) -> None:
        if kind == "api-request-shape":
            blocks = anthropic.request(self._content, {**row["shape"], "messages": []}).blocks
            self._shapes[row["shapeHash"]] = _Shape(blocks, sum(block.lane == "tools" for block in blocks))
        elif kind == "api-request-blob":
            self._messages[row["hash"]] = list(anthropic.message(self._content, row["message"]).blocks)
        elif kind == "api-request":
            self._hash_recent()
            self._describe(row)

    def described(self, reference: object) -> Described | None:
        return self._requests.get(reference) if isinstance(reference, str) else None

    def _hash_recent(self) -> None:
        merged: list[Json] = []
        for message in self.recent:
            parts = message.get("content")
            parts = [{"type": "text", "text": parts}] if isinstance(parts, str) else as_list(parts)
            if merged and merged[-1]["role"] == message.get("role"):
                merged.append({"role": message.get("role"), "content": parts})
                parts = merged[-2]["content"] + parts
            merged.append({"role": message.get("role"), "content": parts})
        for message in merged:
            digest = hashlib.sha256(orjson.dumps(message, option=orjson.OPT_SORT_KEYS)).hexdigest()
            self._messages[digest] = list(anthropic.message(self._content, message).blocks)
        self.recent = []

    def _describe(self, row: Json) -> None:
        base, keep = self.described(row.get("base")), as_count(row.get("keep")) or 0
        shape = self._shapes.get(as_text(row.get("shapeHash")))
        if shape is None or (keep and base is None):
            return
        last = base.last if base else None
        while last and last.number > keep:
            last = last.before
        for digest in as_list(row.get("tail")):
            blocks = self._messages.get(digest)
            count, end, complete = (last.number, last.end, last.complete) if last else (0, 0, True)
            last = _Message(last, blocks, count + 1, end + len(blocks or ()), complete and blocks is not None)
        marks = [mark for given in as_list(row.get("cacheControl")) if (mark := _mark(as_dict(given), shape, last))]
        self._requests[as_text(row.get("id"))] = Described(
            shape, last, sorted(marks, key=lambda mark: mark.end), as_dict(row.get("params"))
        )


def _mark(given: Json, shape: _Shape, link: _Message | None) -> Mark | None:
    section, index, *_ = given["path"]
    ttl = ttl_of(given.get("value"))
    if section != "messages":
        end = min(index + 1, shape.tools) if section == "tools" else shape.tools + index + 1
        return Mark(min(end, len(shape.blocks)), ttl)
    while link and link.number > index + 1:
        link = link.before
    return Mark(len(shape.blocks) + link.end, ttl) if link else None
