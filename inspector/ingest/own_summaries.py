"""Knowing an agent's own summary by its place, whatever it says: new text that arrives ahead as history leaves."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.ingest.conversations import EXCHANGED, KEY, Conversation, SeenRequest, are_alike
from inspector.model.blocks import Block
from inspector.model.textdiff import differing_span

# Anything shorter is a marker for a cut. It is in bytes, because Chinese says as much in a third of the characters.
_SHORTEST_SUMMARY = 30
# A summary is this many times the size of what changes in its place anyway, such as a clock or retrieved text.
_OVER_USUAL_CHANGE = 2
# A window that slides loses an exchange at a time. A reply that outlives more than this has taken their place.
_ONE_EXCHANGE = 3


class Compaction(Struct, frozen=True, kw_only=True):
    summary: Block | None
    """None where the summary is only a part of the system text."""


def find_compaction(conversation: Conversation, request: SeenRequest, *, extends: bool) -> Compaction | None:
    """For the conversation's next call, which `extends` it if all its messages are still there.

    What changes without any loss is noted on the conversation, and is no sign of a summary from then on.
    """
    last = conversation.last
    if extends and last.head_key == request.head_key:
        return None
    lost = [] if extends else _lost(last, request)
    new_ahead = None if extends else _new_ahead(last, request, lost)
    if not any(block.kind in ("reply", "call") for block in lost):
        _, added = _changed_instructions(last, request)
        new_text = new_ahead.text if new_ahead else ""
        conversation.usual_change = max(conversation.usual_change, _size(added), _size(new_text))
        return None
    if any(block.kind == "summary" and block.key not in last.keys for block in request.leading):
        return None  # Its wording gave it away, and the builder sees that.
    if new_ahead and _size(new_ahead.text) >= _least_summary(conversation):
        return Compaction(summary=new_ahead)
    if new_instructions(conversation, request):
        return in_instructions(last, request)
    return None


def _least_summary(conversation: Conversation) -> int:
    return max(_SHORTEST_SUMMARY, _OVER_USUAL_CHANGE * conversation.usual_change)


def new_instructions(conversation: Conversation, request: SeenRequest) -> str:
    """Text that has come into the system prompt, if it could be a summary. Else the empty string."""
    removed, added = _changed_instructions(conversation.last, request)
    least = _least_summary(conversation)
    if not conversation.summary_in_head:
        # A first summary is added. Text that takes the place of as much is another user's, or newly retrieved.
        least = max(least, _OVER_USUAL_CHANGE * _size(removed))
    return added if _size(added) >= least else ""


def in_instructions(last: SeenRequest, request: SeenRequest) -> Compaction:
    """The summary is in the system text. It is a block of its own if all the earlier ones are still there."""
    before = set(map(KEY, last.head))
    new = [block for block in request.head if block.lane != "tools" and block.key not in before]
    is_added = len(new) == 1 and before <= set(map(KEY, request.head))
    return Compaction(summary=new[0] if is_added else None)


def _changed_instructions(last: SeenRequest, request: SeenRequest) -> tuple[str, str]:
    """The text that left the system prompt, and the text that came into it."""
    if last.head_key == request.head_key:
        return "", ""
    before = _lines_not_in(last.head, request.head)
    after = _lines_not_in(request.head, last.head)
    start, end = differing_span(before, after)
    return before[start : len(before) - end], after[start : len(after) - end]


def _lines_not_in(head: Sequence[Block], other: Sequence[Block]) -> str:
    known = {line for block in other if block.lane == "system" for line in block.content.text.split("\n")}
    lines = (line for block in head if block.lane == "system" for line in block.content.text.split("\n"))
    return "\n".join(line for line in lines if line not in known)


def _size(text: str) -> int:
    return len(text.strip().encode())


def _lost(last: SeenRequest, request: SeenRequest) -> list[Block]:
    kept = set(request.keys)
    return [block for block in last.messages if block.content.key not in kept]


def _new_ahead(last: SeenRequest, request: SeenRequest, lost: Sequence[Block]) -> Block | None:
    """The longest new text ahead of the history that was kept. The request's own question does not count."""
    before = set(last.keys)
    answer = set(map(KEY, last.reply))
    ahead = []
    has_kept_tail = False
    for block in request.leading[: len(request.messages) - 1]:
        if block.key in answer and _is_asked_for_summary(block, last, lost):
            return block
        if block.key in before or block.key in answer:
            has_kept_tail = block.kind in EXCHANGED
            if has_kept_tail:
                break
        elif block.kind in ("prompt", "text", "reply") and block.lane in ("history", "system"):
            ahead.append(block)
    if not has_kept_tail and not last.reply:
        # The log lacks the last answer, so a new reply is most likely that.
        ahead = [block for block in ahead if block.kind != "reply"]
    new = [block for block in ahead if not any(_is_version_of(block, old) for old in lost)]
    return max(new, key=lambda block: len(block.text), default=None)


def _is_asked_for_summary(reply: Block, last: SeenRequest, lost: Sequence[Block]) -> bool:
    """Whether the last answer is all that stands for the conversation, without even its own question."""
    if len(lost) <= _ONE_EXCHANGE or any(block.kind == "call" for block in last.reply):
        return False
    return reply.kind == "reply" and lost[-1] is last.messages[-1]


def _is_version_of(new: Block, old: Block) -> bool:
    """Whether it is the old block cut or touched up. One that merely quotes it is much longer."""
    if new.role != old.role or len(new.text) > len(old.text) + _SHORTEST_SUMMARY:
        return False
    return new.text in old.text or are_alike(new.text, old.text)
