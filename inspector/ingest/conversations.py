"""What the thread finder remembers of each conversation, and the comparisons that it makes with one."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from inspector.ingest.providers.pieces import head_length
from inspector.model.blocks import Block
from inspector.model.textdiff import differing_span

KEY = attrgetter("content.key")
EXCHANGED = frozenset({"reply", "call", "result", "thinking"})
"""The kinds of block that exist only once the model has answered."""

# Two texts are alike if this much of the shorter is unchanged at its ends.
_ALIKE = 0.8
# A tool call is followed by its result and perhaps a note, so it is among this many last blocks.
_LAST_EXCHANGE = 3
# An opening that is sent again, by a retry or a second run, comes within this many calls.
_FIRST_CALLS = 3


class SeenRequest(Struct, frozen=True, kw_only=True):
    """A call as it is compared with others."""

    head: Sequence[Block]
    """The tools and the opening system text."""
    head_key: int
    """The same for the same blocks in any order."""
    messages: Sequence[Block]
    reply: Sequence[Block]
    model: str | None
    under_way: bool
    """Whether it already holds something that the model said."""

    @classmethod
    def of(cls, blocks: Sequence[Block], *, reply: Sequence[Block], model: str | None) -> SeenRequest:
        end = head_length(blocks)
        head = blocks[:end]
        messages = blocks[end:]
        return cls(
            head=head,
            head_key=sum(map(KEY, head)),
            messages=messages,
            reply=reply,
            model=model,
            under_way=any(block.kind in EXCHANGED for block in messages),
        )

    @property
    def instructions(self) -> str:
        return "".join(block.text for block in self.head if block.lane != "tools")

    @property
    def has_tools(self) -> bool:
        return any(block.lane == "tools" for block in self.head)


class Call(Struct, frozen=True, kw_only=True, eq=False):
    """What is kept of every call, however long ago."""

    conversation: Conversation
    length: int
    """How many blocks its messages had."""
    opening: bool
    """The model had said nothing yet."""
    serial: int
    """Its place among the calls of all conversations."""

    @property
    def is_newest(self) -> bool:
        return self is self.conversation.calls[-1]

    @property
    def abandoned(self) -> bool:
        return self in self.conversation.abandoned


class Conversation:
    def __init__(self, name: str, first: SeenRequest) -> None:
        self.name = name
        self.last = first
        self.canned = set(map(KEY, first.messages[:-1]))
        """What its first call held ahead of the question: a greeting or examples, which others may share."""
        self.heads: set[int] = set()
        """The `head_key` of each of its calls."""
        self.calls: list[Call] = []
        self.abandoned: set[Call] = set()
        """The calls that a rewind took out of `calls`."""

    def add(self, request: SeenRequest, serial: int) -> Call:
        call = Call(conversation=self, length=len(request.messages), opening=not request.under_way, serial=serial)
        self.calls.append(call)
        self.last = request
        self.heads.add(request.head_key)
        return call

    def abandon_after(self, call: Call) -> None:
        while self.calls[-1] is not call:
            self.abandoned.add(self.calls.pop())

    def opened_once(self) -> bool:
        return sum(call.opening for call in self.calls[:_FIRST_CALLS]) == 1

    def has_head_of(self, request: SeenRequest) -> bool:
        """Whether it has had these instructions, or nearly."""
        return request.head_key in self.heads or are_alike(self.last.instructions, request.instructions)

    def could_send(self, request: SeenRequest) -> bool:
        """A side call may carry the history, but under other instructions and to another model or without the tools."""
        if request.head_key in self.heads:
            return True
        if request.model == self.last.model and request.has_tools == self.last.has_tools:
            return True
        return self.has_head_of(request)

    def starts_with(self, messages: Sequence[Block]) -> bool:
        return list(map(KEY, messages)) == list(map(KEY, self.last.messages[: len(messages)]))

    def ends_in(self, messages: Sequence[Block]) -> bool:
        """Whether these messages hold its newest."""
        newest = set(map(KEY, (*self.last.messages[-1:], *self.last.reply)))
        newest.update(block.key for block in self.last.messages[-_LAST_EXCHANGE:] if block.kind == "call")
        return not newest.isdisjoint(map(KEY, messages))


def has_summary(blocks: Sequence[Block]) -> bool:
    return any(block.kind == "summary" for block in blocks)


def are_alike(one: str, other: str) -> bool:
    if not one or not other:
        return False
    return one == other or sum(differing_span(one, other)) >= _ALIKE * min(len(one), len(other))
