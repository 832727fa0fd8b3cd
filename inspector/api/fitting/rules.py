"""A simulator's policy as far as it can be applied to one request, and what is said of the rest."""

import logging
from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace

from inspector.assembly.policy import Action, Group, Policy
from inspector.assembly.summary import ROOM_PER_SUMMARY_TOKEN

# These move what changes from one request to the next, which one request does not show.
_FOR_THE_CODE = {
    "move-volatile": "one request does not show which text changes; put that text last where the prompt is written",
    "stable-first": "one request does not show which chunks change; send them with the question, after the history",
}
_WITHOUT_ANTHROPIC = {"add-breakpoints": "it marks only an Anthropic request; set the marks where the request is made"}


def for_requests(policy: Policy, room: int, *, can_summarize: bool) -> Policy:
    """The policy as far as a provider's rules allow it."""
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
        # The policy's figure is the simulator's guess. A real summary gets all that the engine allows.
        summary_tokens=max(room // ROOM_PER_SUMMARY_TOKEN, 0) if compacts else 0,
    )


def unapplied_fixes(policy: Policy, *, is_anthropic: bool) -> dict[str, str]:
    """Why each cannot be made, and what to do. Each is also logged, since a caller may never look at the result."""
    reasons: Mapping[str, str] = _FOR_THE_CODE if is_anthropic else _FOR_THE_CODE | _WITHOUT_ANTHROPIC
    unapplied = {fix: reasons[fix] for fix in policy.fixes if fix in reasons}
    for fix, reason in unapplied.items():
        _log_once(fix, reason)
    return unapplied


@cache
def _log_once(fix: str, reason: str) -> None:
    logging.getLogger("inspector").warning("inspector.fit did not make the fix %s: %s", fix, reason)
