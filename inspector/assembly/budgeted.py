"""Replaying recorded turns under a budget and a policy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from inspector.assembly.engine import Engine
from inspector.assembly.gate import Item
from inspector.assembly.policy import Policy
from inspector.model.blocks import Block
from inspector.model.builder import Builder
from inspector.model.trace import Eviction, Mark, Thread, Turn

_NO_LIMIT = 1 << 40
_INSERT_STEP = 1e-6


def simulated(turn: Turn) -> Turn:
    """A turn with the recorded one's circumstances, and no window or usage yet."""
    twin = Turn(
        turn.line,
        turn.id,
        turn.time,
        turn.model,
        None,
        turn.reply,
        turn.latency,
        turn.api,
        turn.host,
        turn.marks,
        turn.settings,
    )
    twin.budget, twin.reserve, twin.failed, twin.rebuilt = turn.budget, turn.reserve, turn.failed, turn.rebuilt
    twin.rewound, twin.origin, twin.number = turn.rewound, turn.recorded, turn.number
    return twin


class _Pool:
    """What one thread could hold: its recorded window, and whatever had left it for want of space."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.live: list[Item | None] = []
        """Parallel to the recorded window. None stands for a summary whose originals are back."""
        self._restored: dict[int, Item] = {}
        self._for_one_turn: list[Item] = []
        self._task: list[Item] = []
        self._sizes: dict[Block, int] = {}
        self._last_order = 0.0

    def start_at(self, turn: Turn) -> None:
        """Begin from one turn's window alone, without what left before it."""
        self.live = [self._offer(block, tokens, None) for _, block, tokens in turn.window]
        self._mark_task(turn)

    def follow(self, turn: Turn) -> list[Eviction]:
        """Take in a recorded turn. Returns its evictions that no budget would have prevented."""
        change = turn.change
        self.engine.next_turn(bool(change.added))
        while self._for_one_turn:
            self.engine.withdraw(self._for_one_turn.pop())
        unavoidable = []
        if change.shared == len(self.live) and not (
            change.moved or change.removed or turn.evicted or self._may_return(turn)
        ):
            self.live += [self._offer(block, tokens, None) for _, block, tokens in change.added]
        else:
            unavoidable = self._rearrange(turn)
        for position in change.resized:
            _, block, tokens = turn.window[position]
            if (
                (item := self.live[position])
                and item.size != tokens
                and item.block.key == block.key
                and not turn.evicted
            ):
                self.engine.resize(item, replace(block), tokens)
        self._mark_task(turn)
        return unavoidable

    def _may_return(self, turn: Turn) -> bool:
        return bool(self._restored) and any(placed.block.lane == "retrieval" for placed in turn.change.added)

    def _mark_task(self, turn: Turn) -> None:
        task = [item for position in turn.task if (item := self.live[position])]
        if task and task != self._task:
            for items, group in ((self._task, "history"), (task, "task")):
                for item in items:
                    self.engine.regroup(item, group)
            self._task = task

    def _offer(self, block: Block, tokens: int, order: float | None) -> Item:
        if order is None:
            order = self._last_order = self._last_order + 1
        if self._sizes.setdefault(block, tokens) != tokens:
            block = replace(block)  # The same text can be fitted to two sizes, and the builder knows blocks by object.
        return self.engine.offer(block, tokens, order)

    def _rearrange(self, turn: Turn) -> list[Eviction]:
        change, old = turn.change, self.live
        live: list[Item | None] = [None] * len(turn.window)
        for old_start, start, length in change.kept:
            live[start : start + length] = old[old_start : old_start + length]
        for_space = {eviction.block.key: eviction for eviction in turn.evicted if eviction.for_space}
        by_id = {eviction.block.id: eviction for eviction in for_space.values() if eviction.block.id}
        versions = {earlier.position: later.position for earlier, later in change.edits}
        arriving = {position: (block, tokens) for position, block, tokens in change.added}
        places: dict[int, float] = {}
        shown = set()
        restores = False
        for position, block, _ in change.removed:
            item = old[position]
            eviction = for_space.pop(block.key, None) or by_id.get(block.id or "")
            if eviction:
                for_space.pop(eviction.block.key, None)
            if item is None:
                restores = True
            elif eviction and position in versions:
                live[versions[position]] = item
                del arriving[versions[position]]
            elif eviction:
                self._restored[block.key], restores = item, True
            else:
                if item.shown:
                    shown.add(block.key)
                if position in versions:
                    places[versions[position]] = item.order
                self.engine.withdraw(item)
        for old_position, position in change.moved:
            item, placed = old[old_position], turn.window[position]
            if item and turn.compacted and item.block.lane == placed.block.lane:
                live[position] = item
            elif item:
                if old_position == position or turn.compacted:
                    places[position] = item.order
                self.engine.withdraw(item)
                arriving[position] = placed.block, placed.tokens
        self.live = live
        refused = self._refused(turn, list(for_space.values()), arriving)
        self._insert(arriving, places, skip_summary=turn.compacted and (restores or bool(refused)))
        for eviction in refused:
            if eviction.how != "compacted":
                self._keep_refused(eviction)
        return [eviction for eviction in turn.evicted if not eviction.for_space and eviction.block.key in shown]

    def _refused(self, turn: Turn, refused: list[Eviction], arriving: dict[int, tuple[Block, int]]) -> list[Eviction]:
        """Blocks that the trace lists as evicted but that no window held."""
        whole = []
        for eviction in refused:
            block = eviction.block
            cut = next((at for at, (other, _) in arriving.items() if block.id and other.id == block.id), None)
            if cut is not None:
                arriving[cut] = block, arriving[cut][1] + eviction.tokens
            elif block.kind != "missing" and block.key not in self._restored and eviction.how != "truncated":
                whole.append(eviction)
        # Old conversation belongs ahead of what is in the window, and a refused chunk behind it.
        older = [eviction for eviction in whole if eviction.how == "compacted" or eviction.lane == "history"]
        if older and not turn.parent:
            head = {at: arriving.pop(at) for at in range(turn.head_end)}
            self._insert(head, {}, False)
        for eviction in older:
            self._restored[eviction.block.key] = self._offer(eviction.block, eviction.tokens, None)
        return whole

    def _keep_refused(self, eviction: Eviction) -> None:
        if eviction.block.key not in self._restored:
            self._for_one_turn.append(self._offer(eviction.block, eviction.tokens, None))

    def _insert(self, arriving: dict[int, tuple[Block, int]], places: dict[int, float], skip_summary: bool) -> None:
        live = self.live
        last_carried = next((at for at in range(len(live) - 1, -1, -1) if live[at]), -1)
        for position in sorted(arriving):
            block, tokens = arriving[position]
            if skip_summary and block.kind in ("summary", "missing") and not block.is_missing_head:
                continue
            if item := self._restored.pop(block.key, None):
                if item.block.lane != "retrieval" and position > last_carried:
                    self._restored[block.key] = item  # The same words said again are a new message.
                else:
                    self.engine.withdraw(item)
            order = places.get(position)
            if order is None and position < last_carried and not skip_summary:
                before = next((item.order for at in range(position - 1, -1, -1) if (item := live[at])), 0.0)
                after = next(item.order for at in range(position + 1, len(live)) if (item := live[at]))
                order = before + min(_INSERT_STEP, max(after - before, 0) / 2)
            live[position] = self._offer(block, tokens, order)


class BudgetedReplay:
    """Feeds recorded turns through the engine into a builder."""

    def __init__(
        self, builder: Builder, policy: Policy, budget_of: Callable[[Turn], int | None], reserve: int | None
    ) -> None:
        self._builder = builder
        self._policy = policy
        self._budget_of = budget_of
        self._reserve = reserve
        self._pools: dict[Thread, _Pool] = {}

    def add(self, turn: Turn) -> None:
        pool = self._pools.get(turn.thread)
        unavoidable: list[Eviction] = []
        if is_first := pool is None:
            self._builder.open_thread(turn.thread.name, turn.thread.own_file)
        pool = self._pools[turn.thread] = pool or _Pool(Engine(self._policy, self._builder.trace.cwd))
        if is_first and turn.parent:
            pool.start_at(turn)
        else:
            unavoidable = pool.follow(turn)
        twin = simulated(turn)
        twin.budget = self._budget_of(turn)
        # A request's `max_tokens` is a ceiling that was chosen for the recorded budget, not a reserve for this one.
        declared = turn.reserve if self._builder.trace.declares_lanes else 0
        twin.reserve = declared if self._reserve is None else self._reserve
        fitted = pool.engine.fit((twin.budget or _NO_LIMIT) - twin.reserve)
        twin.evicted = fitted.evicted + unavoidable
        twin.compacted = any(eviction.how == "compacted" for eviction in fitted.evicted)
        twin.needed = None if fitted.needed is None else fitted.needed + twin.reserve
        start = fitted.appended or 0
        self._builder.add(
            twin,
            turn.thread.name,
            fitted.blocks[start:],
            appended=bool(start),
            sizes=fitted.sizes[start:] if start else fitted.sizes,
        )
        if turn.marks and not twin.window.same_content(turn.window):
            twin.marks = [
                Mark(pool.engine.position_after(item) if item and end < len(pool.live) else len(twin.window), ttl)
                for end, ttl in turn.marks
                if 0 < end <= len(pool.live) and ((item := pool.live[end - 1]) or end == len(pool.live))
            ]
