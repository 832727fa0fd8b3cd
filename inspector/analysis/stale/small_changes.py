"""Changes of meaning that leave all of a chunk's words in its file.

Loaders change punctuation freely, so none of these rests on what the file lacks: each needs the other wording there.
"""

from collections import defaultdict
from functools import cached_property

from inspector.model.patterns import lazy_pattern

_NUMBER = lazy_pattern(r"\b(\w++):? (?:([<>]=?|[≤≥]) ?|([-−]))?([$€£]?\d[\d.,]*+ ?[^\W\d]*)")
_SAME_SIGNS = {"−": "-", "≤": "<=", "≥": ">="}
_QUOTE_MARKS = lazy_pattern(r"(?m)^[ \t>]+")
# Not a picture: a loader may give a badge the address of the link around it.
_LINK = lazy_pattern(r"(?<!!)(\[[^\[\]\n]{1,200}\]\()https?://[^\s()]{1,2000}\)")
_GOES_ON = lazy_pattern(r",? [a-z]")
_SENTENCE_ENDS = (".", "!", "?")
# This many characters at a paragraph's edge are enough to find its place in the file.
_EDGE = 40
_SHORTEST_SENTENCE = 20


class ExactText:
    """A file's text, with its punctuation and case."""

    def __init__(self, text: str) -> None:
        self._text = _on_one_line(text)

    def differs_from(self, paragraph: str) -> bool:
        line = _on_one_line(paragraph)
        if line in self._text:
            return False
        return self._has_other_sign(line) or self._has_other_link(line) or self._has_longer_sentence(line)

    @cached_property
    def _signs(self) -> dict[tuple[str, str], set[str]]:
        return _signs_in(self._text)

    def _has_other_sign(self, line: str) -> bool:
        """As "at -18 degrees" and "at 18 degrees" have, or "of > 5 items" and "of < 5 items"."""
        signs = _signs_in(line)
        # A loader may have taken out all punctuation.
        if not any(map(any, signs.values())) and "." not in line and "," not in line:
            return False
        return any(place in self._signs and own.isdisjoint(self._signs[place]) for place, own in signs.items())

    def _has_other_link(self, line: str) -> bool:
        return any(link[0] not in self._text and f"{link[1]}http" in self._text for link in _LINK.finditer(line))

    def _has_longer_sentence(self, line: str) -> bool:
        """The file has put words ahead of the first sentence, or has gone on with the last."""
        if len(line) < _SHORTEST_SENTENCE or not line.endswith(_SENTENCE_ENDS):
            return False
        head = line[:_EDGE]
        if head not in self._text and f" {head[0].lower()}{head[1:]}" in self._text:
            return True
        tail = line[-_EDGE:]
        at = -1 if tail in self._text else self._text.find(tail[:-1])
        return at >= 0 and _GOES_ON.match(self._text, at + len(tail) - 1) is not None


def _on_one_line(text: str) -> str:
    return " ".join(_QUOTE_MARKS.sub("", text).split())


def _signs_in(line: str) -> dict[tuple[str, str], set[str]]:
    """By the word before a number, and the number with its unit."""
    signs = defaultdict(set)
    for before, comparison, minus, number in _NUMBER.findall(line):
        sign = comparison or minus
        signs[before, number].add(_SAME_SIGNS.get(sign, sign))
    return signs
