"""The budget and the reserve of `fit` and `assemble`."""

import sys
from numbers import Real

from inspector.assembly.policy import Policy
from inspector.errors import InspectorError


def budget_and_reserve(policy: Policy, budget: float | None, reserve: float | None, *, caller: str) -> tuple[int, int]:
    """The caller's outrank the policy's. A share of a window, such as `0.8 * 8192`, is rounded down."""
    budget = policy.budget if budget is None else budget
    reserve = (policy.reserve or 0) if reserve is None else reserve
    are_numbers = all(isinstance(each, Real) and not isinstance(each, bool) for each in (budget, reserve))
    if budget is None or not are_numbers or not (budget >= 1 and reserve >= 0):
        raise InspectorError(f"{caller} needs a budget above 0 and a reserve of 0 or more, in tokens")
    return int(min(budget, sys.maxsize)), int(min(reserve, sys.maxsize))
