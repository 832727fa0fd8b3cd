"""Putting a fact into a window at a given depth."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.errors import InspectorError
from inspector.ingest.providers.render_shape import lack_of
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern

_BREAK = lazy_pattern(r"\n|(?<=[.!?。]) ")
# A fact waits this many characters for a line or sentence to end. After that it goes between two words.
_LONGEST_SENTENCE = 400


def planting_ground(blocks: Sequence[Block]) -> list[int]:
    """The positions of the plain texts after the system prompt, or of that prompt if there is nothing else."""
    plain = [at for at, block in enumerate(blocks) if _is_plain_text(block)]
    if not plain:
        raise InspectorError("this window has no text to plant a fact in")
    return [at for at in plain if blocks[at].lane != "system"] or plain


def _is_plain_text(block: Block) -> bool:
    is_plain = block.kind not in ("tool", "call") and not block.unseen and lack_of(block) is None
    return is_plain and bool(block.text.strip())


def planted(blocks: Sequence[Block], fact: str, depth: float) -> tuple[list[Block], int]:
    """The blocks, and which of them has the fact. `depth` runs from 0 to 1 over the planting ground's characters."""
    ground = planting_ground(blocks)
    offset = round(depth * sum(len(blocks[at].text) for at in ground))
    for at in ground:
        text = blocks[at].text
        if offset <= len(text):
            break
        offset -= len(text)
    cut = _next_break(text, offset)
    changed = blocks[at].with_text(f"{text[:cut]}\n{fact}\n{text[cut:]}")
    return [*blocks[:at], changed, *blocks[at + 1 :]], at


def _next_break(text: str, offset: int) -> int:
    reach = offset + _LONGEST_SENTENCE
    if offset == 0:
        return 0
    if found := _BREAK.search(text, offset, reach):
        return found.start()
    if reach >= len(text):
        return len(text)
    return max(text.find(" ", offset, reach), offset)
