"""Following each decision out of the window: kept, reworded, lost, or behind a summary that cannot be read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.decisions.rulings import Ruling, rulings_in
from inspector.analysis.decisions.similarity import closest_passage, prohibits, squeezed
from inspector.analysis.decisions.statements import is_speech, statements_in
from inspector.model.blocks import Block
from inspector.model.turns import Eviction, Thread, Turn

Fate = Literal["kept", "reworded", "weakened", "lost", "unknown", "superseded"]

# How many lost decisions a new summary or note is searched for.
_REMEMBERED = 50


class DecisionOutcome(Struct, frozen=True, kw_only=True, eq=False):
    """What became of a decision whose block left the window at `turn`."""

    text: str
    block: Block
    """Where it was first said."""
    turn: Turn
    eviction: Eviction
    fate: Fate
    passage: str = ""
    """What stands for it now."""

    @property
    def is_lost(self) -> bool:
        return self.fate in ("lost", "weakened")


def _is_note(block: Block) -> bool:
    """Whether the block is there to remind the model."""
    return block.kind == "summary" or block.lane in ("memory", "scratchpad", "system") or block.pinned


class DecisionTracker:
    """Blocks are read for decisions only when they leave, so a session with no evictions costs nothing."""

    def __init__(self) -> None:
        self.outcomes: list[DecisionOutcome] = []
        self._carried: dict[tuple[Thread, int], list[tuple[str, Block]]] = {}
        """The decisions that a summary or note now holds, by its content key, each with where it was first said."""
        self._lost: dict[Thread, dict[str, int]] = {}
        """Each lost decision's place in `outcomes`."""
        self._statements: dict[tuple[int, str], list[str]] = {}
        self._rulings: dict[tuple[int, str], list[Ruling]] = {}

    def add(self, turn: Turn) -> None:
        if lost := self._lost.get(turn.thread):
            self._look_for_return(turn, lost)
        if not turn.evicted:
            return
        unread_fate: Fate = "unknown" if turn.has_unreadable_summary else "lost"
        leaving = {
            text: DecisionOutcome(text=text, block=said_in, turn=turn, eviction=eviction, fate=unread_fate)
            for eviction in turn.evicted
            if eviction.for_space or turn.compacted
            for text, said_in in self._held_by(turn.thread, eviction.block)
        }
        if leaving:
            self._judge(turn, list(leaving.values()))

    def _statements_in(self, block: Block) -> list[str]:
        if not is_speech(block):
            return []
        key = block.content.key, block.kind
        if key not in self._statements:
            self._statements[key] = statements_in(block)
        return self._statements[key]

    def _rulings_in(self, block: Block) -> list[Ruling]:
        if not is_speech(block):
            return []
        key = block.content.key, block.kind
        if key not in self._rulings:
            self._rulings[key] = rulings_in(block, self._statements_in(block))
        return self._rulings[key]

    def _held_by(self, thread: Thread, block: Block) -> list[tuple[str, Block]]:
        carried = self._carried.pop((thread, block.content.key), []) if self._carried else []
        return carried + [(text, block) for text in self._statements_in(block)]

    def _judge(self, turn: Turn, leaving: list[DecisionOutcome]) -> None:
        window = [block for block in turn.window.blocks() if _could_hold_a_decision(block)]
        # Notes come first, because they are the likeliest to hold it and to last.
        window.sort(key=lambda block: not _is_note(block))
        rulings_in_window = [ruling for block in window for ruling in self._rulings_in(block)]
        left = [eviction.block for eviction in turn.evicted if is_speech(eviction.block)]
        for outcome in leaving:
            holder = outcome.eviction.block
            said_later = left[left.index(holder) + 1 :] if holder in left else left
            rulings = [ruling for block in said_later for ruling in self._rulings_in(block)]
            if _is_overturned(outcome.text, rulings + rulings_in_window):
                self._record(replace(outcome, fate="superseded"))
            else:
                self._record(self._look_in(window, outcome))

    def _record(self, outcome: DecisionOutcome) -> None:
        if outcome.is_lost:
            lost = self._lost.setdefault(outcome.turn.thread, {})
            if outcome.text in lost:
                return
            lost[outcome.text] = len(self.outcomes)
            if len(lost) > _REMEMBERED:
                del lost[next(iter(lost))]
        self.outcomes.append(outcome)

    def _look_in(self, blocks: list[Block], outcome: DecisionOutcome) -> DecisionOutcome:
        """The outcome, given what these blocks hold of the decision."""
        if holder := _word_for_word(outcome.text, blocks):
            self._follow_into(holder, outcome)
            return replace(outcome, fate="kept", passage=outcome.text)
        for block in blocks:
            # Outside a note, only another statement of it counts: a passing mention does not bind the model.
            restated = block.text if _is_note(block) else "\n".join(self._statements_in(block))
            if not restated or block.kind == "thinking":
                continue
            passage = closest_passage(outcome.text, restated)
            if passage and not passage.weakened:
                self._follow_into(block, outcome)
                return replace(outcome, fate="reworded", passage=passage.text)
            if passage and block.kind == "summary":
                outcome = replace(outcome, fate="weakened", passage=passage.text)
        return outcome

    def _follow_into(self, holder: Block, outcome: DecisionOutcome) -> None:
        # A restatement is followed in its own right when its turn comes.
        if _is_note(holder) or not self._statements_in(holder):
            self._carried.setdefault((outcome.turn.thread, holder.key), []).append((outcome.text, outcome.block))

    def _look_for_return(self, turn: Turn, lost: dict[str, int]) -> None:
        """A later summary or note may bring a lost decision back."""
        added = (placed.block for placed in turn.change.added)
        notes = [block for block in added if block.kind == "summary" or block.lane == "memory" or block.pinned]
        if not notes:
            return
        for text, place in list(lost.items()):
            self.outcomes[place] = self._look_in(notes, self.outcomes[place])
            if not self.outcomes[place].is_lost:
                del lost[text]


def _could_hold_a_decision(block: Block) -> bool:
    return bool(block.text) and (_is_note(block) or is_speech(block) or block.kind == "call")


def _is_overturned(decision: str, rulings: Sequence[Ruling]) -> bool:
    # "Do this instead" takes back the choice just before it, but never a prohibition.
    can_be_taken_back = not prohibits(decision)
    return any(
        ruling.overturns(decision, follows_it=place == 0 and can_be_taken_back) for place, ruling in enumerate(rulings)
    )


def _word_for_word(decision: str, blocks: Sequence[Block]) -> Block | None:
    exact = squeezed(decision).rstrip(".!")
    longest_word = max(decision.lower().split(), key=len).strip(".,!")
    for block in blocks:
        if longest_word in block.text.lower() and exact in squeezed(block.text):
            return block
    return None
