"""Whether a statement survives in other words."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_COMMON = """
    a about agree agreed all allowed also always an and any are as at avoid be because been but by can chose choose
    decide decided decision do does don dont each even ever every for forget from go going had has have i if important
    in instead into is it its just keep let lets ll make me must my need never no not now of ok okay on only or our over
    please rather re remember rule s shall should so stick sure t than that the their them then there these they this to
    us use used uses using ve want was we were when will with would yes you your
"""
_STOP_WORDS = frozenset(_COMMON.split())
_WORD = re.compile(r"\w(?:[\w./-]*\w)?")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")

_FORBIDS = re.compile(r"\b(?:never|not|avoid|^no)\b(?! forget)|n['’]t\b(?! forget)", re.IGNORECASE)
# Any of these keeps a sentence a rule. Without one it only tells of what happened.
_BINDS = re.compile(
    r"\b(?:never|not|cannot|without|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|reject\w*|disallow\w*|off.(?:limits|the)"
    r"|untouched|unchanged|frozen|alone|only|must|should|always|instead|rather|prefer\w*|requir\w*|wants?|asked|keep"
    r"|rules?|constraints?|use)\b|(?<!found )(?<!with )\bno\b|n['’]t\b",
    re.IGNORECASE,
)
_TURNED_DOWN = re.compile(
    r"(?:,|\band|\bbut|\() ?not \S+|\b(?:instead of|rather than|(?:away|switched|moved) from) \S+"
    r"|\S+ (?:was|is|has been) (?:rejected|dropped|ruled out|replaced)",
    re.IGNORECASE,
)
_CHOOSES = re.compile(
    r"\b(?:us(?:e|es|ed|ing)|cho[os]+e\w*|decid\w+|decision|agreed|picked|selected|database|db|stack|backend|on|with)\b|(?<!summary):",
    re.IGNORECASE,
)
NAME = 4
_ENOUGH = 0.5


class Passage(NamedTuple):
    text: str
    weakened: bool
    """The words are there, but a prohibition is no longer one."""


def squeezed(text: str) -> str:
    return " ".join(text.lower().split())


def _stem(word: str) -> str:
    if len(word) <= 3 or not word.isalpha():
        return word
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?:ing|ed|es|ly|s|e)$", "", word))[:6]


def stems(text: str) -> set[str]:
    return {_stem(word) for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS}


@lru_cache(maxsize=1024)
def key_terms(statement: str) -> dict[str, int]:
    """The stems that carry a statement, by weight. Names count most, and the option turned down not at all."""
    terms: dict[str, int] = {}
    for at, word in enumerate(_WORD.findall(_TURNED_DOWN.sub("", statement))):
        if word.lower() not in _STOP_WORDS:
            is_name = (at and not word.islower() and not word.isdecimal()) or re.search(r"\w[._/]\w", word)
            terms[_stem(word.lower())] = NAME if is_name else 1
    return terms


@lru_cache(maxsize=1024)
def _spellings(statement: str) -> dict[str, str]:
    """Each key term by its stem and by its usual short forms: TS for TypeScript, dep for dependencies."""
    terms = key_terms(statement)
    found = {term: term for term in terms}
    for word in _WORD.findall(statement):
        if (term := _stem(word.lower())) in terms and word.isalpha():
            initials = "".join(filter(str.isupper, word)).lower()
            found.setdefault(
                initials if 1 < len(initials) < len(word) else word[:3].lower() if len(word) > 9 else term, term
            )
    return found


def prohibits(statement: str) -> bool:
    return _FORBIDS.search(_TURNED_DOWN.sub("", statement)) is not None


def closest_passage(statement: str, text: str) -> Passage | None:
    """The sentence, or pair of sentences, that says most of what the statement says."""
    terms, spellings, lowered = key_terms(statement), _spellings(statement), text.lower()
    whole = sum(terms.values())
    if (
        not whole
        or sum(terms[term] for term in {term for form, term in spellings.items() if form in lowered}) < whole * _ENOUGH
    ):
        return None
    forbids = prohibits(statement)
    sentences = [sentence for sentence in SENTENCE_END.split(text[:200_000]) if sentence.strip()]
    # What a sentence turns down does not keep a choice alive, though it does a prohibition.
    found = [
        {spellings[form] for form in spellings.keys() & stems(sentence if forbids else _TURNED_DOWN.sub("", sentence))}
        for sentence in sentences
    ]
    best, best_score = None, 0.0
    for at, held in enumerate(found):
        for start, shared in ((at, held), (max(at - 1, 0), held | found[max(at - 1, 0)])) if held else ():
            passage, score = " ".join(sentences[start : at + 1]).strip(), sum(terms[term] for term in shared) / whole
            if score >= _ENOUGH and _says_the_same(terms, shared, passage):
                weakened = forbids and not _BINDS.search(passage)
                if (score := score - (at - start) * 0.1 + (not weakened)) > best_score:
                    best, best_score = Passage(passage, weakened), score
    return best


def _says_the_same(terms: dict[str, int], shared: set[str], passage: str) -> bool:
    """Not if a figure differs, or if a name is all that it shares and is only mentioned."""
    if any(term.isdecimal() for term in terms.keys() - shared) and re.search(r"\b\d+\b", passage):
        return False
    return len(shared) > 1 or len(terms) == 1 or (terms[min(shared)] == NAME and _CHOOSES.search(passage) is not None)
