"""Where the prompt changes for a model that drops its earlier thinking at each new user message."""

from __future__ import annotations

from inspector.analysis.cache.prefix import Break
from inspector.model.turns import Turn


def dropped_thinking(turn: Turn) -> Break | None:
    """The first thinking that the last prompt still held, if this turn brings a new user message."""
    parent = turn.parent
    shared = turn.change.shared
    if parent is None or not turn.task or turn.task[-1] < shared or "keeps thinking" in turn.settings:
        return None
    last_question = parent.task[-1] if parent.task else 0
    for placed in parent.window.placed(min(last_question, shared), shared):
        if placed.block.kind == "thinking":
            return Break(
                position=placed.position, block=placed.block, tokens=parent.window.tokens_before(placed.position)
            )
    return None
