"""Offering a conversation's units to the simulator's engine.

A bulk policy's cuts depend on the cuts before them, and `fit` keeps no state. So the conversation is played again
from its start, request by request. The same history then leads to the same cuts, and the prefix holds between them.
The cuts are even, so that they also fall in the same places when each request has chunks that the next one lacks.
"""

import math

from msgspec import Struct
from msgspec.structs import replace

from inspector.api.fitting import cutting
from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.units import CHUNK_UNITS, Unit
from inspector.assembly.candidates import Candidate
from inspector.assembly.engine import Engine, Fitted, step_of
from inspector.assembly.kept_blocks import LOW_SCORE
from inspector.assembly.policy import BULK_ACTIONS, DEFAULT_PRIORITY, Group, Policy
from inspector.model.blocks import Block, Lane
from inspector.model.content import Content
from inspector.model.names import is_named, name_of
from inspector.model.turns import Eviction

_HEAD = ("system", "tools", "unused_tools")
# Once history takes this share of the room after the head, clearing results would be needed again within a few turns.
_CROWDING_SHARE = 0.75
_FOR_GOOD = ("cleared", "compacted")
_NO_TEXT = Content(text="", key=0)
# The step between the ranks of the chunks in one message. Messages are 1 apart.
_CHUNK_STEP = 1e-6


class Offer(Struct, frozen=True, kw_only=True):
    unit: Unit
    candidate: Candidate
    spare: Candidate | None
    """For a step that has to stay, the tokens that cutting its results would save."""


class Replay:
    def __init__(self, body: Body, policy: Policy, room: int) -> None:
        self._body = body
        self._policy = policy
        self._room = room
        # The engine sees ranks of our making in the place of scores, so `min_score` is applied here.
        self._engine = Engine(replace(policy, min_score=None), even_cuts=True)
        # After its first fit, the engine takes the turns from us.
        self._engine.fit(room)
        self._is_bulk = any(action in BULK_ACTIONS for action in policy.actions.values())
        self.offers: list[Offer] = []
        self.compactions: list[list[Slot]] = []
        self._unit_of: dict[Block, Unit] = {}
        self._next_order = 0
        self._most_tokens = 0
        """No less than what is on offer now."""
        self._on_offer: list[Candidate] = []
        self._cleared_history = 0
        self._needed: dict[str, tuple[Candidate, Group]] = {}
        """What the turn under way needs, by its purpose, with the group that it returns to."""
        self._new_chunks: list[Candidate] = []
        self._answered_chunks: list[Candidate] = []
        self._chunks_go_first = _chunks_go_first(policy)

    def add(self, unit: Unit, *, is_latest: bool) -> None:
        if unit.kind == "step":
            self._end_request()
        elif _scores_too_low(unit, self._policy):
            unit.slots[0].evict("dropped", LOW_SCORE)
            return
        offer = self._offer(unit, is_latest)
        self.offers.append(offer)
        self._on_offer.append(offer.candidate)
        if unit.kind == "user":
            self._follow_user(offer)
        elif unit.opens_thinking and unit.has_results:
            self._hold("opening step", offer.candidate, "old_tool_output")
        elif offer.candidate.group == "retrieval" and unit.slots[0].block.role == "user":
            self._new_chunks.append(offer.candidate)

    def fit(self) -> Fitted:
        fitted = self._engine.fit(self._room)
        evicted = fitted.evicted
        if self._is_bulk and self._clear_sliding_history(evicted):
            fitted = self._engine.fit(self._room)
            evicted = evicted + fitted.evicted
        compacted = []
        for eviction in evicted:
            if eviction.how in _FOR_GOOD:
                self._most_tokens -= eviction.tokens
            if eviction.how == "compacted" and (unit := self._unit_of.get(eviction.block)):
                compacted += unit.slots
        if compacted:
            self.compactions.append(compacted)
        return fitted

    def _clear_sliding_history(self, evicted: list[Eviction]) -> bool:
        """Once clearing makes too little room, history goes in one cut too, and not a little on every turn."""
        if not any(each.for_space for each in evicted):
            return False
        self._on_offer = [each for each in self._on_offer if each.rank and not each.discarded]
        history = list(filter(_is_sliding_history, self._on_offer))
        head = sum(each.size for each in self._on_offer if each.group in _HEAD)
        most = max(self._room - head, 0) * _CROWDING_SHARE
        excess = sum(each.size for each in history) - most
        lost = max(sum(map(lost_tokens, history)), excess)
        if lost <= 0:
            return False
        step = max(self._room * (self._policy.high - self._policy.low), 1)
        # A whole number of steps, so that the cuts are even.
        goal = math.ceil((self._cleared_history + lost) / step) * step
        spare_from = self._engine.intake.turn - self._policy.keep_last + 1
        for candidate in history:
            if self._cleared_history >= goal or (candidate.arrived >= spare_from and candidate.held):
                break
            self._engine.intake.withdraw(candidate)
            self._cleared_history += candidate.size
            self._most_tokens -= candidate.size
        return True

    def _end_request(self) -> None:
        """Only what leaves for good bears on later requests, so one that is far from full needs no fit."""
        may_be_full = self._most_tokens + self._policy.summary_tokens > self._room * self._policy.high
        if self._is_bulk and (may_be_full or self._policy.caps):
            self.fit()
        self._engine.intake.next_turn()
        self._answered_chunks += self._new_chunks
        self._new_chunks = []

    def _offer(self, unit: Unit, is_latest: bool) -> Offer:
        size = unit.size
        self._most_tokens += size
        order = float(self._next_order)
        self._next_order += len(unit.slots) if unit.kind == "answered" else 1
        spare = None
        spare_size = 0
        if is_latest or unit.opens_thinking:
            spare_size = cutting.spare_tokens(cutting.cuttable_results(self._body, unit))
        if spare_size and not unit.pinned:
            # It gives way just ahead of its step.
            spare = self._engine.offer(Block(content=_NO_TEXT, lane="tool_output"), spare_size, order - _CHUNK_STEP)
            size -= spare_size
        lane: Lane = "tool_output" if unit.has_results and not unit.opens_thinking else "history"
        block = self._stand_in(unit, lane, pinned=unit.pinned or is_latest)
        if unit.kind == "pasted" and block.lane == "retrieval" and not self._policy.trade:
            order = self._falling_order(unit, order)
        self._unit_of[block] = unit
        return Offer(unit=unit, candidate=self._engine.offer(block, size, order), spare=spare)

    def _stand_in(self, unit: Unit, lane: Lane, *, pinned: bool) -> Block:
        """The one block that the engine sees of a unit."""
        first = unit.slots[0]
        if unit.kind == "fixed":
            return Block(content=_NO_TEXT, lane="system")
        if unit.kind == "tool":
            return first.block
        if unit.kind in CHUNK_UNITS:
            # A retriever lists its best chunk first, and the newest question's chunks matter most.
            score = first.message - len(self.offers) * _CHUNK_STEP
            return replace(first.block, score=score, pinned=pinned)
        return Block(content=_NO_TEXT, lane=lane, pinned=pinned, id=named_among(unit, self._policy.drop))

    def _falling_order(self, unit: Unit, order: float) -> float:
        """Among equal priorities the lowest order goes first, which should be a message's last chunk."""
        if self.offers and self.offers[-1].unit.slots[0].message == unit.slots[0].message:
            return self.offers[-1].candidate.order - _CHUNK_STEP
        return order

    def _follow_user(self, offer: Offer) -> None:
        unit = offer.unit
        if unit.interjects:
            if unit.asks:
                self._hold("interjection", offer.candidate, "history")
        elif unit.asks or not self._needed:
            for purpose in list(self._needed):
                self._release(purpose)
            self._hold("task", offer.candidate, "history")
            self._age_chunks()

    def _hold(self, purpose: str, candidate: Candidate, group_after: Group) -> None:
        if purpose in self._needed:
            self._release(purpose)
        self._needed[purpose] = (candidate, group_after)
        self._engine.intake.regroup(candidate, "task")

    def _release(self, purpose: str) -> None:
        self._engine.intake.regroup(*self._needed.pop(purpose))

    def _age_chunks(self) -> None:
        """The chunks for an earlier question must not outlast it, or they would crowd out the conversation."""
        if not self._chunks_go_first:
            for candidate in self._answered_chunks:
                self._engine.intake.regroup(candidate, "history")
        self._answered_chunks = []


def _is_sliding_history(candidate: Candidate) -> bool:
    return candidate.group == "history" and candidate.action is not None and candidate.action not in BULK_ACTIONS


def _scores_too_low(unit: Unit, policy: Policy) -> bool:
    score = unit.slots[0].block.score
    if policy.min_score is None or score is None or unit.kind != "pasted" or unit.pinned:
        return False
    return score < policy.min_score


def _chunks_go_first(policy: Policy) -> bool:
    return _gives_way_at(policy, "retrieval") < _gives_way_at(policy, "history")


def _gives_way_at(policy: Policy, group: Group) -> int:
    return step_of(policy, group).place if policy.trade else DEFAULT_PRIORITY[group]


def named_among(unit: Unit, names: tuple[str, ...]) -> str | None:
    """The first of its blocks' names that is among these."""
    if not names:
        return None
    # A result is named after its call.
    calls = {slot.block.call_id: slot.block for slot in unit.slots if slot.block.kind == "call"}
    own_names = (name_of(replace(slot.block, call=calls.get(slot.block.call_id))) for slot in unit.slots)
    return next((name for name in own_names if is_named(name, names)), None)


def has_plain_history(policy: Policy) -> bool:
    """Whether an earlier question's chunks are history to it, and history leaves in order."""
    return not _chunks_go_first(policy) and step_of(policy, "history").action != "skip"


def lost_tokens(candidate: Candidate) -> int:
    return candidate.size - (candidate.held.size if candidate.held else 0)
