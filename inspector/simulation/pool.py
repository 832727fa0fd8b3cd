"""What one thread could have held, had there been room: the engine's supply of blocks.

The pool is the recorded window plus whatever left it for want of space. So for each block that a recorded turn lost,
it asks why:

- For space: the block stays on offer, *held over*, and a larger budget shows it again. The recording's summary of such
  blocks is not offered, because its originals are.
- Cut short for space: the whole version stays on offer in place of the short one.
- For any other reason (a new version, the next query's chunks, a rewind): the block is withdrawn.

A trace may also list evictions that no window ever held. Those are offered too.

A pool can also be told to bring back only some of what left for space. The rest then leaves as it was recorded.
"""

from collections.abc import Callable

from msgspec.structs import replace

from inspector.assembly.candidates import Candidate
from inspector.assembly.engine import Engine
from inspector.model.blocks import Block, Placed
from inspector.model.turns import Eviction, Turn

# The gap in order between a block that is inserted and the one before it. Appended blocks are 1 apart.
_INSERT_GAP = 1e-6


class _Rewrite:
    """Working notes on a turn that did more than append to its window."""

    def __init__(self, turn: Turn, before: list[Candidate | None], undone: list[Eviction]) -> None:
        self.turn = turn
        self.before = before
        """The candidates of the parent's window."""
        self.arriving = {placed.position: placed for placed in turn.change.added}
        """What is still to be offered, by position."""
        self.inherited_orders: dict[int, float] = {}
        """For arriving blocks that take the place of a withdrawn one, its order."""
        self.lost_keys: set[int] = set()
        """The withdrawn content that the simulated window held."""
        self.originals_stay = False
        """Something that the recording gave up for space is on offer."""
        self.unclaimed = {eviction.block.key: eviction for eviction in undone}
        """The evictions to undo that no removed block has accounted for, by content key."""
        self._by_id = {eviction.block.id: eviction for eviction in self.unclaimed.values() if eviction.block.id}

    def claim_eviction(self, block: Block) -> bool:
        """Whether this removed block left for space."""
        eviction = self.unclaimed.pop(block.key, None) or self._by_id.get(block.id or "")
        if eviction is None:
            return False
        self.unclaimed.pop(eviction.block.key, None)
        return True


class Pool:
    def __init__(self, engine: Engine, brings_back: Callable[[Block], bool] | None = None) -> None:
        """With `brings_back`, only the blocks that it accepts return, and the recording's summaries stay."""
        self.engine = engine
        self._brings_back = brings_back
        self._intake = engine.intake
        self.recorded: list[Candidate | None] = []
        """The candidate for each position of the recorded window. None for a summary that is not offered."""
        self._held_over: dict[int, Candidate] = {}
        """By content key."""
        self._for_one_turn: list[Candidate] = []
        self._task: list[Candidate] = []
        self._first_sizes: dict[Block, int] = {}
        self._last_order = 0.0

    def start_at(self, turn: Turn) -> None:
        """Begin from one turn's window alone, without what left before it."""
        self.recorded = [self._offer(placed.block, placed.tokens) for placed in turn.window]
        self._follow_task(turn)

    def follow(self, turn: Turn) -> list[Eviction]:
        """Take in the thread's next turn. Returns its evictions that stand, whatever the budget."""
        # A turn that adds nothing is a retry, and its tool output is still its own.
        if turn.change.added:
            self._intake.next_turn()
        while self._for_one_turn:
            self._intake.withdraw(self._for_one_turn.pop())
        standing = []
        if self._only_appends(turn):
            for placed in turn.change.added:
                self.recorded.append(self._offer(placed.block, placed.tokens))
        else:
            standing = self._follow_rewrite(turn)
        # Where an eviction is undone, sizes that gave way belong to the cut window and not to the whole blocks.
        if turn.change.resized and not any(map(self._undoes, turn.evicted)):
            self._follow_sizes(turn)
        self._follow_task(turn)
        return standing

    def _only_appends(self, turn: Turn) -> bool:
        change = turn.change
        if change.shared != len(self.recorded) or change.moved or change.removed or turn.evicted:
            return False
        # A chunk that is retrieved again must take the place of its held-over copy.
        return not self._held_over or "retrieval" not in [placed.block.lane for placed in change.added]

    def _follow_sizes(self, turn: Turn) -> None:
        for position in turn.change.resized:
            placed = turn.window[position]
            candidate = self.recorded[position]
            if candidate and candidate.size != placed.tokens and candidate.block.key == placed.block.key:
                self._intake.resize(candidate, replace(placed.block), placed.tokens)

    def _follow_task(self, turn: Turn) -> None:
        task = [candidate for position in turn.task if (candidate := self.recorded[position])]
        if not task or task == self._task:
            return
        for candidate in self._task:
            self._intake.regroup(candidate, "history")
        for candidate in task:
            self._intake.regroup(candidate, "task")
        self._task = task

    def _offer(self, block: Block, tokens: int, order: float | None = None) -> Candidate:
        """With no `order`, the block goes after all others."""
        if order is None:
            self._last_order += 1
            order = self._last_order
        if self._first_sizes.setdefault(block, tokens) != tokens:
            # The builder knows blocks by object, and would keep the old size.
            block = replace(block)
        return self.engine.offer(block, tokens, order)

    def _follow_rewrite(self, turn: Turn) -> list[Eviction]:
        undone: list[Eviction] = []
        standing: list[Eviction] = []
        for eviction in turn.evicted:
            (undone if self._undoes(eviction) else standing).append(eviction)
        rewrite = _Rewrite(turn, self.recorded, undone)
        self.recorded = [None] * len(turn.window)
        for old_start, start, length in turn.change.kept:
            self.recorded[start : start + length] = rewrite.before[old_start : old_start + length]
        self._follow_removed(rewrite)
        self._follow_moved(rewrite)

        # Of what no window held, old conversation belongs ahead of the window's own, and a refused chunk behind it.
        never_held = self._never_held(rewrite)
        self._offer_old_conversation(rewrite, never_held)
        skip_summary = self._undoes_compaction(turn) and (rewrite.originals_stay or bool(never_held))
        self._insert(rewrite.arriving, rewrite.inherited_orders, skip_summary=skip_summary)
        for eviction in never_held:
            if eviction.how != "compacted" and eviction.block.key not in self._held_over:
                self._for_one_turn.append(self._offer(eviction.block, eviction.tokens))

        # What the simulated window had lost already is not lost again.
        gone_before = {placed.block.key for placed in turn.change.removed} - rewrite.lost_keys
        return [each for each in standing if each.block.key not in gone_before]

    def _undoes(self, eviction: Eviction) -> bool:
        return eviction.for_space and (self._brings_back is None or self._brings_back(eviction.block))

    def _undoes_compaction(self, turn: Turn) -> bool:
        return turn.compacted and self._brings_back is None

    def _follow_removed(self, rewrite: _Rewrite) -> None:
        change = rewrite.turn.change
        new_versions = {old.position: new.position for old, new in change.edits}
        for placed in change.removed:
            block = placed.block
            candidate = rewrite.before[placed.position]
            for_space = rewrite.claim_eviction(block)
            version_at = new_versions.get(placed.position)
            if candidate is None:
                # An earlier summary left, whose originals are on offer.
                rewrite.originals_stay = True
            elif for_space and version_at is not None:
                self.recorded[version_at] = candidate
                del rewrite.arriving[version_at]
            elif for_space:
                self._held_over[block.key] = candidate
                rewrite.originals_stay = True
            else:
                if candidate.held:
                    rewrite.lost_keys.add(block.key)
                if version_at is not None:
                    rewrite.inherited_orders[version_at] = candidate.order
                self._intake.withdraw(candidate)

    def _follow_moved(self, rewrite: _Rewrite) -> None:
        turn = rewrite.turn
        for old_position, position in turn.change.moved:
            candidate = rewrite.before[old_position]
            if candidate is None:
                continue
            placed = turn.window[position]
            if self._undoes_compaction(turn) and candidate.block.lane == placed.block.lane:
                # It moved only because of the compaction, which is being undone.
                self.recorded[position] = candidate
                continue
            if self._undoes_compaction(turn) or old_position == position:
                rewrite.inherited_orders[position] = candidate.order
            self._intake.withdraw(candidate)
            rewrite.arriving[position] = placed

    def _never_held(self, rewrite: _Rewrite) -> list[Eviction]:
        """The listed evictions of whole blocks that no window held. A block that arrives cut is made whole instead."""
        if not rewrite.unclaimed:
            return []
        arriving = rewrite.arriving
        position_by_id: dict[str | None, int] = {}
        for placed in arriving.values():
            if placed.block.id:
                position_by_id.setdefault(placed.block.id, placed.position)
        whole = []
        for eviction in rewrite.unclaimed.values():
            block = eviction.block
            if block.id in position_by_id:
                cut = arriving[position_by_id[block.id]]
                arriving[cut.position] = Placed(cut.position, block, cut.tokens + eviction.tokens)
            elif block.kind != "missing" and block.key not in self._held_over and eviction.how != "truncated":
                whole.append(eviction)
        return whole

    def _offer_old_conversation(self, rewrite: _Rewrite, never_held: list[Eviction]) -> None:
        older = [eviction for eviction in never_held if eviction.how == "compacted" or eviction.lane == "history"]
        if older and rewrite.turn.parent is None:
            # The tools and the system text still come first.
            head = {position: rewrite.arriving.pop(position) for position in range(rewrite.turn.head_end)}
            self._insert(head, {}, skip_summary=False)
        for eviction in older:
            self._held_over[eviction.block.key] = self._offer(eviction.block, eviction.tokens)

    def _insert(self, arriving: dict[int, Placed], inherited_orders: dict[int, float], *, skip_summary: bool) -> None:
        """Offer the arriving blocks, each in its place among those that were carried over."""
        last_carried = self._previous_offered(len(self.recorded))
        next_carried = -1
        for placed in sorted(arriving.values()):
            block = placed.block
            position = placed.position
            if skip_summary and _stands_for_history(block):
                continue
            # The same words said again at the end are a new message. Anything else is the old block, returning.
            is_new_message = position > last_carried and not self._is_held_over_chunk(block)
            if block.key in self._held_over and not is_new_message:
                self._intake.withdraw(self._held_over.pop(block.key))
            order = inherited_orders.get(position)
            if order is None and position < last_carried and not skip_summary:
                if next_carried < position:
                    next_carried = self._next_offered(position)
                order = self._order_between(self._previous_offered(position), next_carried)
            self.recorded[position] = self._offer(block, placed.tokens, order)

    def _is_held_over_chunk(self, block: Block) -> bool:
        earlier = self._held_over.get(block.key)
        return earlier is not None and earlier.block.lane == "retrieval"

    def _previous_offered(self, position: int) -> int:
        """The nearest earlier position that has a candidate, or -1."""
        return next((at for at in reversed(range(position)) if self.recorded[at]), -1)

    def _next_offered(self, position: int) -> int:
        return next(at for at in range(position + 1, len(self.recorded)) if self.recorded[at])

    def _order_between(self, previous: int, following: int) -> float:
        """Just after the previous block, and so ahead of anything that is held over between the two."""
        low = self._order_at(previous)
        gap = max(self._order_at(following) - low, 0)
        return low + min(_INSERT_GAP, gap / 2)

    def _order_at(self, position: int) -> float:
        candidate = self.recorded[position] if position >= 0 else None
        return candidate.order if candidate else 0.0


def _stands_for_history(block: Block) -> bool:
    return block.kind in ("summary", "missing") and not block.is_missing_head
