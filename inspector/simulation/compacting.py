"""Replaying a coding agent, which makes room by compacting.

Its trigger moves with the window. Where the simulated window passes the trigger, a compaction is simulated. One that
the recording holds still happens if it was asked for, or if the simulated window is as near its trigger as the
recorded one was.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.budgets import Budgets
from inspector.analysis.decisions.compactions import SOON
from inspector.assembly.kept_blocks import DROPPED_BY_NAME
from inspector.assembly.policy import UNLIMITED, Policy
from inspector.assembly.summary import placeholder
from inspector.model.agents import Agent, Trigger, is_automatic, trigger_of
from inspector.model.blocks import missing_history
from inspector.model.names import is_named, name_of
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Eviction, How, Thread, Turn
from inspector.simulation import compaction_model as model
from inspector.simulation.mirror import Mirror
from inspector.simulation.replay_builder import ReplayBuilder
from inspector.simulation.slots import Slot

# A recorded compaction still happens if the window lacks only this share of the trigger: it would be next turn's.
_ALMOST = 0.01
_AT_TRIGGER = "the window reached the agent's trigger"


class _Limits(Struct, frozen=True, kw_only=True):
    """What holds for the turns that had one recorded window."""

    recorded: Trigger
    trigger: int
    budget: int | None
    room: int
    """The budget less the reserve. Unlimited where it is the recorded one, which every turn is known to have fitted."""


class _ThreadState:
    def __init__(self, builder: ReplayBuilder) -> None:
        self.mirror = Mirror(builder)
        self.to_read_again = 0
        """Tokens that the next turn reads because of a simulated compaction."""
        self.still_held: set[str] = set()
        """Files that the recording lost to a compaction which did not happen here, and need not read again."""
        self.turns_since_undone = 0


class CompactingReplay:
    def __init__(self, recording: TraceSnapshot, budgets: Budgets, agent: Agent, policy: Policy) -> None:
        self._agent = agent
        self._policy = policy
        cwd = recording.facts.cwd
        # A window that is too small to compact is searched for its pins on every turn.
        self._has_name = cache(lambda block, names: is_named(name_of(block, cwd), names))
        self._aftermath = model.aftermath_in(recording, agent)
        self._turns_by_window: dict[int | None, list[Turn]] = defaultdict(list)
        for turn in recording.turns:
            self._turns_by_window[budgets.of(turn)].append(turn)
        self._largest_window = max(filter(None, self._turns_by_window), default=None)
        self._limits: dict[int | None, _Limits] = {}
        self._builder = ReplayBuilder(recording.facts)
        self.trace = self._builder.trace
        self._threads: dict[Thread, _ThreadState] = {}
        self._numbers = count(1)

    def add(self, turn: Turn, recorded_budget: int | None) -> Turn:
        state = self._threads.get(turn.thread)
        if state is None:
            state = self._threads[turn.thread] = _ThreadState(self._builder)
        mirror = state.mirror
        limits = self._limits_for(recorded_budget)
        compacted = turn.compacted and self._still_compacts(turn, mirror, limits)
        evicted = self._follow(turn, state, limits, compacted)
        needed = None
        allowed = limits.room if compacted else _most_allowed(turn, limits)
        if mirror.tokens > allowed:
            summarised, needed = self._compact(state, limits)
            evicted += summarised
            compacted = compacted or bool(summarised)
        simulated = replace(mirror.draft(turn), evicted=evicted, compacted=compacted, needed=needed)
        if limits.room != UNLIMITED:
            simulated = replace(simulated, budget=limits.budget, reserve=self._policy.reserve or 0)
        if compacted != turn.compacted:
            simulated = replace(simulated, compacted_by="agent" if compacted else None)
        self._builder.publish(simulated)
        return simulated

    def _limits_for(self, window: int | None) -> _Limits:
        if window not in self._limits:
            self._limits[window] = self._new_limits(window)
        return self._limits[window]

    def _new_limits(self, window: int | None) -> _Limits:
        recorded = trigger_of(self._agent, self._turns_by_window[window], window)
        budget = self._policy.budget or window
        if budget and window and window != self._largest_window:
            # A larger window for the session's main model is not one for a smaller model that helps it.
            budget = min(budget, window)
        reserve = self._policy.reserve or 0
        if budget == window and self._policy.imitates == "as-recorded":
            if not reserve:
                return _Limits(recorded=recorded, trigger=recorded.tokens, budget=budget, room=UNLIMITED)
            budget = recorded.window
        room = max((budget or recorded.window) - reserve, 0)
        return _Limits(recorded=recorded, trigger=self._trigger_in(room, recorded), budget=budget, room=room)

    def _trigger_in(self, room: int, recorded: Trigger) -> int:
        """`compact` waits until the room is full."""
        return room if self._policy.imitates == "compact" else recorded.at(room)

    def _still_compacts(self, turn: Turn, mirror: Mirror, limits: _Limits) -> bool:
        before = turn.recorded.parent
        if before is None or not mirror.slots or not is_automatic(turn.recorded, limits.recorded):
            return True
        short_by = (limits.trigger - mirror.tokens) - (limits.recorded.tokens - before.tokens)
        return short_by <= limits.trigger * _ALMOST

    def _follow(self, turn: Turn, state: _ThreadState, limits: _Limits, compacts: bool) -> list[Eviction]:
        """Make the turn's recorded changes, as far as they happen here."""
        mirror = state.mirror
        if compacts:
            evicted = self._follow_compaction(turn, state)
        elif turn.compacted:
            self._undo_compaction(turn, state, limits)
            evicted = []
        else:
            evicted = mirror.follow(turn)
            self._adjust_reads(state)
        if self._policy.drop:
            droppable = [slot for slot in mirror.arrived if slot.held and _may_be_dropped(slot)]
            dropped = self._named(droppable, self._policy.drop)
            mirror.leave_out(dropped)
            evicted += [replace(each, for_space=False) for each in _evictions(dropped, "dropped", DROPPED_BY_NAME)]
        return evicted

    def _follow_compaction(self, turn: Turn, state: _ThreadState) -> list[Eviction]:
        mirror = state.mirror
        state.to_read_again = 0
        state.still_held = set()
        pinned = self._named(mirror.slots, self._policy.pin)
        if mirror.is_as_recorded and not pinned:
            return mirror.follow(turn)
        return _evictions(mirror.start_over(turn, pinned), "compacted", "")

    def _undo_compaction(self, turn: Turn, state: _ThreadState, limits: _Limits) -> None:
        mirror = state.mirror
        before = turn.recorded.parent
        # What took the recording over its trigger went straight into the summary, and no window shows it.
        if before and before.tokens < limits.recorded.tokens:
            unseen = limits.recorded.tokens - before.tokens
            mirror.add(self._unseen("what arrived just before the recorded compaction (simulated)", unseen))
        mirror.follow_without_compaction(turn, {placed.position for placed in model.new_conversation(turn)})
        state.still_held = model.paths_read(slot.block for slot in mirror.slots)
        state.turns_since_undone = 0

    def _adjust_reads(self, state: _ThreadState) -> None:
        """Files are read again after a compaction that happens here, and not after one that does not."""
        mirror = state.mirror
        if state.to_read_again:
            mirror.add(self._unseen("files read again after the compaction (simulated)", state.to_read_again))
            state.to_read_again = 0
        if state.still_held and state.turns_since_undone < SOON:
            state.turns_since_undone += 1
            needless = model.first_reads(mirror.arrived, state.still_held)
            call_ids = {slot.block.call_id for slot in needless if slot.block.call_id}
            mirror.leave_out([slot for slot in mirror.arrived if slot.block.call_id in call_ids])

    def _compact(self, state: _ThreadState, limits: _Limits) -> tuple[list[Eviction], int | None]:
        """Returns what left, and the budget that the agent needs if it cannot run in this one."""
        mirror = state.mirror
        aftermath = self._aftermath
        gone = self._to_summarise(mirror)
        freed = sum(slot.tokens for slot in gone)
        files_lost = sum(slot.tokens for slot in gone if model.reads_a_file(slot.block))
        read_again = min(aftermath.read_again, files_lost)
        after = mirror.tokens - freed + aftermath.summary + aftermath.restored
        needed = None
        if after + read_again >= limits.trigger:
            needed = self._budget_for(after + read_again, limits)
            # It would compact on every turn. To show something of use, it waits until the window is full.
            if mirror.tokens <= limits.room or after >= mirror.tokens:
                return [], needed
        stand_ins = [Slot(block=placeholder(next(self._numbers), aftermath.summary), tokens=aftermath.summary)]
        if aftermath.restored:
            stand_ins.append(self._unseen("context restored after compaction (simulated)", aftermath.restored))
        mirror.summarise(gone, stand_ins)
        state.to_read_again = read_again
        state.still_held = set()
        return _evictions(gone, "compacted", _AT_TRIGGER), needed

    def _to_summarise(self, mirror: Mirror) -> list[Slot]:
        slots = mirror.slots
        kept = {slots[position] for position in model.survivors(self._agent, slots)}
        kept.update(self._named(slots, self._policy.pin))
        # A prompt that is not yet answered stays too.
        for slot in reversed(slots):
            if slot.block.role == "assistant" or slot.block.kind in ("result", "summary"):
                break
            if slot.block.kind in ("prompt", "media"):
                kept.add(slot)
        return [slot for slot in slots if slot not in kept]

    def _budget_for(self, tokens: int, limits: _Limits) -> int:
        """The smallest whose trigger is above this size."""
        room = bisect_left(range(UNLIMITED), tokens + 1, key=lambda room: self._trigger_in(room, limits.recorded))
        return room + (self._policy.reserve or 0)

    def _named(self, slots: Sequence[Slot], names: tuple[str, ...]) -> list[Slot]:
        """Those with one of the names, and the calls and results that go with them."""
        if not names:
            return []
        named = {slot for slot in slots if self._has_name(slot.block, names)}
        call_ids = {slot.block.call_id for slot in named if slot.block.call_id}
        return [slot for slot in slots if slot in named or slot.block.call_id in call_ids]

    def _unseen(self, name: str, tokens: int) -> Slot:
        return Slot(block=missing_history(name, owner=str(next(self._numbers))), tokens=tokens)


def _most_allowed(turn: Turn, limits: _Limits) -> int:
    """Where the recording got by above its trigger, so does a what-if whose trigger is no lower."""
    if limits.trigger < limits.recorded.tokens:
        return limits.trigger
    return min(max(limits.trigger, turn.recorded.tokens), limits.room)


def _may_be_dropped(slot: Slot) -> bool:
    block = slot.block
    return not (block.lane in ("system", "task") or block.pinned or block.is_missing_head)


def _evictions(slots: Iterable[Slot], how: How, reason: str) -> list[Eviction]:
    return [
        Eviction(
            block=slot.block,
            lane=slot.block.lane,
            tokens=slot.tokens,
            how=how,
            reason=reason,
            for_space=slot.block.lane not in ("system", "tools", "memory"),
            # System text that a compaction takes is a reminder in the conversation, and no rule that was traded.
            declared=slot.block.lane != "system",
        )
        for slot in slots
    ]
