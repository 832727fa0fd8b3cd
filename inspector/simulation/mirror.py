"""A simulated window that makes each of the recorded window's changes, while it holds something else.

It may leave recorded blocks out, hold shorter versions of them, and hold blocks that the recording has lost or never
had. Slots ahead of a turn's first change are not looked at. A new version in its old place, such as instructions with
another time in them, does not count as that change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.model.blocks import Block, Placed
from inspector.model.calls import CacheBreakpoint
from inspector.model.turns import UNSEEN, Eviction, Turn
from inspector.simulation.replay_builder import ReplayBuilder, with_sizes


class Slot(Struct, kw_only=True, eq=False, gc=False):
    """One block's place in the simulated window."""

    block: Block
    tokens: int
    held: bool = True
    is_cut: bool = False
    position: int | None = None
    """In the last draft. None until it has been in one."""


class Mirror:
    """For each turn: `follow`, `follow_without_compaction` or `start_over`, then any edits, then `draft`."""

    def __init__(self, builder: ReplayBuilder) -> None:
        self._builder = builder
        self.slots: list[Slot] = []
        """The simulated window."""
        self.tokens = 0
        self.arrived: list[Slot] = []
        """What the newest turn brought."""
        self._recorded: list[Slot] = []
        """One for each position of the recorded window, held or not."""
        self._differs = False
        """Whether the two windows may differ."""
        self._lacks_history = False
        self._unchanged = 0
        """How many leading slots stand as in the last draft."""
        self._was_rearranged = False
        self._resized: list[Slot] = []
        self._swapped: list[Slot] = []
        """New versions that have taken an old one's position."""

    def follow(self, turn: Turn) -> list[Eviction]:
        """Make the turn's changes. Returns its evictions, as far as they take anything from this window."""
        change = turn.change
        if turn.parent is None or not self._recorded:
            self.start_over(turn)
            return list(turn.evicted)
        evicted = self._as_held(turn) if turn.evicted else []
        if change.shared == len(self._recorded) and not change.moved and not change.removed:
            self.arrived = [Slot(block=placed.block, tokens=placed.tokens) for placed in change.added]
            self._recorded += self.arrived
            self._append(self.arrived)
        elif self._returns_to_before_a_summary(turn):
            self.start_over(turn)
            return evicted
        else:
            self._rewrite(turn)
        if change.resized:
            self._follow_sizes(turn)
        return evicted

    def follow_without_compaction(self, turn: Turn, new: Collection[int]) -> None:
        """Lose nothing, and of what the turn adds take only the positions in `new`."""
        self._recorded = self._carried(turn)
        self.arrived = [self._recorded[position] for position in sorted(new)]
        for placed in turn.change.added:
            self._recorded[placed.position].held = placed.position in new
        self._append(self.arrived)
        self._differs = True

    def start_over(self, turn: Turn, spared: Sequence[Slot] = ()) -> list[Slot]:
        """Hold the turn's own window, and `spared` after its head. Returns what is no longer held."""
        before = list(self.slots)
        self._recorded = [Slot(block=placed.block, tokens=placed.tokens) for placed in turn.window]
        keys = {slot.block.key for slot in self._recorded}
        extra = [slot for slot in spared if slot.block.key not in keys]
        keys.update(slot.block.key for slot in extra)
        self.arrived = list(self._recorded)
        self._replace_from(0, [*self._recorded[: turn.head_end], *extra, *self._recorded[turn.head_end :]])
        self._differs = bool(extra)
        self._lacks_history = False
        return [slot for slot in before if slot.block.key not in keys]

    @property
    def is_as_recorded(self) -> bool:
        return not self._differs

    def add(self, slot: Slot) -> None:
        """Append a block that the recording does not have."""
        self._append([slot])
        self._differs = True

    def cut(self, slot: Slot, block: Block, tokens: int) -> None:
        """Hold a shorter version of something that has just arrived."""
        self.tokens += tokens - slot.tokens
        slot.block = block
        slot.tokens = tokens
        slot.is_cut = True
        self._differs = True

    def leave_out(self, gone: Collection[Slot]) -> None:
        if not gone:
            return
        for slot in gone:
            slot.held = False
        start = self._first_of(gone)
        self._replace_from(start, [slot for slot in self.slots[start:] if slot.held])
        self._differs = True

    def summarise(self, gone: Sequence[Slot], stand_ins: Sequence[Slot]) -> None:
        """Put `stand_ins` where `gone` begins."""
        start = self.slots.index(gone[0])
        self._replace_from(start, [*stand_ins, *self.slots[start:]])
        self.leave_out(gone)
        self._lacks_history = True

    def draft(self, turn: Turn) -> Turn:
        first_drafted = [slot for slot in self.slots[self._unchanged :] if slot.position is None]
        for position in range(self._unchanged, len(self.slots)):
            self.slots[position].position = position
        draft = self._draft_of_own(turn, first_drafted) if self._differs else self._builder.draft_same(turn)
        self._unchanged = len(self.slots)
        self._was_rearranged = False
        self._resized = []
        self._swapped = []
        return draft

    def _draft_of_own(self, turn: Turn, first_drafted: list[Slot]) -> Turn:
        """For a window that is not the recorded one."""
        fresh = self.slots[self._unchanged :]
        blocks = [slot.block for slot in fresh]
        if self._was_rearranged:
            swapped = _by_position(self._swapped)
            window = self._builder.last_blocks(turn.thread)
            window[self._unchanged :] = blocks
            for position, slot in swapped.items():
                window[position] = slot.block
            after = min([self._unchanged, *swapped])
            draft = self._builder.draft_whole(turn, window, lambda at: self.slots[at].tokens, after=after)
            # The builder carries a block over at its old size, even into a new slot.
            in_doubt = _by_position([*self._resized, *self._swapped, *first_drafted])
            sizes = {at: slot.tokens for at, slot in in_doubt.items() if slot.tokens != draft.window[at].tokens}
        else:
            draft = self._builder.draft_appended(turn, blocks, [slot.tokens for slot in fresh])
            sizes = {at: slot.tokens for at, slot in _by_position(self._resized).items()}
        if turn.breakpoints:
            draft = replace(draft, breakpoints=self._carried_breakpoints(turn.breakpoints))
        return with_sizes(draft, sizes)

    def _append(self, slots: list[Slot]) -> None:
        self.slots += slots
        for slot in slots:
            self.tokens += slot.tokens

    def _replace_from(self, start: int, slots: list[Slot]) -> None:
        self.tokens += sum([slot.tokens for slot in slots]) - sum([slot.tokens for slot in self.slots[start:]])
        self.slots[start:] = slots
        self._unchanged = min(self._unchanged, start)
        self._was_rearranged = True

    def _first_of(self, slots: Iterable[Slot]) -> int:
        """A position that none of these is ahead of."""
        return min([self._unchanged, *(slot.position for slot in slots if slot.position is not None)])

    def _as_held(self, turn: Turn) -> list[Eviction]:
        leaving = {placed.block.key: self._recorded[placed.position] for placed in turn.change.removed}
        evicted = []
        for eviction in turn.evicted:
            slot = leaving.get(eviction.block.key)
            if slot is None:
                if eviction.reason != UNSEEN or not self._lacks_history:
                    evicted.append(eviction)
            elif slot.held and slot.is_cut:
                evicted.append(replace(eviction, block=slot.block, tokens=min(eviction.tokens, slot.tokens)))
            elif slot.held:
                evicted.append(eviction)
        return evicted

    def _returns_to_before_a_summary(self, turn: Turn) -> bool:
        """A rewind past a compaction that was left out brings back what this window never lost."""
        gone = (self._recorded[placed.position] for placed in turn.change.removed if placed.block.kind == "summary")
        return turn.rewound and any(not slot.held for slot in gone)

    def _carried(self, turn: Turn) -> list[Slot]:
        """The slots of the turn's recorded window: the old ones where content stayed, else new ones."""
        change = turn.change
        pieces = {placed.position: [Slot(block=placed.block, tokens=placed.tokens)] for placed in change.added}
        for old_start, start, length in change.kept:
            if length:
                pieces[start] = self._recorded[old_start : old_start + length]
        for old_position, position in change.moved:
            pieces[position] = [self._recorded[old_position]]
        slots: list[Slot] = []
        for start in sorted(pieces):
            slots += pieces[start]
        return slots

    def _rewrite(self, turn: Turn) -> None:
        change = turn.change
        before = self._recorded
        self._recorded = self._carried(turn)
        gone = {before[placed.position] for placed in change.removed}
        # What follows each slot that stays or leaves. None is the start of the window.
        after: dict[Slot | None, list[Slot]] = defaultdict(list)
        to_place = {placed.position for placed in change.added}
        for old, new in change.edits:
            version = self._recorded[new.position]
            earlier = before[old.position]
            version.held = earlier.held
            to_place.remove(new.position)
            if earlier.held and old.position == new.position:
                self._swap(earlier, version)
                before[old.position] = version
                gone.remove(earlier)
            else:
                after[earlier].append(version)
        for old_position, position in change.moved:
            gone.add(before[old_position])
            self._recorded[position] = _moved_to(before[old_position], turn.window[position])
            to_place.add(position)
        at_end = self._place(to_place, after)
        added = [self._recorded[placed.position] for placed in change.added]
        self.arrived = [slot for slot in added if slot.held]
        start = 0 if after[None] else self._first_of(slot for slot in (*gone, *after) if slot and slot.held)
        has_recorded_order = self.slots == before
        slots = self._recorded[start:] if has_recorded_order else _spliced(self.slots[start:], after, gone) + at_end
        self._replace_from(start, [slot for slot in slots if slot.held])

    def _swap(self, earlier: Slot, version: Slot) -> None:
        assert earlier.position is not None, "every held slot was in the last draft"
        self.slots[earlier.position] = version
        version.position = earlier.position
        self.tokens += version.tokens - earlier.tokens
        self._swapped.append(version)

    def _place(self, positions: set[int], after: dict[Slot | None, list[Slot]]) -> list[Slot]:
        """Each goes after the held block that it follows in the recording. Returns those that end the window."""
        first = min(positions, default=len(self._recorded))
        earlier = map(self._recorded.__getitem__, reversed(range(first)))
        previous = next((slot for slot in earlier if slot.held), None)
        waiting: list[Slot] = []
        for position, slot in enumerate(self._recorded[first:], first):
            if position in positions:
                waiting.append(slot)
                continue
            if waiting:
                after[previous] += waiting
                waiting = []
            if slot.held:
                previous = slot
        return waiting

    def _follow_sizes(self, turn: Turn) -> None:
        if self._lacks_history and turn.unseen_loss:
            return  # What the client cleared is not here to be cleared.
        for position in turn.change.resized:
            slot = self._recorded[position]
            if slot.held and not slot.is_cut:
                tokens = turn.window[position].tokens
                self.tokens += tokens - slot.tokens
                slot.tokens = tokens
                self._resized.append(slot)

    def _carried_breakpoints(self, breakpoints: Iterable[CacheBreakpoint]) -> list[CacheBreakpoint]:
        """Each stays after the block that it followed, and one at the end stays at the end."""
        carried = []
        for end, ttl in breakpoints:
            if end == len(self._recorded):
                carried.append(CacheBreakpoint(len(self.slots), ttl))
            elif 0 < end < len(self._recorded):
                marked = self._recorded[end - 1]
                if marked.held and marked.position is not None:
                    carried.append(CacheBreakpoint(marked.position + 1, ttl))
        return sorted(carried, key=lambda point: point.end)


def _moved_to(slot: Slot, placed: Placed) -> Slot:
    """A slot for the same content in another place. What was cut stays cut."""
    if slot.is_cut:
        return replace(slot, position=None)
    return replace(slot, position=None, block=placed.block, tokens=placed.tokens)


def _by_position(slots: list[Slot]) -> dict[int, Slot]:
    """Those that are still held."""
    return {slot.position: slot for slot in slots if slot.held and slot.position is not None}


def _spliced(slots: list[Slot], after: dict[Slot | None, list[Slot]], gone: set[Slot]) -> list[Slot]:
    spliced = list(after[None])
    for slot in slots:
        if slot in after or slot in gone:
            spliced += _with_followers(slot, after, gone)
        else:
            spliced.append(slot)
    return spliced


def _with_followers(slot: Slot, after: dict[Slot | None, list[Slot]], gone: set[Slot]) -> list[Slot]:
    found = [] if slot in gone else [slot]
    for follower in after.get(slot, ()):
        found += _with_followers(follower, after, gone)
    return found
