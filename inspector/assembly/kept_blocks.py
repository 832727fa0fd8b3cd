"""The window that the engine is filling.

During a fit the queues may add and remove one bundle several times, so those calls only note what each candidate is
granted. `commit` then compares that with what the window held, edits its lists, and reports what was lost.
"""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from msgspec import Struct

from inspector.assembly.candidates import Bundle, Candidate, Portion, Rank
from inspector.model.blocks import Block
from inspector.model.turns import Eviction, How

OVER_BUDGET = "over budget"
DROPPED_BY_NAME = "dropped by name"
LOW_SCORE = "score below the threshold"

# What the policy refused is listed before what gave way for space.
_BELOW_ALL_RANKS: Rank = (-1, 0, 0, 0)
_ORDER = attrgetter("order")


class Edits(Struct, frozen=True, kw_only=True, gc=False):
    """Both lists are in rising order. A block that was cut or resized is in both."""

    left: list[int]
    """Positions in the last window."""
    arrived: list[int]
    """Positions in the new one."""


class KeptBlocks:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.sizes: list[int] = []
        self._candidates: list[Candidate] = []
        self._orders: list[float] = []
        """The candidates' orders, because searching with a key function is slower."""
        self.touched: dict[Candidate, None] = {}
        """The candidates that the next commit looks at, as an ordered set."""

    def add(self, bundle: Bundle) -> None:
        for candidate in bundle.candidates:
            candidate.granted = Portion(block=candidate.block, size=candidate.size)
            self.touched[candidate] = None
        if bundle.cut:
            bundle.candidates[-1].granted = bundle.cut

    def remove(self, bundle: Bundle) -> None:
        for candidate in bundle.candidates:
            candidate.granted = None
            self.touched[candidate] = None

    def position_after(self, candidate: Candidate) -> int:
        """The position that follows the candidate's place, whether or not it is in."""
        return bisect_right(self._orders, candidate.order)

    def commit(self) -> tuple[list[Eviction], Edits]:
        """Returns what was lost, in the order that it gave way, and what changed in the window."""
        losing = []
        leaving = []
        arriving = []
        for candidate in self.touched:
            held = candidate.held
            granted = candidate.granted
            is_short = granted is None or granted.size < candidate.size
            if is_short and _has_new_loss(candidate):
                losing.append(candidate)
            candidate.known_to_be_out = granted is None
            if held and granted and held.block is granted.block:
                continue
            if held:
                leaving.append(candidate)
            if granted:
                arriving.append(candidate)
        self.touched = {}
        losing.sort(key=_order_of_leaving)
        evicted = list(map(_eviction, losing))
        left = self._take_out(leaving)
        arrived = self._put_in(arriving)
        return evicted, Edits(left=left, arrived=arrived)

    def _take_out(self, leaving: list[Candidate]) -> list[int]:
        """Returns their positions. One that is granted another portion keeps its place for that."""
        positions = sorted(map(self._position_of, leaving))
        for position in reversed(positions):
            candidate = self._candidates[position]
            if candidate.granted is None:
                candidate.held = None
                del self._candidates[position]
                del self._orders[position]
                del self.blocks[position]
                del self.sizes[position]
        return positions

    def _put_in(self, arriving: list[Candidate]) -> list[int]:
        """Returns their positions."""
        positions = []
        # From first to last, so that none shifts one that is in place.
        for candidate in sorted(arriving, key=_ORDER):
            granted = candidate.granted
            assert granted
            if candidate.held:
                position = self._position_of(candidate)
                self.blocks[position] = granted.block
                self.sizes[position] = granted.size
            else:
                position = self.position_after(candidate)
                self._candidates.insert(position, candidate)
                self._orders.insert(position, candidate.order)
                self.blocks.insert(position, granted.block)
                self.sizes.insert(position, granted.size)
            candidate.held = granted
            positions.append(position)
        return sorted(positions)

    def _position_of(self, candidate: Candidate) -> int:
        return self._candidates.index(candidate, bisect_left(self._orders, candidate.order))


def _order_of_leaving(candidate: Candidate) -> tuple[Rank, float]:
    return candidate.rank or _BELOW_ALL_RANKS, candidate.order


def _has_new_loss(candidate: Candidate) -> bool:
    """For a candidate that is granted less than all of itself."""
    if candidate.withdrawn or candidate.known_to_be_out:
        return False
    granted = candidate.granted
    return granted is None or candidate.held is None or granted.size < candidate.held.size


def _eviction(candidate: Candidate) -> Eviction:
    # A candidate that is new had all of itself to lose.
    before = candidate.held or candidate
    kept_tokens = candidate.granted.size if candidate.granted else 0
    return Eviction(
        block=before.block,
        lane="task" if candidate.group == "task" else before.block.lane,
        tokens=before.size - kept_tokens,
        how=how_it_left(candidate),
        reason=candidate.refusal or OVER_BUDGET,
        for_space=candidate.refusal is None,
        declared=True,
    )


def how_it_left(candidate: Candidate) -> How:
    if candidate.granted:
        return "truncated"
    if candidate.action == "clear":
        return "cleared"
    if candidate.action == "compact":
        return "compacted"
    return "dropped"
