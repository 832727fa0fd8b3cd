"""The order of a window whose lanes, stability and ranks are declared."""

from inspector.analysis.structure.notes import Notes
from inspector.model.blocks import CONVERSATION_LANES, Block
from inspector.model.trace import Turn
from inspector.text import percent, short

_LONG_WINDOW = 4000


def check_layout(turn: Turn, notes: Notes) -> None:
    blocks = turn.window.blocks()
    changing = next((at for at, block in enumerate(blocks) if not block.stable and _changes(block)), len(blocks))
    if any(block.stable for block in blocks[changing:]):
        notes.add(
            "unstable-first", turn, "Changing content ({block}) comes ahead of stable content (I3).", blocks[changing]
        )
    asked = max((at for at, block in enumerate(blocks) if block.lane == "task"), default=len(blocks))
    after = turn.window.placed(asked + 1, len(blocks))
    if trailing := sum(
        size for _, block, size in after if block.lane in ("retrieval", "memory", "history") and not block.call_id
    ):
        notes.add(
            "question-not-last", turn, f"The question is not last: {short(trailing)} tokens of other content follow it."
        )
    if turn.tokens >= _LONG_WINDOW:
        _check_middle(turn, blocks, notes)


def _changes(block: Block) -> bool:
    return block.lane in CONVERSATION_LANES or block.lane == "retrieval"


def _check_middle(turn: Turn, blocks: list[Block], notes: Notes) -> None:
    important = {
        at: "A pinned fact" for at, block in enumerate(blocks) if block.pinned and block.lane not in ("system", "task")
    }
    ranks = {at: block.rank for at, block in enumerate(blocks) if block.lane == "retrieval" and block.rank is not None}
    if ranks and (best := max(ranks, key=lambda at: ranks[at])) != min(ranks):
        important[best] = "The top-ranked chunk"
    for at, what in important.items():
        place = (turn.window.tokens_before(at) + turn.window[at].tokens / 2) / turn.tokens
        if 0.25 < place < 0.75:
            message = f"{what} ({{block}}) lies {percent(place)} of the way through {short(turn.tokens)} tokens."
            notes.add("buried", turn, message, blocks[at])
