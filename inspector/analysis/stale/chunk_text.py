"""Comparing a chunk with its file by their words.

Loaders and splitters change spacing, case and markup, and cut anywhere.
"""

from __future__ import annotations

import codecs
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import pairwise
from unicodedata import normalize

from inspector.analysis.stale.small_changes import ExactText
from inspector.model.patterns import lazy_pattern

# In scripts without spaces, each character stands for a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = lazy_pattern(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|[$€£¥%]")
_MARKUP = lazy_pattern(
    r"<(script|style)\b[^<>]{0,2000}>(?:[^<]|<(?!/?(?:script|style)\b))*+</\1>"
    r"|</?[A-Za-z][^<>]{0,2000}>|<!--[^<>]{0,2000}-->|!\[[^\[\]\n]{0,500}\]\([^()\n]{0,2000}\)"
    r"|(?<=\])(?:\([^()\n]{0,2000}\)|\[\w{0,40}\])|(?m:^[ \t]{0,40}(?:\d{1,3}[.)] |```\w*))"
)
# Loaders that turn a page into Markdown rewrite its links, and wrap lines in the middle of them.
_LINK = lazy_pattern(r"\]\(|!\[|^\S*[/)]")
_PARAGRAPH_BREAK = lazy_pattern(r"\n[ \t\r]*\n")
_ELLIPSIS = lazy_pattern(r"\.\.\.|…|\[truncated\]")
_FIELD = lazy_pattern(r"([^\W\d][\w ]{0,30}): ")
_TITLE = lazy_pattern(r"[^\W\d]\D{0,50}")

# A file is a version of a chunk's source if it has this share of the chunk's pairs of words.
_SAME_FILE = 0.5
# A text of this many characters may have been cut by size, and so in the middle of a number.
_CUT_BY_SIZE = 80
# A loader of pages leaves out no more words in a row from the middle of a line, such as a link or a piece of code.
_WORDS_LEFT_OUT = 40
# A word that a page has more often than this could be matched anywhere, and is passed over.
_COMMON_WORD = 200
# No trail of headings has more words than this.
_TRAIL_WORDS = 40
DOCUMENTS_KEPT = 1000
"""Every chunk of a file is compared with it, and a trace names the same files again and again."""


class Document:
    """A file's content, in the forms that loaders make of it."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.is_text = is_wide or b"\0" not in content
        self.text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace") if self.is_text else ""

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return pairs_of(self.text)

    @cached_property
    def _lines(self) -> frozenset[str]:
        return frozenset("".join(words(line)) for line in (self.text + "\n" + _plain(self.text)).split("\n"))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at, word in enumerate(words(_plain(self.text))):
            positions[word].append(at)
        return positions

    @cached_property
    def _exact_text(self) -> ExactText:
        return ExactText(self.text)

    @cached_property
    def _as_written(self) -> str:
        return _run(self.text)

    @cached_property
    def _without_markup(self) -> str:
        return _run(_plain(self.text))

    @cached_property
    def _as_windows_reads_it(self) -> str:
        return _run(self.content.decode("cp1252", "ignore"))

    def holds(self, chunk: str, *, by_line: bool = False) -> bool:
        """Whether it holds each of the chunk's paragraphs, or lines. A splitter may leave some out."""
        if self._holds_all(chunk, by_line=by_line):
            return True
        lines = chunk.strip().split("\n")
        added = 0
        while added < len(lines) - 1 and self._may_be_added(lines[added], is_first=added == 0):
            added += 1
        return added > 0 and self._holds_all("\n".join(lines[added:]), by_line=by_line)

    def resembles(self, chunk: str, share: float = _SAME_FILE) -> bool:
        pairs = pairs_of(chunk)
        return bool(pairs) and len(pairs & self.pairs) >= len(pairs) * share

    def holds_with_gaps(self, chunk: str) -> bool:
        """Whether each line is the file's words in order, with some left out. The file may also have gained those."""
        lines = (line for line in chunk.split("\n") if not _LINK.search(line) and not self._has(line))
        return all(self._has_in_order(words(_plain(line))) for line in lines)

    def _has_in_order(self, wanted: list[str]) -> bool:
        reached = None
        for word in wanted:
            places = self._positions.get(word, [])
            if len(places) > _COMMON_WORD:
                continue
            if reached is not None:
                places = [at for at in places if bisect_left(reached, at - _WORDS_LEFT_OUT) < bisect_left(reached, at)]
            if not places:
                return False
            reached = places
        return True

    def _holds_all(self, chunk: str, *, by_line: bool) -> bool:
        for text in _ELLIPSIS.split(chunk):
            passages = text.strip().split("\n") if by_line else _PARAGRAPH_BREAK.split(text.strip())
            is_cut = len(text) >= _CUT_BY_SIZE
            last = len(passages) - 1
            for at, passage in enumerate(passages):
                if not self._has(passage, cut_start=is_cut and at == 0, cut_end=is_cut and at == last):
                    return False
                if passage not in self.text and self._exact_text.differs_from(passage):
                    return False
        return True

    def _has(self, passage: str, *, cut_start: bool = False, cut_end: bool = False) -> bool:
        def is_in(text: str, run: str) -> bool:
            wanted = _run(text)
            if cut_start:
                wanted = wanted.removeprefix("(")
            if cut_end and wanted.endswith(")"):
                # "15" may be the start of 150, and "15." that of 15.5.
                ending = passage[-1] if passage[-1] in ".," else ""
                return wanted in run or wanted[:-1] + ending in run
            return wanted in run

        if is_in(passage, self._as_written) or is_in(_plain(passage), self._without_markup):
            return True
        # Some loaders run the cells of a table together.
        if "</t" in self.text and _run(passage).replace(")(", "") in self._without_markup.replace(")(", ""):
            return True
        return not passage.isascii() and is_in(passage, self._as_windows_reads_it)

    def _is_trail(self, line: str) -> bool:
        """Whether it is whole lines of the file in a row, as the headings above a chunk are."""
        wanted = words(line)
        if len(wanted) > _TRAIL_WORDS:
            return False
        ends = [0]
        for end in range(1, len(wanted) + 1):
            if any("".join(wanted[start:end]) in self._lines for start in ends):
                ends.append(end)
        return ends[-1] == len(wanted)

    def _may_be_added(self, line: str, *, is_first: bool) -> bool:
        """An indexer may put metadata, a trail of headings or a title of its own ahead of a chunk."""
        if self._is_trail(line):
            return True
        if line.rstrip().endswith((".", "。")) or self.resembles(line):
            return False
        if field := _FIELD.match(line):
            return field[0] not in self.text
        return is_first and _TITLE.fullmatch(line) is not None


document_of = lru_cache(maxsize=DOCUMENTS_KEPT)(Document)


def words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", text).casefold())


def pairs_of(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(words(text)))


def _plain(text: str) -> str:
    import html

    return html.unescape(_MARKUP.sub(" ", text))


def _run(text: str) -> str:
    """The letters in a row, however they were wrapped or hyphenated. Numbers stay apart, so that 4 is not in 14."""
    return "".join([f"({word})" if word[0].isdecimal() else word for word in words(text)])


def nearest_passage(chunk: str, file_text: str) -> str:
    """The lines of the file that a chunk most likely came from, for a diff."""
    wanted = pairs_of(chunk)
    lines = file_text.split("\n")
    shares = [len(wanted.intersection(pairwise(words(line)))) for line in lines]
    size = len(chunk)
    best = slice(0, 0)
    best_share = -1
    first = share = length = 0
    for last, line in enumerate(lines):
        share += shares[last]
        length += len(line)
        # A line goes once the rest is as long as the chunk without most of it.
        while first < last and length - len(lines[first]) // 2 > size:
            share -= shares[first]
            length -= len(lines[first])
            first += 1
        if share > best_share or (share == best_share and first == best.start):
            best = slice(first, last + 1)
            best_share = share
    return "\n".join(lines[best]).strip("\n")
