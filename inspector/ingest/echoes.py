"""How much of a text is taken from a conversation, in any language.

A summary repeats a conversation's numbers, names and rarer words. No list says which words those are: in every
language the common ones are short.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from inspector.model.blocks import Block

# Chinese, Japanese and Thai have no spaces, so there each pair of characters stands in for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]+(?:[./-][^\W{_UNSPACED}]+)*)")
_PARTICULAR = re.compile(r"[\d_./]|[a-z][A-Z]")
# A word of this length is rare enough to count, and is cut to it so that its ending does not matter.
_STEM_LENGTH = 6
_PHRASE_WORDS = 3
# What each kind of term counts for: the less likely it is to recur by chance, the more.
_WORD_WEIGHT = 1
_DIGIT_WEIGHT = 2
_PARTICULAR_WEIGHT = 3
_PHRASE_WEIGHT = 3
# Only this much is read, so that the work for one call does not grow with the conversation.
_TEXT_REACH = 8000
_BLOCK_REACH = 1000
_NEWEST_BLOCKS = 120
_PHRASE_BLOCKS = 4


class Wording(Struct, frozen=True, kw_only=True):
    terms: dict[str, int]
    """Each with its weight."""
    phrases: set[tuple[str, ...]]

    @classmethod
    def of(cls, text: str) -> Wording:
        terms = {}
        words = []
        for pair, word in _WORD.findall(text[:_TEXT_REACH]):
            words.append(pair or word.lower())
            if pair:
                terms[pair] = _WORD_WEIGHT
            elif _PARTICULAR.search(word):
                terms[word.lower()] = _PARTICULAR_WEIGHT if len(word) > 1 else _DIGIT_WEIGHT
            elif len(word) >= _STEM_LENGTH:
                terms[word[:_STEM_LENGTH].lower()] = _WORD_WEIGHT
        phrases = set(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))
        return cls(terms=terms, phrases=phrases)


class Echo(Struct, frozen=True, kw_only=True):
    weight: int
    """Of the terms that the text has from the conversation."""
    share: float
    """That weight over the weight of all the text's terms."""
    breadth: float
    """That weight over the root of the conversation's number of terms. A long one holds a few of any text's."""
    sources: int
    """How many of the conversation's messages were the first to use one of them."""

    def reaches(self, least: Echo) -> bool:
        is_enough = self.weight >= least.weight and self.sources >= least.sources
        return is_enough and self.share >= least.share and self.breadth >= least.breadth


class Said:
    """What was said in a conversation, apart from what any other under the same instructions might hold."""

    def __init__(self, *, instructions: str, opening: Sequence[Block], later: Sequence[Block]) -> None:
        self._instructions = Wording.of(instructions)
        self._opening = Wording.of("\n".join(block.text for block in opening))
        spoken = [block for block in later if block.kind in ("prompt", "reply", "call", "summary")]
        wordings = [Wording.of(block.text[:_BLOCK_REACH]) for block in spoken[-_NEWEST_BLOCKS:]]
        self._first_use = {term: index for index in reversed(range(len(wordings))) for term in wordings[index].terms}
        self._last_phrases = _all_phrases(wordings[-_PHRASE_BLOCKS:]) - _all_phrases([self._opening])

    def echo_in(self, text: Wording) -> Echo:
        # Openings that are filled in from one template share words, and that says nothing.
        is_templated = not self._opening.phrases.isdisjoint(text.phrases)
        total = weight = 0
        sources = set()
        for term, term_weight in text.terms.items():
            if term in self._instructions.terms:
                continue
            if term not in self._opening.terms:
                total += term_weight
                if term in self._first_use:
                    weight += term_weight
                    sources.add(self._first_use[term])
            elif not is_templated:
                total += term_weight
                weight += term_weight
        if (text.phrases & self._last_phrases) - self._instructions.phrases:
            total += _PHRASE_WEIGHT
            weight += _PHRASE_WEIGHT
        breadth = weight / math.sqrt(len(self._first_use) + 1)
        return Echo(weight=weight, share=weight / max(total, 1), breadth=breadth, sources=len(sources))


def _all_phrases(wordings: Iterable[Wording]) -> set[tuple[str, ...]]:
    return {phrase for wording in wordings for phrase in wording.phrases}
