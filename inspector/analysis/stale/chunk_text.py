"""Comparing a chunk with its file, and with another chunk of it, by their words alone.

Loaders and splitters change spacing, case and markup, and cut anywhere.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import pairwise

from inspector.model.patterns import lazy_pattern

_WORD = lazy_pattern(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_MARKUP = lazy_pattern(
    r"</?[A-Za-z][^<>]{0,2000}>|<!--[^<>]{0,2000}-->|(?<=\])\([^()\s]{0,2000}\)|(?m:^[ \t]*(?:\d{1,3}[.)] |```\w*))"
)
_GAP = lazy_pattern(r"\n[ \t\r]*\n|\.\.\.|…|\[truncated\]")
_PART = lazy_pattern(r"(?i)\b(?:part|section|page|chapter|clause|step|rule|item|article|chunk) ?\d[\d.]*")

# Two texts are versions of one passage if they open with the same few words, and share most of the rest.
_OPENING_WORDS = 3
_SAME_PASSAGE = 0.7
# A file is a version of a chunk's source if it has this share of the chunk's pairs of words.
_SAME_FILE = 0.5
# Every chunk of a file is compared with it, and a trace names the same few files again and again.
_FILES_REMEMBERED = 128


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def is_in_file(chunk: str, file_text: str) -> bool:
    """Whether each of its paragraphs is. A splitter may put a heading ahead of them, or leave some out."""
    as_written, without_markup = _forms_of(file_text)
    return all(_run(passage) in as_written or _run(_plain(passage)) in without_markup for passage in _GAP.split(chunk))


@lru_cache(maxsize=_FILES_REMEMBERED)
def _forms_of(file_text: str) -> tuple[str, str]:
    return _run(file_text), _run(_plain(file_text))


def _plain(text: str) -> str:
    import html

    return html.unescape(_MARKUP.sub(" ", text))


def _run(text: str) -> str:
    """The letters in a row, however they were wrapped or hyphenated. Numbers stay apart, so that 4 is not in 14."""
    return "".join([f"({word})" if word[0].isdecimal() else word for word in words(text)])


def resembles_file(chunk: str, file_text: str) -> bool:
    pairs = _pairs(chunk)
    return bool(pairs) and len(pairs & _pairs(file_text)) >= len(pairs) * _SAME_FILE


@lru_cache(maxsize=_FILES_REMEMBERED)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(words(text)))


def opening_of(chunk: str) -> tuple[str, ...]:
    """Its first words. Numbers are left out, since they are what changes most."""
    return tuple(filter(str.isalpha, words(chunk)))[:_OPENING_WORDS]


def are_versions(one: str, other: str) -> bool:
    """For two texts with the same opening. One that only stops sooner is the same version."""
    if _run(other).startswith(_run(one)) or _run(one).startswith(_run(other)):
        return False
    if _part_named(one) != _part_named(other):
        return False
    first = Counter(words(one))
    second = Counter(words(other))
    return (first & second).total() >= max(first.total(), second.total()) * _SAME_PASSAGE


def _part_named(chunk: str) -> str | None:
    """Numbered parts of one document can be worded nearly alike."""
    named = _PART.search(chunk)
    return named[0] if named else None


def nearest_passage(chunk: str, file_text: str) -> str:
    """The lines of the file that a chunk most likely came from, for a diff."""
    wanted = _pairs(chunk)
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
