"""Finding many phrases in one long text, without reading all of it for each."""

from collections import defaultdict
from functools import cached_property

SCANS_WITHOUT_INDEX = 50
"""Up to this many, it is quicker to scan a text for a word or a phrase than to index it."""


class PhraseIndex:
    """The text and the phrases have one space between their words."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._searches = 0

    def find(self, phrase: str) -> int:
        """As `str.find`."""
        self._searches += 1
        if self._searches <= SCANS_WITHOUT_INDEX:
            return self._text.find(phrase)
        # Its first and last word may be parts of longer ones.
        inner_words = phrase.split(" ")[1:-1]
        if not inner_words:
            return self._text.find(phrase)
        rarest = min(inner_words, key=lambda word: len(self._offsets[word]))
        ahead = phrase.index(f" {rarest} ") + 1
        starts = (offset - ahead for offset in self._offsets[rarest] if offset >= ahead)
        return next((start for start in starts if self._text.startswith(phrase, start)), -1)

    @cached_property
    def _offsets(self) -> dict[str, list[int]]:
        """Where each word stands."""
        offsets = defaultdict(list)
        offset = 0
        for word in self._text.split(" "):
            offsets[word].append(offset)
            offset += len(word) + 1
        return offsets
