"""R3's findings about what was forgotten."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding
from inspector.model.blocks import Placed
from inspector.model.turns import Turn

# A block is worth naming if it took more than this share of the window.
_CROWDING_SHARE = 0.1


class LostDecision(Struct, frozen=True, kw_only=True):
    outcome: DecisionOutcome
    crowded_by: Placed | None
    """The block that took most of the room."""


def decision_findings(outcomes: Sequence[DecisionOutcome]) -> Iterator[Finding[LostDecision]]:
    largest: dict[Turn, Placed | None] = {}
    for outcome in outcomes:
        if not outcome.is_lost:
            continue
        turn = outcome.turn
        if turn not in largest:
            largest[turn] = _took_most_room(turn)
        crowded_by = largest[turn]
        if crowded_by and crowded_by.block is outcome.eviction.block:
            crowded_by = None
        yield Finding(
            code="decision-lost",
            runbook="R3",
            severity="error",
            turns=(turn,),
            evidence=LostDecision(outcome=outcome, crowded_by=crowded_by),
            block=turn.summary.block if turn.summary else outcome.eviction.block,
        )


def _took_most_room(turn: Turn) -> Placed | None:
    """In what a compaction replaced, or else among what arrived and pushed other blocks out."""
    before = turn.parent or turn
    candidates = turn.change.added if turn.change.added and not turn.compacted else before.window
    largest = max(candidates, key=lambda placed: (_could_be_smaller(placed), placed.tokens), default=None)
    return largest if largest and largest.tokens > before.tokens * _CROWDING_SHARE else None


def _could_be_smaller(placed: Placed) -> bool:
    return placed.block.kind != "missing" and placed.block.lane not in ("system", "tools")


def compaction_findings(compactions: Sequence[Compaction]) -> Iterator[Finding[Any]]:
    """The evidence of each is the compactions that it is about."""
    if empty := tuple(each for each in compactions if each.near_empty):
        yield Finding(
            code="empty-summary",
            runbook="R3",
            severity="warning",
            turns=_turns(empty),
            evidence=empty,
            tokens=empty[0].replaced,
            block=empty[0].summary,
        )
    if nested := tuple(each for each in compactions if each.of_a_summary and each.turn.origin is None):
        yield Finding(
            code="summary-of-summary",
            runbook="R3",
            severity="info",
            turns=_turns(nested),
            evidence=nested,
            block=nested[0].summary,
        )
    if again := tuple(each for each in compactions if each.read_again):
        yield Finding(
            code="read-again",
            runbook="R3",
            severity="info",
            turns=_turns(again),
            evidence=again,
            tokens=sum(state.tokens for each in again for state in each.read_again),
        )


def _turns(compactions: Sequence[Compaction]) -> tuple[Turn, ...]:
    return tuple(compaction.turn for compaction in compactions)
