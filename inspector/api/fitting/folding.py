"""`order = "fold"`: among the chunks that stand together in one text, the best goes first and the second best last."""

from itertools import groupby

from xxhash import xxh3_128_intdigest

from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.cutting import text_left
from inspector.api.fitting.memo import Memo
from inspector.assembly.layout import folded

# A caller may carry on from the fitted history. Folding that again would undo the order, and break the cache.
_already_folded: Memo[bool] = Memo()


def fold(body: Body) -> bool:
    """Call it once it is settled what stays. Returns whether any chunk moved."""
    for slots in (body.system, *body.by_message):
        for _, grouped in groupby(slots, key=lambda slot: slot.block.part):
            in_part = list(grouped)
            # What the model itself said must go back as it came.
            if any(map(_is_chunk, in_part)) and in_part[0].block.role != "assistant":
                _fold_text(in_part)
    return any(slot.moved for slot in body.slots)


def _fold_text(slots: list[Slot]) -> None:
    given = "".join(slot.block.text for slot in slots)
    if not _already_folded.get(_digest(given)):
        for are_chunks, run in groupby(slots, key=_is_chunk):
            if are_chunks:
                _fold_run([slot for slot in run if slot.size])
    _already_folded.put(_digest(text_left(slots)), True)


def _fold_run(slots: list[Slot]) -> None:
    """The chunks trade places, and what parts them stays where it is."""
    chunks = [slot.text[slot.joint :].rstrip() for slot in slots]
    for place, origin in enumerate(folded([slot.block for slot in slots])):
        if place != origin:
            slot = slots[place]
            end = slot.joint + len(chunks[place])
            slot.new_text = slot.text[: slot.joint] + chunks[origin] + slot.text[end:]
            slot.moved = True


def _is_chunk(slot: Slot) -> bool:
    return slot.block.chunk is not None


def _digest(text: str) -> int:
    return xxh3_128_intdigest(text.encode())
