"""Whether a statement survives in other words."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_COMMON = """
    a about agree agreed all also always an and any are as at be because been but by can chose choose decide decided
    decision do does don dont each ever every for from go going had has have i if in instead into is it its just
    keep let lets ll make me must my need never no not now of ok okay on only or our over please rather re remember
    rule s shall should so stick sure t than that the their them then there these they this to us use used uses
    using want was we were when will with would yes you your
"""
_STOP_WORDS = frozenset(_COMMON.split())
_NEGATION = re.compile(
    r"\b(?:never|not|no|nor|without|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|reject\w*|off.limits|cannot|disallow\w*"
    r"|untouched|unchanged|frozen|read.only|alone)\b|n['’]t\b",
    re.IGNORECASE,
)
_REJECTED = re.compile(r"(?:,|\band|\bbut|\() ?not \S+|\b(?:instead of|rather than) \S+", re.IGNORECASE)
_WORD = re.compile(r"\w(?:[\w./-]*\w)?")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_ENOUGH = 0.55


class Passage(NamedTuple):
    text: str
    weakened: bool
    """The words are there, but a prohibition is no longer one."""


def squeezed(text: str) -> str:
    return " ".join(text.lower().split())


def _stem(word: str) -> str:
    return re.sub(r"(?:ing|ed|es|s|e)$", "", word)[:7] if len(word) > 3 and word.isalpha() else word


def stems(text: str) -> set[str]:
    return {_stem(word) for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS}


@lru_cache(maxsize=1024)
def key_terms(statement: str) -> dict[str, int]:
    """The stems that carry a statement, by weight. Names count most, and the option turned down not at all."""
    terms: dict[str, int] = {}
    for at, word in enumerate(_WORD.findall(_REJECTED.sub("", statement))):
        if word.lower() not in _STOP_WORDS:
            is_name = (at and not word.islower() and not word.isdecimal()) or re.search(r"\w[._/]\w", word)
            terms[_stem(word.lower())] = 4 if is_name else 1
    return terms


def closest_passage(statement: str, text: str) -> Passage | None:
    """The sentence, or pair of sentences, that says most of what the statement says."""
    terms = key_terms(statement)
    whole, lowered = sum(terms.values()), text.lower()
    if not whole or sum(weight for term, weight in terms.items() if term in lowered) < whole * _ENOUGH:
        return None
    sentences = [sentence for sentence in SENTENCE_END.split(text[:200_000]) if sentence.strip()]
    found = [terms.keys() & stems(sentence) for sentence in sentences]
    best, best_score = "", 0.0
    for at, held in enumerate(found):
        for length, shared in ((1, held), (2, held.union(*found[at + 1 : at + 2]))):
            score = sum(terms[term] for term in shared) / whole
            negated = bool(shared and _NEGATION.search(" ".join(sentences[at : at + length])))
            if score >= _ENOUGH and (score := score - length * 0.1 + (negated and prohibits(statement))) > best_score:
                best, best_score = " ".join(sentences[at : at + length]), score
    return Passage(best.strip(), prohibits(statement) and not _NEGATION.search(best)) if best else None


def prohibits(statement: str) -> bool:
    return _NEGATION.search(_REJECTED.sub("", statement)) is not None
