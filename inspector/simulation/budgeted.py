"""Replaying recorded turns under a budget and a policy.

Each thread has an engine, and a pool that keeps it supplied with what the thread could have held. For each turn the
pool takes in what the recording changed, the engine fits the budget, and the result becomes the simulated turn.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.assembly.engine import Engine, Fitted
from inspector.assembly.policy import Policy
from inspector.model.blocks import Block
from inspector.model.calls import CacheBreakpoint
from inspector.model.names import is_named, name_of
from inspector.model.trace import TraceFacts
from inspector.model.turns import Eviction, Thread, Turn
from inspector.simulation.pool import Pool
from inspector.simulation.replay_builder import ReplayBuilder

# The room for a turn whose budget is unknown: more than any window.
_NO_LIMIT = 1 << 40


class BudgetedReplay:
    def __init__(self, facts: TraceFacts, policy: Policy, *, keeps_evictions: bool = False) -> None:
        """With `keeps_evictions`, what the recording gave up stays out unless it is pinned."""
        self._keeps_evictions = keeps_evictions
        self._facts = facts
        self._policy = policy
        self._builder = ReplayBuilder(facts)
        self.trace = self._builder.trace
        self._pools: dict[Thread, Pool] = {}

    def add(self, turn: Turn, recorded_budget: int | None) -> Turn:
        standing = self._supply(turn)
        pool = self._pools[turn.thread]
        budget = self._policy.budget or recorded_budget
        reserve = recorded_reserve(turn, self._facts) if self._policy.reserve is None else self._policy.reserve
        fitted = pool.engine.fit((budget or _NO_LIMIT) - reserve)
        draft = self._draft(turn, fitted)
        breakpoints = turn.breakpoints
        if breakpoints and not draft.window.same_content(turn.window):
            breakpoints = _carried_breakpoints(breakpoints, pool, len(draft.window))
        evicted = (*fitted.evicted, *standing)
        compacts = any(eviction.how == "compacted" for eviction in fitted.evicted)
        simulated = replace(
            draft,
            budget=budget,
            reserve=reserve,
            breakpoints=breakpoints,
            evicted=evicted,
            compacted=compacts or (turn.compacted and self._keeps_evictions),
            needed=None if fitted.needed is None else fitted.needed + reserve,
        )
        self._builder.publish(simulated)
        return simulated

    def _supply(self, turn: Turn) -> list[Eviction]:
        """Bring the thread's pool up to this turn. Returns its evictions that stand, whatever the budget."""
        pool = self._pools.get(turn.thread)
        if pool is None:
            engine = Engine(self._policy, self._facts.cwd)
            pool = self._pools[turn.thread] = Pool(engine, self._is_pinned if self._keeps_evictions else None)
            if turn.parent:
                pool.start_at(turn)
                return []
        return pool.follow(turn)

    def _is_pinned(self, block: Block) -> bool:
        return bool(self._policy.pin) and is_named(name_of(block, self._facts.cwd), self._policy.pin)

    def _draft(self, turn: Turn, fitted: Fitted) -> Turn:
        if fitted.edits:
            return self._builder.draft_edited(turn, fitted.blocks, fitted.sizes, fitted.edits)
        return self._builder.draft_whole(turn, fitted.blocks, fitted.sizes.__getitem__)


def recorded_reserve(turn: Turn, facts: TraceFacts) -> int:
    # A request's `max_tokens` is a ceiling that was chosen for the recorded budget, not a reserve for another.
    return turn.reserve if facts.declares_lanes else 0


def _carried_breakpoints(breakpoints: Sequence[CacheBreakpoint], pool: Pool, length: int) -> list[CacheBreakpoint]:
    """Each breakpoint stays after the block that it followed, and one at the end stays at the end."""
    carried = []
    for end, ttl in breakpoints:
        if not 0 < end <= len(pool.recorded):
            continue
        if end == len(pool.recorded):
            carried.append(CacheBreakpoint(length, ttl))
        elif marked := pool.recorded[end - 1]:
            carried.append(CacheBreakpoint(pool.engine.position_after(marked), ttl))
    return carried
