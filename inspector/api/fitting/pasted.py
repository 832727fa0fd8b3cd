"""Parting a text with pasted chunks so that any of them can leave, and the tags or brackets around them stay whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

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
    chunks = [(piece, *piece.pasted) for piece in pieces if piece.pasted]
    # Where the text is nothing but chunks, what stands around them is markup, and no words of the user's.
    has_own_words = len(chunks) < len(pieces)
    around = replace(whole, part=pieces[0].part, kind=whole.kind if has_own_words else "note")
    done = 0
    for chunk, start, end, body in chunks:
        gap = text[done:start]
        if gap.strip(_SEPARATORS):
            yield Stretch(around.with_text(gap))
            gap = ""
        done = len(text) if text[end:].isspace() else end
        own = gap + text[start:done]
        first = own.rfind(body)
        # Words that JSON has escaped are not found, and such a chunk stays or goes whole.
        words = (first, first + len(body)) if first >= 0 else (0, 0)
        yield Stretch(chunk.with_text(own), joint=len(gap), words=words)
    if done < len(text):
        yield Stretch(around.with_text(text[done:]))
