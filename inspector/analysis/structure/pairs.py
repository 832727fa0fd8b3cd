"""A tool call and its result stay or go together."""

from inspector.model.blocks import Block
from inspector.model.trace import Turn


class PairCheck:
    """Follows one thread."""

    def __init__(self, declares_lanes: bool) -> None:
        self._declares_lanes = declares_lanes
        self._calls: dict[str, int] = {}
        self._results: dict[str, int] = {}
        self._severed: dict[str, Block] = {}

    def _is_split(self, call_id: str) -> bool:
        calls, results = self._calls.get(call_id, 0), self._results.get(call_id, 0)
        # Our own format may give both halves the same lane.
        return calls + results == 1 if self._declares_lanes else bool(calls) != bool(results)

    def lone_half(self, turn: Turn) -> Block | None:
        # Only a record of the request itself proves a lone half. Spans lose ids, and clients make up missing results.
        exact = turn.marks is not None or self._declares_lanes
        cut = {eviction.block.call_id for eviction in turn.evicted} if turn.origin else ()
        for step, changed in ((-1, turn.change.removed), (1, turn.change.added)):
            for _, block, _ in changed:
                if call_id := block.call_id:
                    counts = self._calls if block.kind == "call" else self._results
                    counts[call_id] = counts.get(call_id, 0) + step
                    if exact or call_id in cut:
                        self._severed[call_id] = block
        if not self._severed:
            return None
        self._severed = {call_id: block for call_id, block in self._severed.items() if self._is_split(call_id)}
        if not self._severed or (
            exact and any(block.kind == "missing" for block in turn.window.blocks(0, turn.head_end + 1))
        ):
            return None  # The other half may be in the history that the server holds.
        return next(iter(self._severed.values()))
