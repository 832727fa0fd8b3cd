"""R3's findings about what was forgotten."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Entry, by_concern
from inspector.analysis.decisions.instruction_files import LeftFile
from inspector.analysis.decisions.ledger import Cut
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding
from inspector.model.blocks import Placed
from inspector.model.tokens import estimate
from inspector.model.turns import Turn

# A block is worth naming if it took more than this share of the window.
_CROWDING_SHARE = 0.1
# Most standing instructions do not sound like rules, so among this many remarks there is likely one.
_SEVERAL = 3


class LostDecision(Struct, frozen=True, kw_only=True):
    outcome: DecisionOutcome
    crowded_by: Placed | None
    """The block that took most of the room."""


class Loss(Struct, frozen=True, kw_only=True):
    cut: Cut
    entries: tuple[Entry, ...]
    """What most sounds like a rule comes first."""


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
    if collapsed := tuple(each for each in compactions if each.collapsed):
        yield Finding(
            code="collapsed-summary",
            runbook="R3",
            severity="warning",
            turns=_turns(collapsed),
            evidence=collapsed,
            block=collapsed[0].summary,
        )


def said_findings(cuts: Sequence[Cut], outcomes: Sequence[DecisionOutcome]) -> Iterator[Finding[tuple[Loss, ...]]]:
    """A first summary rightly drops requests that have been met, so there only what sounds like a rule is told."""
    # A lost decision has a finding of its own, and one that was overturned is no loss.
    told = {each.block.text.strip() for each in outcomes if each.is_lost or each.fate == "superseded"}
    second_hand = []
    first_hand = []
    for cut in cuts:
        missing = by_concern(entry for entry in cut.judged if entry.fate == "missing")
        forgotten = [each for each in missing if each.was_in_summary and each.weight > Weight.CHATTER]
        if forgotten and cut.turn.summary:
            second_hand.append(Loss(cut=cut, entries=tuple(forgotten)))
            missing = [each for each in missing if not each.was_in_summary]
        if rules := [each for each in missing if each.weight == Weight.RULE and each.said.text not in told]:
            first_hand.append(Loss(cut=cut, entries=tuple(rules)))
    if second_hand:
        yield _loss_finding("summary-forgot", second_hand)
    if first_hand:
        yield _loss_finding("said-missing", first_hand)


def _loss_finding(code: str, losses: Sequence[Loss]) -> Finding[tuple[Loss, ...]]:
    has_rule = any(loss.entries[0].weight == Weight.RULE for loss in losses)
    is_many = any(len(loss.entries) >= _SEVERAL for loss in losses)
    summary = losses[0].cut.turn.summary
    return Finding(
        code=code,
        runbook="R3",
        severity="warning" if has_rule or is_many else "info",
        turns=tuple(loss.cut.turn for loss in losses),
        evidence=tuple(losses),
        tokens=sum(estimate(entry.said.text) for loss in losses for entry in loss.entries),
        block=summary.block if summary else None,
    )


def file_findings(left: Sequence[LeftFile]) -> Iterator[Finding[LeftFile]]:
    """One for each file, about the first time that it left."""
    by_path: dict[str, list[LeftFile]] = {}
    for each in left:
        by_path.setdefault(each.path, []).append(each)
    for times in by_path.values():
        yield Finding(
            code="instructions-left",
            runbook="R3",
            severity="warning",
            turns=tuple(each.turn for each in times),
            evidence=times[0],
            block=times[0].eviction.block,
        )


def _turns(compactions: Sequence[Compaction]) -> tuple[Turn, ...]:
    return tuple(compaction.turn for compaction in compactions)
