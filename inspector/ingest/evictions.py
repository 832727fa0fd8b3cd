"""Working out what left a window, and how."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from inspector.ingest.difference import Difference
from inspector.model.blocks import CONVERSATION_LANES, Block, Lane, Placed
from inspector.model.textdiff import differing_span, has_clock
from inspector.model.turns import REPLACED, REWOUND, Eviction, How, Turn

_SUMMARY_WORD = re.compile(r"summar|recap|condensed|compact", re.IGNORECASE)
# A summary says what it is within its first line.
_SUMMARY_WORD_REACH = 80

_PLACEHOLDER = re.compile(r"cleared|removed|omitted|pruned|elided|evicted|compacted|redacted|no longer", re.IGNORECASE)
# A placeholder is short, and starts differently from the result that it stands for.
_PLACEHOLDER_LENGTH = 300
_PLACEHOLDER_SHARED_START = 16
# A cut shorter than this with a clock in it is a time stamp that was taken off.
_STAMP_LENGTH = 120
# This many characters are enough to count: as what was kept of a text, or as what was lost from it.
_SUBSTANTIAL = 200


class ListedEviction(Struct, frozen=True, kw_only=True):
    """An eviction that the file itself tells of."""

    block: Block
    how: How
    tokens: int | None = None
    """None leaves the size to the builder."""
    reason: str = ""
    for_space: bool = True
    declared: bool = False
    """The agent listed it, as opposed to a client or server that only hinted at it."""

    def sized(self, tokens: int) -> Eviction:
        return Eviction(
            block=self.block,
            lane=self.block.lane,
            tokens=tokens,
            how=self.how,
            reason=self.reason,
            for_space=self.for_space,
            declared=self.declared,
        )


def find_summary(difference: Difference, new: Sequence[Block]) -> int | None:
    """The position of the new block that stands for conversation that left, if there is one."""
    gone = sum(placed.block.lane in CONVERSATION_LANES for placed in difference.removed)
    if not gone and not any(placed.block.kind == "missing" for placed in difference.removed):
        return None
    last_kept = max((start for _, start, _ in difference.kept), default=-1)
    for position in difference.added:
        block = new[position]
        if block.kind == "summary":
            return position
        if block.kind not in ("text", "prompt", "reply") or block.lane not in ("history", "memory", "system"):
            continue
        if block.id and _SUMMARY_WORD.search(block.id):
            return position
        if position < last_kept and gone > 1 and _SUMMARY_WORD.search(block.text, 0, _SUMMARY_WORD_REACH):
            return position
    return None


def how_shortened(old: Block, new: Block) -> How | None:
    """How content was lost between two versions, or None for an ordinary edit."""
    if old.chunk or (old.whole and not new.whole and old.kind == "prompt"):
        return None  # Only the tags or the template around it are gone.
    start, end = differing_span(old.text, new.text)
    if old.kind == "result" and _is_placeholder(new.text, start):
        return "cleared"
    lost = len(old.text) - len(new.text)
    if lost <= 0 or old.kind == "tool" or _is_client_addition(old.text[start : len(old.text) - end]):
        return None
    keeps_its_ends = bool(new.text) and start + end >= min(len(new.text) / 2, _SUBSTANTIAL)
    if keeps_its_ends and lost >= min(_SUBSTANTIAL, len(old.text) / 10):
        # System text is edited often, so there only the loss of most of it counts.
        return "truncated" if old.lane != "system" or lost > len(old.text) / 2 else None
    is_history = old.lane in CONVERSATION_LANES and old.lane != "task"
    if is_history and len(new.text) < min(_SUBSTANTIAL, len(old.text) / 3):
        return "cleared"
    return None


def _is_placeholder(text: str, shared_start: int) -> bool:
    if shared_start >= _PLACEHOLDER_SHARED_START or len(text) >= _PLACEHOLDER_LENGTH:
        return False
    return _PLACEHOLDER.search(text) is not None


def _is_client_addition(cut: str) -> bool:
    return (len(cut) < _STAMP_LENGTH and has_clock(cut)) or cut.lstrip().startswith("<system-reminder>")


def unlisted_evictions(turn: Turn, parent: Turn, listed: Sequence[ListedEviction]) -> Iterator[Eviction]:
    """What left the window, beyond what the file listed."""
    if turn.rewound and turn.time and parent.time and turn.time < parent.time:
        return  # It was only logged late.
    listed_keys = {eviction.block.key for eviction in listed}
    listed_ids = {eviction.block.id for eviction in listed if eviction.block.id}
    versions = {old.position: new for old, new in turn.change.edits}
    arrived = {turn.lane_of(placed) for placed in turn.change.added}
    for placed in turn.change.removed:
        block = placed.block
        if block.content.key in listed_keys or block.id in listed_ids:
            continue
        if block.kind == "missing" and (block.is_missing_head or not placed.tokens):
            continue
        lane = parent.lane_of(placed)
        if new := versions.get(placed.position):
            if not turn.rewound and (how := how_shortened(block, new.block)):
                yield Eviction(block=block, lane=lane, tokens=max(placed.tokens - new.tokens, 0), how=how)
        elif eviction := _whole_eviction(turn, placed, lane, arrived):
            yield eviction


def _whole_eviction(turn: Turn, placed: Placed, lane: Lane, arrived: set[Lane]) -> Eviction | None:
    """For a block that left with no new version in its place. `arrived` holds the lanes of the turn's new blocks."""
    block = placed.block
    how: How = "dropped"
    reason = ""
    if turn.rewound:
        reason = REWOUND
        for_space = False
    elif turn.compacted and lane != "tools":
        how = "compacted"
        for_space = lane not in ("system", "memory")
    elif lane == "task" and "task" in arrived and not _left_with_its_answer(turn.change.removed, placed):
        return None  # An answered question that gives way to the next is not an eviction.
    elif lane in ("history", "task", "unrecorded") or block.call_id:
        for_space = block.kind != "note"
    elif lane in arrived and block.kind != "thinking":
        reason = REPLACED
        for_space = False
    else:
        for_space = lane in CONVERSATION_LANES or (lane == "system" and not turn.window.lane_tokens(lane))
    return Eviction(block=block, lane=lane, tokens=placed.tokens, how=how, reason=reason, for_space=for_space)


def _left_with_its_answer(removed: Sequence[Placed], task: Placed) -> bool:
    return any(placed.position > task.position and placed.block.kind in ("reply", "call") for placed in removed)
