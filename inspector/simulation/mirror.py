"""A simulated window that makes each of the recorded window's changes, while it holds something else.

It may leave recorded blocks out, hold shorter versions of them, and hold blocks that the recording has lost or never
had.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter

from msgspec.structs import replace

from inspector.model.blocks import Block, Placed
from inspector.model.calls import CacheBreakpoint
from inspector.model.turns import UNSEEN, Change, Eviction, Turn
from inspector.simulation.replay_builder import ReplayBuilder
from inspector.simulation.slots import Slot, SlotRow

_LENGTH = itemgetter(2)


class Mirror:
    """For each turn: `follow`, `follow_without_compaction` or `start_over`, then any edits, then `draft`."""

    def __init__(self, builder: ReplayBuilder) -> None:
        self._row = SlotRow(builder)
        self.arrived: list[Slot] = []
        """What the newest turn brought."""
        self._recorded: list[Slot] = []
        """One for each position of the recorded window, held or not."""
        self._differs = False
        """Whether the two windows may differ."""
        self._lacks_history = False

    @property
    def slots(self) -> list[Slot]:
        """The simulated window."""
        return self._row.slots

    @property
    def tokens(self) -> int:
        return self._row.tokens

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
            self._row.append(self.arrived)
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
        self._row.append(self.arrived)
        self._differs = True

    def start_over(self, turn: Turn, spared: Sequence[Slot] = ()) -> list[Slot]:
        """Hold the turn's own window, and `spared` after its head. Returns what is no longer held."""
        before = list(self.slots)
        self._recorded = [Slot(block=placed.block, tokens=placed.tokens) for placed in turn.window]
        keys = {slot.block.key for slot in self._recorded}
        extra = [slot for slot in spared if slot.block.key not in keys]
        keys.update(slot.block.key for slot in extra)
        self.arrived = list(self._recorded)
        self._row.replace_from(0, [*self._recorded[: turn.head_end], *extra, *self._recorded[turn.head_end :]])
        self._differs = bool(extra)
        self._lacks_history = False
        return [slot for slot in before if slot.block.key not in keys]

    @property
    def is_as_recorded(self) -> bool:
        return not self._differs

    def add(self, slot: Slot) -> None:
        """Append a block that the recording does not have."""
        self._row.append([slot])
        self._differs = True

    def cut(self, slot: Slot, block: Block, tokens: int) -> None:
        """Hold a shorter version of something that has just arrived."""
        self._row.resize(slot, tokens)
        slot.block = block
        slot.is_cut = True
        self._differs = True

    def leave_out(self, gone: Collection[Slot]) -> None:
        if not gone:
            return
        start = self._row.first_of(gone)
        for slot in gone:
            slot.held = False
        self._row.replace_from(start, _held(self.slots[start:]))
        self._differs = True

    def summarise(self, gone: Sequence[Slot], stand_ins: Sequence[Slot]) -> None:
        """Put `stand_ins` where `gone` begins."""
        start = self.slots.index(gone[0])
        self._row.replace_from(start, [*stand_ins, *self.slots[start:]])
        self.leave_out(gone)
        self._lacks_history = True

    def draft(self, turn: Turn) -> Turn:
        if not self._differs:
            return self._row.draft_as_recorded(turn)
        draft = self._row.draft(turn)
        if not turn.breakpoints:
            return draft
        return replace(draft, breakpoints=self._carried_breakpoints(turn.breakpoints))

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
        for old, new in change.edits:
            self._recorded[new.position].held = before[old.position].held
        for old_position, position in change.moved:
            self._recorded[position] = _moved_to(before[old_position], turn.window[position])
        added = [self._recorded[placed.position] for placed in change.added]
        self.arrived = _held(added)
        if self.slots == before:
            self._take_recorded_order(change)
        else:
            self._splice(turn, before)

    def _take_recorded_order(self, change: Change) -> None:
        old_start, start, length = max(change.kept, key=_LENGTH, default=(0, 0, 0))
        self._row.replace_from(old_start + length, self._recorded[start + length :])
        self._row.replace_head(old_start, self._recorded[:start])

    def _splice(self, turn: Turn, before: list[Slot]) -> None:
        """Make the turn's changes around the slots that stay. `before` are those of the last recorded window."""
        change = turn.change
        gone = {before[placed.position] for placed in change.removed}
        gone.update(before[old_position] for old_position, _ in change.moved)
        to_place = {placed.position for placed in change.added}
        to_place.update(position for _, position in change.moved)
        # What follows each slot that stays or leaves. None is the start of the window.
        after: dict[Slot | None, list[Slot]] = defaultdict(list)
        for old, new in change.edits:
            after[before[old.position]].append(self._recorded[new.position])
            to_place.remove(new.position)
        at_end = self._place(to_place, after)

        head_end = min(turn.parent.head_end if turn.parent else 0, len(self.slots))
        touched = self._row.by_position(filter(None, (*gone, *after)))
        start = min((position for position in touched if position >= head_end), default=len(self.slots))
        self._row.replace_from(start, _held(_spliced(self.slots[start:], after, gone) + at_end))
        self._row.replace_head(head_end, _held(_spliced([*after[None], *self.slots[:head_end]], after, gone)))

    def _place(self, positions: set[int], after: dict[Slot | None, list[Slot]]) -> list[Slot]:
        """Each goes after the held block that it follows in the recording. Returns those that end the window."""
        previous = None
        waiting: list[Slot] = []
        searched_to = 0
        for position in sorted(positions):
            earlier = map(self._recorded.__getitem__, reversed(range(searched_to, position)))
            previous = next((slot for slot in earlier if slot.held), previous)
            searched_to = position + 1
            waiting.append(self._recorded[position])
            if searched_to < len(self._recorded) and searched_to not in positions:
                after[previous] += waiting
                waiting = []
        return waiting

    def _follow_sizes(self, turn: Turn) -> None:
        if self._lacks_history and turn.unseen_loss:
            return  # What the client cleared is not here to be cleared.
        for position in turn.change.resized:
            slot = self._recorded[position]
            if slot.held and not slot.is_cut:
                self._row.resize(slot, turn.window[position].tokens)

    def _carried_breakpoints(self, breakpoints: Iterable[CacheBreakpoint]) -> list[CacheBreakpoint]:
        """Each stays after the block that it followed, and one at the end stays at the end."""
        carried = []
        for end, ttl in breakpoints:
            if end == len(self._recorded):
                carried.append(CacheBreakpoint(len(self.slots), ttl))
            elif 0 < end < len(self._recorded):
                for position in self._row.by_position([self._recorded[end - 1]]):
                    carried.append(CacheBreakpoint(position + 1, ttl))
        return sorted(carried, key=lambda point: point.end)


def _moved_to(slot: Slot, placed: Placed) -> Slot:
    """A slot for the same content in another place. What was cut stays cut."""
    if slot.is_cut:
        return replace(slot, number=None)
    return replace(slot, number=None, block=placed.block, tokens=placed.tokens)


def _held(slots: list[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.held]


def _spliced(slots: list[Slot], after: dict[Slot | None, list[Slot]], gone: set[Slot]) -> list[Slot]:
    spliced = []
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
