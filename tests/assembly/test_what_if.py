import pytest

from inspector.assembly.policy import Policy
from inspector.assembly.what_if import WhatIf

OWN = Policy(name="own", budget=900, reserve=90)


@pytest.mark.parametrize(
    ("what_if", "expected"),
    [
        (WhatIf(), ("as-recorded", None, None)),
        (WhatIf(policy=OWN), ("own", 900, 90)),
        (WhatIf(policy=OWN, budget=500, reserve=0), ("own", 500, 0)),
    ],
)
def test_a_given_budget_and_reserve_win_over_the_policys(what_if, expected):
    policy = what_if.resolved()
    assert (policy.name, policy.budget, policy.reserve) == expected


def test_a_fix_alone_changes_something_without_the_engine():
    assert not WhatIf().changes_anything
    assert WhatIf(fixes=("ttl-1h",)).changes_anything
    assert not WhatIf(fixes=("ttl-1h",)).is_budgeted
    assert WhatIf(reserve=0).is_budgeted
