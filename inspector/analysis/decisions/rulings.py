"""Whether something that was said later overturns a decision."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.decisions.similarity import NAME_WEIGHT, SENTENCE_END, key_terms, prohibits, squeezed, stems
from inspector.analysis.decisions.statements import is_speech
from inspector.analysis.decisions.term_index import TermIndex
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern

_REVERSAL = lazy_pattern(
    r"\b(?:instead|changed my mind|change of plan|scratch that|no longer|after all|on second thought|go ahead and"
    r"|(?:switch|mov)(?:e|ing|ed)? (?:to|from)|you (?:can|may) now|(?:fine|ok|okay|allowed) now"
    r"|forget (?:that|about|what))\b"
    r"|^actually,? (?:let|use|we|go|don|do not|make|you can)",
    re.IGNORECASE,
)
# These take back whatever was decided last, without naming it.
_TAKES_BACK = lazy_pattern(
    r"\binstead\b(?! of)|scratch that|changed my mind|change of plan|on second thought", re.IGNORECASE
)
# People change their mind near the start of a message. Further on it is pasted text.
_CHARACTERS_READ = 4000
# A reversal is about a decision if it holds this share of its key terms.
_ABOUT_IT = 1 / 3
# One that overturns a decision shares its rarer terms, so it is among the first few by those.
_RULINGS_COMPARED = 16


class Ruling(Struct, frozen=True, kw_only=True):
    """A sentence that could overturn an earlier decision: another decision, or a change of mind."""

    sentence: str
    stems: frozenset[str]
    reverses: bool

    def overturns(self, decision: str, *, follows_it: bool) -> bool:
        if squeezed(self.sentence) == squeezed(decision):
            return False
        terms = key_terms(decision)
        shared = terms.keys() & self.stems
        same_name = any(terms[term] == NAME_WEIGHT for term in shared)
        if self.reverses:
            takes_it_back = follows_it and _TAKES_BACK.search(self.sentence) is not None
            return same_name or takes_it_back or len(shared) >= len(terms) * _ABOUT_IT
        if not shared or same_name or prohibits(decision):
            return False
        # Another choice for the same purpose: "use X for the ledger", then "use Y for the ledger".
        dropped = terms.keys() - shared
        brought_in = key_terms(self.sentence).keys() - shared
        return bool(dropped and brought_in) and sum(not term.isdecimal() for term in dropped) <= 1


class Rulings:
    """In the order that they were said."""

    def __init__(self) -> None:
        self._rulings: list[Ruling] = []
        self._index: TermIndex[int] = TermIndex()

    def __len__(self) -> int:
        return len(self._rulings)

    def extend(self, rulings: Sequence[Ruling]) -> None:
        for ruling in rulings:
            self._index.add(len(self._rulings), ruling.stems)
            self._rulings.append(ruling)

    def overturn(self, decision: str, start: int) -> bool:
        """Whether any from the place `start` on does."""
        if start == len(self._rulings):
            return False
        # "Do this instead" takes back the choice just before it, but never a prohibition.
        if self._rulings[start].overturns(decision, follows_it=not prohibits(decision)):
            return True
        related = self._index.shortlist(key_terms(decision), _RULINGS_COMPARED)
        return any(self._rulings[place].overturns(decision, follows_it=False) for place in related if place > start)


def rulings_in(block: Block, statements: Sequence[str]) -> tuple[Ruling, ...]:
    """`statements` are the block's own decisions."""
    reversals = []
    # The assistant says "instead" of every passing step, so its word counts only beside a decision.
    may_reverse = is_speech(block) and (statements or block.kind != "reply")
    if may_reverse and _REVERSAL.search(block.text, 0, _CHARACTERS_READ):
        sentences = SENTENCE_END.split(block.text[:_CHARACTERS_READ])
        reversals = [sentence for sentence in sentences if _REVERSAL.search(sentence) and not sentence.endswith("?")]
    return tuple(
        Ruling(sentence=sentence, stems=frozenset(stems(sentence)), reverses=sentence in reversals)
        for sentence in dict.fromkeys([*reversals, *statements])
    )
