"""Which answers cite or quote a retrieved source, and which cite one that was not there. All of it is text matching."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from inspector.analysis.finding import Finding
from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.analysis.stale.words import has_word
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern
from inspector.model.trace import TraceFacts
from inspector.model.turns import Thread, Turn

_BRACKETED = lazy_pattern(r"\[(?:(?i:source|ref|cite)s?: ?)?([^\[\]\n]{2,120})\](?!\()")
_LABEL_LIKE = lazy_pattern(r"[\w/:.-]*\w")
_NUMBERED = lazy_pattern(r"[A-Za-z].*\d")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s")
_DENIAL = lazy_pattern(r"\b(?:not?|cannot|missing)\b|n't\b")

# So many words in a row are a quotation and no coincidence. They are looked for in the start of an answer.
_QUOTE_WORDS = 6
_WORDS_SEARCHED = 400


class AbsentSources(Struct, frozen=True, kw_only=True):
    """The evidence of `absent-source-cited`."""

    labels: tuple[str, ...]
    were_evicted: bool
    """If not, they had never been in the window."""


class CitationResult(Result, frozen=True, kw_only=True, eq=False):
    attribution: float | None
    """The share of answers that cite or quote a source in their window. None with no retrieval or no answers."""


class _Answer(Struct, frozen=True, kw_only=True):
    attributed: bool
    absent: tuple[tuple[str, bool], ...] = ()
    """Each cited source that the window lacked, and whether it had ever been there."""


class CitationAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._has_retrieval = False
        self._first_seen: dict[str, Turn] = {}
        """By each id, URI and path of a retrieved block."""
        self._shapes: set[str] = set()
        """Those labels without their numbers, by which an invented one is known."""
        self._checked: dict[Turn, tuple[int, _Answer | None]] = {}
        """With the length of the reply at the time, since a reply may come in pieces."""

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        for turn in turns:
            if turn.evicted or turn.window.lane_tokens("retrieval"):
                self._learn_labels(turn)

    def conclude(self, scope: Scope, earlier: Results) -> CitationResult:
        if not self._has_retrieval:
            return CitationResult(findings=(), attribution=None)
        answers = {turn: answer for turn in scope.turns if (answer := self._answer_of(turn))}
        attributed = sum(answer.attributed for answer in answers.values())
        attribution = attributed / len(answers) if answers else None
        return CitationResult(findings=tuple(_findings(answers)), attribution=attribution)

    def _learn_labels(self, turn: Turn) -> None:
        entered = [placed.block for placed in turn.change.added if placed.block.lane == "retrieval"]
        evicted = [eviction.block for eviction in turn.evicted if eviction.lane == "retrieval"]
        if entered:
            self._has_retrieval = True
        for block in entered + evicted:
            for label in _labels(block):
                self._first_seen.setdefault(label, turn)
                if _NUMBERED.search(label):
                    self._shapes.add(_shape(label))

    def _answer_of(self, turn: Turn) -> _Answer | None:
        pieces, answer = self._checked.get(turn, (0, None))
        if pieces != len(turn.reply):
            pieces = len(turn.reply)
            answer = self._check(turn)
            self._checked[turn] = pieces, answer
        return answer

    def _check(self, turn: Turn) -> _Answer | None:
        text = turn.answer
        if not text:
            return None
        cited = self._cited(text)
        if not cited and not turn.window.lane_tokens("retrieval"):
            return _Answer(attributed=False)
        blocks = turn.window.blocks()
        sources = [block for block in blocks if block.lane == "retrieval"]
        absent = tuple((label, self._had_appeared(label, turn)) for label in _absent(cited, blocks))
        return _Answer(attributed=_names_one(text, sources) or _quotes_one(text, sources), absent=absent)

    def _cited(self, text: str) -> set[str]:
        """Labels in brackets, and known ones that the answer names without saying that it lacks them."""
        labels = {label.strip() for group in _BRACKETED.findall(text) for label in group.split(",")}
        affirmed = " ".join(sentence for sentence in _SENTENCE_END.split(text) if not _DENIAL.search(sentence))
        labels |= {word for word in _LABEL_LIKE.findall(affirmed) if word in self._first_seen and not word.isalpha()}
        return {label for label in labels if self._could_be_a_source(label)}

    def _could_be_a_source(self, label: str) -> bool:
        return not label.isdecimal() and (label in self._first_seen or _shape(label) in self._shapes)

    def _had_appeared(self, label: str, turn: Turn) -> bool:
        return label in self._first_seen and self._first_seen[label].index <= turn.index


def _labels(block: Block) -> list[str]:
    labels = [block.id]
    if block.source:
        labels += [block.source.uri, block.source.path]
    return [label for label in labels if label]


def _shape(label: str) -> str:
    return re.sub(r"\d+", "#", label)


def _absent(cited: set[str], window: Sequence[Block]) -> list[str]:
    if not cited:
        return []
    missing = cited - {label for block in window for label in _labels(block)}
    # A source that the user or another source names is no invention.
    mentions = [block.text for block in window if block.lane != "history" or block.kind == "prompt"]
    return [label for label in sorted(missing) if not any(has_word(text, label) for text in mentions)]


def _names_one(answer: str, sources: Sequence[Block]) -> bool:
    return any(has_word(answer, label) for block in sources for label in _labels(block) if not label.isdecimal())


def _quotes_one(answer: str, sources: Sequence[Block]) -> bool:
    words = answer.lower().split()[:_WORDS_SEARCHED]
    quotes = [" ".join(words[at : at + _QUOTE_WORDS]).strip('".,') for at in range(len(words) - _QUOTE_WORDS + 1)]
    texts = (block.text.lower() for block in sources)
    return any(quote in text for text in texts for quote in quotes)


def _findings(answers: Mapping[Turn, _Answer]) -> Iterator[Finding[AbsentSources]]:
    groups: dict[tuple[Thread | None, bool], list[tuple[Turn, str]]] = {}
    for turn, answer in answers.items():
        # A sub-agent's file numbers its turns by itself, so it cannot share a finding.
        own_file = turn.thread if turn.thread.own_file else None
        for label, was_evicted in answer.absent:
            groups.setdefault((own_file, was_evicted), []).append((turn, label))
    for (_, were_evicted), cited in groups.items():
        labels = tuple(dict.fromkeys(label for _, label in cited))
        yield Finding(
            code="absent-source-cited",
            runbook="R2",
            severity="warning",
            turns=tuple(dict.fromkeys(turn for turn, _ in cited)),
            evidence=AbsentSources(labels=labels, were_evicted=were_evicted),
        )
