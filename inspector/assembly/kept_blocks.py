"""The window that the engine is filling.

During a fit the queues may add and remove one bundle several times, so those calls only note what each candidate is
granted. `commit` then compares that with what the window held, edits its lists, and reports what was lost.
"""

from bisect import bisect_left, bisect_right
from operator import itemgetter

from inspector.assembly.candidates import Bundle, Candidate, Rank
from inspector.model.blocks import Block
from inspector.model.turns import Eviction, How

OVER_BUDGET = "over budget"
DROPPED_BY_NAME = "dropped by name"
LOW_SCORE = "score below the threshold"

# What the policy refused is listed before what gave way for space.
_BELOW_ALL_RANKS: Rank = (-1, 0, 0, 0)
_ORDER_OF_LEAVING = itemgetter(0, 1)


class KeptBlocks:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.sizes: list[int] = []
        self._orders: list[float] = []
        self.touched: dict[Candidate, None] = {}
        """The candidates that the next commit looks at, as an ordered set."""

    def add(self, bundle: Bundle) -> None:
        for candidate, portion in bundle.portions.items():
            candidate.granted = portion
            self.touched[candidate] = None

    def remove(self, bundle: Bundle) -> None:
        for candidate in bundle.portions:
            candidate.granted = None
            self.touched[candidate] = None

    def position_after(self, candidate: Candidate) -> int:
        """The position that follows the candidate's place, whether or not it is in."""
        return bisect_right(self._orders, candidate.order)

    def commit(self) -> tuple[list[Eviction], bool]:
        """Returns what was lost, in the order that it gave way, and whether blocks were only appended."""
        old_length = len(self.blocks)
        only_appended = True
        losses = []
        for candidate in self.touched:
            held = candidate.held
            granted = candidate.granted
            is_short = granted is None or granted.size < candidate.size
            if is_short and _has_new_loss(candidate):
                rank = candidate.bundle.rank if candidate.bundle else _BELOW_ALL_RANKS
                losses.append((rank, candidate.order, _eviction(candidate)))
            candidate.known_to_be_out = granted is None
            is_unchanged = held is granted or (held and granted and held.block is granted.block)
            if not is_unchanged and self._update(candidate) < old_length:
                only_appended = False
        self.touched = {}
        if not losses:
            return [], only_appended
        losses.sort(key=_ORDER_OF_LEAVING)
        return [eviction for _, _, eviction in losses], only_appended

    def _update(self, candidate: Candidate) -> int:
        """Put what the candidate is granted in the place of what was held of it. Returns the position."""
        if candidate.held:
            position = self.blocks.index(candidate.held.block, bisect_left(self._orders, candidate.order))
            del self._orders[position]
            del self.blocks[position]
            del self.sizes[position]
        else:
            position = bisect_right(self._orders, candidate.order)
        if candidate.granted:
            self._orders.insert(position, candidate.order)
            self.blocks.insert(position, candidate.granted.block)
            self.sizes.insert(position, candidate.granted.size)
        candidate.held = candidate.granted
        return position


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
        for_space=candidate.bundle is not None,
        declared=True,
    )


def how_it_left(candidate: Candidate) -> How:
    if candidate.granted:
        return "truncated"
    action = candidate.bundle.action if candidate.bundle else None
    if action == "clear":
        return "cleared"
    if action == "compact":
        return "compacted"
    return "dropped"
