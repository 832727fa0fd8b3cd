"""The difference between two windows: what stayed, moved, left, arrived or was edited."""

from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType

from msgspec import Struct

from inspector.ingest.alignment import Alignment
from inspector.model.blocks import Block, Placed
from inspector.model.textdiff import differing_span
from inspector.model.window import Window

# Two texts are versions of one if the shorter is all there or, from this length on, nearly all.
_LONG_TEXT = 200
_NEARLY_ALL = 0.9
_NO_CALLS: Mapping[int, int] = MappingProxyType({})


class Difference(Struct, frozen=True, kw_only=True, gc=False):
    kept: list[tuple[int, int, int]]
    """Old start, new start and length of each range that was carried over."""
    moved: list[tuple[Placed, int]]
    """A block of the old window, and where its content is now."""
    removed: list[Placed]
    added: list[int]
    edited: dict[int, Placed]
    """For some added positions, the removed block that is their earlier version."""

    def shared_start(self, length: int) -> int:
        """How many leading blocks of the new window, which has this length, have the same content as before."""
        unmoved = {}
        for old, position in self.moved:
            if old.position == position:
                unmoved[position] = 1
        for old_start, start, size in self.kept:
            if old_start == start:
                unmoved[start] = size
        shared = 0
        while shared < length and shared in unmoved:
            shared += unmoved[shared]
        return shared


def compare(
    old: Window,
    new: Sequence[Block],
    alignment: Alignment,
    *,
    old_calls: Mapping[int, int] = _NO_CALLS,
    new_calls: Mapping[int, int] = _NO_CALLS,
) -> Difference:
    """`old_calls` and `new_calls` give the key of a result's call by position, where that tells equal results apart."""
    removed: list[Placed] = []
    arrived: list[int] = []
    for old_range, new_range in alignment.gaps:
        if old_range:
            removed += old.placed(old_range.start, old_range.stop)
        arrived += new_range
    arrived_keys = {new[position].content.key for position in arrived}
    movable: dict[tuple[int, int | None], list[Placed]] = {}
    for placed in removed:
        key = placed.block.content.key
        if key in arrived_keys:
            movable.setdefault((key, old_calls.get(placed.position)), []).append(placed)
    moved = []
    added = []
    for position in arrived:
        if movable and (same := movable.get((new[position].content.key, new_calls.get(position)))):
            moved.append((same.pop(0), position))
        else:
            added.append(position)
    if moved:
        moved_from = {placed.position for placed, _ in moved}
        removed = [placed for placed in removed if placed.position not in moved_from]
    edited = {}
    if removed and added:
        edited = _VersionPairing(removed, added, new).pair(alignment.gaps, old.length)
    return Difference(kept=alignment.kept, moved=moved, removed=removed, added=added, edited=edited)


class _VersionPairing:
    """Finds which removed block each added one is a new version of, by the surest sign first."""

    def __init__(self, removed: list[Placed], added: list[int], new: Sequence[Block]) -> None:
        self._added = added
        self._new = new
        self._edited: dict[int, Placed] = {}
        self._named_old: dict[Hashable, Placed] = {}
        self._nameless_old: dict[int, Placed] = {}
        self._nameless_new: set[int] = set()
        self._has_half_without_id = False
        """Some call or result, old or new, has no id."""
        for placed in removed:
            if name := self._look_at(placed.block):
                self._named_old[name] = placed
            else:
                self._nameless_old[placed.position] = placed

    def pair(self, gaps: list[tuple[range, range]], old_length: int) -> dict[int, Placed]:
        self._pair_by_name()
        if self._has_half_without_id:
            self._pair_despite_call_id()
        for old_range, new_range in gaps:
            if old_range and new_range and self._nameless_old and self._nameless_new:
                in_place = len(old_range) == len(new_range) and old_range.stop < old_length
                self._pair_by_likeness(old_range, new_range, in_place)
        return self._edited

    def _look_at(self, block: Block) -> Hashable:
        """Returns its lasting name."""
        if not block.call_id and block.kind in ("call", "result"):
            self._has_half_without_id = True
        return _lasting_name(block)

    def _pair_by_name(self) -> None:
        for position in self._added:
            name = self._look_at(self._new[position])
            if not name:
                self._nameless_new.add(position)
            elif name in self._named_old:
                self._edited[position] = self._named_old.pop(name)

    def _pair_despite_call_id(self) -> None:
        """A call or result that comes back with its id added or left out is the same one."""
        unpaired = {
            (_apart_from_id(old.block), bool(old.block.call_id)): old
            for old in (*self._named_old.values(), *self._nameless_old.values())
            if old.block.kind in ("call", "result")
        }
        if not unpaired:
            return
        for position in self._added:
            block = self._new[position]
            if position in self._edited:
                continue
            if same := unpaired.pop((_apart_from_id(block), not block.call_id), None):
                self._edited[position] = same
                self._nameless_new.discard(position)
                self._nameless_old.pop(same.position, None)

    def _pair_by_likeness(self, old_range: range, new_range: range, in_place: bool) -> None:
        waiting: dict[tuple[str, str], list[int]] = {}
        for position in reversed(new_range):
            if position in self._nameless_new:
                block = self._new[position]
                waiting.setdefault((block.role, block.lane), []).append(position)
        for position in old_range:
            placed = self._nameless_old.get(position)
            if placed is None:
                continue
            candidates = waiting.get((placed.block.role, placed.block.lane))
            if candidates and _are_versions(placed.block, self._new[candidates[-1]], in_place):
                self._edited[candidates.pop()] = placed


def _lasting_name(block: Block) -> Hashable:
    """What stays the same from one version of a block to the next, if anything does."""
    if block.id:
        return block.id
    if block.call_id:
        return block.kind, block.call_id
    if block.kind == "tool":
        return block.kind, block.tool
    if block.chunk:
        # Another text from the same source is most often another part of it.
        return block.source, block.chunk
    if block.source:
        return block.source.uri or block.source.path
    return None


def _apart_from_id(block: Block) -> Hashable:
    return block.kind, block.tool if block.kind == "call" else block.text


def _are_versions(old: Block, new: Block, in_place: bool) -> bool:
    if old.kind != new.kind or old.kind == "summary":
        return False
    if old.lane in ("system", "tools", "memory"):
        return True
    if old.lane != "retrieval" and in_place:
        return True
    shorter = min(len(old.text), len(new.text))
    needed = shorter if shorter < _LONG_TEXT else shorter * _NEARLY_ALL
    half = max(int(needed) // 2, 1)
    if not shorter or (old.text[:half] != new.text[:half] and old.text[-half:] != new.text[-half:]):
        return False  # This settles it for nearly all, and spares the run a slow import.
    return sum(differing_span(old.text, new.text)) >= needed
