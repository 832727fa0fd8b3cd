"""A what-if: what to change before a recording is replayed."""

from msgspec import Struct
from msgspec.structs import replace

from inspector.assembly.policy import POLICIES, Policy


class WhatIf(Struct, frozen=True, kw_only=True):
    budget: int | None = None
    reserve: int | None = None
    policy: Policy | None = None
    fixes: tuple[str, ...] = ()

    @property
    def is_budgeted(self) -> bool:
        """Whether windows go through the policy engine."""
        return self.budget is not None or self.reserve is not None or self.policy is not None

    @property
    def changes_anything(self) -> bool:
        return self.is_budgeted or bool(self.fixes)

    def resolved(self) -> Policy:
        """The policy with this budget and reserve in it."""
        policy = self.policy or POLICIES["priority"]
        reserve = policy.reserve if self.reserve is None else self.reserve
        return replace(policy, budget=self.budget or policy.budget, reserve=reserve)
