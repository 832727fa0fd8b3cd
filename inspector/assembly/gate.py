"""Keeping units under a limit, lowest rank out first, at a cost that follows what changed."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from typing import NamedTuple, Protocol

from inspector.model.blocks import Block

Rank = tuple[float, float, float, int]
_BULK = ("clear", "compact")


class Item:
    """One block on offer to the window."""

    __slots__ = ("block", "born", "group", "mates", "next", "order", "reason", "shown", "size", "unit")

    def __init__(self, block: Block, size: int, order: float, group: str, born: int) -> None:
        self.block = block
        self.size = size
        self.order = order
        self.group = group
        self.born = born
        self.mates = [self]
        """The items that stay or go with this one: a call and its result."""
        self.unit: Unit | None = None
        self.shown: Part | None = None
        self.next: Part | None = None
        self.reason: str | None = ""
        """Why it is out. Empty until it has been judged, and None while it is in."""


class Part(NamedTuple):
    """What the window holds of an item."""

    item: Item
    block: Block
    size: int


class Unit:
    """Parts that stay or go together. One with no action is protected."""

    __slots__ = ("action", "born", "gone", "group", "parts", "rank", "size")

    def __init__(self, parts: list[Part], size: int, group: str, rank: Rank, action: str | None, born: int) -> None:
        self.parts = parts
        self.size = size
        self.group = group
        self.rank = rank
        self.action = action
        self.born = born
        self.gone = False
        """Cleared or compacted, which is for good."""

    def shortened(self, room: int) -> Unit | None:
        """With its last part cut to fit: history keeps its end, anything else its start."""
        *others, (item, block, size) = self.parts
        keep = size - (self.size - room)
        if keep <= 0 or (block.opaque and block.kind != "missing") or block.kind in ("call", "media", "tool"):
            return None
        length = len(block.text) * keep // size
        text = block.text[len(block.text) - length :] if block.lane == "history" else block.text[:length]
        cut = replace(block, text=text, tokens=keep, key=hash((block.key, keep)))
        return Unit([*others, Part(item, cut, keep)], room, self.group, self.rank, self.action, self.born)


class Sink(Protocol):
    def add(self, unit: Unit) -> None: ...
    def remove(self, unit: Unit) -> None: ...


class Gate:
    """Passes units on to a sink. The queue is sorted by rank, and those before `_cut` are held back."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._ranks: list[Rank] = []
        self._units: list[Unit] = []
        self._cut = 0
        self._fillers: list[Unit] = []
        self.passed = 0
        self.offered = 0
        self.protected = 0

    def add(self, unit: Unit) -> None:
        self.offered += unit.size
        if unit.action is None:
            self.protected += unit.size
        else:
            at = bisect_left(self._ranks, unit.rank)
            self._ranks.insert(at, unit.rank)
            self._units.insert(at, unit)
            if at < self._cut:
                self._cut += 1
                return
        self.passed += unit.size
        self._sink.add(unit)

    def remove(self, unit: Unit) -> None:
        if unit.gone:
            return
        self.offered -= unit.size
        if unit.action is None:
            self.protected -= unit.size
        else:
            at = bisect_left(self._ranks, unit.rank)
            del self._ranks[at], self._units[at]
            if at < self._cut:
                self._cut -= 1
                return
        self.passed -= unit.size
        self._sink.remove(unit)

    def retract(self) -> None:
        """Take back what only filled the last turn's leftover room."""
        while self._fillers:
            self._sink.remove(self._fillers.pop())

    def settle(self, room: int, high: float, low: float, recent: int) -> None:
        """`high` and `low` are the marks for bulk actions, which spare units born since `recent` if they can."""
        units = self._units
        in_bulk = self.passed > high
        while self._cut < len(units):
            unit = units[self._cut]
            bulk = unit.action in _BULK
            if self.passed <= room and not (in_bulk and bulk and self.passed > low and unit.born < recent):
                break
            if bulk:
                self.remove(unit)
                unit.gone = True
            else:
                self._cut += 1
                self.passed -= unit.size
                self._sink.remove(unit)
        while self._cut and self.passed + (unit := units[self._cut - 1]).size <= room:
            self._cut -= 1
            self.passed += unit.size
            self._sink.add(unit)
        self._fill(room - self.passed)

    def _fill(self, room: int) -> None:
        for at in range(self._cut - 1, -1, -1):
            unit = self._units[at]
            if room <= 0:
                return
            if unit.size <= room:
                filler: Unit | None = unit
            elif unit.action == "skip":
                continue
            else:
                filler = unit.shortened(room) if unit.action == "truncate" else None
            if filler is None:
                return
            room -= filler.size
            self._fillers.append(filler)
            self._sink.add(filler)
