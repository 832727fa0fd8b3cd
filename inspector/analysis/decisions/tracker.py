"""Following each decision out of the window: kept, reworded, lost, or behind a summary that cannot be read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.decisions.restatements import Quotations, Restatement
from inspector.analysis.decisions.rulings import Ruling, Rulings, rulings_in
from inspector.analysis.decisions.similarity import squeezed
from inspector.analysis.decisions.statements import is_speech, statements_in
from inspector.analysis.protocol import Setup
from inspector.model.blocks import Block
from inspector.model.turns import Eviction, Thread, Turn

Fate = Literal["kept", "reworded", "weakened", "lost", "unknown", "superseded"]

# How many lost decisions a new summary or note is searched for.
_REMEMBERED = 50
# A pasted plan is known by its first few words, which are the client's.
_PLAN_OPENING = 25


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


class _Holders(NamedTuple):
    quotations: Quotations
    restatements: list[Restatement]


def _is_note(block: Block) -> bool:
    """Whether the block is there to remind the model."""
    return block.kind == "summary" or block.lane in ("memory", "scratchpad", "system") or block.pinned


class DecisionTracker:
    """Blocks are read for decisions only when they leave, so a session with no evictions costs nothing."""

    def __init__(self, setup: Setup) -> None:
        self.outcomes: list[DecisionOutcome] = []
        self._carried: dict[tuple[Thread, int], list[tuple[str, Block]]] = {}
        """The decisions that a summary or note now holds, by its content key, each with where it was first said."""
        self._lost: dict[Thread, dict[str, int]] = {}
        """Each lost decision's place in `outcomes`."""
        self._statements = setup.statements
        self._is_plan: dict[int, bool] = {}
        self._rulings: dict[tuple[int, str], Sequence[Ruling]] = {}
        self._squeeze = cache(squeezed)
        self._plans: set[str] = set()

    def add(self, turn: Turn) -> None:
        if turn.said:
            self._plans.update(said.text[:_PLAN_OPENING] for said in turn.said if said.is_plan)
        if lost := self._lost.get(turn.thread):
            self._look_for_return(turn, lost)
        if not turn.evicted:
            return
        unread_fate: Fate = "unknown" if turn.has_unreadable_summary else "lost"
        leaving: dict[str, DecisionOutcome] = {}
        for eviction in turn.evicted:
            may_hold_one = self._carried or is_speech(eviction.block)
            if may_hold_one and (eviction.for_space or turn.compacted):
                for text, block in self._held_by(turn.thread, eviction.block):
                    leaving[text] = DecisionOutcome(
                        text=text, block=block, turn=turn, eviction=eviction, fate=unread_fate
                    )
        if leaving:
            self._judge(turn, list(leaving.values()))

    def _statements_in(self, block: Block) -> tuple[str, ...]:
        if not is_speech(block):
            return ()
        key = block.content.key, block.kind
        statements = self._statements.get(key)
        if statements is None:
            statements = self._statements[key] = tuple(statements_in(block))
        return () if statements and self._holds_a_plan(block) else statements

    def _holds_a_plan(self, block: Block) -> bool:
        if block.key not in self._is_plan:
            self._is_plan[block.key] = any(opening in block.text for opening in self._plans)
        return self._is_plan[block.key]

    def _rulings_in(self, block: Block) -> Sequence[Ruling]:
        if not is_speech(block):
            return ()
        key = block.content.key, block.kind
        if key not in self._rulings:
            self._rulings[key] = rulings_in(block, self._statements_in(block))
        return self._rulings[key]

    def _held_by(self, thread: Thread, block: Block) -> list[tuple[str, Block]]:
        held = self._carried.pop((thread, block.content.key), []) if self._carried else []
        for text in self._statements_in(block):
            held.append((text, block))
        return held

    def _judge(self, turn: Turn, leaving: list[DecisionOutcome]) -> None:
        window = _possible_holders(turn.window.blocks())
        rulings = Rulings()
        # For each block that left, the place among the rulings where those that were said after it begin.
        later_from: dict[Block, int] = {}
        for eviction in turn.evicted:
            rulings.extend(self._rulings_in(eviction.block))
            if is_speech(eviction.block):
                later_from[eviction.block] = len(rulings)
        for block in window:
            if found := self._rulings_in(block):
                rulings.extend(found)
        holders = self._holders(window)
        for outcome in leaving:
            if rulings.overturn(outcome.text, start=later_from.get(outcome.eviction.block, 0)):
                self._record(replace(outcome, fate="superseded"))
            else:
                self._record(self._look_in(holders, outcome))

    def _holders(self, blocks: list[Block]) -> _Holders:
        notes = [block for block in blocks if _is_note(block) and block.kind != "thinking"]
        restatements = [Restatement(block, block.text) for block in notes]
        # Outside a note, only another statement of it counts: a passing mention does not bind the model.
        if stating := [block for block in blocks if not _is_note(block) and self._statements_in(block)]:
            statements = (statement for block in stating for statement in self._statements_in(block))
            restatements.append(Restatement(stating[0], "\n-\n".join(statements)))
        return _Holders(Quotations(blocks, self._squeeze), restatements)

    def _record(self, outcome: DecisionOutcome) -> None:
        if outcome.is_lost:
            lost = self._lost.setdefault(outcome.turn.thread, {})
            if outcome.text in lost:
                return
            lost[outcome.text] = len(self.outcomes)
            if len(lost) > _REMEMBERED:
                del lost[next(iter(lost))]
        self.outcomes.append(outcome)

    def _look_in(self, holders: _Holders, outcome: DecisionOutcome) -> DecisionOutcome:
        """The outcome, given what these blocks hold of the decision."""
        if holder := holders.quotations.holder_of(outcome.text):
            self._follow_into(holder, outcome)
            return replace(outcome, fate="kept", passage=outcome.text)
        for restatement in holders.restatements:
            block = restatement.block
            rewording = restatement.closest(outcome.text)
            if rewording and not rewording.weakened:
                self._follow_into(block, outcome)
                return replace(outcome, fate="reworded", passage=rewording.text)
            if rewording and block.kind == "summary":
                outcome = replace(outcome, fate="weakened", passage=rewording.text)
        return outcome

    def _follow_into(self, holder: Block, outcome: DecisionOutcome) -> None:
        # A restatement is followed in its own right when its turn comes.
        if _is_note(holder) or not self._statements_in(holder):
            self._carried.setdefault((outcome.turn.thread, holder.key), []).append((outcome.text, outcome.block))

    def _look_for_return(self, turn: Turn, lost: dict[str, int]) -> None:
        """A later summary or note may bring a lost decision back."""
        notes = []
        for placed in turn.change.added:
            block = placed.block
            if block.kind == "summary" or block.lane == "memory" or block.pinned:
                notes.append(block)
        if not notes:
            return
        holders = self._holders(notes)
        for text, place in list(lost.items()):
            self.outcomes[place] = self._look_in(holders, self.outcomes[place])
            if not self.outcomes[place].is_lost:
                del lost[text]


def _possible_holders(blocks: list[Block]) -> list[Block]:
    """Notes come first, because they are the likeliest to hold a decision and to last."""
    notes = []
    others = []
    for block in blocks:
        if not block.content.text:
            continue
        if _is_note(block):
            notes.append(block)
        elif block.kind == "call" or is_speech(block):
            others.append(block)
    return notes + others
