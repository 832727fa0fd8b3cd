"""What the thread finder remembers of each conversation, and the comparisons that it makes with one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.echoes import Discussion
from inspector.ingest.providers.pieces import head_length
from inspector.ingest.thread_ids import Ids, differing
from inspector.model.blocks import Block
from inspector.model.calls import ModelCall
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
# A summary or a reworded question comes within this many blocks of a conversation's start.
_LEADING_BLOCKS = 12
# Limits on what is remembered and searched, which keep the work for one call from growing with the log.
_CALLS_PER_HISTORY = 8
_CONVERSATIONS_PER_BLOCK = 3
_KNOWN_BLOCKS_TRIED = 8
_NEWEST_BLOCKS_KEPT = 64
_RECENT_CONVERSATIONS = 64


class SeenRequest(Struct, frozen=True, kw_only=True, dict=True):
    """A call as it is compared with others."""

    head: list[Block]
    """The tools and the opening system text."""
    head_key: int
    """The same for the same blocks in any order."""
    messages: list[Block]
    keys: list[int]
    """The content key of each block of `messages`."""
    reply: Sequence[Block]
    model: str | None
    time: float | None
    failed: bool
    ids: Ids
    """Those that are trusted."""
    under_way: bool
    """Whether it already holds something that the model said."""

    @classmethod
    def of(cls, blocks: list[Block], call: ModelCall, ids: Ids) -> SeenRequest:
        end = head_length(blocks)
        head = blocks[:end]
        messages = blocks[end:]
        return cls(
            head=head,
            head_key=sum(map(KEY, head)),
            messages=messages,
            keys=[block.content.key for block in messages],
            reply=call.reply,
            model=call.model,
            time=call.time,
            failed=call.failed,
            ids=ids,
            under_way=any(block.kind in EXCHANGED for block in messages),
        )

    def grown_from(self, last: SeenRequest, added: Sequence[Block]) -> SeenRequest:
        """With the messages of `last` and then these. It takes over that one's lists, to spare a copy of them."""
        last.messages.extend(added)
        last.keys.extend(map(KEY, added))
        under_way = last.under_way or any(block.kind in EXCHANGED for block in added)
        return replace(self, messages=last.messages, keys=last.keys, under_way=under_way)

    @property
    def leading(self) -> Sequence[Block]:
        return self.messages[:_LEADING_BLOCKS]

    @cached_property
    def opens_with_summary(self) -> bool:
        return has_summary(self.leading)

    @cached_property
    def instructions(self) -> str:
        return _instructions_in(self.head)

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
    failed: bool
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
        self.canned = set(first.keys[:-1])
        """What its first call held ahead of the question: a greeting or examples, which others may share."""
        self.heads: set[int] = set()
        """The `head_key` of each of its calls."""
        self.calls: list[Call] = []
        self.abandoned: set[Call] = set()
        """The calls that a rewind took out of `calls`."""
        self.ids: dict[str, str] = {}
        """The newest value of each kind that its calls gave."""
        self.longest_pause = 0.0
        self.usual_change = 0
        """The most new text, in bytes, that has come ahead of its history on a turn that lost nothing."""
        self.summary_in_head = False
        """It has been compacted into its system text."""
        self.opening = first.leading
        self._first_head = first.head
        self._discussion: Discussion | None = None

    def add(self, request: SeenRequest, serial: int, ids: Mapping[str, str]) -> Call:
        call = Call(
            conversation=self,
            length=len(request.messages),
            opening=not request.under_way,
            failed=request.failed,
            serial=serial,
        )
        self.calls.append(call)
        if request.time is not None and self.last.time is not None:
            self.longest_pause = max(self.longest_pause, request.time - self.last.time)
        self.last = request
        self.heads.add(request.head_key)
        self.ids.update(ids)
        self._discussion = None
        return call

    @property
    def has_history(self) -> bool:
        """Whether there is anything to summarise: it got past its first exchange."""
        return self.last.under_way or self.summary_in_head or self.last.opens_with_summary

    @property
    def opening_keys(self) -> set[int]:
        return set(map(KEY, self.opening))

    @property
    def discussion(self) -> Discussion:
        if self._discussion is None:
            opening = self.opening_keys
            later = [block for block in (*self.last.messages, *self.last.reply) if block.content.key not in opening]
            instructions = _instructions_in(self._first_head)
            self._discussion = Discussion(instructions=instructions, opening=self.opening, later=later)
        return self._discussion

    def overlaps(self, other: Conversation) -> bool:
        """Whether the two were going on at the same time."""
        return self.calls[-1].serial > other.calls[0].serial and other.calls[-1].serial > self.calls[0].serial

    def has_ids_of(self, request: SeenRequest) -> bool:
        """Whether none of the ids that both give differs."""
        return not request.ids or not differing(self.ids, request.ids)

    def abandon_after(self, call: Call) -> None:
        while self.calls[-1] is not call:
            self.abandoned.add(self.calls.pop())

    def opened_once(self) -> bool:
        return sum(call.opening and not call.failed for call in self.calls[:_FIRST_CALLS]) == 1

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
        return list(map(KEY, messages)) == self.last.keys[: len(messages)]

    def ends_in(self, messages: Sequence[Block]) -> bool:
        """Whether these messages hold its newest, which would be near their end."""
        newest = set(map(KEY, (*self.last.messages[-1:], *self.last.reply)))
        newest.update(block.key for block in self.last.messages[-_LAST_EXCHANGE:] if block.kind == "call")
        return not newest.isdisjoint(map(KEY, reversed(messages)))


class ConversationIndex:
    """Ways to find conversations by what they held."""

    def __init__(self) -> None:
        self.by_history: dict[int, list[Call]] = {}
        """Calls by the sum of their messages' keys, with and without the reply."""
        self._by_block: dict[int, list[Conversation]] = {}
        self._recent: dict[Conversation, None] = {}
        """The most recent is last."""

    def add(self, call: Call, *, history: int, known: int) -> None:
        """For a conversation's newest call, whose first `known` blocks have been added before."""
        conversation = call.conversation
        request = conversation.last
        for key in {history, history + sum(map(KEY, request.reply))}:
            calls = self.by_history.setdefault(key, [])
            calls.append(call)
            del calls[:-_CALLS_PER_HISTORY]
        first_new = max(known, len(request.messages) - _NEWEST_BLOCKS_KEPT)
        for block in (*request.messages[first_new:], *request.reply):
            holders = self._by_block.setdefault(block.content.key, [])
            if conversation not in holders:
                holders.append(conversation)
                del holders[:-_CONVERSATIONS_PER_BLOCK]
        self._recent.pop(conversation, None)
        self._recent[conversation] = None

    def holders(self, keys: Sequence[int]) -> list[Conversation]:
        """The conversations that held the newest of these content keys, the likeliest first."""
        holders_of_each = map(self._by_block.get, reversed(keys))
        tried = islice(filter(None, holders_of_each), _KNOWN_BLOCKS_TRIED)
        return list(dict.fromkeys(conversation for holders in tried for conversation in reversed(holders)))

    def recent(self) -> list[Conversation]:
        """The most recent first."""
        return list(islice(reversed(self._recent), _RECENT_CONVERSATIONS))


def _instructions_in(head: Sequence[Block]) -> str:
    return "".join(block.text for block in head if block.lane != "tools")


def has_summary(blocks: Sequence[Block]) -> bool:
    return "summary" in [block.kind for block in blocks]


def are_alike(one: str, other: str) -> bool:
    if not one or not other:
        return False
    return one == other or sum(differing_span(one, other)) >= _ALIKE * min(len(one), len(other))
