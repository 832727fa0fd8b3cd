"""The order of a window whose lanes, stability and ranks are declared."""

from collections.abc import Iterator
from typing import Literal

from inspector.analysis.structure.faults import Buried, Fault
from inspector.model.blocks import CONVERSATION_LANES, Block
from inspector.model.turns import Turn

# Models attend least to the middle half of a window, once it is this many tokens long.
_LONG_WINDOW = 4000
_MIDDLE_START = 0.25
_MIDDLE_END = 0.75


def layout_faults(turn: Turn) -> Iterator[Fault]:
    blocks = turn.window.blocks()
    first_changing = next((at for at, block in enumerate(blocks) if _changes(block)), len(blocks))
    if any(block.stable for block in blocks[first_changing:]):
        yield Fault(code="unstable-first", turn=turn, block=blocks[first_changing])
    if trailing := _tokens_after_question(turn, blocks):
        yield Fault(code="question-not-last", turn=turn, detail=trailing)
    if turn.tokens >= _LONG_WINDOW:
        yield from _buried(turn, blocks)


def _changes(block: Block) -> bool:
    return not block.stable and (block.lane in CONVERSATION_LANES or block.lane == "retrieval")


def _tokens_after_question(turn: Turn, blocks: list[Block]) -> int:
    """Tool calls and their results do not count: they can only follow the question."""
    asked = max((at for at, block in enumerate(blocks) if block.lane == "task"), default=len(blocks))
    return sum(
        placed.tokens
        for placed in turn.window.placed(asked + 1, len(blocks))
        if placed.block.lane in ("retrieval", "memory", "history") and not placed.block.call_id
    )


def _buried(turn: Turn, blocks: list[Block]) -> Iterator[Fault]:
    important: dict[int, Literal["pinned", "top-ranked"]] = {
        at: "pinned" for at, block in enumerate(blocks) if block.pinned and block.lane not in ("system", "task")
    }
    ranks = {at: block.rank for at, block in enumerate(blocks) if block.lane == "retrieval" and block.rank is not None}
    best = max(ranks, key=lambda at: ranks[at], default=None)
    # The first of the chunks is as well placed as a chunk can be.
    if best is not None and best != min(ranks):
        important[best] = "top-ranked"
    for at, what in important.items():
        depth = (turn.window.tokens_before(at) + turn.window[at].tokens / 2) / turn.tokens
        if _MIDDLE_START < depth < _MIDDLE_END:
            yield Fault(code="buried", turn=turn, block=blocks[at], detail=Buried(what=what, depth=depth))
