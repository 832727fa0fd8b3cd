"""What a window still holds of something that the person said."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from msgspec import Struct

from inspector.analysis.decisions.cues import Weight, sentences_of, sounds_like_a_rule, weight_of
from inspector.analysis.decisions.passages import Match, Passages, Terms, bare, terms_of
from inspector.analysis.decisions.similarity import names_in
from inspector.model.blocks import Block
from inspector.model.said import Said
from inspector.model.turns import Change, Turn

Fate = Literal["quoted", "reworded", "missing", "unknown"]

# The lowest is the worst.
_CONCERN: dict[Fate, int] = {"missing": 0, "unknown": 1, "reworded": 2, "quoted": 3}

ENOUGH_IN_A_SUMMARY = 0.2
"""The share of a message's weight that a passage must hold. benchmarks/ledger_accuracy.py shows the choice."""
# Other text was not written to stand for the message, so a few shared words there are chance.
_ENOUGH_ELSEWHERE = 0.6
# One word in common is only a mention, unless there is little more to the message.
_ENOUGH_FOR_ONE_TERM = 0.4
# A sentence with fewer terms cannot be judged by itself.
_FEWEST_TERMS = 2
# People put their own words at the ends of a message. In between is what they pasted.
_SENTENCES_AT_EACH_END = 6
_CHARACTERS_COMPARED = 4000
# A longer message holds pasted text, whose names a summary may well leave out.
_TYPED_AT_MOST = 400
# In characters: a letter, a number or a nod.
_BARE_PICK = 3
# Tool output, documents and the model's passing remarks do not remind it of what it was told.
_REMINDING_KINDS = frozenset({"prompt", "summary", "note", "text"})
_DATA_LANES = frozenset({"retrieval", "tool_output", "tools"})


class Item(Struct, frozen=True, kw_only=True, eq=False, dict=True):
    """Something that the person said, and the first turn that it was sent with."""

    said: Said
    turn: Turn

    @cached_property
    def weight(self) -> Weight:
        return weight_of(self.said)


class Entry(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    item: Item
    fate: Fate
    match: str | None = None
    """The nearest passage that is still in the window."""
    holder: Block | None = None
    """What stands for it now. None if nothing does, or if its own message is still there."""
    was_in_summary: bool = False
    """Until now, an earlier summary stood for it."""

    @property
    def said(self) -> Said:
        return self.item.said

    @property
    def weight(self) -> Weight:
        return self.item.weight

    @property
    def is_gone(self) -> bool:
        """The window does not hold it, as far as anyone can tell."""
        return self.fate in ("missing", "unknown")


def by_concern(entries: Iterable[Entry]) -> list[Entry]:
    """First what is gone and sounds like a rule, and last the nods. Otherwise in the order given."""
    return sorted(entries, key=lambda entry: (entry.weight == Weight.CHATTER, _CONCERN[entry.fate], -entry.weight))


class Message:
    """An item's words, prepared once for all the windows that they are looked for in."""

    def __init__(self, item: Item) -> None:
        self.item = item
        said = item.said
        text = said.text.partition(" ")[2] if said.how == "command" else said.text
        self.terms = terms_of(text[:_CHARACTERS_COMPARED])
        # "B" or "yes" says nothing without what was asked.
        self.needs_question = bool(said.question) and len("".join(self.terms)) <= _BARE_PICK
        if self.needs_question:
            self.terms = terms_of(f"{text} {said.question}")
        self._text = text

    @cached_property
    def bare(self) -> str:
        return bare(self._text)

    @cached_property
    def sentences(self) -> dict[str, Terms]:
        """Those that can be judged by themselves, if there are several."""
        sentences = sentences_of(self._text)
        if len(sentences) == 1:
            return {}
        del sentences[_SENTENCES_AT_EACH_END:-_SENTENCES_AT_EACH_END]
        with_terms = ((sentence, terms_of(sentence[:_CHARACTERS_COMPARED])) for sentence in sentences)
        return {sentence: terms for sentence, terms in with_terms if len(terms) >= _FEWEST_TERMS}

    @cached_property
    def rules(self) -> list[Terms]:
        if self.item.weight != Weight.RULE:
            return []
        return [terms for sentence, terms in self.sentences.items() if sounds_like_a_rule(sentence)]

    @cached_property
    def names(self) -> list[list[str]]:
        """For each sentence that sounds like a rule and has names, their spellings."""
        if len(self._text) > _TYPED_AT_MOST or self.item.weight != Weight.RULE:
            return []
        sentences = self.sentences or [self._text]
        spellings = (names_in(sentence) for sentence in sentences if sounds_like_a_rule(sentence))
        return list(filter(None, spellings))


class WindowText:
    """The text of a window that could stand for what the person said. It is indexed only when it is searched."""

    def __init__(self, turn: Turn, enough: float = ENOUGH_IN_A_SUMMARY) -> None:
        self._enough = enough
        self._summaries = Passages()
        self._others = Passages()
        self._unindexed: dict[int, Block] = {}
        for block in turn.window.blocks():
            self._add(block)

    def follow(self, change: Change) -> None:
        for key in change.ended:
            if key in self._unindexed:
                del self._unindexed[key]
            elif key in self._summaries.blocks or key in self._others.blocks:
                self._summaries.remove(key)
                self._others.remove(key)
        for placed in change.added:
            self._add(placed.block)

    def _add(self, block: Block) -> None:
        if block.pinned or (block.kind in _REMINDING_KINDS and block.lane not in _DATA_LANES):
            self._unindexed[block.content.key] = block

    def look_for(self, message: Message, *, was_in_summary: bool = False) -> Entry:
        for block in self._unindexed.values():
            (self._summaries if block.kind == "summary" else self._others).add(block)
        self._unindexed.clear()
        if not message.terms and (summary := self._summary_that_quotes(message)):
            return Entry(item=message.item, fate="quoted", match=message.item.said.text, holder=summary)
        fate, match = self._best(message)
        if fate == "missing" and any(block.opaque for block in self._summaries.blocks.values()):
            return Entry(item=message.item, fate="unknown", was_in_summary=was_in_summary)
        if match is None:
            return Entry(item=message.item, fate=fate, was_in_summary=was_in_summary)
        return Entry(
            item=message.item,
            fate=fate,
            match=match.passage.text_for(message.terms),
            holder=None if fate == "missing" else match.passage.block,
            was_in_summary=was_in_summary,
        )

    def _summary_that_quotes(self, message: Message) -> Block | None:
        """For words such as "do it", which have no terms to be looked up by."""
        summaries = self._summaries
        return next((block for block in summaries.blocks.values() if summaries.quotes(block, message.bare)), None)

    def _best(self, message: Message) -> tuple[Fate, Match | None]:
        """What a summary holds of it, unless other text holds more."""
        fate, match = _fate_in(self._summaries, message, self._enough)
        if fate == "quoted" or not self._others.blocks:
            return fate, match
        other_fate, other_match = _fate_in(self._others, message, _ENOUGH_ELSEWHERE)
        if match is None or _CONCERN[other_fate] > _CONCERN[fate]:
            return other_fate, other_match
        return fate, match


def _fate_in(passages: Passages, message: Message, enough: float) -> tuple[Fate, Match | None]:
    match = passages.nearest(message.terms)
    if match is None:
        return "missing", None
    # Any "yes" or "B" in the text would pass for a quotation, so such an answer counts only beside its question.
    is_off_the_subject = message.needs_question and not _holds(match, message.terms, enough)
    if not is_off_the_subject and passages.quotes(match.passage.block, message.bare):
        return "quoted", match
    if not (_holds(match, message.terms, enough) or _holds_most_sentences(passages, message, enough)):
        return "missing", match
    # A summary that keeps the gist of a message may still drop the rule in it.
    if not all(_holds(passages.nearest(rule), rule, enough) for rule in message.rules):
        return "missing", match
    # A like rule about another table or library shares most of its words.
    if not all(_has_any(passages, match.passage.block, names) for names in message.names):
        return "missing", match
    return "reworded", match


def _has_any(passages: Passages, block: Block, names: list[str]) -> bool:
    return any(passages.mentions(block, name) for name in names)


def _holds(match: Match | None, terms: Terms, enough: float) -> bool:
    if match is None or match.is_by_chance or match.share < enough:
        return False
    if match.shared == 1:
        return match.share >= _ENOUGH_FOR_ONE_TERM
    return not _changes_a_figure(match, terms)


def _changes_a_figure(match: Match, terms: Terms) -> bool:
    """Everything is there but a number, and another stands in its place: 30 seconds have become 300."""
    if match.shared != len(terms) - 1:
        return False
    held = match.passage.terms
    (absent,) = set(terms) - held
    return absent.isdecimal() and any(term.isdecimal() and term not in terms for term in held)


def _holds_most_sentences(passages: Passages, message: Message, enough: float) -> bool:
    """A long message is spread over a summary, so no one passage holds much of it."""
    sentences = message.sentences.values()
    half = sum(map(len, sentences)) / 2
    held = lacking = 0
    for terms in sentences:
        if _holds(passages.nearest(terms), terms, enough):
            held += len(terms)
        else:
            lacking += len(terms)
        if held > half or lacking >= half:
            break
    return held > half
