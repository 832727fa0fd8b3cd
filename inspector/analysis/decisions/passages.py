"""The passage nearest to a text, in any language and with no model: by the rare words that they share."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from math import fsum, log

from msgspec import Struct

from inspector.analysis.decisions.cues import sentences_of
from inspector.analysis.decisions.phrase_index import PhraseIndex
from inspector.analysis.decisions.similarity import STOP_WORDS, stem
from inspector.analysis.decisions.term_index import TermIndex
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern

# Thai, Lao, Myanmar, Khmer, kana, han and hangul put no space after each word, so pairs of characters stand in.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = lazy_pattern(f"[{_UNSPACED}]+")
# The range holds the vowel signs of Indic scripts, which are no letters to `\w`.
_WORD = lazy_pattern(r"[\w\u0900-\u0963\u0966-\u0dff]+")
_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_SPACE_FOR_PUNCTUATION = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
# People say these to an agent whatever the subject is, and a summary leaves them out.
_FILLER = """
    actually again bit cool could d did didn doesn get got here hmm how isn like look m maybe might more much oh one
    really right see some something still thanks thing things think those too up way well what where which why yeah
"""
_IGNORED = STOP_WORDS | frozenset(_FILLER.split())
# In most languages, the words that only hold a sentence together are no longer than this.
_SMALL_WORD = 3
_SMALL_WORD_WEIGHT = 0.5
# A term is common if it is in this share of the passages, and in more than a short text would have.
_COMMON_SHARE = 0.1
_ALWAYS_RARE = 10
_PASSAGES_COMPARED = 12
_LONGEST_PASSAGE = 600
_CHARACTERS_READ = 1_000_000

Terms = tuple[str, ...]


def bare(text: str) -> str:
    """The words alone, with a space at each end, so that a quotation is found whatever its case and punctuation."""
    if not text.isascii():
        text = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
    return f" {' '.join(_words_of(text.casefold()))} "


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    """Each once, in order. A sentence is read as a passage, as a message, and again by each what-if."""
    text = text.casefold()
    pairs: list[str] = []
    if not text.isascii():
        pairs = [run[at : at + 2] for run in _UNSPACED_RUN.findall(text) for at in range(len(run) - 1 or 1)]
        text = _UNSPACED_RUN.sub(" ", text)
    return tuple(dict.fromkeys([*filter(None, map(_term, _words_of(text))), *pairs]))


def _words_of(text: str) -> list[str]:
    # A table of bytes is many times quicker than the pattern, which is left with what is not ASCII.
    spaced = text.encode(errors="replace").translate(_SPACE_FOR_PUNCTUATION).decode()
    return spaced.split() if spaced.isascii() else _WORD.findall(spaced)


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> str:
    return "" if word in _IGNORED else stem(word)


class Passage(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """Two sentences in a row, since a summary often spreads one thought over two."""

    first: str
    second: str
    terms: frozenset[str]
    first_terms: frozenset[str]
    block: Block

    def text_for(self, terms: Terms) -> str:
        """Without a sentence that adds none of these terms."""
        shared = self.terms.intersection(terms)
        if shared <= self.first_terms:
            return self.first
        return self.second if shared.isdisjoint(self.first_terms) else f"{self.first} {self.second}"


class Match(Struct, frozen=True, kw_only=True, gc=False):
    passage: Passage
    share: float
    """How much of the text's weight the passage holds, from 0 to 1."""
    shared: int
    """How many of its terms."""
    is_by_chance: bool
    """It shares only terms that are all over the text, so many another passage would do as well."""


class Passages:
    """The passages of some blocks."""

    def __init__(self) -> None:
        self.blocks: dict[int, Block] = {}
        """By content key."""
        self._of_block: dict[int, list[Passage]] = {}
        self._bare: dict[int, PhraseIndex] = {}
        self._index: TermIndex[Passage] = TermIndex()
        self._count = 0
        self._weights: dict[str, float] = {}

    def add(self, block: Block) -> None:
        key = block.key
        if key in self.blocks:
            return
        self.blocks[key] = block
        passages = self._of_block[key] = list(_passages_of(block))
        for passage in passages:
            self._index.add(passage, passage.terms)
        self._count += len(passages)
        self._weights.clear()

    def remove(self, key: int) -> None:
        if self.blocks.pop(key, None) is None:
            return
        self._bare.pop(key, None)
        passages = self._of_block.pop(key)
        self._count -= len(passages)
        if self.blocks:
            for passage in passages:
                self._index.remove(passage, passage.terms)
        else:
            self._index = TermIndex()
        self._weights.clear()

    def quotes(self, block: Block, words: str) -> bool:
        """Whether these bare words stand in a row in one of the blocks."""
        key = block.content.key
        if key not in self._bare:
            self._bare[key] = PhraseIndex(bare(block.text))
        return self._bare[key].find(words) >= 0

    def mentions(self, block: Block, name: str) -> bool:
        """A name of letters alone is a stem, and one such as api.py is several words."""
        return name in self._index.holders if name.isalpha() else self.quotes(block, bare(name))

    def nearest(self, terms: Terms) -> Match | None:
        passages = self._index.shortlist(terms, _PASSAGES_COMPARED)
        if not passages:
            return None
        weights = {term: self._weights.get(term) or self._weigh(term) for term in terms}
        wanted = frozenset(terms)
        weight_of = weights.__getitem__
        held = [fsum(map(weight_of, passage.terms & wanted)) for passage in passages]
        most = max(held)
        best = passages[held.index(most)]
        shared = best.terms & wanted
        rarest = min(map(len, map(self._index.holders.__getitem__, shared)))
        return Match(
            passage=best,
            share=most / fsum(weights.values()),
            shared=len(shared),
            is_by_chance=rarest > max(_ALWAYS_RARE, self._count * _COMMON_SHARE),
        )

    def _weigh(self, term: str) -> float:
        """The rarer a term is here, the more it says."""
        weight = log(1 + (self._count + 1) / (len(self._index.holders.get(term, ())) + 1))
        if len(term) <= _SMALL_WORD and term.isalpha() and (term.isascii() or not _UNSPACED_RUN.match(term)):
            weight *= _SMALL_WORD_WEIGHT
        self._weights[term] = weight
        return weight


def _passages_of(block: Block) -> Iterator[Passage]:
    sentences = [
        sentence[start : start + _LONGEST_PASSAGE]
        for sentence in sentences_of(block.text[:_CHARACTERS_READ])
        for start in range(0, len(sentence), _LONGEST_PASSAGE)
    ]
    with_terms = [(sentence, frozenset(terms_of(sentence))) for sentence in [*sentences, ""]]
    for (first, terms), (second, more_terms) in pairwise(with_terms):
        yield Passage(first=first, second=second, terms=terms | more_terms, first_terms=terms, block=block)
