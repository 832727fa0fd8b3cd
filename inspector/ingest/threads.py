"""Sorting interleaved calls into conversations, with no ids to go by."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, count, islice

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.conversations import EXCHANGED, KEY, Call, Conversation, SeenRequest, are_alike, has_summary
from inspector.model.blocks import Block
from inspector.model.calls import ModelCall
from inspector.model.turns import Turn

# Limits on what is remembered and searched, which keep the work for one call from growing with the log.
_CALLS_PER_HISTORY = 8
_CONVERSATIONS_PER_BLOCK = 3
_KNOWN_BLOCKS_TRIED = 8
_NEWEST_BLOCKS_KEPT = 64
_RECENT_CONVERSATIONS = 64
# A summary or a reworded question comes within this many blocks of a conversation's start.
_OPENING_BLOCKS = 12
# One shared block is more than a stock phrase if it has over this many characters, or this share of the request's.
_STOCK_PHRASE_LENGTH = 60
_TELLING_SHARE = 0.25
# A request for a summary says so within this many characters.
_SUMMARY_REQUEST_REACH = 2000


class Placement(Struct, frozen=True, kw_only=True):
    thread: str
    rewound: bool
    """The call went back to an earlier point in its thread."""
    summaries: Sequence[int]
    """The positions of blocks that are summaries although their wording does not show it."""
    link_in_doubt: bool = False
    may_continue: tuple[str, ...] = ()

    def applied_to(self, call: ModelCall) -> ModelCall:
        """The call, with what was found out about its place in its thread."""
        return replace(call, rewound=self.rewound, link_in_doubt=self.link_in_doubt, may_continue=self.may_continue)

    def marked(self, blocks: list[Block]) -> list[Block]:
        """The call's blocks, with those summaries as such."""
        return _as_summaries(blocks, self.summaries)


class _Match(Struct, frozen=True, kw_only=True):
    conversation: Conversation | None
    rewound: bool = False
    known: int = 0
    """How many leading blocks of the messages the conversation is already known by."""


class ThreadFinder:
    """A call continues the conversation whose messages it extends, or failing that whose recent messages it holds.

    A changed system prompt alone does not split a thread.
    """

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        """Finders that serve one trace share their `numbers`."""
        self._numbers = numbers or count(1)
        self._serials = count()
        self._by_history: dict[int, list[Call]] = {}
        """Calls by the sum of their messages' keys, with and without the reply."""
        self._by_block: dict[int, list[Conversation]] = {}
        self._recent: dict[Conversation, None] = {}
        """The most recent is last."""
        self._summary_keys: set[int] = set()
        """Content that was found to be a summary. It is one in every later request."""

    def place(self, blocks: list[Block], call: ModelCall, ids: Mapping[str, str | None] | None = None) -> Placement:
        """Find the thread of the call that sent these blocks, and remember the call as its newest.

        `ids` holds what the trace says of whose call it is, by kind of id, such as "user" or "session".
        """
        summaries = self._known_summaries(blocks)
        request = SeenRequest.of(_as_summaries(blocks, summaries), reply=call.reply, model=call.model)
        sums = list(accumulate(map(KEY, request.messages), initial=0))
        match = self._by_intact_messages(request, sums)
        conversation = match.conversation
        if conversation is None:
            conversation, summary = self._by_rewording(request)
            if summary:
                self._summary_keys.add(summary.key)
                summaries = self._known_summaries(blocks)
        if conversation is None:
            conversation = Conversation(f"t{next(self._numbers)}", request)
        self._remember(conversation, request, history=sums[-1], known=match.known)
        return Placement(thread=conversation.name, rewound=match.rewound, summaries=summaries)

    def learn_from(self, turn: Turn) -> None:
        """Note a summary that the builder knew by what it replaced. Later requests show no sign of that."""
        if turn.compacted and turn.summary:
            self._summary_keys.add(turn.summary.block.key)

    def _known_summaries(self, blocks: Sequence[Block]) -> list[int]:
        keys = self._summary_keys
        if not keys:
            return []
        return [position for position, block in enumerate(blocks) if block.content.key in keys]

    def _by_intact_messages(self, request: SeenRequest, sums: list[int]) -> _Match:
        extended, shared = self._extended(request, sums)
        if extended and extended.is_newest:
            conversation = extended.conversation
            if extended.opening and request.under_way and not conversation.has_head_of(request):
                # A side call that quoted the same first message is not this conversation's start.
                conversation = self._overlapping(request) or conversation
            return _Match(conversation=conversation, known=shared)
        overlapping = None
        if request.under_way or has_summary(request.messages):
            overlapping = self._overlapping(request)
        if extended and overlapping in (None, extended.conversation):
            return _branch(request, extended, shared, overlaps=overlapping is not None)
        return _Match(conversation=overlapping)

    def _extended(self, request: SeenRequest, sums: list[int]) -> tuple[Call | None, int]:
        """The earlier call whose messages are the longest start of these, and that length.

        A call that is its conversation's newest may win over a longer match that is not.
        """
        older: Call | None = None
        older_length = 0
        for length in range(len(sums) - 1, 0, -1):
            if sums[length] not in self._by_history:
                continue
            calls = [call for call in self._by_history[sums[length]] if call.conversation.could_send(request)]
            if newest := _able_to_go_on(calls, request, older):
                return _likeliest(newest, request), length
            if calls and request.under_way and older is None:
                older = _likeliest(calls, request)
                older_length = length
        return older, older_length

    def _overlapping(self, request: SeenRequest) -> Conversation | None:
        """The conversation whose last call shares the most text with this one, if what they share is telling."""
        weights = {
            block.content.key: len(block.content.text) + 1
            for block in request.messages
            if block.kind != "note" and block.lane != "memory"
        }
        enough = min(_STOCK_PHRASE_LENGTH, sum(weights.values()) * _TELLING_SHARE)
        best = None
        best_weight = 0
        for conversation in self._holders(request.messages):
            last = conversation.last
            common = [block for block in (*last.messages, *last.reply) if block.content.key in weights]
            weight = sum(weights[block.content.key] for block in common)
            is_telling = weight > enough or len(set(map(KEY, common))) > 1
            if weight > best_weight and is_telling and _follows_from(request, conversation, common):
                best = conversation
                best_weight = weight
        return best

    def _holders(self, messages: Sequence[Block]) -> list[Conversation]:
        """The conversations that held the newest of these blocks, the likeliest first."""
        holders_of_each = map(self._by_block.get, map(KEY, reversed(messages)))
        tried = islice(filter(None, holders_of_each), _KNOWN_BLOCKS_TRIED)
        return list(dict.fromkeys(conversation for holders in tried for conversation in reversed(holders)))

    def _by_rewording(self, request: SeenRequest) -> tuple[Conversation | None, Block | None]:
        """The conversation that goes on with no block intact: wholly summarised, or its one message edited.

        With it comes the block that quotes its summary, if that is how it was found.
        """
        opening = [block for block in request.messages[:_OPENING_BLOCKS] if block.kind in ("prompt", "summary", "text")]
        summarised = has_summary(opening)
        fallback = None
        for conversation in islice(reversed(self._recent), _RECENT_CONVERSATIONS):
            last = conversation.last
            if last.under_way:
                if request.head_key in conversation.heads and (summary := _quoted_summary(last, opening)):
                    return conversation, summary
                if fallback is None and summarised and conversation.has_head_of(request):
                    fallback = conversation
            elif request.under_way and opening and conversation.has_head_of(request) and self._rewords(last, opening):
                return conversation, None
        return fallback, None

    def _rewords(self, last: SeenRequest, opening: Sequence[Block]) -> bool:
        asked = [block for block in last.messages if block.kind == "prompt" and block.key not in self._summary_keys]
        return bool(asked) and any(are_alike(asked[-1].text, block.text) for block in opening)

    def _remember(self, conversation: Conversation, request: SeenRequest, *, history: int, known: int) -> None:
        call = conversation.add(request, next(self._serials))
        for key in {history, history + sum(map(KEY, request.reply))}:
            calls = self._by_history.setdefault(key, [])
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


def _as_summaries(blocks: list[Block], positions: Sequence[int]) -> list[Block]:
    if not positions:
        return blocks
    marked = list(blocks)
    for position in positions:
        marked[position] = replace(blocks[position], kind="summary")
    return marked


def _able_to_go_on(calls: list[Call], request: SeenRequest, older: Call | None) -> list[Call]:
    """Those that the request may simply follow. `older` matches more of it, but has been followed already."""
    newest = [call for call in calls if call.is_newest]
    if older:
        # A second run of the same script also matches the first run's old calls. It goes on with its own.
        latest = older.conversation.calls[-1].serial
        return [call for call in newest if call.serial > latest and request.head_key in call.conversation.heads]
    if not request.under_way:
        # An opening repeats a call only while nothing has followed it, and only under the same instructions.
        return [call for call in newest if call.conversation.has_head_of(request)]
    return newest


def _likeliest(calls: list[Call], request: SeenRequest) -> Call:
    """The latest one under the very same instructions, else the latest."""
    return max(reversed(calls), key=lambda call: request.head_key in call.conversation.heads)


def _follows_from(request: SeenRequest, conversation: Conversation, common: Sequence[Block]) -> bool:
    """Whether the blocks that they have in `common` came about in that conversation, and are not just boilerplate."""
    said_there = any(block.kind in EXCHANGED and block.key not in conversation.canned for block in common)
    is_linked = said_there or has_summary(request.messages) or conversation.ends_in(request.messages)
    return is_linked and conversation.could_send(request)


def _branch(request: SeenRequest, extended: Call, shared: int, *, overlaps: bool) -> _Match:
    """For a request that shares its first blocks with an older call: a trim, a rewind, or a conversation of its own."""
    conversation = extended.conversation
    if extended.abandoned:
        return _Match(conversation=None)
    if extended.opening and not overlaps:
        # Only the first message is shared. If that was sent once, this is a trim and not a second run.
        is_trim = conversation.opened_once() and shared == extended.length and conversation.has_head_of(request)
        return _Match(conversation=conversation if is_trim else None)
    if not _goes_back(request, conversation, shared):
        return _Match(conversation=conversation)
    if extended.opening and shared > extended.length:
        return _Match(conversation=None)
    if not conversation.starts_with(request.messages):
        # Otherwise the call was only logged late, and those after it still stand.
        conversation.abandon_after(extended)
    return _Match(conversation=conversation, rewound=True)


def _goes_back(request: SeenRequest, conversation: Conversation, shared: int) -> bool:
    beyond_last = request.messages[len(conversation.last.messages) :]
    if any(block.kind in ("reply", "call") for block in beyond_last):
        return False
    unshared = request.messages[shared:]
    return not has_summary(unshared) and not conversation.ends_in(unshared)


def _quoted_summary(last: SeenRequest, opening: Sequence[Block]) -> Block | None:
    """The block that holds the reply to a request for a summary."""
    said = next((block.text for block in reversed(last.reply) if block.kind == "reply"), "")
    if len(said) <= _STOCK_PHRASE_LENGTH or "summar" not in last.messages[-1].text[:_SUMMARY_REQUEST_REACH].lower():
        return None
    # Clients strip and wrap a summary's ends, so its middle is what is looked for.
    middle = said[len(said) // 2 :][:_STOCK_PHRASE_LENGTH]
    return next((block for block in opening if middle in block.text), None)
