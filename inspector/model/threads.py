"""Sorting interleaved calls into conversations, with no ids to go by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, islice
from operator import attrgetter

from inspector.model.blocks import Block
from inspector.model.textdiff import differing_span
from inspector.model.trace import Turn

_KEY = attrgetter("key")
_EXCHANGED = frozenset({"reply", "call", "result", "thinking"})
_CANDIDATES = 8
_RECENT = 64


class _Request:
    """A call as it is compared with others."""

    __slots__ = ("head", "head_key", "messages", "model", "reply", "under_way")

    def __init__(self, turn: Turn, head: Sequence[Block], messages: Sequence[Block]) -> None:
        self.head, self.messages, self.reply, self.model = head, messages, turn.reply, turn.model
        self.head_key = sum(map(_KEY, head))
        self.under_way = any(block.kind in _EXCHANGED for block in messages)
        """Whether it already holds something that the model said."""


@dataclass(slots=True, eq=False)
class _Conversation:
    name: str
    last: _Request
    canned: set[int]
    """What its first call held ahead of the question: a greeting or examples, which other conversations may share."""
    heads: set[int] = field(default_factory=set)
    calls: list[_Call] = field(default_factory=list)

    def has_head_of(self, request: _Request) -> bool:
        if request.head_key in self.heads:
            return True
        ours, theirs = (
            "".join(block.text for block in each.head if block.lane != "tools") for each in (self.last, request)
        )
        return ours == theirs != "" or _alike(ours, theirs)

    def could_send(self, request: _Request) -> bool:
        """A side call may carry the history, but under other instructions and to another model or without the tools."""
        if request.head_key in self.heads:
            return True
        had_tools, has_tools = (any(block.lane == "tools" for block in each.head) for each in (self.last, request))
        return (request.model == self.last.model and had_tools == has_tools) or self.has_head_of(request)

    def ends_in(self, messages: Sequence[Block]) -> bool:
        """Whether these messages hold its newest."""
        newest = {block.key for block in (*self.last.messages[-1:], *self.last.reply)}
        newest.update(block.key for block in self.last.messages[-3:] if block.kind == "call")
        return not newest.isdisjoint(map(_KEY, messages))


@dataclass(slots=True, eq=False)
class _Call:
    conversation: _Conversation
    length: int
    opening: bool
    serial: int
    abandoned: bool = False

    @property
    def is_newest(self) -> bool:
        return self is self.conversation.calls[-1]


class ThreadFinder:
    """A call continues the conversation whose messages it extends, or failing that whose recent messages it holds.

    A changed system prompt alone does not split a thread.
    """

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        """Finders that serve one trace share their `numbers`."""
        self._numbers = numbers or count(1)
        self._serials = count()
        self._by_messages: dict[int, list[_Call]] = {}
        self._by_block: dict[int, list[_Conversation]] = {}
        self._recent: dict[_Conversation, None] = {}

    def place(self, turn: Turn, head: Sequence[Block], messages: Sequence[Block]) -> str:
        """The thread's name. Sets `turn.rewound` if the call went back to an earlier point in it."""
        request = _Request(turn, head, messages)
        sums = list(accumulate(map(_KEY, messages), initial=0))
        extended, seen = self._extended(request, sums)
        conversation: _Conversation | None
        if extended and extended.is_newest:
            conversation = extended.conversation
            if extended.opening and request.under_way and not conversation.has_head_of(request):
                # A side call that quoted the same first message is not this conversation's start.
                conversation = self._overlapping(request) or conversation
        else:
            conversation = self._overlapping(request) if request.under_way or _has_summary(messages) else None
            if extended and conversation in (None, extended.conversation):
                conversation, turn.rewound = _branch(request, extended, seen, overlaps=conversation is not None)
            seen = 0
        conversation = conversation or self._reworded(request)
        if conversation is None:
            conversation = _Conversation(f"t{next(self._numbers)}", request, set(map(_KEY, messages[:-1])))
        self._remember(conversation, request, sums[-1], messages[max(seen, len(messages) - _RECENT) :])
        return conversation.name

    def _extended(self, request: _Request, sums: list[int]) -> tuple[_Call | None, int]:
        """The earlier call whose messages are the longest start of these, and that length."""
        longest: tuple[_Call | None, int] = None, 0

        def best(calls: list[_Call]) -> _Call:
            return max(reversed(calls), key=lambda call: request.head_key in call.conversation.heads)

        for length in range(len(sums) - 1, 0, -1):
            if sums[length] not in self._by_messages:
                continue
            calls = [call for call in self._by_messages[sums[length]] if call.conversation.could_send(request)]
            newest = [call for call in calls if call.is_newest]
            if older := longest[0]:
                # A second run of the same script also matches the first run's old calls. It goes on with its own.
                latest = older.conversation.calls[-1].serial
                newest = [
                    call for call in newest if call.serial > latest and request.head_key in call.conversation.heads
                ]
            elif not request.under_way:
                # An opening repeats a call only while nothing has followed it, and only under the same instructions.
                newest = [call for call in newest if call.conversation.has_head_of(request)]
            if newest:
                return best(newest), length
            if calls and request.under_way and not older:
                longest = best(calls), length
        return longest

    def _overlapping(self, request: _Request) -> _Conversation | None:
        messages = request.messages
        known = islice(filter(None, map(self._by_block.get, map(_KEY, reversed(messages)))), _CANDIDATES)
        candidates = dict.fromkeys(conversation for holders in known for conversation in reversed(holders))
        weights = {
            block.key: len(block.text) + 1 for block in messages if block.kind != "note" and block.lane != "memory"
        }
        summarised = _has_summary(messages)
        best, best_weight = None, 0
        for conversation in candidates:
            common = [
                block for block in (*conversation.last.messages, *conversation.last.reply) if block.key in weights
            ]
            weight = sum(weights[block.key] for block in common)
            exchanged = summarised or any(
                block.kind in _EXCHANGED and block.key not in conversation.canned for block in common
            )
            telling = weight > 60 or weight * 4 > sum(weights.values()) or len({block.key for block in common}) > 1
            if (
                weight > best_weight
                and telling
                and (exchanged or conversation.ends_in(messages))
                and conversation.could_send(request)
            ):
                best, best_weight = conversation, weight
        return best

    def _reworded(self, request: _Request) -> _Conversation | None:
        """The conversation that goes on with no block intact: wholly summarised, or its one message edited."""
        prompts = [block for block in request.messages[:12] if block.kind in ("prompt", "summary", "text")]
        summarised, fallback = _has_summary(prompts), None
        for conversation in islice(reversed(self._recent), _RECENT):
            last = conversation.last
            if last.under_way:
                if request.head_key in conversation.heads and (summary := _quoted_summary(last, prompts)):
                    summary.kind = "summary"
                    return conversation
                if not fallback and summarised and conversation.has_head_of(request):
                    fallback = conversation
            elif request.under_way and prompts and conversation.has_head_of(request):
                earlier = [block.text for block in last.messages if block.kind == "prompt"]
                if earlier and any(_alike(earlier[-1], block.text) for block in prompts):
                    return conversation
        return fallback

    def _remember(self, conversation: _Conversation, request: _Request, total: int, new: Sequence[Block]) -> None:
        call = _Call(conversation, len(request.messages), not request.under_way, next(self._serials))
        conversation.calls.append(call)
        conversation.last = request
        conversation.heads.add(request.head_key)
        for key in {total, total + sum(map(_KEY, request.reply))}:
            calls = self._by_messages.setdefault(key, [])
            calls.append(call)
            del calls[:-_CANDIDATES]
        for block in (*new, *request.reply):
            holders = self._by_block.setdefault(block.key, [])
            if conversation not in holders:
                holders.append(conversation)
                del holders[:-3]
        self._recent.pop(conversation, None)
        self._recent[conversation] = None


def _branch(request: _Request, extended: _Call, seen: int, overlaps: bool) -> tuple[_Conversation | None, bool]:
    """For a call that extends an older one up to `seen`: its conversation, unless it forks, and whether it rewinds."""
    conversation, messages = extended.conversation, request.messages
    if extended.abandoned:
        return None, False
    went_on = any(block.kind in ("reply", "call") for block in messages[len(conversation.last.messages) :])
    goes_back = not (went_on or _has_summary(messages[seen:]) or conversation.ends_in(messages[seen:]))
    if extended.opening and not overlaps:
        # Only the first message is shared. If that was sent once, this is a trim and not a second run.
        once = sum(call.opening for call in conversation.calls[:3]) == 1
        return conversation if once and seen == extended.length and conversation.has_head_of(request) else None, False
    if extended.opening and goes_back and seen > extended.length:
        return None, False
    logged_late = [*map(_KEY, messages)] == [*map(_KEY, conversation.last.messages[: len(messages)])]
    while goes_back and not logged_late and conversation.calls[-1] is not extended:
        conversation.calls.pop().abandoned = True
    return conversation, goes_back


def _quoted_summary(last: _Request, prompts: Sequence[Block]) -> Block | None:
    """The message that holds the reply to a request for a summary."""
    said = next((block.text for block in reversed(last.reply) if block.kind == "reply"), "")
    if len(said) > 60 and "summar" in last.messages[-1].text[:2000].lower():
        return next((block for block in prompts if said[len(said) // 2 :][:60] in block.text), None)
    return None


def _has_summary(messages: Sequence[Block]) -> bool:
    return any(block.kind == "summary" for block in messages)


def _alike(one: str, other: str) -> bool:
    start, end = differing_span(one, other)
    return start + end >= 0.8 * min(len(one), len(other)) > 0
