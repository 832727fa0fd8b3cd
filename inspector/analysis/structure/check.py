"""Looks at each turn as it comes, and at the budget once the whole trace is known."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from inspector.analysis.finding import Finding
from inspector.analysis.structure.layout import check_layout
from inspector.analysis.structure.notes import Notes
from inspector.analysis.structure.pairs import PairCheck
from inspector.model.blocks import Block
from inspector.model.changes import REPLACED
from inspector.model.trace import Eviction, Thread, Trace, Turn
from inspector.text import percent, short

_MAX_BREAKPOINTS = 4
_LONG_TEXT = 400
_SPOKEN_LANES = ("history", "task")


class StructureCheck:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._notes = Notes(trace)
        self._threads: dict[Thread, tuple[PairCheck, dict[str, int]]] = {}
        self._undeclared: list[tuple[Turn, Eviction]] = []
        self.called: set[str | None] = set()

    def add(self, turn: Turn) -> None:
        if turn.thread not in self._threads:
            self._threads[turn.thread] = PairCheck(self._trace.declares_lanes), {}
        pairs, texts = self._threads[turn.thread]
        if lone := pairs.lone_half(turn):
            self._notes.add("severed-pair", turn, "A tool call and its result were split: {block} (I2).", lone)
        self._new_blocks(turn, texts)
        if turn.api == "anthropic" and not (turn.usage or turn.origin):
            self._breakpoints(turn)
        for eviction in turn.evicted:
            if eviction.lane in ("system", "task"):
                self._protected(turn, eviction)
            if self._trace.declares_lanes and not (eviction.declared or turn.origin or _is_routine(turn, eviction)):
                self._undeclared.append((turn, eviction))
        if self._trace.declares_lanes:
            check_layout(turn, self._notes)

    def _new_blocks(self, turn: Turn, texts: dict[str, int]) -> None:
        """`texts` counts the copies of each long text in the thread's window."""
        least = 40 if self._trace.declares_lanes else _LONG_TEXT
        for _, block, _ in turn.change.removed:
            if texts.get(block.text):
                texts[block.text] -= 1
        for _, block, tokens in turn.change.added:
            if block.kind == "call":
                self.called.add(block.tool)
            elif len(block.text) >= least and block.kind not in ("note", "thinking"):
                copies = texts[block.text] = texts.get(block.text, 0) + 1
                if copies > 1 and _is_waste(turn, block):
                    self._notes.add(
                        "duplicate-content", turn, "The same content is in the window twice: {block}.", block, tokens
                    )
            if tokens >= 1000 and block.kind == "result" and _crowds(turn, tokens):
                message = (
                    f"One tool result takes {percent(tokens / turn.tokens)} of the window: {{block}}, "
                    f"{short(tokens)} tokens."
                )
                self._notes.add("crowding-result", turn, message, block, tokens)

    def _breakpoints(self, turn: Turn) -> None:
        if (marks := len(turn.marks or ())) > _MAX_BREAKPOINTS:
            self._notes.add(
                "invalid-breakpoints",
                turn,
                f"A request has {marks} cache breakpoints; more than {_MAX_BREAKPOINTS} is refused.",
            )
        elif turn.failed and "marked deferred tool" in turn.settings:
            self._notes.add("invalid-breakpoints", turn, "A deferred tool has a cache breakpoint, which is refused.")

    def _protected(self, turn: Turn, eviction: Eviction) -> None:
        """Undeclared, it counts only if nothing of its lane is left."""
        if eviction.lane == "system":
            what, traded = "system rules were", eviction.declared or not (turn.compacted or turn.rewound)
        else:
            what, traded = "task was", eviction.for_space and not turn.compacted
        if traded and eviction.reason != REPLACED and (eviction.declared or not turn.lanes[eviction.lane]):
            self._notes.add(
                f"{eviction.lane}-evicted",
                turn,
                f"The {what} {eviction.how}: {{block}}.",
                eviction.block,
                eviction.tokens,
            )

    def findings(self, turns: Sequence[Turn], budget_of: Callable[[Turn], int | None]) -> Iterator[Finding]:
        late = Notes(self._trace)
        needed = max((turn.needed or 0 for turn in turns), default=0)
        for turn in turns:
            if turn.needed:
                late.add(
                    "cannot-fit", turn, f"Protected content alone does not fit; it needs a budget of {needed} tokens."
                )
            elif (turn.reserve or turn.budget or not turn.usage) and (budget := budget_of(turn)):
                _check_budget(turn, budget, late)
        for turn, eviction in self._undeclared if self._trace.declares_evictions else ():
            message = "{block} left the window, but the trace does not list it as evicted."
            late.add("silent-eviction", turn, message, eviction.block, eviction.tokens)
        yield from (*self._notes.found.values(), *late.found.values())


def _check_budget(turn: Turn, budget: int, notes: Notes) -> None:
    if turn.tokens > budget:
        message = f"The window holds {turn.tokens:,} tokens, over its budget of {budget:,} (I1)."
        notes.add("over-budget", turn, message, tokens=turn.tokens - budget)
    elif turn.tokens + turn.reserve > budget:
        notes.add(
            "no-reserve",
            turn,
            f"Only {budget - turn.tokens:,} tokens are left for an output reserve of {turn.reserve:,} (I1).",
        )


def _is_waste(turn: Turn, block: Block) -> bool:
    """A short message said twice is none, but one that a source also holds is."""
    if len(block.text) >= _LONG_TEXT or block.lane not in _SPOKEN_LANES:
        return True
    return any(other.text == block.text and other.lane not in _SPOKEN_LANES for other in turn.window.blocks())


def _crowds(turn: Turn, tokens: int) -> bool:
    return tokens * 3 >= turn.tokens and (tokens >= 8000 or tokens * 4 >= (turn.budget or 1 << 40))


def _is_routine(turn: Turn, eviction: Eviction) -> bool:
    """The last question's chunks give way to the next one's."""
    return eviction.reason == REPLACED and any(placed.block.lane == "task" for placed in turn.change.added)
