"""What stale and missing sources did to the answers. All of it is text matching."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.analysis.stale.states import SourceState
from inspector.model.blocks import Block
from inspector.model.trace import Turn

# Names as code has them: snake_case, camelCase, or anything that is called.
_NAME = re.compile(r"\b(?:[A-Za-z][A-Za-z\d]*_\w+|[A-Za-z][a-z\d]+[A-Z]\w*|[A-Za-z]\w{3,}(?=\())")
_KNOWS_IT_IS_GONE = re.compile(r"renamed|removed|no longer|deprecated|replaced", re.IGNORECASE)
_SEARCHES = re.compile(r"grep|\brg\b|search", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not?|cannot|missing)\b|n't\b")
_CITATION = re.compile(r"\[(?:(?i:source|ref|cite)s?: ?)?([^\[\]\n]{2,120})\](?!\()")
_NEWEST_COPIES = 100
_QUOTE_WORDS = 6


class StaleUse(NamedTuple):
    state: SourceState
    name: str
    turns: list[Turn]


class Citations(NamedTuple):
    attributed: bool
    absent: tuple[tuple[str, bool], ...]
    """Each cited source that the window lacked, and whether it had ever been there."""


def stale_uses(states: Sequence[SourceState]) -> Iterator[StaleUse]:
    names_used: dict[Turn, set[str]] = {}
    for state in [state for state in states if state.fails][-_NEWEST_COPIES:]:
        newer = state.copy.newer
        comparable = newer and (not newer.read or (newer.excerpt and newer.excerpt.whole))
        current = (
            state.on_disk.decode(errors="replace")
            if state.on_disk is not None
            else state.newer_text
            if comparable
            else None
        )
        if current is None and state.reason != "file-deleted":
            continue
        lines_gone = set(state.held_text.split("\n")).difference((current or "").split("\n"))
        gone = {name for name in set(_NAME.findall("\n".join(lines_gone))) if not _has_word(current or "", name)}
        turns = state.stale_turns() if gone else []
        found: dict[str, list[Turn]] = {}
        for turn in turns:
            if turn not in names_used:
                said = [block.text for block in turn.reply if _relies_on_names(block)]
                names_used[turn] = set(re.findall(r"\w{4,}", "\n".join(said)))
            for name in gone & names_used[turn]:
                found.setdefault(name, []).append(turn)
        stale_blocks = {other.copy.block.key for other in states if other.state == "stale"} if found else set()
        for name, where in sorted(found.items())[:3]:
            others = (block for block in where[0].window.blocks() if block.key not in stale_blocks)
            if not any(
                (block.kind == "prompt" or block.lane not in ("history", "scratchpad")) and _has_word(block.text, name)
                for block in others
            ):
                yield StaleUse(state, name, where)


def _relies_on_names(block: Block) -> bool:
    """Not a search for leftovers, nor a remark that the name is gone."""
    if block.kind == "call":
        return not _SEARCHES.search(f"{block.tool} {block.text[:200]}")
    return block.kind == "reply" and not _KNOWS_IT_IS_GONE.search(block.text)


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"\b{re.escape(word)}\b", text) is not None


def _labels(block: Block) -> list[str]:
    return [
        label for label in (block.id, block.source and block.source.uri, block.source and block.source.path) if label
    ]


def _shape(label: str) -> str:
    return re.sub(r"\d+", "#", label)


class CitationCheck:
    """Which answers cite or quote a retrieved source, and which cite one that was not there."""

    def __init__(self) -> None:
        self._first_seen: dict[str, Turn] = {}
        self._shapes: set[str] = set()
        self._checked: dict[Turn, tuple[int, Citations | None]] = {}
        self.has_retrieval = False

    def add(self, turn: Turn) -> None:
        if turn.window.lane_tokens("retrieval") or turn.evicted:
            entered = [placed.block for placed in turn.change.added if placed.block.lane == "retrieval"]
            self.has_retrieval |= bool(entered)
            for block in entered + [eviction.block for eviction in turn.evicted if eviction.lane == "retrieval"]:
                for label in _labels(block):
                    self._first_seen.setdefault(label, turn)
                    if re.search(r"[A-Za-z].*\d", label):
                        self._shapes.add(_shape(label))

    def of(self, turn: Turn) -> Citations | None:
        """None for a turn with no answer."""
        if self._checked.get(turn, (-1,))[0] != len(turn.reply):
            self._checked[turn] = len(turn.reply), self._check(turn) if turn.answer else None
        return self._checked[turn][1]

    def _check(self, turn: Turn) -> Citations:
        answer = turn.answer
        affirmed = " ".join(sentence for sentence in re.split(r"(?<=[.!?])\s", answer) if not _DENIAL.search(sentence))
        cited = {label.strip() for group in _CITATION.findall(answer) for label in group.split(",")}
        cited |= {
            word for word in re.findall(r"[\w/:.-]*\w", affirmed) if word in self._first_seen and not word.isalpha()
        }
        cited = {
            label
            for label in cited
            if not label.isdecimal() and (label in self._first_seen or _shape(label) in self._shapes)
        }
        if not cited and not turn.window.lane_tokens("retrieval"):
            return Citations(False, ())
        blocks = turn.window.blocks()
        sources = [block for block in blocks if block.lane == "retrieval"]
        present = {label for block in blocks for label in _labels(block)}
        words = answer.lower().split()[:400]
        quotes = [" ".join(words[at : at + _QUOTE_WORDS]).strip('".,') for at in range(len(words) - _QUOTE_WORDS + 1)]
        named = any(_has_word(answer, label) for block in sources for label in _labels(block) if not label.isdecimal())
        attributed = named or any(
            quote in text for text in (block.text.lower() for block in sources) for quote in quotes
        )
        # A source that the user or another source names is no invention.
        mentions = (
            [block.text for block in blocks if block.lane != "history" or block.kind == "prompt"]
            if cited - present
            else []
        )
        absent = tuple(
            (label, label in self._first_seen and self._first_seen[label].index <= turn.index)
            for label in sorted(cited - present)
            if not any(_has_word(text, label) for text in mentions)
        )
        return Citations(attributed, absent)
