"""Sorting interleaved calls into conversations, with no ids to go by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count
from operator import attrgetter

from inspector.model.blocks import Block
from inspector.model.textdiff import differing_span

_KEY = attrgetter("key")
_EXCHANGED = frozenset({"reply", "call", "result", "thinking"})
_CANDIDATES = 8


@dataclass(slots=True, eq=False)
class _Conversation:
    name: str
    newest: _Call | None = None
    head: Sequence[Block] = ()
    messages: Sequence[Block] = ()
    reply: Sequence[Block] = ()
    under_way: bool = False
    """Whether its newest call already held something that the model said."""
    heads: set[int] = field(default_factory=set)
    calls: list[_Call] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class _Call:
    conversation: _Conversation
    length: int
    opening: bool
    serial: int
    abandoned: bool = False


class ThreadFinder:
    """A call continues the conversation whose messages it extends, or failing that whose recent messages it holds.

    System text and tools decide only between equals, so a changed system prompt does not split a thread.
    """

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        """Finders that serve one trace share their `numbers`."""
        self._numbers = numbers or count(1)
        self._serials = count()
        self._by_messages: dict[int, list[_Call]] = {}
        self._by_block: dict[int, list[_Conversation]] = {}
        self._recent: dict[_Conversation, None] = {}

    def place(self, head: Sequence[Block], messages: Sequence[Block], reply: Sequence[Block]) -> tuple[str, bool]:
        """The thread's name, and whether the call went back to an earlier point in it."""
        sums = list(accumulate(map(_KEY, messages), initial=0))
        head_key = sum(map(_KEY, head))
        under_way = any(block.kind in _EXCHANGED for block in messages)
        extended, seen = self._extended(sums, head, head_key, under_way)
        rewound = False
        conversation: _Conversation | None
        if extended and extended is extended.conversation.newest:
            conversation = extended.conversation
            if extended.opening and under_way and not _same_head(conversation, head, head_key):
                # A side call that quoted the same first message is not this conversation's start.
                conversation = self._overlapping(messages) or conversation
        else:
            conversation = self._overlapping(messages) if under_way or _has_summary(messages) else None
            if extended and (conversation is None or conversation is extended.conversation):
                rewound = _goes_back(extended.conversation, messages, seen)
                forked = extended.abandoned or (rewound and extended.opening and seen > extended.length)
                conversation = None if forked else conversation
                if conversation is None and not forked and not extended.opening:
                    conversation = extended.conversation
            seen = 0
        conversation = conversation or self._reworded(head_key, head, messages, under_way)
        if conversation is None:
            conversation = _Conversation(f"t{next(self._numbers)}")
            rewound = False
        if rewound and extended:
            while conversation.calls and conversation.calls[-1] is not extended:
                conversation.calls.pop().abandoned = True
        self._remember(conversation, sums, messages[max(seen, len(messages) - 64) :], reply, under_way)
        conversation.head, conversation.messages, conversation.reply = head, messages, reply
        conversation.heads.add(head_key)
        return conversation.name, rewound

    def _extended(self, sums: list[int], head: Sequence[Block], key: int, under_way: bool) -> tuple[_Call | None, int]:
        """The earlier call whose messages are the longest start of these, and that length."""
        longest: tuple[_Call | None, int] = None, 0
        for length in range(len(sums) - 1, 0, -1):
            calls = self._by_messages.get(sums[length])
            if not calls:
                continue
            newest = [call for call in calls if call is call.conversation.newest]
            if older := longest[0]:
                # A second run of the same script also matches the first run's old calls. It goes on with its own.
                latest = older.conversation.calls[-1].serial
                newest = [call for call in newest if call.serial > latest and key in call.conversation.heads]
            elif not under_way:
                # An opening repeats a call only while nothing has followed it, and only under the same instructions.
                newest = [call for call in newest if _same_head(call.conversation, head, key)]
            if newest:
                return max(reversed(newest), key=lambda call: key in call.conversation.heads), length
            if under_way and not older:
                longest = max(reversed(calls), key=lambda call: key in call.conversation.heads), length
        return longest

    def _overlapping(self, messages: Sequence[Block]) -> _Conversation | None:
        candidates: dict[_Conversation, None] = {}
        known = 0
        for block in reversed(messages):
            if holders := self._by_block.get(block.key):
                candidates.update(dict.fromkeys(reversed(holders)))
                known += 1
                if known == _CANDIDATES:
                    break
        weights = {
            block.key: len(block.text) + 1 for block in messages if block.kind != "note" and block.lane != "memory"
        }
        summarised = _has_summary(messages)
        best, best_weight = None, 0
        for conversation in candidates:
            common = [block for block in (*conversation.messages, *conversation.reply) if block.key in weights]
            weight = sum(weights[block.key] for block in common)
            exchanged = summarised or any(block.kind in _EXCHANGED for block in common)
            telling = weight > 60 or weight * 4 > sum(weights.values()) or len({block.key for block in common}) > 1
            if weight > best_weight and telling and (exchanged or _holds_newest(conversation, messages)):
                best, best_weight = conversation, weight
        return best

    def _reworded(
        self, head_key: int, head: Sequence[Block], messages: Sequence[Block], under_way: bool
    ) -> _Conversation | None:
        """The conversation that goes on with no block intact: wholly summarised, or its one message edited."""
        prompts = [block for block in messages[:12] if block.kind in ("prompt", "summary", "text")]
        fallback = None
        for conversation, _ in zip(reversed(self._recent), range(64), strict=False):
            if conversation.under_way:
                said = next((block.text for block in reversed(conversation.reply) if block.kind == "reply"), "")
                asked = conversation.messages[-1]
                if len(said) > 60 and "summar" in asked.text[:2000].lower() and head_key in conversation.heads:
                    for block in prompts:
                        if said[len(said) // 2 :][:60] in block.text:
                            block.kind = "summary"
                            return conversation
                if not fallback and _has_summary(prompts) and _same_head(conversation, head, head_key):
                    fallback = conversation
            elif under_way and prompts and _same_head(conversation, head, head_key):
                earlier = [block.text for block in conversation.messages if block.kind == "prompt"]
                if earlier and any(_alike(earlier[-1], block.text) for block in prompts):
                    return conversation
        return fallback

    def _remember(
        self,
        conversation: _Conversation,
        sums: list[int],
        new: Sequence[Block],
        reply: Sequence[Block],
        under_way: bool,
    ) -> None:
        call = conversation.newest = _Call(conversation, len(sums) - 1, not under_way, next(self._serials))
        conversation.calls.append(call)
        conversation.under_way = under_way
        for total in {sums[-1], sums[-1] + sum(map(_KEY, reply))}:
            calls = self._by_messages.setdefault(total, [])
            calls.append(call)
            del calls[:-_CANDIDATES]
        for block in (*new, *reply):
            holders = self._by_block.setdefault(block.key, [])
            if conversation not in holders:
                holders.append(conversation)
                del holders[:-3]
        self._recent.pop(conversation, None)
        self._recent[conversation] = None


def _has_summary(messages: Sequence[Block]) -> bool:
    return any(block.kind == "summary" for block in messages)


def _holds_newest(conversation: _Conversation, messages: Sequence[Block]) -> bool:
    newest = {block.key for block in (*conversation.messages[-1:], *conversation.reply)}
    newest.update(block.key for block in conversation.messages[-3:] if block.kind == "call")
    return not newest.isdisjoint(map(_KEY, messages))


def _goes_back(conversation: _Conversation, messages: Sequence[Block], seen: int) -> bool:
    """Whether a call that extends an older one, up to `seen`, leaves the newer ones behind."""
    went_on = any(block.kind in ("reply", "call") for block in messages[len(conversation.messages) :])
    return not (went_on or _has_summary(messages[seen:]) or _holds_newest(conversation, messages[seen:]))


def _alike(one: str, other: str) -> bool:
    start, end = differing_span(one, other)
    return start + end >= 0.8 * min(len(one), len(other)) > 0


def _same_head(conversation: _Conversation, head: Sequence[Block], key: int) -> bool:
    if key in conversation.heads:
        return True
    before, after = (
        "".join(block.text for block in blocks if block.lane != "tools") for blocks in (conversation.head, head)
    )
    return before == after != "" or _alike(before, after)
