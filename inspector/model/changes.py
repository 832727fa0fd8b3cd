"""Reading a difference between two windows: what moved, what was edited, what was evicted and how."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from inspector.model.align import align
from inspector.model.blocks import CONVERSATION_LANES, Block, Placed
from inspector.model.textdiff import differing_span, has_clock
from inspector.model.trace import Eviction, How, Turn

REWOUND = "abandoned by a rewind"
REPLACED = "replaced by newer content"

_SUMMARY_WORD = re.compile(r"summar|recap|condensed|compact", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"cleared|removed|omitted|pruned|elided|evicted|compacted|redacted|no longer", re.IGNORECASE)


class Difference(NamedTuple):
    kept: list[tuple[int, int, int]]
    moved: list[tuple[Placed, int]]
    removed: list[Placed]
    added: list[int]
    edited: dict[int, Placed]
    """The earlier version of the block at each new position."""


def compare(parent: Turn, old: Sequence[Block], new: Sequence[Block]) -> Difference:
    kept, gaps = align(old, new)
    gone: dict[int, list[Placed]] = {}
    for old_range, _ in gaps:
        if old_range:
            for placed in parent.window.placed(old_range.start, old_range.stop):
                gone.setdefault(placed.block.key, []).append(placed)
    found = Difference(kept, [], [], [], {})
    for _, new_range in gaps:
        for position in new_range:
            if same := gone.get(new[position].key):
                found.moved.append((same.pop(0), position))
            else:
                found.added.append(position)
    found.removed.extend(sorted(placed for group in gone.values() for placed in group))
    if found.removed and found.added:
        _pair_versions(found, gaps, new, len(old))
    return found


def _slot(block: Block) -> Hashable:
    """What stays the same from one version of a block to the next, if anything does."""
    if block.id:
        return block.id
    if block.call_id:
        return block.kind, block.call_id
    if block.kind == "tool":
        return block.kind, block.tool
    return block.source.uri or block.source.path if block.source else None


def _pair_versions(found: Difference, gaps: list[tuple[range, range]], new: Sequence[Block], old_length: int) -> None:
    by_slot = {slot: placed for placed in found.removed if (slot := _slot(placed.block))}
    loose_old = {placed.position: placed for placed in found.removed if not _slot(placed.block)}
    loose_new = set()
    for position in found.added:
        if not (slot := _slot(new[position])):
            loose_new.add(position)
        elif slot in by_slot:
            found.edited[position] = by_slot.pop(slot)
    # A call or result that comes back with its id added or left out is the same one.
    unpaired = (*by_slot.values(), *loose_old.values())
    by_tool = {
        _without_id(old.block, bool(old.block.call_id)): old for old in unpaired if old.block.kind in ("call", "result")
    }
    for position in found.added if by_tool else ():
        if position not in found.edited and (
            same := by_tool.pop(_without_id(new[position], not new[position].call_id), None)
        ):
            found.edited[position] = same
            loose_new.discard(position)
            loose_old.pop(same.position, None)
    for old_range, new_range in gaps:
        if not old_range or not new_range:
            continue
        in_place = len(old_range) == len(new_range) and old_range.stop < old_length
        waiting: dict[tuple[str, str], list[int]] = {}
        for position in reversed(new_range):
            if position in loose_new:
                waiting.setdefault((new[position].role, new[position].lane), []).append(position)
        for position in old_range:
            placed = loose_old.get(position)
            group = waiting.get((placed.block.role, placed.block.lane)) if placed else None
            if placed and group and _same_block(placed.block, new[group[-1]], in_place):
                found.edited[group.pop()] = placed


def _without_id(block: Block, had_id: bool) -> Hashable:
    return block.kind, block.tool if block.kind == "call" else block.text, had_id


def _same_block(old: Block, new: Block, in_place: bool) -> bool:
    if old.kind != new.kind or old.kind == "summary":
        return False
    if old.lane in ("system", "tools", "memory"):
        return True
    if old.lane != "retrieval" and in_place:
        return True
    start, end = differing_span(old.text, new.text)
    shorter = min(len(old.text), len(new.text))
    return start + end >= (shorter if shorter < 200 else shorter * 0.9) > 0


def find_summary(difference: Difference, new: Sequence[Block]) -> Block | None:
    """The new block that stands for conversation that left, if there is one."""
    gone = [placed.block for placed in difference.removed if placed.block.lane in CONVERSATION_LANES]
    if not gone and not any(placed.block.kind == "missing" for placed in difference.removed):
        return None
    last_carried = max((start for _, start, _ in difference.kept), default=-1)
    for position in difference.added:
        block = new[position]
        if block.kind == "summary":
            return block
        if block.kind in ("text", "prompt", "reply") and block.lane in ("history", "memory", "system"):
            ahead_of_kept = position < last_carried
            labelled = block.id and _SUMMARY_WORD.search(block.id)
            if labelled or (ahead_of_kept and len(gone) > 1 and _SUMMARY_WORD.search(block.text, 0, 80)):
                return block
    return None


def shortened(old: Block, new: Block) -> How | None:
    """How content was lost between two versions, or None for an ordinary edit."""
    lost = len(old.text) - len(new.text)
    start, end = differing_span(old.text, new.text)
    if old.kind == "result" and start < 16 and len(new.text) < 300 and _PLACEHOLDER.search(new.text):
        return "cleared"
    if lost <= 0 or old.kind == "tool":
        return None
    cut = old.text[start : len(old.text) - end]
    if (len(cut) < 120 and has_clock(cut)) or cut.lstrip().startswith("<system-reminder>"):
        return None
    if new.text and start + end >= min(len(new.text) / 2, 200) and (lost >= 200 or lost >= len(old.text) / 10):
        return "truncated" if old.lane != "system" or lost > len(old.text) / 2 else None
    if old.lane in CONVERSATION_LANES and old.lane != "task" and len(new.text) < min(200, len(old.text) / 3):
        return "cleared"
    return None


def evictions(turn: Turn, parent: Turn, declared: Sequence[Eviction]) -> Iterator[Eviction]:
    """What left the window, beyond what the trace declared."""
    change = turn.change
    if turn.rewound and turn.time and parent.time and turn.time < parent.time:
        return  # It was only logged late.
    told = {eviction.block.key for eviction in declared} | {eviction.block.id or 0 for eviction in declared}
    versions = {old.position: new for old, new in change.edits}
    arrived = {turn.lane_of(placed) for placed in change.added}
    for placed in change.removed:
        position, block, tokens = placed
        lane = parent.lane_of(placed)
        if block.key in told or block.id in told or (block.kind == "missing" and (block.is_missing_head or not tokens)):
            continue
        if new := versions.get(position):
            if not turn.rewound and (how := shortened(block, new.block)):
                yield Eviction(block, lane, max(tokens - new.tokens, 0), how)
        elif turn.rewound:
            yield Eviction(block, lane, tokens, "dropped", REWOUND, for_space=False)
        elif turn.compacted and lane != "tools":
            yield Eviction(block, lane, tokens, "compacted", for_space=lane not in ("system", "memory"))
        elif lane == "task" and "task" in arrived and not _trimmed_with_history(change.removed, placed):
            continue  # An answered question that gives way to the next is not an eviction.
        elif lane in ("history", "task", "unrecorded") or block.call_id:
            yield Eviction(block, lane, tokens, "dropped", for_space=block.kind != "note")
        else:
            replaced = lane in arrived and block.kind != "thinking"
            for_space = not replaced and (
                lane in CONVERSATION_LANES or (lane == "system" and not turn.window.lane_tokens(lane))
            )
            yield Eviction(block, lane, tokens, "dropped", REPLACED if replaced else "", for_space)


def _trimmed_with_history(removed: Sequence[Placed], task: Placed) -> bool:
    return any(placed.position > task.position and placed.block.kind in ("reply", "call") for placed in removed)
