"""Putting a prompt together from parsed messages, and finding the way back from each block.

A parser knows a block's part and span, which are the same wherever its message is sent. The line and the message's
index differ from request to request, so they are added here, and only to the blocks that need them.
A reply's messages are counted on from its request's.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import RecordError
from inspector.model.blocks import Block, in_part
from inspector.model.calls import CacheBreakpoint


class Piece(Struct, frozen=True, kw_only=True, gc=False):
    """The blocks of one message or list of tools, and the cache breakpoints among them."""

    blocks: Sequence[Block]
    breakpoints: Sequence[CacheBreakpoint] = ()


class Prompt(Struct, frozen=True, kw_only=True):
    """All the blocks of one request, in the order that the model reads them."""

    line: int | None
    blocks: list[Block]
    breakpoints: list[CacheBreakpoint]
    message_bounds: Sequence[int]
    """The position where each of the request's messages starts, and then where the last one ends."""

    def locate(self, position: int, block: Block) -> Block:
        """The block at this position, with its line and message. One that already has them keeps them."""
        if block.line is not None or block.message is not None:
            return block
        if position < self.message_bounds[0]:
            return replace(block, line=self.line)
        return replace(block, line=self.line, message=bisect_right(self.message_bounds, position) - 1)

    def located_blocks(self) -> list[Block]:
        return [self.locate(position, block) for position, block in enumerate(self.blocks)]

    def without(self, start: int, stop: int) -> Prompt:
        """With a range of blocks cut out, and the breakpoints on them. The messages keep their numbers."""

        def moved(position: int) -> int:
            return position if position <= start else max(position - (stop - start), start)

        return Prompt(
            line=self.line,
            blocks=self.blocks[:start] + self.blocks[stop:],
            breakpoints=[CacheBreakpoint(moved(end), ttl) for end, ttl in self.breakpoints if not start < end <= stop],
            message_bounds=list(map(moved, self.message_bounds)),
        )


def join(opening: Sequence[Piece], messages: Iterable[Piece], line: int | None) -> Prompt:
    """`opening` is what comes ahead of the request's own list of messages."""
    blocks: list[Block] = []
    breakpoints: list[CacheBreakpoint] = []
    bounds = [0]
    for piece in (*opening, *messages):
        if piece.breakpoints:
            breakpoints += shifted(piece.breakpoints, len(blocks))
        blocks += piece.blocks
        bounds.append(len(blocks))
    return Prompt(line=line, blocks=blocks, breakpoints=breakpoints, message_bounds=bounds[len(opening) :])


def head_length(blocks: Sequence[Block]) -> int:
    """How many blocks are tools and opening system text. The conversation follows them."""
    for position, block in enumerate(blocks):
        if block.role not in ("", "system") or block.kind == "summary":
            return position
    return len(blocks)


def shifted(breakpoints: Iterable[CacheBreakpoint], by: int) -> list[CacheBreakpoint]:
    return [CacheBreakpoint(end + by, ttl) for end, ttl in breakpoints]


def of_part(blocks: list[Block], part: int) -> list[Block]:
    """New blocks, marked with their part. Most messages have only part 0, which needs no copy."""
    return in_part(blocks, part) if part else blocks


def located(messages: Iterable[Piece], line: int | None, first: int = 0) -> list[Block]:
    """The blocks of these messages, with their line and with the messages counted from `first`."""
    return [
        replace(block, line=line, message=index)
        for index, piece in enumerate(messages, first)
        for block in piece.blocks
    ]


def plain_text(factory: BlockFactory, role: str, content: Any) -> Piece:
    """A message's content that is not a list of parts."""
    if content is not None and type(content) is not str:
        raise RecordError("a message's content is neither text nor a list")
    return Piece(blocks=factory.text(role, content or ""))
