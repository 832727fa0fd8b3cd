"""Parting a text with pasted chunks so that any of them can leave, and the tags or brackets around them stay whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from inspector.ingest.chunks.finding import find_pasted
from inspector.model.blocks import Block

PASTED_LANES = ("retrieval", "memory")
_SEPARATORS = " \t\r\n,=*_-"


class Stretch(NamedTuple):
    block: Block
    joint: int = 0
    """How many characters at its start only part it from the chunk before."""
    words: tuple[int, int] | None = None
    """Where a chunk's own words are in its text. Nothing else of it may be cut."""


def stretches(whole: Block, pieces: Sequence[Block]) -> Iterator[Stretch]:
    """`pieces` are the parser's, in which a list's opening goes with its first chunk and its end with the last."""
    text = whole.text
    chunks = [piece for piece in pieces if piece.lane in PASTED_LANES]
    around = replace(whole, part=pieces[0].part, kind=whole.kind if len(chunks) < len(pieces) else "note")
    done = 0
    for chunk, found in zip(chunks, find_pasted(text), strict=True):
        gap = text[done : found.start]
        if gap.strip(_SEPARATORS):
            yield Stretch(around.with_text(gap))
            gap = ""
        done = len(text) if chunk is chunks[-1] and text[found.end :].isspace() else found.end
        own = gap + text[found.start : done]
        start = own.rfind(found.body)
        # Words that JSON has escaped are not found, and such a chunk stays or goes whole.
        words = (start, start + len(found.body)) if start >= 0 else (0, 0)
        yield Stretch(chunk.with_text(own), joint=len(gap), words=words)
    if done < len(text):
        yield Stretch(around.with_text(text[done:]))
