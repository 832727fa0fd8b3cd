"""The prefix diff: where a window first differs from its parent's, and what kind of change that is."""

from __future__ import annotations

from typing import Literal, NamedTuple

import orjson

from inspector.model.blocks import CONVERSATION_LANES, Block, Placed
from inspector.model.textdiff import Volatile, common_prefix, has_clock, volatile_kind
from inspector.model.trace import Turn

Cause = Literal[
    "volatile-text",
    "system-changed",
    "source-changed",
    "tools-changed",
    "tool-order",
    "key-order",
    "history-rewritten",
    "history-trimmed",
    "compaction",
    "model-changed",
    "setting-changed",
    "expired",
    "no-breakpoint",
    "breakpoint-misplaced",
    "below-minimum",
    "look-back",
    "unexplained",
]
_BY_LANE: dict[str, Cause] = {
    "tools": "tools-changed",
    "system": "system-changed",
    "memory": "source-changed",
    "retrieval": "source-changed",
}
_SLIGHT = 50


class Break(NamedTuple):
    position: int
    block: Block
    """The block to point at: the new version, the one put in, or the one taken out."""
    tokens: int
    """Tokens ahead of the first differing character."""
    offset: int | None = None
    earlier: Block | None = None
    """The block's previous version, if it was edited."""
    cause: Cause | None = None
    """None where only the question at the end gave way to the next."""
    volatile: Volatile | None = None
    disturbs: bool = False
    """Whether content that both turns hold lies behind the change."""


def find_break(turn: Turn) -> Break | None:
    """None for a first turn and for a pure append."""
    parent, change = turn.parent, turn.change
    if parent is None or change.shared >= parent.window.length:
        return None
    position = change.shared
    before = parent.window[position]
    after = turn.window[position] if position < turn.window.length else None
    tokens = turn.window.tokens_before(position)
    if before.block.is_missing_head:
        return Break(position, before.block, tokens)  # Nothing can be said of text that the file lacks.
    disturbs = not turn.rewound and _disturbs(turn, parent, position)
    if after and any(old.position == position == new.position for old, new in change.edits):
        found = edit_break(before, after, tokens)._replace(disturbs=disturbs)
        oldest = position == turn.head_end and before.block.kind != "result"
        if found.cause == "history-rewritten" and any(
            left.how == "truncated" and (oldest or left.declared) for left in turn.evicted
        ):
            found = found._replace(cause="history-trimmed")
        if not disturbs and found.cause == "history-rewritten" and not _reminder_removed(before.block, after.block):
            found = found._replace(cause=None)
    else:
        taken_out = any(placed.position == position for placed in change.removed)
        reminder_moved_on = before.block.kind == "note" and (
            any(old == position for old, _ in change.moved) or (after is not None and after.block.role == "assistant")
        )
        pointed = before if taken_out or reminder_moved_on or after is None else after
        found = Break(
            position, pointed.block, tokens, 0, cause=_cause_of_gap(turn, parent, pointed, taken_out), disturbs=disturbs
        )
        if after and found.cause in ("system-changed", "source-changed") and before.block.lane == after.block.lane:
            renamed = edit_break(before, after, tokens)._replace(disturbs=disturbs)
            found = renamed if renamed.volatile and not after.block.source else found
    if found.block.lane == "tools" and found.cause == "tools-changed" and tool_keys(parent) == tool_keys(turn):
        found = found._replace(cause="tool-order", earlier=None, offset=0)
    if turn.compacted and not found.volatile:
        summary = turn.summary.block if turn.summary else found.block
        return Break(position, summary, tokens, cause="compaction", disturbs=True)
    return found


def edit_break(before: Placed, after: Placed, tokens_before: int) -> Break:
    old, new = before.block, after.block
    offset = common_prefix(old.text, new.text)
    volatile = volatile_kind(old.text, new.text)
    # Outside the system text a changed number is changed content, and only a clock or an id is noise.
    if volatile == "counter" and new.lane != "system":
        volatile = None
    if new.lane == "retrieval" and volatile != "clock":
        volatile = None
    cause = _BY_LANE.get(new.lane, "history-rewritten")
    if volatile:
        cause = "volatile-text"
    elif len(old.text) == len(new.text) and old.text != new.text and _same_json(old.text, new.text):
        cause = "key-order"
    tokens = tokens_before + after.tokens * offset // max(len(new.text), 1)
    return Break(after.position, new, tokens, offset, old, cause, volatile)


def _same_json(one: str, other: str) -> bool:
    try:
        return bool(orjson.loads(one) == orjson.loads(other))
    except orjson.JSONDecodeError:
        return False


def tool_keys(turn: Turn) -> list[int]:
    return sorted(block.key for block in turn.window.blocks(0, turn.head_end) if block.lane == "tools")


def _reminder_removed(old: Block, new: Block) -> bool:
    extra = old.text.replace(new.text, "")
    return len(extra) < len(old.text) and ("reminder" in extra or len(extra) > 120 or not has_clock(extra))


def _cause_of_gap(turn: Turn, parent: Turn, placed: Placed, taken_out: bool) -> Cause | None:
    block = placed.block
    if turn.rewound:
        return None
    if block.lane in _BY_LANE:
        return _BY_LANE[block.lane]
    if not taken_out:
        return "history-rewritten"
    left = next((eviction for eviction in turn.evicted if eviction.block.key == block.key), None)
    if left is None and parent.lane_of(placed) == "task":
        return None
    trimmed = left and left.how != "cleared" and (left.declared or block.kind not in ("note", "thinking"))
    return "history-trimmed" if trimmed else "history-rewritten"


def _disturbs(turn: Turn, parent: Turn, position: int) -> bool:
    change = turn.change
    if turn.compacted or any(eviction.for_space and eviction.lane != "task" for eviction in turn.evicted):
        return True
    asked = [parent.window[at] for at in parent.task if at >= position]
    asked += [
        placed for old, _ in change.moved if old >= position and (placed := parent.window[old]).block.lane == "task"
    ]
    gone = {placed.position for placed in change.removed} | {placed.position for placed in asked}
    if parent.window.length - position > len(gone):
        return True
    return any(_edit_disturbs(parent, old, new) or _answered_with_a_clock(turn, old, new) for old, new in change.edits)


def _answered_with_a_clock(turn: Turn, old: Placed, new: Placed) -> bool:
    """A question that has become history and is stamped anew."""
    answered = any(placed.position > new.position and placed.block.role == "assistant" for placed in turn.change.added)
    return answered and old.block.kind == "prompt" and volatile_kind(old.block.text, new.block.text) in ("clock", "id")


def _edit_disturbs(parent: Turn, old: Placed, new: Placed) -> bool:
    """Whether an edit with nothing unchanged behind it still spoils text that was meant to stay."""
    if old.position < parent.head_end:
        return old.tokens >= _SLIGHT or not old.position
    is_history = old.block.lane in CONVERSATION_LANES and old.block.kind != "note" and parent.lane_of(old) != "task"
    return is_history and old.block.lane != "scratchpad" and not new.block.text.startswith(old.block.text)
