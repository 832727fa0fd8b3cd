"""`inspector.fit`: a request body in, and the same body within a budget out."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from inspector.api.fitting import cutting
from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.editing import edited
from inspector.api.fitting.folding import fold
from inspector.api.fitting.rules import for_requests, unapplied_fixes
from inspector.api.fitting.selection import Selection, select
from inspector.api.fitting.summaries import Summarize, summary_of
from inspector.api.room import budget_and_reserve
from inspector.assembly.policy import OVER_THE_CAP, Policy, load_policy
from inspector.errors import CannotFitError, InspectorError
from inspector.ingest.providers.dialects import ANTHROPIC
from inspector.model.blocks import Kind, Lane
from inspector.model.tokens import FRAMING
from inspector.model.turns import How


class Evicted(Struct, frozen=True, kw_only=True):
    """A block that was left out or cut."""

    message: int | None
    """Its index in the `messages` or `input` that were given. None for a tool, the system field and the summary."""
    lane: Lane
    kind: Kind
    text: str
    """All of it, even if only a part was lost."""
    tokens: int
    """How many were lost."""
    how: How
    reason: str


class FittedRequest(Struct, frozen=True, kw_only=True):
    request: dict[str, Any]
    """The very object that was given, if nothing had to change."""
    tokens: int
    evicted: list[Evicted]
    """In the order of the request."""
    unapplied: dict[str, str]
    """The policy's fixes that were not made, each with the reason and what to do."""


def fit(
    request: Mapping[str, Any],
    budget: int | None = None,
    reserve: int | None = None,
    policy: str | Path | Policy = "priority",
    summarize: Summarize | None = None,
    *,
    tokenizer: str | None = None,
) -> FittedRequest:
    """Fit an OpenAI Chat, Responses or Anthropic request into `budget` less `reserve`. The request is not changed.

    A policy file may supply the budget and the reserve. Raises `CannotFitError` if protected content is too big.
    """
    _check_types(policy, summarize, tokenizer)
    rules = load_policy(policy)
    budget, reserve = budget_and_reserve(rules, budget, reserve, caller="fit")
    room = budget - reserve
    folds = rules.order == "fold"
    rules = for_requests(rules, room, can_summarize=summarize is not None)

    body = Body(request, tokenizer)
    if rules.max_result:
        _cap_results(body, rules.max_result)
    selection = select(body, rules, room)
    if selection.needed is not None:
        raise CannotFitError(selection.needed + reserve, budget)

    slots = body.slots
    summary_text = None
    if summarize and selection.summary_room:
        summary = _summary(body, selection, summarize)
        summary_text = summary.text
        slots = [*slots, summary]
    evicted = [_evicted(slot, slot.how) for slot in slots if slot.how]
    any_moved = folds and fold(body)
    unapplied = unapplied_fixes(rules, is_anthropic=body.dialect is ANTHROPIC)
    fixes = [fix for fix in rules.fixes if fix not in unapplied]
    if evicted or any_moved or fixes:
        request = edited(body, summary_text, fixes)
    return FittedRequest(
        request=request if isinstance(request, dict) else dict(request),
        tokens=sum([slot.size for slot in slots]),
        evicted=evicted,
        unapplied=unapplied,
    )


def _check_types(policy: object, summarize: object, tokenizer: object) -> None:
    if not isinstance(policy, str | os.PathLike | Policy):
        raise InspectorError("policy must be a built-in policy's name or the path of a policy file")
    if summarize is not None and not callable(summarize):
        raise InspectorError("summarize must be a function from messages to text")
    if not isinstance(tokenizer, str | None):
        raise InspectorError("tokenizer must be a name")


def _cap_results(body: Body, limit: int) -> None:
    for slot in body.slots:
        if slot.size > limit + FRAMING and cutting.is_text_result(body, slot):
            cutting.cut(body, slot, limit + FRAMING, OVER_THE_CAP)


def _summary(body: Body, selection: Selection, summarize: Summarize) -> Slot:
    block = body.factory.summary(summary_of(body, selection.compactions, summarize))
    size = body.size_of(block)
    summary = Slot(block=block, section="system", message=0, whole_size=size, size=size)
    if size > selection.summary_room:
        cutting.cut(body, summary, selection.summary_room, "longer than the room for a summary")
    return summary


def _evicted(slot: Slot, how: How) -> Evicted:
    return Evicted(
        message=slot.message if slot.section == "messages" else None,
        lane=slot.block.lane,
        kind=slot.block.kind,
        text=slot.block.text,
        tokens=slot.whole_size - slot.size,
        how=how,
        reason=slot.reason,
    )
