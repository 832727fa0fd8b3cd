"""How much of a text is taken from a conversation, in any language.

A summary repeats a conversation's numbers, names and rarer words. No list says which words those are: in every
language the common ones are short.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from msgspec import Struct

from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern

# Chinese, Japanese and Thai have no spaces, so there each pair of characters stands in for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_PAIR = lazy_pattern(rf"(?=([{_UNSPACED}]{{2}}))")
_WORD = lazy_pattern(rf"[^\W{_UNSPACED}]++(?:[./-][^\W{_UNSPACED}]++)*+")
# The same for ASCII text, and much quicker.
_ASCII_WORD = lazy_pattern(r"\w++(?:[./-]\w++)*+", re.ASCII)
_PARTICULAR = lazy_pattern(r"[\d_./]|[a-z][A-Z]")
# A word of this length is rare enough to count, and is cut to it so that its ending does not matter.
_STEM_LENGTH = 6
_PHRASE_WORDS = 3
# A shorter word counts only as a refrain: this many of the conversation's messages have it, and they are brief.
_SHORT_WORD = lazy_pattern(r"\b([^\W\d]{4})[^\W\d]?\b")
_REFRAIN_MESSAGES = 3
_BRIEF_MESSAGE = 80
# What each kind of term counts for: the less likely it is to recur by chance, the more.
_WORD_WEIGHT = 1
_DIGIT_WEIGHT = 2
_REFRAIN_WEIGHT = 2
_PARTICULAR_WEIGHT = 3
_PHRASE_WEIGHT = 3
# Only this much is read, so that the work for one call does not grow with the conversation.
_TEXT_REACH = 8000
_BLOCK_REACH = 1000
_NEWEST_BLOCKS = 120
_PHRASE_BLOCKS = 4


class Wording:
    """Each part is worked out when it is first asked for, because most comparisons end early."""

    def __init__(self, text: str) -> None:
        self._text = text[:_TEXT_REACH]

    @cached_property
    def terms(self) -> dict[str, int]:
        return _terms_in(self._text)

    @cached_property
    def short_words(self) -> set[str]:
        return set(_SHORT_WORD.findall(self._text.lower()))

    @cached_property
    def phrases(self) -> set[tuple[str, ...]]:
        words = _words_in(self._text.lower()) + _unspaced_pairs(self._text)
        return set(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))


def _terms_in(text: str) -> dict[str, int]:
    """Each with its weight."""
    terms = dict.fromkeys(_unspaced_pairs(text), _WORD_WEIGHT)
    for word in _words_in(" ".join(set(text.split()))):
        if _PARTICULAR.search(word):
            terms[word.lower()] = _PARTICULAR_WEIGHT if len(word) > 1 else _DIGIT_WEIGHT
        elif len(word) >= _STEM_LENGTH:
            terms.setdefault(word[:_STEM_LENGTH].lower(), _WORD_WEIGHT)
    return terms


def _words_in(text: str) -> list[str]:
    pattern = _ASCII_WORD if text.isascii() else _WORD
    return pattern.findall(text)


def _unspaced_pairs(text: str) -> list[str]:
    return [] if text.isascii() else _UNSPACED_PAIR.findall(text)


@lru_cache(maxsize=8)
def _shared_wording(instructions: str) -> Wording:
    """Many conversations have the same instructions."""
    return Wording(instructions)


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


class Discussion:
    """What was said in a conversation, apart from what any other under the same instructions might hold."""

    def __init__(self, *, instructions: str, opening: Sequence[Block], later: Sequence[Block]) -> None:
        self._instructions = _shared_wording(instructions[:_TEXT_REACH])
        self._opening = Wording("\n".join(block.text for block in opening))
        spoken = [block for block in later if block.kind in ("prompt", "reply", "call", "summary")]
        self._texts = [block.text[:_BLOCK_REACH] for block in spoken[-_NEWEST_BLOCKS:]]
        self._terms = _terms_in("\n".join(self._texts))
        self._ending = Wording("\n".join(self._texts[-_PHRASE_BLOCKS:]))
        brief = [Wording(text) for text in self._texts if len(text) <= _BRIEF_MESSAGE]
        uses = Counter(word for message in brief for word in message.short_words)
        self._refrains = {word for word, messages in uses.items() if messages >= _REFRAIN_MESSAGES}

    def echo_in(self, text: Wording) -> Echo:
        own = {term: weight for term, weight in text.terms.items() if term not in self._instructions.terms}
        from_opening = own.keys() & self._opening.terms.keys()
        from_later = (own.keys() & self._terms.keys()) - from_opening
        total = sum(own.values())
        weight = sum(own[term] for term in from_later)
        opening_weight = sum(own[term] for term in from_opening)
        # Openings that are filled in from one template share words, and that says nothing.
        if opening_weight and not self._opening.phrases.isdisjoint(text.phrases):
            total -= opening_weight
        else:
            weight += opening_weight
        habits = _REFRAIN_WEIGHT * len(self._refrains_in(text))
        if self._shares_phrase(text):
            habits += _PHRASE_WEIGHT
        total += habits
        weight += habits
        return Echo(
            weight=weight,
            share=weight / max(total, 1),
            breadth=weight / math.sqrt(len(self._terms) + 1),
            sources=self._count_sources(from_later),
        )

    def _refrains_in(self, text: Wording) -> set[str]:
        if not self._refrains:
            return set()
        return (self._refrains & text.short_words) - self._opening.short_words

    def _shares_phrase(self, text: Wording) -> bool:
        shared = text.phrases & self._ending.phrases
        return bool(shared) and bool(shared - self._opening.phrases - self._instructions.phrases)

    def _count_sources(self, terms: set[str]) -> int:
        sources = 0
        for text in self._texts:
            if not terms:
                break
            lowered = text.lower()
            left = {term for term in terms if term not in lowered}
            if len(left) < len(terms):
                sources += 1
            terms = left
        return sources
