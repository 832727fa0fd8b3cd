"""One source with two texts: two versions of a passage, or two parts of the source."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import pairwise

from inspector.analysis.stale.chunk_text import words
from inspector.analysis.stale.copies import Copy
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

_PART = lazy_pattern(r"(?i)\b(?:part|section|page|chapter|clause|step|rule|item|article|chunk) ?\d[\d.]*")
_PLACE = lazy_pattern(r"(?i)\b(?:page(?:_label)?|row|seq_num)\W{1,4}(\d+)")
_CODE_NAME = lazy_pattern(r"\b[A-Z]{1,8}-?\d+\b")
_TITLES = lazy_pattern(r"(?:[^\n]{0,60}(?<![.。!\s])[ \t\r]*\n\s*+(?![a-z])){0,3}")
_YES_OR_NO = frozenset(
    {"no", "not", "never", "longer", "now", "only", "can", "cannot", "may", "must", "do", "does", "don", "doesn", "t"}
)
# Each record of these is a chunk, and all are worded alike.
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx")

# Two texts are versions of one passage if they open with the same few words, and share most of the rest.
_OPENING_WORDS = 3
_SAME_WORDS = 0.7
# If one is much the longer, it has this share of the other's pairs of words.
_SAME_PAIRS = 0.6
# A record says what it is about within this many characters.
_SUBJECT_LENGTH = 40
# A new text is compared with this many that open like it, so that the work for one does not grow with the trace.
_VERSIONS_COMPARED = 8


def _names_a_subject(word: str) -> bool:
    return word.isalpha() and word not in _YES_OR_NO


class _Passage:
    def __init__(self, copy: Copy) -> None:
        self.copy = copy
        self.words = words(copy.text)

    @property
    def opening(self) -> tuple[str, ...]:
        """Its titles and first words. Numbers and words of yes or no are left out, since they are what changes most."""
        titles = _TITLES.match(self.copy.text)
        in_titles = sum(map(_names_a_subject, words(titles[0]))) if titles else 0
        return tuple(filter(_names_a_subject, self.words))[: in_titles + _OPENING_WORDS]

    @cached_property
    def subject(self) -> tuple[object, ...]:
        """Numbered parts of one document, and entries for two products, can be worded nearly alike."""
        text = self.copy.text
        part = _PART.search(text)
        header = "" if self.copy.block.quoted else self.copy.block.text.replace(text, "")
        return part and part[0], _CODE_NAME.findall(text[:_SUBJECT_LENGTH])[:1], _PLACE.findall(header)

    def is_version_of(self, other: _Passage) -> bool:
        """For two with the same opening. One that only stops sooner is the same version."""
        shorter, longer = sorted((self.words, other.words), key=len)
        if "".join(longer).startswith("".join(shorter)) or self.subject != other.subject:
            return False
        if (Counter(shorter) & Counter(longer)).total() >= len(longer) * _SAME_WORDS:
            return True
        pairs = set(pairwise(shorter))
        return bool(pairs) and len(pairs.intersection(pairwise(longer))) >= len(pairs) * _SAME_PAIRS


class Passages:
    """The texts that have been retrieved from each source, in any thread, and which took the place of which."""

    def __init__(self) -> None:
        self._by_opening: dict[tuple[str, tuple[str, ...]], list[_Passage]] = {}
        self._seen: set[tuple[str, str]] = set()
        self._successors: dict[tuple[str, str], Copy] = {}

    def add(self, copy: Copy) -> None:
        if (copy.location, copy.text) in self._seen or not copy.location or copy.location.lower().endswith(_TABLES):
            return
        self._seen.add((copy.location, copy.text))
        passage = _Passage(copy)
        alike = self._by_opening.setdefault((copy.location, passage.opening), [])
        earlier = [each.copy for each in alike if passage.is_version_of(each)]
        # Three like texts in one search are entries made from one pattern.
        are_entries = sum(each.first is copy.first for each in earlier) > 1
        for each in earlier:
            if are_entries:
                self._successors.pop((each.location, each.text), None)
            else:
                self._successors[each.location, each.text] = copy
        alike.append(passage)
        del alike[:-_VERSIONS_COMPARED]

    def mark_if_superseded(self, copy: Copy, turn: Turn) -> None:
        if self._successors and (newer := self._successors.get((copy.location, copy.text))):
            copy.newer = newer
            copy.mark("superseded", turn, "another-text")
