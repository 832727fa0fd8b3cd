"""Following a phrase: the turns whose window held it, the blocks that held it, and how it left."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from inspector.analysis.decisions.similarity import closest_passage, key_terms, squeezed
from inspector.analysis.decisions.statements import is_speech
from inspector.errors import InspectorError
from inspector.model.blocks import Block
from inspector.model.names import arguments
from inspector.model.trace import Residency, TraceSnapshot
from inspector.model.turns import How, Thread, Turn

# How alike, of 100, a misspelt phrase must be, and how long it must be for that to mean anything.
_NEAR_RATIO = 85
_NEAR_SHORTEST = 8
_NEAR_MATCHES = 20
# Reading sentence by sentence is slow, so only this many blocks are read: those that hold most of the words.
_NEAR_CANDIDATES = 30
_WORD_START = 4


class Presence(Struct, frozen=True, kw_only=True, eq=False):
    """An unbroken stretch of one thread's turns."""

    first: Turn
    last: Turn
    left_at: Turn | None
    left_by: How | None
    blocks: list[Block]
    wording: str | None = None
    """For a near match, the text that was found."""

    @property
    def cannot_tell(self) -> bool:
        """It went into a summary that cannot be read."""
        return self.left_at is not None and self.left_at.has_unreadable_summary


class Found(Struct, frozen=True, kw_only=True, eq=False):
    phrase: str
    present: list[Presence]
    near: list[Presence]


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """For lower-cased text. Any spacing matches, also as it is escaped inside a tool call's JSON."""
    words = [re.escape(word).replace('"', r'\\?"') for word in phrase.lower().split()]
    return re.compile(r"(?:\s|\\[nrt])+".join(words))


class PhraseFinder:
    """Remembers each content in lower case, and nothing else, so reports of one trace can share it."""

    def __init__(self) -> None:
        self._lowered: dict[int, str] = {}

    def prepare(self, trace: TraceSnapshot, threads: Sequence[Thread]) -> None:
        for thread in threads:
            for residency in trace.threads[thread].residencies:
                key = residency.block.content.key
                if key not in self._lowered:
                    self._lowered[key] = _as_read(residency.block).lower()

    def find(self, trace: TraceSnapshot, threads: Sequence[Thread], phrase: str) -> Found:
        if not phrase.strip():
            raise InspectorError("the text to find is empty")
        self.prepare(trace, threads)
        present: list[Presence] = []
        others: list[Residency] = []
        for thread in threads:
            residencies = trace.threads[thread].residencies
            holders = self._holding(residencies, phrase)
            present += [_presence(trace, stretch) for stretch in _unbroken_stretches(holders)]
            others += _could_reword(residencies, holders)
        near: list[Presence] = []
        for residency in self._likeliest(others, phrase):
            wording = _near_wording(phrase, residency.block.text, self._lowered[residency.block.key])
            if wording:
                near.append(_presence(trace, [residency], wording))
            if len(near) == _NEAR_MATCHES:
                break
        return Found(phrase=phrase, present=present, near=near)

    def _holding(self, residencies: Sequence[Residency], phrase: str) -> list[Residency]:
        pattern = phrase_pattern(phrase)
        # A plain test for the longest word rules most blocks out much faster than the pattern does.
        longest_word = max(re.split(r'[\s"]', phrase.lower()), key=len)
        holders = []
        for residency in residencies:
            text = self._lowered[residency.block.content.key]
            if longest_word in text and pattern.search(text):
                holders.append(residency)
        return holders

    def _likeliest(self, residencies: list[Residency], phrase: str) -> list[Residency]:
        starts = [term[:_WORD_START] for term in key_terms(phrase)]
        words_held: dict[Residency, int] = {}
        for residency in residencies:
            text = self._lowered[residency.block.content.key]
            held = sum(start in text for start in starts)
            if held * 2 >= len(starts) > 0:
                words_held[residency] = held
        best = set(nlargest(_NEAR_CANDIDATES, words_held, key=lambda each: (words_held[each], _retells(each.block))))
        return [residency for residency in words_held if residency in best]


def _as_read(block: Block) -> str:
    """A call's JSON may spell its letters as escapes."""
    if block.kind == "call" and "\\u" in block.text and (given := arguments(block)):
        return json.dumps(given, ensure_ascii=False)
    return block.text


def _retells(block: Block) -> bool:
    return block.kind == "summary" or block.lane == "memory"


def _could_reword(residencies: Sequence[Residency], holders: Sequence[Residency]) -> list[Residency]:
    """With the phrase itself in sight, only a summary's or a note's version of it is of interest."""
    if not holders:
        return [each for each in residencies if _retells(each.block) or is_speech(each.block)]
    exact = set(holders)
    return [each for each in residencies if _retells(each.block) and each not in exact]


def _near_wording(phrase: str, text: str, lowered: str) -> str | None:
    if len(key_terms(phrase)) > 1 and (passage := closest_passage(phrase, text)):
        return passage.text
    wanted = squeezed(phrase)
    if not _NEAR_SHORTEST <= len(wanted) <= len(lowered):
        return None
    from rapidfuzz.fuzz import partial_ratio_alignment

    span = partial_ratio_alignment(wanted, lowered, score_cutoff=_NEAR_RATIO)
    return text[span.dest_start : span.dest_end] if span else None


def _end(residency: Residency) -> float:
    return residency.left_at.index if residency.left_at else float("inf")


def _unbroken_stretches(residencies: Sequence[Residency]) -> list[list[Residency]]:
    """Groups one thread's residencies, which come in order of arrival, where they overlap or meet."""
    stretches: list[list[Residency]] = []
    reach = -1.0
    for residency in residencies:
        if residency.first.index > reach:
            stretches.append([])
        stretches[-1].append(residency)
        reach = max(reach, _end(residency))
    return stretches


def _presence(trace: TraceSnapshot, stretch: Sequence[Residency], wording: str | None = None) -> Presence:
    longest = max(stretch, key=_end)
    return Presence(
        first=stretch[0].first,
        last=trace.last_held(longest.first.thread, longest.left_at),
        left_at=longest.left_at,
        left_by=longest.left_by,
        blocks=[residency.block for residency in stretch],
        wording=wording,
    )
