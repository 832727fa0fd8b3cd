"""Following each decision out of the window: kept, reworded, lost, or behind a summary that cannot be read."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from inspector.analysis.memory.statements import statements_in
from inspector.analysis.memory.wording import NAME, SENTENCE_END, closest_passage, key_terms, prohibits, squeezed, stems
from inspector.model.blocks import Block
from inspector.model.trace import Eviction, Thread, Turn

Fate = Literal["kept", "reworded", "weakened", "lost", "unknown", "superseded"]

_REVERSAL = re.compile(
    r"\b(?:instead|changed my mind|change of plan|scratch that|no longer|after all|on second thought|go ahead and"
    r"|(?:switch|mov)(?:e|ing|ed)? (?:to|from)|you (?:can|may) now|(?:fine|ok|okay|allowed) now"
    r"|forget (?:that|about|what))\b"
    r"|^actually,? (?:let|use|we|go|don|do not|make|you can)",
    re.IGNORECASE,
)
# These take back whatever was decided last, without naming it.
_TAKES_BACK = re.compile(
    r"\binstead\b(?! of)|scratch that|changed my mind|change of plan|on second thought", re.IGNORECASE
)
_SPOKEN = ("prompt", "reply", "text")
# How many lost decisions a new summary or note is searched for.
_REMEMBERED = 50


@dataclass(slots=True, eq=False)
class Departure:
    """A decision whose block left the window at `turn`."""

    text: str
    block: Block
    turn: Turn
    eviction: Eviction
    fate: Fate
    passage: str = ""
    """What stands for it now."""

    @property
    def is_lost(self) -> bool:
        return self.fate in ("lost", "weakened")


class _Ruling(NamedTuple):
    sentence: str
    stems: set[str]
    reverses: bool

    def overturns(self, decision: str, follows_it: bool) -> bool:
        terms, own = key_terms(decision), key_terms(self.sentence)
        shared = terms.keys() & self.stems
        if squeezed(self.sentence) == squeezed(decision):
            return False
        same_name = any(terms[term] == NAME for term in shared)
        if self.reverses:
            return (
                same_name
                or len(shared) * 3 >= len(terms)
                or (follows_it and _TAKES_BACK.search(self.sentence) is not None)
            )
        # Another choice for the same purpose: "use X for the ledger", then "use Y for the ledger".
        dropped = terms.keys() - shared
        swaps_one = dropped and own.keys() - shared and sum(not term.isdecimal() for term in dropped) <= 1
        return bool(shared and swaps_one) and not same_name and not prohibits(decision)


def is_speech(block: Block) -> bool:
    return block.kind in _SPOKEN and block.lane in ("history", "task")


def _is_note(block: Block) -> bool:
    return block.kind == "summary" or block.lane in ("memory", "scratchpad", "system") or block.pinned


class DecisionTracker:
    """Blocks are read for decisions only when they leave, so a session with no evictions costs nothing."""

    def __init__(self) -> None:
        self.departures: list[Departure] = []
        self._carried: dict[tuple[Thread, int], list[tuple[str, Block]]] = {}
        self._lost: dict[Thread, dict[str, Departure]] = {}
        self._statements: dict[Block, list[str]] = {}
        self._known_rulings: dict[Block, list[_Ruling]] = {}

    def add(self, turn: Turn) -> None:
        if lost := self._lost.get(turn.thread):
            self._look_for_return(turn, lost)
        leaving = {
            text: (origin, eviction)
            for eviction in turn.evicted
            if eviction.for_space or turn.compacted
            for text, origin in self._held_by(turn.thread, eviction.block)
        }
        if leaving:
            self._judge(turn, leaving)

    def _said_in(self, block: Block) -> list[str]:
        if block not in self._statements:
            self._statements[block] = statements_in(block) if is_speech(block) else []
        return self._statements[block]

    def _held_by(self, thread: Thread, block: Block) -> list[tuple[str, Block]]:
        carried = self._carried.pop((thread, block.key), []) if self._carried else []
        return carried + [(text, block) for text in self._said_in(block)] if block.kind in _SPOKEN else carried

    def _judge(self, turn: Turn, leaving: dict[str, tuple[Block, Eviction]]) -> None:
        # Notes come first, because they are the likeliest to hold it and to last.
        window = [
            block
            for block in turn.window.blocks()
            if block.text and (_is_note(block) or is_speech(block) or block.kind == "call")
        ]
        window.sort(key=lambda block: not _is_note(block))
        spoken = [block for block in window if self._rulings(block)]
        unreadable = turn.has_unreadable_summary
        left = [eviction.block for eviction in turn.evicted if is_speech(eviction.block)]
        for text, (origin, eviction) in leaving.items():
            later = left[left.index(eviction.block) + 1 :] if eviction.block in left else left
            departure = Departure(text, origin, turn, eviction, "unknown" if unreadable else "lost")
            rulings = [ruling for block in (*later, *spoken) for ruling in self._rulings(block)]
            if any(
                ruling.overturns(text, follows_it=not at and not prohibits(text)) for at, ruling in enumerate(rulings)
            ):
                departure.fate = "superseded"
            else:
                self._find(departure, window, turn.thread)
            lost = self._lost.setdefault(turn.thread, {})
            if not (departure.is_lost and text in lost):
                self.departures.append(departure)
            if departure.is_lost:
                lost.setdefault(text, departure)
                if len(lost) > _REMEMBERED:
                    del lost[next(iter(lost))]

    def _find(self, departure: Departure, blocks: list[Block], thread: Thread) -> None:
        text = departure.text
        exact, anchor = squeezed(text).rstrip(".!"), max(text.lower().split(), key=len).strip(".,!")
        holder = next(
            (block for block in blocks if anchor in block.text.lower() and exact in squeezed(block.text)), None
        )
        if holder:
            departure.fate, departure.passage = "kept", text
        for block in () if holder else blocks:
            # Outside a note, only another statement of it counts: a passing mention does not bind the model.
            restated = block.text if _is_note(block) else "\n".join(self._said_in(block))
            if restated and block.kind != "thinking" and (passage := closest_passage(text, restated)):
                if not passage.weakened:
                    holder, departure.fate, departure.passage = block, "reworded", passage.text
                    break
                if block.kind == "summary":
                    departure.fate, departure.passage = "weakened", passage.text
        # A restatement is followed in its own right when its turn comes.
        if holder and not (self._said_in(holder) and not _is_note(holder)):
            self._carried.setdefault((thread, holder.key), []).append((text, departure.block))

    def _rulings(self, block: Block) -> list[_Ruling]:
        """The sentences of a block that could overturn an earlier decision."""
        if block not in self._known_rulings:
            said = self._said_in(block)
            reverses = is_speech(block) and (said or block.kind != "reply") and _REVERSAL.search(block.text, 0, 4000)
            sentences = (
                [each for each in SENTENCE_END.split(block.text[:4000]) if _REVERSAL.search(each) and each[-1] != "?"]
                if reverses
                else []
            )
            self._known_rulings[block] = [
                _Ruling(each, stems(each), each in sentences) for each in dict.fromkeys(sentences + said)
            ]
        return self._known_rulings[block]

    def _look_for_return(self, turn: Turn, lost: dict[str, Departure]) -> None:
        notes = [
            block
            for _, block, _ in turn.change.added
            if block.kind == "summary" or block.lane == "memory" or block.pinned
        ]
        for text, departure in list(lost.items()) if notes else ():
            self._find(departure, notes, turn.thread)
            if not departure.is_lost:
                del lost[text]
