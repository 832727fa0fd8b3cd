"""Many what-ifs side by side: every policy at one budget, and one policy at many budgets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from inspector.analysis.report import Report, Summary
from inspector.assembly.policy import POLICIES
from inspector.assembly.what_if import WhatIf

Simulate = Callable[[WhatIf], Report]

_SWEEP_POINTS = 8
_UNLIMITED = 1 << 31


class Trial(NamedTuple):
    what_if: WhatIf
    summary: Summary
    needed: int | None
    """The budget that protected content needs, if this one is too small for it."""
    loses_rules: bool

    @property
    def loses_nothing(self) -> bool:
        return not (self.needed or self.loses_rules or self.summary.decisions_lost or self.summary.decisions_unknown)


def trial(simulate: Simulate, what_if: WhatIf) -> Trial:
    report = simulate(what_if)
    needed = max((turn.needed or 0 for turn in report.turns), default=0)
    return Trial(
        what_if,
        report.summary,
        needed or None,
        any(each.code in ("system-evicted", "task-evicted") for each in report.findings),
    )


def compare(simulate: Simulate, what_if: WhatIf) -> Iterator[Trial]:
    own = what_if.resolved()
    policies = [policy._replace(pin=own.pin, drop=own.drop) for policy in POLICIES.values()]
    for policy in policies if own.name in POLICIES else [own, *policies]:
        yield trial(simulate, what_if._replace(policy=policy, budget=own.budget, reserve=own.reserve))


def sweep(simulate: Simulate, what_if: WhatIf) -> Iterator[Trial]:
    """From the least that can fit to where nothing is evicted, then closing in on the least that loses nothing."""
    reserve = what_if.resolved().reserve or 0
    unlimited = simulate(what_if._replace(budget=_UNLIMITED))
    if not unlimited.turns:
        return
    top = max(turn.tokens + turn.reserve for turn in unlimited.turns) or 1
    bottom = min(max(trial(simulate, what_if._replace(budget=reserve + 1)).needed or 0, top // 20, reserve + 1), top)
    budgets = {round(bottom * (top / bottom) ** (step / (_SWEEP_POINTS - 1))) for step in range(_SWEEP_POINTS)}
    trials = []
    for budget in sorted(budgets, reverse=True):
        trials.append(trial(simulate, what_if._replace(budget=budget)))
        yield trials[-1]
    high = smallest_lossless(trials)
    low = max((budget for budget in budgets if high and budget < high), default=None)
    while high and low and high - low > max(high // 100, 1):
        middle = trial(simulate, what_if._replace(budget=(low + high) // 2))
        if middle.loses_nothing:
            high = (low + high) // 2
            yield middle
        else:
            low = (low + high) // 2


def smallest_lossless(trials: Sequence[Trial]) -> int | None:
    """The smallest budget tried at and above which no decision is lost."""
    smallest = None
    for each in sorted(trials, key=lambda each: -(each.what_if.budget or 0)):
        if not each.loses_nothing:
            break
        smallest = each.what_if.budget
    return smallest
