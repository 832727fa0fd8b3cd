"""Keeping bundles under a limit, at a cost that follows what changed.

The queue is sorted by rank, and a boundary divides it:

    lowest rank   [ held back | passed on ]   highest rank

With too little room the boundary moves right, and with room to spare it moves left. Only the bundles that it crosses
are touched. Protected bundles are not in the queue, and are always passed on.

The room that is left then is too small for the next bundle. It may be filled with a cut copy of that bundle, or with
smaller ones from further left. Such *fillers* last for one fit.

What is passed on goes to a receiver: the window, or another queue. That is how a lane's cap works.
"""

from bisect import bisect_left
from typing import Protocol

from inspector.assembly.candidates import Bundle, Rank
from inspector.assembly.policy import BULK_ACTIONS


class Receiver(Protocol):
    def add(self, bundle: Bundle) -> None: ...
    def remove(self, bundle: Bundle) -> None: ...


class EvictionQueue:
    """For each fit: `take_back_fillers`, then any `add` and `remove`, then `settle`."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._bundles: list[Bundle] = []
        self._ranks: list[Rank] = []
        """The bundles' ranks, because searching with a key function is slower."""
        self._boundary = 0
        """How many bundles are held back."""
        self._fillers: list[Bundle] = []
        self.offered_tokens = 0
        self.passed_tokens = 0
        """Fillers are not counted."""
        self.protected_tokens = 0
        self.discarded_tokens = 0

    def add(self, bundle: Bundle) -> None:
        self.offered_tokens += bundle.size
        if bundle.action is None:
            self.protected_tokens += bundle.size
            self._pass_on(bundle)
            return
        place = len(self._ranks)
        # Most new bundles rank highest.
        if place and bundle.rank <= self._ranks[-1]:
            place = bisect_left(self._ranks, bundle.rank)
        self._ranks.insert(place, bundle.rank)
        self._bundles.insert(place, bundle)
        if place < self._boundary:
            self._boundary += 1
        else:
            self._pass_on(bundle)

    def remove(self, bundle: Bundle) -> None:
        """A discarded bundle may have left already."""
        if bundle.action is None:
            self.offered_tokens -= bundle.size
            self.protected_tokens -= bundle.size
            self._take_back(bundle)
            return
        place = bisect_left(self._ranks, bundle.rank)
        if place == len(self._bundles) or self._bundles[place] is not bundle:
            return
        self.offered_tokens -= bundle.size
        del self._ranks[place]
        del self._bundles[place]
        if place < self._boundary:
            self._boundary -= 1
        else:
            self._take_back(bundle)

    def take_back_fillers(self) -> None:
        while self._fillers:
            self._receiver.remove(self._fillers.pop())

    def settle(self, room: int, *, high: float, low: float, spare_from: int) -> list[Bundle]:
        """Move the boundary so that what is passed on fits `room`. Returns the bundles that were discarded.

        Once more than `high` tokens are passed on, bundles with a bulk action are discarded down to `low`. Those that
        arrived in turn `spare_from` or later go only if the room demands it.
        """
        bulk_target = low if self.passed_tokens > high else None
        discarded = self._evict(room, bulk_target, spare_from)
        self._readmit(room)
        self._fill(room - self.passed_tokens)
        return discarded

    def _evict(self, room: int, bulk_target: float | None, spare_from: int) -> list[Bundle]:
        discarded = []
        while self._boundary < len(self._bundles):
            lowest = self._bundles[self._boundary]
            in_bulk = lowest.action in BULK_ACTIONS
            must_go = self.passed_tokens > room
            above_target = bulk_target is not None and self.passed_tokens > bulk_target
            if in_bulk and (must_go or (above_target and lowest.arrived < spare_from)):
                self.remove(lowest)
                self.discarded_tokens += lowest.size
                discarded.append(lowest)
            elif must_go:
                self._boundary += 1
                self._take_back(lowest)
            else:
                break
        return discarded

    def _readmit(self, room: int) -> None:
        while self._boundary:
            best = self._bundles[self._boundary - 1]
            if self.passed_tokens + best.size > room:
                return
            self._boundary -= 1
            self._pass_on(best)

    def _fill(self, leftover: int) -> None:
        for place in reversed(range(self._boundary)):
            if leftover <= 0:
                return
            bundle = self._bundles[place]
            if bundle.size <= leftover:
                self._add_filler(bundle)
                leftover -= bundle.size
            elif bundle.action != "skip":
                if bundle.action == "truncate" and (cut := bundle.cut_to(leftover)):
                    self._add_filler(cut)
                return

    def _add_filler(self, bundle: Bundle) -> None:
        self._fillers.append(bundle)
        self._receiver.add(bundle)

    def _pass_on(self, bundle: Bundle) -> None:
        self.passed_tokens += bundle.size
        self._receiver.add(bundle)

    def _take_back(self, bundle: Bundle) -> None:
        self.passed_tokens -= bundle.size
        self._receiver.remove(bundle)
