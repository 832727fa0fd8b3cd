"""A tool call and its result stay or go together."""

from collections.abc import Sequence

from inspector.model.blocks import Block, Placed
from inspector.model.turns import Turn


class PairCheck:
    """Follows one thread."""

    def __init__(self, declares_lanes: bool) -> None:
        self._declares_lanes = declares_lanes
        self._calls: dict[str, int] = {}
        self._results: dict[str, int] = {}
        """How many the window has of each id that was ever seen."""
        self._suspects: dict[str, Block] = {}

    def lone_half(self, turn: Turn) -> Block | None:
        """A call without its result, or the reverse, if the window has one for certain."""
        # Only a record of the request itself proves a lone half. Spans lose ids, and clients make up missing results.
        exact = turn.breakpoints is not None or self._declares_lanes
        change = turn.change
        if change.removed:
            self._count(change.removed, -1)
        self._count(change.added, 1)
        cut = self._whole_pairs_cut(turn) if turn.origin and turn.evicted else ()
        if exact or cut:
            for placed in (*change.removed, *change.added):
                call_id = placed.block.call_id
                if call_id and (exact or call_id in cut):
                    self._suspects[call_id] = placed.block
        if not self._suspects:
            return None
        self._suspects = {call_id: block for call_id, block in self._suspects.items() if self._is_split(call_id)}
        if exact and self._suspects and _server_holds_history(turn):
            return None
        return next(iter(self._suspects.values()), None)

    def _whole_pairs_cut(self, turn: Turn) -> set[str]:
        """The ids that a what-if's evictions touched, where the recording gave that id to both halves."""
        cut = set()
        for eviction in turn.evicted:
            block = eviction.block
            if call_id := block.call_id:
                (self._calls if block.kind == "call" else self._results).setdefault(call_id, 0)
                if call_id in self._calls and call_id in self._results:
                    cut.add(call_id)
        return cut

    def _count(self, changed: Sequence[Placed], step: int) -> None:
        for placed in changed:
            block = placed.block
            if call_id := block.call_id:
                counts = self._calls if block.kind == "call" else self._results
                counts[call_id] = counts.get(call_id, 0) + step

    def _is_split(self, call_id: str) -> bool:
        calls = self._calls.get(call_id, 0)
        results = self._results.get(call_id, 0)
        if self._declares_lanes:
            return calls + results == 1  # Our own format may give both halves the same lane.
        return bool(calls) != bool(results)


def _server_holds_history(turn: Turn) -> bool:
    """Then the other half may be there."""
    return any(block.kind == "missing" for block in turn.window.blocks(0, turn.head_end + 1))
