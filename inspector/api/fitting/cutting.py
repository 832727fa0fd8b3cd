"""Cutting the text of slots. Only plain text is cut: never a call, thinking or media."""

from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.units import Unit
from inspector.assembly.candidates import shortened
from inspector.ingest.json_values import as_dict
from inspector.model.tokens import FRAMING

CUT_MARK = "\n[cut]"
"""Ends a tool result that was cut, so that the model does not take it for the whole."""
_LEAST_RESULT = FRAMING + 4
"""A result is never cut below the size of its mark."""
_TEXT_PARTS = ("text", "input_text", "output_text")


def cuttable_results(body: Body, unit: Unit) -> list[Slot]:
    return [slot for slot in unit.slots if slot.size > _LEAST_RESULT and is_text_result(body, slot)]


def is_text_result(body: Body, slot: Slot) -> bool:
    if slot.block.role != "tool":
        return False
    holder, key = body.result_holder(slot)
    return _is_text(holder.get(key))


def spare_tokens(results: list[Slot]) -> int:
    """How much cutting these can save."""
    return sum(slot.size - _LEAST_RESULT for slot in results)


def shorten(body: Body, unit: Unit, tokens: int, reason: str) -> bool:
    """Take so many tokens off a unit. False if that cannot be done, and it has to go whole."""
    if unit.has_results:
        results = cuttable_results(body, unit)
        if tokens > spare_tokens(results):
            return False
        _cut_evenly(body, results, sum(slot.size for slot in results) - tokens, reason)
        return True
    if unit.kind == "answered":
        drop_last_chunks(body, unit, tokens, reason, may_cut=True)
        return True
    slot = unit.slots[0]
    if len(unit.slots) > 1 or not _is_text_part(body, slot):
        return False
    return cut(body, slot, slot.size - tokens, reason)


def drop_last_chunks(body: Body, unit: Unit, tokens: int, reason: str, *, may_cut: bool) -> None:
    """Take at least so many tokens off a list of chunks."""
    for slot in reversed(unit.slots):
        if tokens <= 0:
            return
        size = slot.size
        if not (may_cut and tokens < size and cut(body, slot, size - tokens, reason)):
            slot.evict("dropped", reason)
        tokens -= size


def cut(body: Body, slot: Slot, size: int, reason: str) -> bool:
    """History keeps its end, and anything else its start. False if none of its words are left."""
    block = slot.block
    mark = CUT_MARK if block.role == "tool" else ""
    keeps_end = block.lane == "history" and block.kind != "summary"
    start, end = slot.words or (0, len(block.text))
    words = block.text[start:end]
    measured = slot.whole_size
    text = block.text
    while measured > size and words:
        length = max(len(words) * (size - FRAMING) // max(measured - FRAMING, 1), 0)
        words = shortened(words, length, keep_end=keeps_end)
        text = block.text[:start] + words + mark + block.text[end:]
        measured = body.size_of(block.with_text(text))
    slot.new_text = text
    slot.size = measured
    slot.how = "truncated"
    slot.reason = reason
    return bool(words.strip())


def text_left(slots: list[Slot]) -> str:
    """Of the slots of one text. What parted a chunk from the one before goes if that has gone."""
    texts = []
    follows_chunk = False
    for slot in slots:
        if slot.size:
            texts.append(slot.text if follows_chunk else slot.text[slot.joint :])
            follows_chunk = slot.words is not None
    return "".join(texts)


def _cut_evenly(body: Body, results: list[Slot], room: int, reason: str) -> None:
    """Each gets an equal share of the room, and what a short one leaves goes to the longer ones."""
    for place, slot in enumerate(sorted(results, key=lambda slot: slot.size)):
        share = room // (len(results) - place)
        if slot.size > share:
            cut(body, slot, share, reason)
        room -= slot.size


def _is_text(content: object) -> bool:
    if isinstance(content, list):
        return all(as_dict(part).get("type") in _TEXT_PARTS for part in content)
    return isinstance(content, str)


def _is_text_part(body: Body, slot: Slot) -> bool:
    if slot.section == "tools" or slot.block.kind in ("call", "thinking"):
        return False
    if slot.section == "system":
        return slot.words is not None
    content = body.messages[slot.message].get("content")
    return _is_text([content[slot.block.part]] if isinstance(content, list) else content)
