"""Sorting interleaved calls into conversations: by the ids that they give, and within those by what they hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress, count
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.conversations import (
    EXCHANGED,
    KEY,
    Call,
    Conversation,
    ConversationIndex,
    SeenRequest,
    has_summary,
)
from inspector.ingest.own_summaries import Compaction, find_compaction
from inspector.ingest.sequels import Sequel, find_sequel, summarises_aside
from inspector.ingest.thread_ids import IdHabits
from inspector.model.blocks import Block, unsplit
from inspector.model.calls import ModelCall
from inspector.model.turns import Turn

# One shared block is more than a stock phrase if it has over this many characters, or this share of the request's.
_STOCK_PHRASE_LENGTH = 60
_TELLING_SHARE = 0.25
_WHOLE = attrgetter("whole")


class Placement(Struct, frozen=True, kw_only=True):
    thread: str
    rewound: bool
    """The call went back to an earlier point in its thread."""
    summaries: Sequence[int]
    """The positions of blocks that are summaries although their wording does not show it."""
    compacted: bool
    """A summary has just taken the place of history, although its wording does not show it."""
    link_in_doubt: bool
    may_continue: tuple[str, ...]

    def applied_to(self, call: ModelCall) -> ModelCall:
        """The call, with what was found out about its place in its thread."""
        return replace(
            call,
            rewound=self.rewound,
            compacted=call.compacted or self.compacted,
            link_in_doubt=self.link_in_doubt,
            may_continue=self.may_continue,
        )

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

    Different ids keep conversations apart. A changed system prompt alone does not split a thread.
    """

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        """Finders that serve one trace share their `numbers`."""
        self._numbers = numbers or count(1)
        self._serials = count()
        self._habits = IdHabits()
        self._everyone = ConversationIndex()
        self._by_ids: dict[frozenset[tuple[str, str]], ConversationIndex] = {}
        """An index holds only so much, and a crowd that all opens with "Hi" must not push one user out of it."""
        self._newest: dict[str, tuple[Conversation, int]] = {}
        """By thread, its conversation and the sum of the keys of that one's last messages."""
        self._summary_keys: set[int] = set()
        """Content that was found to be a summary. It is one in every later request."""

    def place(self, blocks: list[Block], call: ModelCall, ids: Mapping[str, str | None] | None = None) -> Placement:
        """Find the thread of the call that sent these blocks, and remember the call as its newest.

        `ids` holds what the trace says of whose call it is, by kind of id: "user", "conversation" or any other.
        """
        given = {kind: value for kind, value in (ids or {}).items() if value}
        summaries = self._known_summaries(blocks)
        request = SeenRequest.of(_as_sent(blocks, summaries), call, self._habits.trusted(given))
        sums = list(accumulate(request.keys, initial=0))
        match, sequel = self._search(request, sums)
        conversation = match.conversation or sequel.conversation
        compaction = sequel.compaction
        if conversation is None:
            conversation = Conversation(f"t{next(self._numbers)}", request)
        elif compaction is None and not match.rewound:
            compaction = find_compaction(conversation, request, extends=match.known > 0)
        history = sums[-1]
        if compaction:
            self._note(compaction, conversation)
            summaries = self._known_summaries(blocks)
            request = SeenRequest.of(_as_sent(blocks, summaries), call, request.ids)
            history = sum(request.keys)
        self._remember(conversation, request, given, history=history, known=match.known)
        return Placement(
            thread=conversation.name,
            rewound=match.rewound,
            summaries=summaries,
            compacted=compaction is not None,
            link_in_doubt=sequel.in_doubt,
            may_continue=sequel.may_continue,
        )

    def place_appended(
        self,
        thread: str,
        added: list[Block],
        call: ModelCall,
        ids: Mapping[str, str | None],
        *,
        head: list[Block] | None,
    ) -> bool:
        """Like `place`, for a call that is known to hold a thread's last messages and then `added`.

        It costs only what is new. `head` is given if that has changed. False if it takes `place` to decide.
        """
        conversation, history = self._newest[thread]
        last = conversation.last
        given = {kind: value for kind, value in ids.items() if value}
        new = _as_sent(added, ())
        request = SeenRequest.of(last.head if head is None else _as_sent(head, ()), call, self._habits.trusted(given))
        if not last.messages or request.messages or self._known_summaries(added):
            return False
        if not conversation.has_ids_of(request) or not conversation.could_send(request):
            return False
        known = len(last.messages)
        request = request.grown_from(last, new)
        find_compaction(conversation, request, extends=True)  # Nothing was lost, but it notes how the head changes.
        self._remember(conversation, request, given, history=history + sum(map(KEY, new)), known=known)
        return True

    def learn_from(self, turn: Turn) -> None:
        """Note a summary that the builder knew by what it replaced. Later requests show no sign of that."""
        if turn.compacted and turn.summary:
            self._summary_keys.add(turn.summary.block.key)

    def _known_summaries(self, blocks: Sequence[Block]) -> list[int]:
        keys = self._summary_keys
        if not keys or keys.isdisjoint(map(KEY, blocks)):
            return []
        return [position for position, block in enumerate(blocks) if block.content.key in keys]

    def _note(self, compaction: Compaction, conversation: Conversation) -> None:
        if compaction.summary:
            self._summary_keys.add(compaction.summary.key)
        else:
            conversation.summary_in_head = True

    def _search(self, request: SeenRequest, sums: list[int]) -> tuple[_Match, Sequel]:
        own = self._by_ids.get(frozenset(request.ids.items()))
        indexes = [own, self._everyone] if own else [self._everyone]
        for index in indexes:
            match = self._by_intact_messages(index, request, sums)
            if match.conversation and summarises_aside(request, match.conversation):
                return _Match(conversation=None), Sequel()
            if match.conversation:
                return match, Sequel()
        recent = indexes[0].recent()
        if request.ids:
            recent = [conversation for conversation in recent if conversation.has_ids_of(request)]
        return _Match(conversation=None), find_sequel(request, recent)

    def _by_intact_messages(self, index: ConversationIndex, request: SeenRequest, sums: list[int]) -> _Match:
        extended, shared = self._extended(index, request, sums)
        if extended and extended.is_newest:
            conversation = extended.conversation
            if extended.opening and request.under_way and not conversation.has_head_of(request):
                # A side call that quoted the same first message is not this conversation's start.
                conversation = _overlapping(index, request) or conversation
            return _Match(conversation=conversation, known=shared)
        overlapping = None
        if request.under_way or has_summary(request.messages):
            overlapping = _overlapping(index, request)
        if extended and overlapping in (None, extended.conversation):
            return _branch(request, extended, shared, overlaps=overlapping is not None)
        return _Match(conversation=overlapping)

    def _extended(self, index: ConversationIndex, request: SeenRequest, sums: list[int]) -> tuple[Call | None, int]:
        """The earlier call whose messages are the longest start of these, and that length.

        A call that is its conversation's newest may win over a longer match that is not.
        """
        by_history = index.by_history
        older: Call | None = None
        older_length = 0
        is_known = map(by_history.__contains__, reversed(sums))
        for length in compress(range(len(sums) - 1, 0, -1), is_known):
            calls = [call for call in by_history[sums[length]] if self._could_follow(call, request, length)]
            if newest := _able_to_go_on(calls, request, older):
                return _likeliest(newest, request), length
            if calls and request.under_way and older is None:
                older = _likeliest(calls, request)
                older_length = length
        return older, older_length

    def _could_follow(self, call: Call, request: SeenRequest, shared: int) -> bool:
        conversation = call.conversation
        if conversation.has_ids_of(request):
            return conversation.could_send(request)
        # Only a call that carries on from the very answer that the other got shows that an id is no id.
        if not call.is_newest or len(request.messages) <= call.length or not request.under_way:
            return False
        has_its_answer = shared > call.length or not conversation.last.reply or _repeats_answer(request, conversation)
        is_passing = self._habits.may_be_passing(conversation.ids, request.ids)
        return has_its_answer and is_passing and conversation.could_send(request)

    def _remember(
        self, conversation: Conversation, request: SeenRequest, ids: Mapping[str, str], *, history: int, known: int
    ) -> None:
        if ids:
            if request.under_way and conversation.calls and not conversation.last.failed:
                self._habits.note_step(conversation.ids, ids)
            self._habits.note_seen(ids)
        call = conversation.add(request, next(self._serials), ids)
        self._newest[conversation.name] = conversation, history
        self._everyone.add(call, history=history, known=known)
        if trusted := self._habits.trusted(conversation.ids):
            key = frozenset(trusted.items())
            if key not in self._by_ids:
                self._by_ids[key] = ConversationIndex()
            self._by_ids[key].add(call, history=history, known=known)


def _as_sent(blocks: list[Block], summaries: Sequence[int]) -> list[Block]:
    """Strangers are given the same chunks in the same template, so only whole texts tell conversations apart."""
    marked = _as_summaries(blocks, summaries)
    return unsplit(marked) if any(map(_WHOLE, blocks)) else marked


def _as_summaries(blocks: list[Block], positions: Sequence[int]) -> list[Block]:
    if not positions:
        return blocks
    marked = list(blocks)
    for position in positions:
        block = blocks[position]
        marked[position] = replace(block, kind="summary", lane="history" if block.lane == "system" else block.lane)
    return marked


def _repeats_answer(request: SeenRequest, conversation: Conversation) -> bool:
    """A client may send an answer back in part, without its thinking for one."""
    return not set(map(KEY, conversation.last.reply)).isdisjoint(request.keys)


def _overlapping(index: ConversationIndex, request: SeenRequest) -> Conversation | None:
    """The conversation whose last call shares the most text with this one, if what they share is telling."""
    holders = [conversation for conversation in index.holders(request.keys) if conversation.has_ids_of(request)]
    if not holders:
        return None
    spoken = {block.content.key: block for block in request.messages if block.kind != "note" and block.lane != "memory"}
    shared: dict[Conversation, list[Block]] = {}
    for conversation in holders:
        last = conversation.last
        common = [block for block in (*last.messages, *last.reply) if block.content.key in spoken]
        if common and _is_telling(common, spoken.values()) and _follows_from(request, conversation, common):
            shared[conversation] = common
    if len(shared) > 1:
        return max(shared, key=lambda conversation: _weight(shared[conversation]))
    return next(iter(shared), None)


def _is_telling(common: Sequence[Block], spoken: Iterable[Block]) -> bool:
    if any(block.key != common[0].key for block in common):
        return True
    return _weight(common) > min(_STOCK_PHRASE_LENGTH, _weight(spoken) * _TELLING_SHARE)


def _weight(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) + 1 for block in blocks)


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
    return not conversation.ends_in(unshared) and not has_summary(unshared)
