"""The newest transcripts describe each request exactly, with messages given by hash."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

import orjson
from msgspec import Struct

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_list, as_text
from inspector.ingest.providers import anthropic
from inspector.ingest.providers.exchange import ttl_of
from inspector.model.blocks import Block, on_line
from inspector.model.calls import CacheBreakpoint


class _Head(Struct, frozen=True, kw_only=True, eq=False):
    """A request's tools and system text, which the file calls its shape."""

    blocks: list[Block]
    tool_count: int


class _Message(Struct, frozen=True, kw_only=True, eq=False):
    """One link of a request's message list. Requests share the links that they have in common."""

    before: _Message | None
    blocks: Sequence[Block]
    number: int
    """Its place in the list, from 1."""
    end: int
    """How many blocks the list has up to here."""
    is_complete: bool
    """The file holds this message and all before it."""


class DescribedRequest(Struct, frozen=True, kw_only=True, eq=False):
    head: _Head
    last: _Message | None
    breakpoints: list[CacheBreakpoint]
    params: Json

    def window(self) -> list[Block]:
        return [*self.head.blocks, *self._blocks_after(None)]

    def added_to(self, earlier: DescribedRequest | None) -> list[Block] | None:
        """What this request appends to `earlier`. None if it does more than append."""
        if earlier is None or earlier.last is None or earlier.head is not self.head:
            return None
        if _up_to(self.last, earlier.last.number) is not earlier.last:
            return None
        return self._blocks_after(earlier.last)

    def _blocks_after(self, stop: _Message | None) -> list[Block]:
        messages = []
        message = self.last
        while message and message is not stop:
            messages.append(message)
            message = message.before
        return [block for each in reversed(messages) for block in each.blocks]


class RequestRows:
    """A message that equals its ordinary rows has no row of its own here, so those rows are hashed as well."""

    def __init__(self, factory: BlockFactory) -> None:
        self._factory = factory
        self._heads: dict[str, _Head] = {}
        self._requests: dict[str, DescribedRequest] = {}
        self._row_messages: dict[str, Sequence[Block]] = {}
        self._blob_messages: dict[str, Sequence[Block]] = {}
        self._row_blocks: dict[int, Block] = {}
        """By content key, the newest block from an ordinary row. Only a row says whether its text was typed."""
        self._recent: list[tuple[Json | None, Sequence[Block]]] = []
        """The ordinary rows since the last call began, not yet hashed."""

    def feed(self, kind: str, row: Json, line: int | None) -> None:
        if kind == "api-request-shape":
            body: Json = _object(row, "shape") | {"messages": []}
            blocks = on_line(anthropic.request(self._factory, body).blocks, line)
            tool_count = sum(block.lane == "tools" for block in blocks)
            self._heads[_hash(row, "shapeHash")] = _Head(blocks=blocks, tool_count=tool_count)
        elif kind == "api-request-blob":
            message = anthropic.message(self._factory, _object(row, "message"))
            self._blob_messages[_hash(row, "hash")] = on_line(message.blocks, line)
        elif kind == "api-request":
            self._hash_recent()
            self._describe(row)

    def remember_row(self, message: Json | None, blocks: Sequence[Block]) -> None:
        """An ordinary row that the next request may refer to. An attachment has no `message`."""
        self._recent.append((message, blocks))

    def forget_rows(self) -> None:
        self._recent = []

    def complete_request(self, reference: object) -> DescribedRequest | None:
        """The request with this id, if the file holds all of it."""
        request = self._requests.get(reference) if isinstance(reference, str) else None
        if request and request.last and request.last.is_complete:
            return request
        return None

    def _hash_recent(self) -> None:
        """Rows of one role that follow each other may have been sent apart, or as one message."""
        role = None
        joined_parts: list[object] = []
        joined_blocks: list[Block] = []
        for message, blocks in self._recent:
            self._row_blocks.update((block.key, block) for block in blocks)
            if message is None:
                continue
            parts = _parts(message)
            if message.get("role") != role:
                role = message.get("role")
                joined_parts = []
                joined_blocks = []
            self._learn_message(role, parts, blocks)
            joined_parts = [*joined_parts, *parts]
            joined_blocks = [*joined_blocks, *blocks]
            if len(joined_parts) > len(parts):
                self._learn_message(role, joined_parts, joined_blocks)
        self._recent = []

    def _learn_message(self, role: object, parts: list[object], blocks: Sequence[Block]) -> None:
        try:
            canonical = orjson.dumps({"role": role, "content": parts}, option=orjson.OPT_SORT_KEYS)
        except orjson.JSONEncodeError:
            return  # It nests too deep to be written. A request that holds it is rebuilt from the rows instead.
        self._row_messages[_sha256(canonical)] = blocks

    def _describe(self, row: Json) -> None:
        head = self._heads.get(as_text(row.get("shapeHash")))
        base = self._requests.get(row["base"]) if isinstance(row.get("base"), str) else None
        kept = as_count(row.get("keep")) or 0
        if head is None or (kept and base is None):
            return
        last = _up_to(base.last, kept) if base else None
        for digest in as_list(row.get("tail")):
            last = _linked(last, self._message_blocks(as_text(digest)))
        found = (_breakpoint(as_dict(marker), head, last) for marker in as_list(row.get("cacheControl")))
        breakpoints = sorted(filter(None, found), key=attrgetter("end"))
        request = DescribedRequest(head=head, last=last, breakpoints=breakpoints, params=as_dict(row.get("params")))
        self._requests[as_text(row.get("id"))] = request

    def _message_blocks(self, digest: str) -> Sequence[Block] | None:
        if digest in self._row_messages:
            return self._row_messages[digest]
        if digest in self._blob_messages:
            return [self._row_blocks.get(block.key, block) for block in self._blob_messages[digest]]
        return None


def _object(row: Json, field: str) -> Json:
    value = row.get(field)
    if not isinstance(value, dict):
        raise RecordError(f"an {row['type']} row has no {field}")
    return value


def _hash(row: Json, field: str) -> str:
    value = row.get(field)
    if not isinstance(value, str):
        raise RecordError(f"an {row['type']} row has no {field}")
    return value


def _parts(message: Json) -> list[object]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_list(content)


def _linked(before: _Message | None, blocks: Sequence[Block] | None) -> _Message:
    """`blocks` is None for a message that the file lacks."""
    is_known = blocks is not None
    blocks = blocks or ()
    if before is None:
        return _Message(before=None, blocks=blocks, number=1, end=len(blocks), is_complete=is_known)
    return _Message(
        before=before,
        blocks=blocks,
        number=before.number + 1,
        end=before.end + len(blocks),
        is_complete=before.is_complete and is_known,
    )


def _up_to(last: _Message | None, count: int) -> _Message | None:
    """The last of a list's first `count` messages."""
    while last and last.number > count:
        last = last.before
    return last


def _breakpoint(marker: Json, head: _Head, last: _Message | None) -> CacheBreakpoint | None:
    match marker.get("path"):
        case [str(section), int(index), *_] if index >= 0:
            count = index + 1
        case _:
            raise RecordError("an api-request row has a cache marker without a path")
    ttl = ttl_of(marker.get("value"))
    if section == "tools":
        return CacheBreakpoint(min(count, head.tool_count), ttl)
    if section != "messages":
        return CacheBreakpoint(min(head.tool_count + count, len(head.blocks)), ttl)
    message = _up_to(last, count)
    return CacheBreakpoint(len(head.blocks) + message.end, ttl) if message else None


def _sha256(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()
