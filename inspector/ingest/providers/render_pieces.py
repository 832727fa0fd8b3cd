"""Putting the pieces of a text together again, also after some of them were moved, cut or dropped."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import groupby, pairwise

from msgspec.structs import replace

from inspector.model.blocks import Block, are_one_block
from inspector.model.patterns import lazy_pattern

_GAP = "\n\n"
# The last character of one piece and the first of the next, where neither space nor a bracket parts them.
_RUN_TOGETHER = lazy_pattern(r"[^\s>\[][^\s<\]]")
_RULE = lazy_pattern(r"\s*[-=*_]{3,}")


def joined(blocks: Sequence[Block]) -> list[Block]:
    """With one block for each text."""
    texts = []
    for first, *others in _texts(blocks):
        texts.append(first.with_text("".join(piece.text for piece in (first, *others))) if others else first)
    return texts


def _texts(blocks: Sequence[Block]) -> list[list[Block]]:
    texts: list[list[Block]] = []
    for block in blocks:
        if texts and _are_pieces(texts[-1][-1], block):
            texts[-1].append(block)
        else:
            texts.append([block])
    return texts


def _are_pieces(earlier: Block, later: Block) -> bool:
    return earlier.span is not None and are_one_block(earlier, later)


def mended(blocks: Sequence[Block], recorded: Sequence[Block]) -> list[Block]:
    """`blocks` were made from `recorded`. Their pieces get what they need to read well in their new order."""
    lists = _chunk_lists(recorded)
    framed: list[Block] = []
    for chunk_list, group in groupby(blocks, key=lambda block: lists.get(_origin(block)) if block.whole else None):
        kept = list(group)
        framed += chunk_list.framed(kept) if chunk_list else kept
    neighbours = {(earlier.key, later.key) for earlier, later in pairwise(recorded)}
    for at, (earlier, later) in enumerate(pairwise(list(framed))):
        are_new_neighbours = _are_pieces(earlier, later) and (earlier.key, later.key) not in neighbours
        if are_new_neighbours and _RUN_TOGETHER.fullmatch(earlier.text[-1:] + later.text[:1]):
            framed[at] = earlier.with_text(earlier.text + _GAP)
    return framed


class _ChunkList:
    """Chunks in a row. The first piece also holds the list's heading, and the last its closing tag or bracket."""

    def __init__(self, pieces: list[Block]) -> None:
        self._pieces = pieces

    @cached_property
    def _frame(self) -> tuple[str, str, str]:
        """What stands before the chunks, between two of them, and after them."""
        before, between = _wrapping(self._pieces[0])
        _, after = _wrapping(self._pieces[-1])
        return before, between, after

    def framed(self, kept: list[Block]) -> list[Block]:
        """The list as the program would have written it with these chunks."""
        if [piece.key for piece in kept] == [piece.key for piece in self._pieces]:
            return kept
        before, between, after = self._frame
        framed = []
        for piece in kept:
            is_first = piece is kept[0]
            own_before, own_after = _wrapping(piece)
            chunk = piece.text.removeprefix(own_before).removesuffix(own_after)
            text = (before if is_first else "") + chunk + (after if piece is kept[-1] else between)
            framed.append(replace(piece.with_text(text), continues=self._pieces[0].continues or not is_first))
        return framed


def _chunk_lists(recorded: Sequence[Block]) -> dict[Hashable, _ChunkList]:
    """By the origin of each chunk."""
    lists: dict[Hashable, _ChunkList] = {}
    for text in _texts([block for block in recorded if block.whole]):
        for is_chunk, group in groupby(text, key=lambda piece: piece.chunk is not None):
            if is_chunk:
                pieces = list(group)
                lists |= dict.fromkeys(map(_origin, pieces), _ChunkList(pieces))
    return lists


def _origin(piece: Block) -> Hashable:
    """The same for a piece, its copy and what is left of it after a cut."""
    return piece.line, piece.message, piece.part, piece.span, piece.whole and piece.whole.key


def _wrapping(piece: Block) -> tuple[str, str]:
    """What the piece held before and after its chunk. The chunk's own tags or header are part of the chunk."""
    text = piece.whole.text if piece.whole else piece.text
    start, end = piece.span or (0, len(text))
    first, stop = piece.pasted[:2] if piece.pasted else (start, end)
    chunk = text[first:stop].rstrip()
    above, _, last_line = chunk.rpartition("\n")
    if _RULE.fullmatch(last_line):
        chunk = above.rstrip()
    return text[start:first], text[first + len(chunk) : end]
