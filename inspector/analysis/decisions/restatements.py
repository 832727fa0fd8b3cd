"""Where a window says a decision again: word for word, in a note's own words, or as another statement."""

from __future__ import annotations

import textwrap
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate

from inspector.analysis.decisions.phrase_index import SCANS_WITHOUT_INDEX, PhraseIndex
from inspector.analysis.decisions.similarity import (
    SENTENCE_END,
    Rewording,
    closest_passage,
    may_say,
    spellings_of,
    squeezed,
    stems,
)
from inspector.analysis.decisions.term_index import TermIndex
from inspector.model.blocks import Block

# A text is read whole for this many decisions. For more, an index pays for itself.
_SEARCHES_WITHOUT_INDEX = 3
_SENTENCES_COMPARED = 8
_LONGEST_SENTENCE = 1000


class Restatement:
    """A text of one block that may put decisions in other words."""

    def __init__(self, block: Block, text: str) -> None:
        self.block = block
        self._text = text
        self._lowered = text.lower()
        self._searches = 0

    def closest(self, decision: str) -> Rewording | None:
        self._searches += 1
        if self._searches <= _SEARCHES_WITHOUT_INDEX:
            return closest_passage(decision, self._text)
        if self._searches <= SCANS_WITHOUT_INDEX and not may_say(self._lowered, decision):
            return None
        sentences, index = self._indexed
        places = index.shortlist(spellings_of(decision), _SENTENCES_COMPARED)
        # Each with the sentence before it. The dash keeps sentences apart that were not neighbours.
        nearby = "\n-\n".join("\n".join(sentences[max(place - 1, 0) : place + 1]) for place in sorted(places))
        return closest_passage(decision, nearby)

    @cached_property
    def _indexed(self) -> tuple[list[str], TermIndex[int]]:
        sentences = [piece for sentence in SENTENCE_END.split(self._text) for piece in _pieces_of(sentence)]
        index: TermIndex[int] = TermIndex()
        for place, sentence in enumerate(sentences):
            index.add(place, stems(sentence))
        return sentences, index


def _pieces_of(sentence: str) -> list[str]:
    """A text with no stops in it would else be read whole for each decision."""
    return textwrap.wrap(sentence, _LONGEST_SENTENCE) if len(sentence) > _LONGEST_SENTENCE else [sentence]


class Quotations:
    """The blocks as one text, which is far quicker to search than each by itself."""

    def __init__(self, blocks: Sequence[Block], squeeze: Callable[[str], str]) -> None:
        self._blocks = blocks
        texts = [squeeze(block.content.text) for block in blocks]
        self._index = PhraseIndex("\0".join(texts))
        self._ends = list(accumulate(len(text) + 1 for text in texts))

    def holder_of(self, decision: str) -> Block | None:
        found = self._index.find(squeezed(decision).rstrip(".!"))
        return self._blocks[bisect_right(self._ends, found)] if found >= 0 else None
