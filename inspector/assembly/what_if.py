"""A what-if: what to change before a recording is replayed."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from inspector.assembly.policy import AS_RECORDED, Policy


class WhatIf(Struct, frozen=True, kw_only=True):
    budget: int | None = None
    reserve: int | None = None
    policy: Policy | None = None
    fixes: tuple[str, ...] = ()
    max_result: int | None = None
    """Tool results are cut to this many tokens as they arrive."""

    @property
    def is_budgeted(self) -> bool:
        """Whether it says anything about the room, or about how room is made."""
        return self.budget is not None or self.reserve is not None or self.policy is not None

    @property
    def changes_anything(self) -> bool:
        return self.is_budgeted or bool(self.fixes) or self.max_result is not None

    def resolved(self) -> Policy:
        """The policy with all the rest of the what-if in it. The what-if's own figures outrank a policy file's."""
        policy = self.policy or AS_RECORDED
        return replace(
            policy,
            budget=self.budget or policy.budget,
            reserve=policy.reserve if self.reserve is None else self.reserve,
            fixes=tuple(dict.fromkeys(policy.fixes + self.fixes)),
            max_result=policy.max_result if self.max_result is None else self.max_result,
        )

    def unpacked(self) -> "WhatIf":
        """With a policy file's fixes and cap as its own, so that they can change without the policy."""
        whole = self.resolved()
        policy = replace(self.policy, fixes=(), max_result=None) if self.policy else None
        return replace(self, policy=policy, fixes=whole.fixes, max_result=whole.max_result)


class NoEffect(Struct, frozen=True, kw_only=True):
    """Why one part of a what-if left the recording as it was."""

    reason: Literal[
        "nothing-asked",
        "same-budget",  # `tokens` is the budget
        "below-trigger",  # `tokens` is the peak window
        "all-fits",  # `tokens` is the peak window
        "short-results",  # `tokens` is the largest result
        "no-results",
        "nothing-changes-early",
        "already-sorted",
        "no-breakpoints-to-set",
        "already-marked",
        "no-choice-of-lifetime",
        "same-lifetime",
    ]
    fix: str | None = None
    tokens: int | None = None
