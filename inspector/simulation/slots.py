"""A simulated window that is edited at its head and towards its end. The slots between those are not looked at."""

from collections.abc import Iterable

from msgspec import Struct

from inspector.model.blocks import Block
from inspector.model.turns import Turn
from inspector.simulation.replay_builder import ReplayBuilder, with_sizes


class Slot(Struct, kw_only=True, eq=False, gc=False):
    """One block's place in the simulated window."""

    block: Block
    tokens: int
    held: bool = True
    is_cut: bool = False
    number: int | None = None
    """Its position less the row's shift. None until it is given one."""


class SlotRow:
    """For each turn: any edits, then `draft` or `draft_as_recorded`."""

    def __init__(self, builder: ReplayBuilder) -> None:
        self._builder = builder
        self.slots: list[Slot] = []
        self.tokens = 0
        self._shift = 0
        """By how many slots the head has ever grown. That moves all the others, without a new number for each."""
        self._start_turn()

    def _start_turn(self) -> None:
        self._new_head: tuple[int, int] | None = None
        """If this turn replaced some leading slots, how many those were and are."""
        self._unchanged = len(self.slots)
        """Up to here, the other slots stand as in the last draft."""
        self._was_rearranged = False
        self._resized: list[Slot] = []
        self._newly_numbered: list[Slot] = []

    def append(self, slots: list[Slot]) -> None:
        self.slots += slots
        self.tokens += _tokens_of(slots)

    def replace_from(self, start: int, slots: list[Slot]) -> None:
        self.tokens += _tokens_of(slots) - _tokens_of(self.slots[start:])
        self.slots[start:] = slots
        self._unchanged = min(self._unchanged, start)
        self._was_rearranged = True

    def replace_head(self, length: int, slots: list[Slot]) -> None:
        """Once a turn at most, for slots that are unchanged so far."""
        if slots == self.slots[:length]:
            return
        self.tokens += _tokens_of(slots) - _tokens_of(self.slots[:length])
        self.slots[:length] = slots
        self._shift += len(slots) - length
        self._unchanged += len(slots) - length
        self._new_head = length, len(slots)
        self._was_rearranged = True
        self._number(0, len(slots))

    def resize(self, slot: Slot, tokens: int) -> None:
        self.tokens += tokens - slot.tokens
        slot.tokens = tokens
        self._resized.append(slot)

    def by_position(self, slots: Iterable[Slot]) -> dict[int, Slot]:
        """Those that are held and have a number."""
        return {slot.number + self._shift: slot for slot in slots if slot.held and slot.number is not None}

    def first_of(self, slots: Iterable[Slot]) -> int:
        """A position that none of these is ahead of."""
        return min([self._unchanged, *self.by_position(slots)])

    def draft_as_recorded(self, turn: Turn) -> Turn:
        """For a row that holds just what the turn's own window does."""
        self._number(self._unchanged, len(self.slots))
        self._start_turn()
        return self._builder.draft_same(turn)

    def draft(self, turn: Turn) -> Turn:
        self._number(self._unchanged, len(self.slots))
        draft = self._draft_rearranged(turn) if self._was_rearranged else self._draft_appended(turn)
        self._start_turn()
        return draft

    def _draft_appended(self, turn: Turn) -> Turn:
        fresh = self.slots[self._unchanged :]
        draft = self._builder.draft_appended(turn, [slot.block for slot in fresh], [slot.tokens for slot in fresh])
        return self._with_own_sizes(draft, self._resized)

    def _draft_rearranged(self, turn: Turn) -> Turn:
        window = self._builder.last_blocks(turn.thread)
        if self._new_head:
            old_length, length = self._new_head
            window[:old_length] = [slot.block for slot in self.slots[:length]]
        window[self._unchanged :] = [slot.block for slot in self.slots[self._unchanged :]]
        after = 0 if self._new_head else self._unchanged
        draft = self._builder.draft_whole(turn, window, lambda at: self.slots[at].tokens, after=after)
        # The builder carries a block over at its old size, even into a new slot.
        return self._with_own_sizes(draft, self._resized + self._newly_numbered)

    def _with_own_sizes(self, draft: Turn, in_doubt: list[Slot]) -> Turn:
        if not in_doubt:
            return draft
        slots = self.by_position(in_doubt)
        sizes = {at: slot.tokens for at, slot in slots.items() if slot.tokens != draft.window[at].tokens}
        return with_sizes(draft, sizes)

    def _number(self, start: int, stop: int) -> None:
        for position in range(start, stop):
            slot = self.slots[position]
            if slot.number is None:
                self._newly_numbered.append(slot)
            slot.number = position - self._shift


def _tokens_of(slots: list[Slot]) -> int:
    return sum([slot.tokens for slot in slots])
