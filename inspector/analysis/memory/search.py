"""Following a phrase: the turns whose window held it, the blocks that held it, and how it left."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nlargest

from inspector.analysis.memory.decisions import is_speech
from inspector.analysis.memory.wording import closest_passage, key_terms, squeezed
from inspector.errors import InspectorError
from inspector.model.blocks import Block
from inspector.model.names import arguments
from inspector.model.trace import How, Stay, Thread, Turn

_NEAR_RATIO = 85
_NEAR_LIMIT = 20
_NEAR_CANDIDATES = 30


@dataclass(slots=True, eq=False)
class Presence:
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


@dataclass(slots=True, eq=False)
class Found:
    phrase: str
    present: list[Presence] = field(default_factory=list)
    near: list[Presence] = field(default_factory=list)


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """For lower-cased text. Any spacing matches, also as it is escaped inside a tool call's JSON."""
    words = [re.escape(word).replace('"', r'\\?"') for word in phrase.lower().split()]
    return re.compile(r"(?:\s|\\[nrt])+".join(words))


def _as_read(block: Block) -> str:
    """A call's JSON may spell its letters as escapes."""
    given = arguments(block) if block.kind == "call" and "\\u" in block.text else None
    return json.dumps(given, ensure_ascii=False) if given else block.text


class PhraseFinder:
    def __init__(self) -> None:
        self._lowered: dict[Block, str] = {}

    def prepare(self, threads: Iterable[Thread]) -> None:
        """Lower-case ahead of time, so that the first search is as quick as the next."""
        for thread in list(threads):
            for stay in thread.stays:
                if stay.block not in self._lowered:
                    self._lowered[stay.block] = _as_read(stay.block).lower()

    def find(self, threads: Iterable[Thread], phrase: str) -> Found:
        if not phrase.strip():
            raise InspectorError("the text to find is empty")
        threads = list(threads)
        self.prepare(threads)
        lowered, pattern = self._lowered, phrase_pattern(phrase)
        anchor = max(re.split(r'[\s"]', phrase.lower()), key=len)
        found = Found(phrase)
        others: list[Stay] = []
        for thread in threads:
            stays = [
                stay
                for stay in thread.stays
                if anchor in (text := lowered.get(stay.block, "")) and pattern.search(text)
            ]
            found.present += _merged(stays)
            # With the phrase itself in sight, only a summary's or a note's version of it is of interest.
            exact = set(stays)
            others += [
                s for s in thread.stays if (_retells(s.block) or (not stays and is_speech(s.block))) and s not in exact
            ]
        for stay in self._likeliest(others, phrase):
            if len(found.near) < _NEAR_LIMIT and (
                wording := _near(phrase, stay.block.text, lowered.get(stay.block, ""))
            ):
                found.near.append(Presence(stay.first, stay.last, stay.left_at, stay.left_by, [stay.block], wording))
        return found

    def _likeliest(self, stays: list[Stay], phrase: str) -> list[Stay]:
        """Reading sentence by sentence is slow, so only the blocks that hold most of the words are read."""
        starts = [term[:4] for term in key_terms(phrase)]
        held = {stay: sum(start in self._lowered.get(stay.block, "") for start in starts) for stay in stays}
        hopeful = [stay for stay in stays if held[stay] * 2 >= len(starts) > 0]
        best = set(nlargest(_NEAR_CANDIDATES, hopeful, key=lambda stay: (held[stay], _retells(stay.block))))
        return [stay for stay in hopeful if stay in best]


def _retells(block: Block) -> bool:
    return block.kind == "summary" or block.lane == "memory"


def _near(phrase: str, text: str, lowered: str) -> str | None:
    if len(key_terms(phrase)) > 1 and (passage := closest_passage(phrase, text)):
        return passage.text
    from rapidfuzz.fuzz import partial_ratio_alignment

    wanted = squeezed(phrase)
    span = (
        partial_ratio_alignment(wanted, lowered, score_cutoff=_NEAR_RATIO) if 8 <= len(wanted) <= len(lowered) else None
    )
    return text[span.dest_start : span.dest_end] if span else None


def _merged(stays: list[Stay]) -> list[Presence]:
    merged: list[Presence] = []
    for stay in stays:
        open_one = merged[-1] if merged else None
        if open_one and (open_one.left_at is None or stay.first.index <= open_one.left_at.index):
            open_one.blocks.append(stay.block)
            if stay.last.index > open_one.last.index:
                open_one.last, open_one.left_at, open_one.left_by = stay.last, stay.left_at, stay.left_by
        else:
            merged.append(Presence(stay.first, stay.last, stay.left_at, stay.left_by, [stay.block]))
    return merged
