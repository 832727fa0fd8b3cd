"""The prefix diff: where a window first differs from its parent's, and what kind of change that is."""

from __future__ import annotations

import orjson
from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cache.causes import Cause
from inspector.model.blocks import CONVERSATION_LANES, Block, Placed
from inspector.model.textdiff import Volatile, common_prefix, has_clock, volatile_kind
from inspector.model.turns import Turn

_BY_LANE: dict[str, Cause] = {
    "tools": "tools-changed",
    "system": "system-changed",
    "memory": "source-changed",
    "retrieval": "source-changed",
}
# A last system block of fewer tokens than this is where changing text belongs, so its change spoils nothing.
_SLIGHT_TOKENS = 50
# Removed text that holds a clock is only a time stamp, unless it has more characters than this.
_LONGEST_STAMP = 120


class Break(Struct, frozen=True, kw_only=True, gc=False):
    position: int
    block: Block
    """The block to point at: the new version, the one put in, or the one taken out."""
    tokens: int
    """Tokens ahead of the first differing character."""
    offset: int | None = None
    """The first differing character of the block."""
    earlier: Block | None = None
    """The block's previous version, if it was edited."""
    cause: Cause | None = None
    """None where only the question at the end gave way to the next."""
    volatile: Volatile | None = None
    disturbs: bool = False
    """Whether content that both turns hold lies behind the change."""


def find_break(turn: Turn) -> Break | None:
    """None for a first turn and for a pure append."""
    parent = turn.parent
    position = turn.change.shared
    if parent is None or position >= parent.window.length:
        return None
    before = parent.window[position]
    tokens = turn.window.tokens_before(position)
    if before.block.is_missing_head:
        # Nothing can be said of text that the file lacks.
        return Break(position=position, block=before.block, tokens=tokens)
    if _is_in_last_template(turn, parent, before):
        return Break(position=position, block=before.block, tokens=tokens, offset=0)
    disturbs = not turn.rewound and _disturbs(turn, parent, position)
    if any(old.position == position == new.position for old, new in turn.change.edits):
        found = _edited(turn, before, disturbs=disturbs)
    else:
        found = _put_in_or_taken_out(turn, parent, before)
    if turn.compacted and not found.volatile:
        summary = turn.summary.block if turn.summary else found.block
        return Break(position=position, block=summary, tokens=tokens, cause="compaction", disturbs=True)
    if found.cause == "tools-changed" and tool_keys(parent) == tool_keys(turn):
        found = replace(found, cause="tool-order", earlier=None, offset=0)
    return replace(found, disturbs=disturbs)


def _is_in_last_template(turn: Turn, parent: Turn, changed: Placed) -> bool:
    """Whether only the last question's chunks and template are gone: the bare question went into the history."""
    if changed.block.whole is None or changed.position < parent.head_end or turn.compacted:
        return False
    rest = parent.window.blocks(changed.position)
    return all(block.whole is not None and block.role == "user" for block in rest)


def break_at(turn: Turn, position: int) -> Break:
    """The start of the block at a position, or of the nearest one."""
    position = max(min(position, turn.window.length - 1), 0)
    return Break(position=position, block=turn.window[position].block, tokens=turn.window.tokens_before(position))


def edit_break(old: Block, turn: Turn, position: int) -> Break:
    """Where the turn's block at a position parts from an older version of it."""
    placed = turn.window[position]
    new = placed.block
    offset = common_prefix(old.text, new.text)
    volatile = _volatile_kind(old, new)
    cause = _BY_LANE.get(new.lane, "history-rewritten")
    if volatile:
        cause = "volatile-text"
    elif _keys_reordered(old.text, new.text):
        cause = "key-order"
    return Break(
        position=position,
        block=new,
        tokens=turn.window.tokens_before(position) + placed.tokens * offset // max(len(new.text), 1),
        offset=offset,
        earlier=old,
        cause=cause,
        volatile=volatile,
    )


def tool_keys(turn: Turn) -> list[int]:
    """The tool definitions, whatever their order."""
    return sorted(block.key for block in turn.window.blocks(0, turn.head_end) if block.lane == "tools")


def _volatile_kind(old: Block, new: Block) -> Volatile | None:
    volatile = volatile_kind(old.text, new.text)
    # Outside the system text a changed number is changed content, and only a clock or an id is noise.
    if volatile == "counter" and new.lane != "system":
        return None
    if new.lane == "retrieval" and volatile != "clock":
        return None
    return volatile


def _keys_reordered(old: str, new: str) -> bool:
    if len(old) != len(new) or old == new:
        return False
    try:
        return bool(orjson.loads(old) == orjson.loads(new))
    except orjson.JSONDecodeError:
        return False


def _edited(turn: Turn, before: Placed, *, disturbs: bool) -> Break:
    """The break where a block gave way to another version of itself."""
    found = edit_break(before.block, turn, before.position)
    if found.cause != "history-rewritten":
        return found
    is_oldest = before.position == turn.head_end and before.block.kind != "result"
    if any(eviction.how == "truncated" and (is_oldest or eviction.declared) for eviction in turn.evicted):
        return replace(found, cause="history-trimmed")
    if disturbs or _reminder_removed(before.block, found.block):
        return found
    return replace(found, cause=None)


def _reminder_removed(old: Block, new: Block) -> bool:
    removed = old.text.replace(new.text, "")
    if len(removed) == len(old.text):
        return False
    return "reminder" in removed or len(removed) > _LONGEST_STAMP or not has_clock(removed)


def _put_in_or_taken_out(turn: Turn, parent: Turn, before: Placed) -> Break:
    """The break where the parent's block `before` was removed, moved or pushed on by another."""
    position = before.position
    after = turn.window[position] if position < turn.window.length else None
    taken_out = any(placed.position == position for placed in turn.change.removed)
    culprit = before if after is None or taken_out or _reminder_moved_on(turn, before, after) else after
    cause = _cause_of_gap(turn, parent, culprit, taken_out=taken_out)
    if after and cause in ("system-changed", "source-changed") and before.block.lane == after.block.lane:
        # Blocks with different ids are never paired as an edit, yet a clock may be all that parts them.
        as_edit = edit_break(before.block, turn, position)
        if as_edit.volatile and not after.block.source:
            return as_edit
    tokens = turn.window.tokens_before(position)
    return Break(position=position, block=culprit.block, tokens=tokens, offset=0, cause=cause)


def _reminder_moved_on(turn: Turn, before: Placed, after: Placed) -> bool:
    if before.block.kind != "note":
        return False
    return after.block.role == "assistant" or any(old == before.position for old, _ in turn.change.moved)


def _cause_of_gap(turn: Turn, parent: Turn, placed: Placed, *, taken_out: bool) -> Cause | None:
    block = placed.block
    if turn.rewound:
        return None
    if block.lane in _BY_LANE:
        return _BY_LANE[block.lane]
    if not taken_out:
        return "history-rewritten"
    eviction = next((each for each in turn.evicted if each.block.key == block.key), None)
    if eviction is None:
        return None if parent.lane_of(placed) == "task" else "history-rewritten"
    if eviction.how != "cleared" and (eviction.declared or block.kind not in ("note", "thinking")):
        return "history-trimmed"
    return "history-rewritten"


def _disturbs(turn: Turn, parent: Turn, position: int) -> bool:
    """Whether the change at a position spoils content that was meant to stay."""
    if turn.compacted or any(eviction.for_space and eviction.lane != "task" for eviction in turn.evicted):
        return True
    if parent.window.length - position > len(_replaceable(turn, parent, position)):
        return True
    edits = turn.change.edits
    return any(_edit_disturbs(parent, old, new) or _answered_with_a_clock(turn, old, new) for old, new in edits)


def _replaceable(turn: Turn, parent: Turn, position: int) -> set[int]:
    """The parent's positions from here on that nobody would read again: what was removed, and the last question."""
    removed = {placed.position for placed in turn.change.removed}
    asked = {old for old in parent.task if old >= position}
    asked_again = {old for old, _ in turn.change.moved if old >= position and parent.window[old].block.lane == "task"}
    return removed | asked | asked_again


def _answered_with_a_clock(turn: Turn, old: Placed, new: Placed) -> bool:
    """A question that has become history and is stamped anew."""
    answered = any(placed.position > new.position and placed.block.role == "assistant" for placed in turn.change.added)
    return answered and old.block.kind == "prompt" and volatile_kind(old.block.text, new.block.text) in ("clock", "id")


def _edit_disturbs(parent: Turn, old: Placed, new: Placed) -> bool:
    """Whether an edit with nothing unchanged behind it still spoils text that was meant to stay."""
    if old.position < parent.head_end:
        return old.tokens >= _SLIGHT_TOKENS or old.position == 0
    is_history = old.block.lane in CONVERSATION_LANES and old.block.kind != "note" and parent.lane_of(old) != "task"
    return is_history and old.block.lane != "scratchpad" and not new.block.text.startswith(old.block.text)
