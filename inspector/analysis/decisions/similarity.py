"""Whether a statement survives in other words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from inspector.model.patterns import lazy_pattern

_COMMON = """
    a about agree agreed all allowed also always an and any are as at avoid be because been but by can chose choose
    decide decided decision do does don dont each even ever every for forget from go going had has have i if important
    in instead into is it its just keep let lets ll make me must my need never no not now of ok okay on only or our over
    please rather re remember rule s shall should so stick sure t than that the their them then there these they this to
    us use used uses using ve want was we were when will with would yes you your
"""
STOP_WORDS = frozenset(_COMMON.split())
_WORD = lazy_pattern(r"\w(?:[\w./-]*\w)?")
SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+|\n+")

_FORBIDS = lazy_pattern(r"\b(?:never|not|avoid|^no)\b(?! forget)|n['’]t\b(?! forget)", re.IGNORECASE)
# Any of these keeps a sentence a rule. Without one it only tells of what happened.
_BINDS = lazy_pattern(
    r"\b(?:never|not|cannot|without|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|reject\w*|disallow\w*|off.(?:limits|the)"
    r"|untouched|unchanged|frozen|alone|only|must|should|always|instead|rather|prefer\w*|requir\w*|wants?|asked|keep"
    r"|rules?|constraints?|use)\b|(?<!found )(?<!with )\bno\b|n['’]t\b",
    re.IGNORECASE,
)
_TURNED_DOWN = lazy_pattern(
    r"(?:,|\band|\bbut|\() ?not \S+|\b(?:instead of|rather than|(?:away|switched|moved) from) \S+"
    r"|(?<!\S)\S++ (?:was|is|has been) (?:rejected|dropped|ruled out|replaced)",
    re.IGNORECASE,
)
_CHOOSES = lazy_pattern(
    r"\b(?:us(?:e|es|ed|ing)|cho[os]+e\w*|decid\w+|decision|agreed|picked|selected|database|db|stack|backend|on|with)\b|(?<!summary):",
    re.IGNORECASE,
)

NAME_WEIGHT = 4
"""A name, such as PostgreSQL or api.py, carries a statement as much as this many other words."""
# The share of a statement's weight that a passage must hold.
_ENOUGH = 0.5
# One sentence is preferred to two, and one that still forbids to any that does not.
_PAIR_PENALTY = 0.1
_BINDING_BONUS = 1
# Words up to this long are their own stem.
_SHORT_WORD = 3
_LONGEST_STEM = 6
# People shorten words longer than this to their first letters.
_LONG_WORD = 9
_CHARACTERS_READ = 200_000


class Rewording(NamedTuple):
    text: str
    weakened: bool
    """The words are there, but a prohibition is no longer one."""


def squeezed(text: str) -> str:
    return " ".join(text.lower().split())


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    if len(word) <= _SHORT_WORD or not word.isalpha():
        return word
    without_ending = re.sub(r"(?:ing|ed|es|ly|s|e)$", "", word)
    without_doubling = re.sub(r"(.)\1$", r"\1", without_ending)
    return without_doubling[:_LONGEST_STEM]


def stems(text: str) -> set[str]:
    return {stem(word) for word in _WORD.findall(text.lower()) if word not in STOP_WORDS}


@lru_cache(maxsize=1024)
def key_terms(statement: str) -> dict[str, int]:
    """The stems that carry a statement, by weight. Names count most, and the option turned down not at all."""
    terms: dict[str, int] = {}
    for place, word in enumerate(_WORD.findall(_TURNED_DOWN.sub("", statement))):
        if word.lower() not in STOP_WORDS:
            is_capitalised = place > 0 and not word.islower() and not word.isdecimal()
            is_name = is_capitalised or re.search(r"\w[._/]\w", word)
            terms[stem(word.lower())] = NAME_WEIGHT if is_name else 1
    return terms


@lru_cache(maxsize=1024)
def spellings_of(statement: str) -> dict[str, str]:
    """Each key term by its stem and by its usual short forms: TS for TypeScript, dep for dependencies."""
    terms = key_terms(statement)
    found = {term: term for term in terms}
    for word in _WORD.findall(statement):
        term = stem(word.lower())
        if term not in terms or not word.isalpha():
            continue
        initials = "".join(filter(str.isupper, word)).lower()
        if 1 < len(initials) < len(word):
            found.setdefault(initials, term)
        elif len(word) > _LONG_WORD:
            found.setdefault(word[:_SHORT_WORD].lower(), term)
    return found


def names_in(statement: str) -> list[str]:
    """Every spelling of its names, in lower case."""
    names = {term for term, weight in key_terms(statement).items() if weight == NAME_WEIGHT}
    # In a script without capitals any word would pass for a name, and a lone letter only picks an option.
    names = {name for name in names if name.isascii() and len(name) > 1}
    return [spelling for spelling, term in spellings_of(statement).items() if term in names]


@lru_cache(maxsize=1024)
def prohibits(statement: str) -> bool:
    return _FORBIDS.search(_TURNED_DOWN.sub("", statement)) is not None


def may_say(lowered: str, statement: str) -> bool:
    """Whether a text, in lower case, has enough of the statement's key terms anywhere."""
    terms = key_terms(statement)
    anywhere = {term for spelling, term in spellings_of(statement).items() if spelling in lowered}
    return bool(terms) and _share(terms, anywhere) >= _ENOUGH


def closest_passage(statement: str, text: str) -> Rewording | None:
    """The sentence, or pair of sentences, that says most of what the statement says."""
    if not may_say(text.lower(), statement):
        return None
    terms = key_terms(statement)
    forbids = prohibits(statement)
    best = None
    best_score = 0.0
    for passage, held, is_pair in _passages(statement, text):
        score = _share(terms, held)
        if score < _ENOUGH or not _says_the_same(terms, held, passage):
            continue
        weakened = forbids and not _BINDS.search(passage)
        if is_pair:
            score -= _PAIR_PENALTY
        if not weakened:
            score += _BINDING_BONUS
        if score > best_score:
            best = Rewording(text=passage, weakened=weakened)
            best_score = score
    return best


def _share(terms: dict[str, int], held: set[str]) -> float:
    return sum(terms[term] for term in held) / sum(terms.values())


def _passages(statement: str, text: str) -> Iterator[tuple[str, set[str], bool]]:
    """Each sentence with a key term, alone and with the one before it: the text, its terms, and if it is a pair."""
    spellings = spellings_of(statement)
    forbids = prohibits(statement)
    previous = None
    held_before: set[str] = set()
    for sentence in SENTENCE_END.split(text[:_CHARACTERS_READ]):
        if not sentence.strip():
            continue
        counted = _counted_stems(sentence, forbids)
        held = {term for spelling, term in spellings.items() if spelling in counted}
        if held:
            yield sentence.strip(), held, False
        if held and previous is not None:
            yield f"{previous} {sentence}".strip(), held | held_before, True
        previous = sentence
        held_before = held


@lru_cache(maxsize=1024)
def _counted_stems(sentence: str, forbids: bool) -> set[str]:
    """What a sentence turns down does not keep a choice alive, though it does a prohibition."""
    return stems(sentence if forbids else _TURNED_DOWN.sub("", sentence))


def _says_the_same(terms: dict[str, int], held: set[str], passage: str) -> bool:
    """Not if a figure differs, or if a name is all that it shares and is only mentioned."""
    if any(term.isdecimal() for term in terms.keys() - held) and re.search(r"\b\d+\b", passage):
        return False
    if len(held) > 1 or len(terms) == 1:
        return True
    (only_term,) = held
    return terms[only_term] == NAME_WEIGHT and _CHOOSES.search(passage) is not None
