"""`inspector.fit`: a request body in, and the same body within a budget out."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inspector.api.fitting import cutting
from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.editing import edited
from inspector.api.fitting.selection import Selection, select
from inspector.api.fitting.summaries import Summarize, summary_of
from inspector.assembly.policy import OVER_THE_CAP, Action, Group, Policy, load_policy
from inspector.assembly.summary import ROOM_PER_SUMMARY_TOKEN
from inspector.errors import CannotFitError, InspectorError
from inspector.model.blocks import Kind, Lane
from inspector.model.tokens import FRAMING
from inspector.model.turns import How

# These move what changes from one request to the next, which one request does not show.
_FIXES_FOR_THE_CODE = ("move-volatile", "stable-first")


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
    budget = rules.budget if budget is None else budget
    reserve = (rules.reserve or 0) if reserve is None else reserve
    if type(budget) is not int or type(reserve) is not int or budget <= 0 or reserve < 0:
        raise InspectorError("fit needs a budget above 0 and a reserve of 0 or more, in whole tokens")
    room = budget - reserve
    rules = _for_requests(rules, room, can_summarize=summarize is not None)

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
        summary_text = summary.block.text if summary.cut_text is None else summary.cut_text
        slots = [*slots, summary]
    evicted = [_evicted(slot, slot.how) for slot in slots if slot.how]
    if evicted or rules.fixes:
        request = edited(body, summary_text, rules.fixes)
    return FittedRequest(
        request=request if isinstance(request, dict) else dict(request),
        tokens=sum([slot.size for slot in slots]),
        evicted=evicted,
    )


def _check_types(policy: object, summarize: object, tokenizer: object) -> None:
    if not isinstance(policy, str | os.PathLike | Policy):
        raise InspectorError("policy must be a built-in policy's name or the path of a policy file")
    if summarize is not None and not callable(summarize):
        raise InspectorError("summarize must be a function from messages to text")
    if not isinstance(tokenizer, str | None):
        raise InspectorError("tokenizer must be a name")


def _for_requests(policy: Policy, room: int, *, can_summarize: bool) -> Policy:
    """The policy as far as a provider's rules allow it."""
    for fix in policy.fixes:
        if fix in _FIXES_FOR_THE_CODE:
            raise InspectorError(
                f"fit cannot make the fix {fix}, since one request does not show what changes; "
                "make it where the prompt is written, and take it out of the policy's fixes"
            )
    if policy.order == "fold":
        raise InspectorError('fit reorders no text; fold the chunks where they are pasted, and set order = "arrival"')
    # The results that the model waits for are cut, because they cannot be left out.
    actions: dict[Group, Action] = {**policy.actions, "tool_output": "truncate"}
    if not can_summarize:
        actions = {group: "clear" if action == "compact" else action for group, action in actions.items()}
    compacts = "compact" in actions.values()
    return replace(
        policy,
        actions=actions,
        protect=("system", "task", "tools") if policy.naive else ("system", "task", *policy.protect),
        naive=False,
        order="arrival",
        # A request holds no scores.
        min_score=None,
        # The policy's figure is the simulator's guess. A real summary gets all that the engine allows.
        summary_tokens=max(room // ROOM_PER_SUMMARY_TOKEN, 0) if compacts else 0,
    )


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
