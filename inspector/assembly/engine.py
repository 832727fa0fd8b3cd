"""The policy engine. Blocks are offered and withdrawn; `fit` says what the window holds now.

    intake  ->  a queue for each capped group  ->  the main queue  ->  the kept blocks

The intake knows what is on offer and what has changed. The engine bundles those candidates and ranks them by the
policy. Each queue holds back its lowest ranks until the rest fits. All of these last from one fit to the next, so a
turn costs what changed in it, and not the size of its window.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from inspector.assembly.candidates import Bundle, Candidate, Rank
from inspector.assembly.eviction_queue import EvictionQueue
from inspector.assembly.intake import Intake
from inspector.assembly.kept_blocks import DROPPED_BY_NAME, LOW_SCORE, Edits, KeptBlocks
from inspector.assembly.layout import arrange, can_move
from inspector.assembly.policy import DEFAULT_PRIORITY, GROUPS, Action, Group, Policy, lane_of
from inspector.assembly.summary import SimulatedSummary
from inspector.model.blocks import Block
from inspector.model.names import is_named, name_of
from inspector.model.turns import Eviction


class Fitted(Struct, frozen=True, kw_only=True, gc=False):
    blocks: Sequence[Block]
    sizes: Sequence[int]
    """`blocks` and `sizes` may be the engine's own lists, which the next fit changes."""
    evicted: list[Eviction]
    """What this fit newly lost, in the order that it gave way."""
    needed: int | None
    """The room that protected content needs, if that is more than there is."""
    edits: Edits | None
    """How it differs from the last window. None if the policy has reordered it."""


class TradeStep(NamedTuple):
    place: int
    """A lower place gives way first."""
    action: Action | None
    """None for a protected group."""


def step_of(policy: Policy, group: Group) -> TradeStep:
    """When and how a group gives way."""
    lane = lane_of(group)
    if group in policy.protect or lane in policy.protect:
        return TradeStep(0, None)
    action = policy.actions.get(group) or policy.actions.get(lane, "drop")
    if not policy.trade:
        return TradeStep(0, action)
    for name in (group, lane):
        for place, groups in enumerate(policy.trade):
            if name in groups:
                return TradeStep(place, action)
    # Groups that the policy does not name go last.
    return TradeStep(len(policy.trade) + DEFAULT_PRIORITY[lane], action)


class Engine:
    """`cwd` is the folder that block names are relative to, for the policy's `pin` and `drop`.

    With `even_cuts`, each bulk cut takes the share between high and low, however far over the window is. Where a cut
    ends then depends only on what it takes.
    """

    def __init__(self, policy: Policy, cwd: str | None = None, *, even_cuts: bool = False) -> None:
        self._even_cuts = even_cuts
        self._policy = policy
        self._cwd = cwd
        self._steps = {group: step_of(policy, group) for group in GROUPS}
        self._serial = count()
        self.intake = Intake(policy)
        """For changing what was offered earlier."""
        self._kept = KeptBlocks()
        self._main = EvictionQueue(self._kept)
        self._capped = {group: EvictionQueue(self._main) for group in policy.caps}
        self._queue_for = {group: self._first_queue(group) for group in GROUPS}
        self._bundles: dict[Candidate, Bundle] = {}
        """For the candidates that are in a queue."""
        self._summary: SimulatedSummary | None = None
        if "compact" in policy.actions.values():
            self._summary = SimulatedSummary(self._kept, policy.summary_tokens, self._serial)
        self._reorders = False

    def offer(self, block: Block, size: int, order: float) -> Candidate:
        """The window lists its blocks by `order`, unless the policy has an order of its own."""
        if can_move(block, self._policy.order):
            self._reorders = True
        return self.intake.offer(block, size, order)

    def position_after(self, candidate: Candidate) -> int:
        return self._kept.position_after(candidate)

    def fit(self, room: int) -> Fitted:
        self._main.take_back_fillers()
        for queue in self._capped.values():
            queue.take_back_fillers()
        for candidate in self.intake.take_withdrawn():
            self._dissolve_bundle_of(candidate)
        for together in self.intake.take_changed():
            self._requeue(together)

        for group, queue in self._capped.items():
            self._settle(queue, self._allowance(group, room))
        if self._summary:
            is_full = self._main.passed_tokens > room * self._policy.high
            size = self._summary.size_for(room, protected=self._main.protected_tokens, is_full=is_full)
            self._settle(self._main, room, set_aside=size)
            self._summary.place(size)
        else:
            self._settle(self._main, room)
        return self._commit(room)

    def _first_queue(self, group: Group) -> EvictionQueue:
        for name in (group, lane_of(group)):
            if name in self._capped:
                return self._capped[name]
        return self._main

    def _allowance(self, group: Group, room: int) -> int:
        """The tokens that a capped group may have."""
        cap = self._policy.caps[group]
        is_share = 0 < cap < 1
        if not is_share:
            return int(cap)
        # A share binds only when the window is full. Until then the group has whatever the others leave.
        others = self._main.offered_tokens - self._capped[group].passed_tokens
        return int(max(cap * room, room - others))

    def _settle(self, queue: EvictionQueue, room: int, set_aside: int = 0) -> None:
        policy = self._policy
        high = room * policy.high - set_aside
        low = room * policy.low - set_aside
        if self._even_cuts and low < high:
            # Aim at where a whole number of cuts ends, counting from all that the queue has ever passed on.
            ever_passed = queue.passed_tokens + queue.discarded_tokens
            low = high - (high - ever_passed) % (high - low)
        discarded = queue.settle(
            room - set_aside,
            high=high,
            low=low,
            spare_from=self.intake.turn - policy.keep_last + 1,
        )
        for bundle in discarded:
            for candidate in bundle.candidates:
                candidate.discarded = True
                del self._bundles[candidate]
            # If it came through a cap, it must not go on counting there.
            first_queue = self._queue_for[bundle.group]
            if first_queue is not queue:
                first_queue.remove(bundle)

    def _commit(self, room: int) -> Fitted:
        kept = self._kept
        evicted, edits = kept.commit()
        protected = self._main.protected_tokens
        needed = protected if protected > room else None
        if self._reorders:
            blocks, sizes = arrange(kept.blocks, kept.sizes, self._policy.order)
            return Fitted(blocks=blocks, sizes=sizes, evicted=evicted, needed=needed, edits=None)
        return Fitted(blocks=kept.blocks, sizes=kept.sizes, evicted=evicted, needed=needed, edits=edits)

    def _requeue(self, together: tuple[Candidate, ...]) -> None:
        """Put a new bundle in the place of the one that these candidates were in."""
        first = together[0]
        if first.discarded:
            # A result is of no use without its call, so what joins a discarded half goes with it.
            self._assign(together, first.rank, first.action)
            together[-1].discarded = True
            return
        self._dissolve_bundle_of(first)
        bundle = self._bundle(together)
        if bundle.action and (refusal := self._refusal(together)):
            self._assign(together, rank=None, action=None, refusal=refusal)
            return
        self._assign(together, bundle.rank, bundle.action)
        for candidate in together:
            self._bundles[candidate] = bundle
        self._queue_for[bundle.group].add(bundle)

    def _dissolve_bundle_of(self, member: Candidate) -> None:
        if bundle := self._bundles.get(member):
            self._queue_for[bundle.group].remove(bundle)
            for candidate in bundle.candidates:
                candidate.rank = candidate.action = None
                del self._bundles[candidate]

    def _assign(
        self, candidates: tuple[Candidate, ...], rank: Rank | None, action: Action | None, refusal: str | None = None
    ) -> None:
        for candidate in candidates:
            candidate.rank = rank
            candidate.action = action
            candidate.refusal = refusal
            self._kept.touched[candidate] = None

    def _bundle(self, candidates: tuple[Candidate, ...]) -> Bundle:
        last = candidates[-1]
        group = last.group
        if group == "history" and last.block.call_id:
            group = "old_tool_output"
        size = 0
        for candidate in candidates:
            size += candidate.size
        action = self._action(candidates, group)
        rank = self._rank(candidates, group, action)
        return Bundle(candidates=candidates, size=size, group=group, rank=rank, action=action, arrived=last.arrived)

    def _action(self, candidates: tuple[Candidate, ...], group: Group) -> Action | None:
        policy = self._policy
        block = candidates[-1].block
        if not policy.naive:
            if block.pinned or candidates[0].block.pinned:
                return None
            if policy.pin and self._any_named(candidates, policy.pin):
                return None
        action = self._steps[group].action
        if block.kind != "missing":
            return action
        if block.is_missing_head:
            return None
        # History that the file lacks is one block for many messages, so it need not leave all at once.
        return "truncate" if action == "drop" else action

    def _rank(self, candidates: tuple[Candidate, ...], group: Group, action: Action | None) -> Rank:
        first = candidates[0]
        last = candidates[-1]
        place = self._steps[group].place
        serial = next(self._serial)
        if not self._policy.trade:
            return place, _priority(first.block, last.block, group), self._age(first), serial
        if group == "retrieval" and not self._policy.naive:
            # The lowest-scored chunk goes first, else the last to arrive. Skipping takes chunks as they came.
            score = None if action == "skip" else last.block.rank
            return place, score or 0, -first.order, serial
        return place, 0, first.order, serial

    def _age(self, candidate: Candidate) -> float:
        """Chunks are pasted best first, so of those that came on one turn the last gives way first."""
        block = candidate.block
        if block.chunk and block.span and not self._policy.naive:
            return candidate.arrived + 1 / (1 + block.span[1])
        return candidate.order

    def _refusal(self, together: tuple[Candidate, ...]) -> str | None:
        policy = self._policy
        last = together[-1]
        score = last.block.score
        if policy.drop and self._any_named(together, policy.drop):
            return DROPPED_BY_NAME
        if policy.min_score is not None and score is not None and score < policy.min_score:
            return LOW_SCORE
        if policy.dedupe and self.intake.is_duplicate(last):
            return "duplicate"
        return None

    def _any_named(self, candidates: tuple[Candidate, ...], names: tuple[str, ...]) -> bool:
        return any(is_named(name_of(candidate.block, self._cwd), names) for candidate in candidates)


def _priority(first: Block, last: Block, group: Group) -> float:
    """A result's declared priority, else its call's, else the lane's."""
    if last.priority is not None:
        return last.priority
    if first.priority is not None:
        return first.priority
    return DEFAULT_PRIORITY[lane_of(group)]
