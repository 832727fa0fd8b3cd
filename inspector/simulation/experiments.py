"""Many what-ifs side by side: every policy at one budget, and one policy at many budgets."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.report import Report
from inspector.analysis.summary import Summary
from inspector.assembly.policy import POLICIES
from inspector.assembly.what_if import WhatIf

Simulate = Callable[[WhatIf], Report]

# Enough budgets to draw a curve. Each costs a replay.
_SWEEP_POINTS = 8
# A sweep goes down to a twentieth of its largest budget, below which little but protected content is left.
_SWEEP_SPAN = 20
# The smallest lossless budget is found to within a hundredth of itself.
_PRECISION = 100
# Larger than any window.
_UNLIMITED = 1 << 31


class Trial(Struct, frozen=True, kw_only=True):
    what_if: WhatIf
    summary: Summary
    needed: int | None
    """The budget that protected content needs, if this one is too small for it."""
    loses_rules: bool
    """System text or the task was evicted."""

    @property
    def loses_nothing(self) -> bool:
        return not (self.needed or self.loses_rules or self.summary.decisions_lost or self.summary.decisions_unknown)


def trial(simulate: Simulate, what_if: WhatIf) -> Trial:
    report = simulate(what_if)
    return Trial(
        what_if=what_if,
        summary=report.summary,
        needed=max((turn.needed for turn in report.turns if turn.needed), default=None),
        loses_rules=any(finding.code in ("system-evicted", "task-evicted") for finding in report.findings),
    )


def compare(simulate: Simulate, what_if: WhatIf) -> Iterator[Trial]:
    """Every built-in policy with this what-if's budget and pins, after the what-if's own policy if that is another."""
    own = what_if.resolved()
    policies = [replace(policy, pin=own.pin, drop=own.drop) for policy in POLICIES.values()]
    if own.name not in POLICIES:
        policies.insert(0, own)
    for policy in policies:
        yield trial(simulate, replace(what_if, policy=policy, budget=own.budget, reserve=own.reserve))


def sweep(simulate: Simulate, what_if: WhatIf) -> Iterator[Trial]:
    """From where nothing is evicted down to the least that can fit, then closing in on the least that loses nothing."""
    budgets = _sweep_budgets(simulate, what_if)
    trials = []
    for budget in budgets:
        trials.append(trial(simulate, replace(what_if, budget=budget)))
        yield trials[-1]
    lossless = smallest_lossless(trials)
    if lossless is None:
        return
    lossy = max((budget for budget in budgets if budget < lossless), default=None)
    if lossy is not None:
        yield from _close_in(simulate, what_if, lossy, lossless)


def tracks_decisions(trials: Sequence[Trial]) -> bool:
    """Whether any decision was followed out of a window. Otherwise losing none proves nothing."""
    return any(each.summary.decisions_tracked for each in trials)


def smallest_lossless(trials: Sequence[Trial]) -> int | None:
    """The smallest budget tried at and above which no decision is lost. None also if none was tracked."""
    if not tracks_decisions(trials):
        return None
    smallest = None
    for each in sorted(trials, key=lambda each: -(each.what_if.budget or 0)):
        if not each.loses_nothing:
            break
        smallest = each.what_if.budget
    return smallest


def _sweep_budgets(simulate: Simulate, what_if: WhatIf) -> list[int]:
    """Largest first, each the same share of the one before."""
    unlimited = simulate(replace(what_if, budget=_UNLIMITED))
    if not unlimited.turns:
        return []
    largest = max(turn.tokens + turn.reserve for turn in unlimited.turns) or 1
    least_allowed = (what_if.resolved().reserve or 0) + 1
    protected = trial(simulate, replace(what_if, budget=least_allowed)).needed or 0
    smallest = min(max(protected, largest // _SWEEP_SPAN, least_allowed), largest)
    ratio = largest / smallest
    budgets = {round(smallest * ratio ** (step / (_SWEEP_POINTS - 1))) for step in range(_SWEEP_POINTS)}
    return sorted(budgets, reverse=True)


def _close_in(simulate: Simulate, what_if: WhatIf, lossy: int, lossless: int) -> Iterator[Trial]:
    """Halve the gap between two budgets again and again. Yields the trials that lose nothing."""
    while lossless - lossy > max(lossless // _PRECISION, 1):
        budget = (lossy + lossless) // 2
        middle = trial(simulate, replace(what_if, budget=budget))
        if middle.loses_nothing:
            lossless = budget
            yield middle
        else:
            lossy = budget
