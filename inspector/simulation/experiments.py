"""Many what-ifs side by side: every policy at one budget, and one policy at many budgets."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.report import Report
from inspector.analysis.summary import Summary
from inspector.assembly.policy import POLICIES, UNLIMITED
from inspector.assembly.what_if import WhatIf
from inspector.model.agents import agent_of

Simulate = Callable[[WhatIf], Report]

# Enough budgets to draw a curve. Each costs a replay.
_SWEEP_POINTS = 8
# A sweep goes down to a twentieth of its largest budget, below which little but protected content is left.
_SWEEP_SPAN = 20
# The smallest lossless budget is found to within a hundredth of itself.
_PRECISION = 100
# How fast a sweep looks upwards for the budget at which nothing is evicted.
_STEP_UP = 1.25
# An agent's window is a setting that somebody types, so those that are tried are round numbers.
_ROUND_WINDOW = 5_000
# An agent that compacts more often than this has hardly read its files again before it loses them.
_TURNS_PER_COMPACTION = 10

LEAST_SAVING = 0.005
"""In dollars. Less than half a cent cannot be shown."""


class Trial(Struct, frozen=True, kw_only=True):
    what_if: WhatIf
    summary: Summary
    needed: int | None
    """The budget that protected content needs, if this one is too small for it."""
    loses_rules: bool
    """System text or the task was evicted."""
    added_compactions: int = 0
    """Below 0 if there are fewer than in the recording."""
    is_settable: bool = True
    """False for a window that the recorded agent's settings do not accept."""

    @property
    def is_workable(self) -> bool:
        """Whether an agent could get its work done like this."""
        thrashes = self.added_compactions * _TURNS_PER_COMPACTION > self.summary.turns
        return self.is_settable and not (self.needed or self.loses_rules or thrashes)

    @property
    def loses_nothing(self) -> bool:
        return not (self.needed or self.loses_rules or self.summary.decisions_lost or self.summary.decisions_unknown)


def trial(simulate: Simulate, what_if: WhatIf) -> Trial:
    return trial_of(simulate(what_if), what_if)


def trial_of(report: Report, what_if: WhatIf) -> Trial:
    agent = agent_of(report.trace)
    budget = what_if.resolved().budget
    return Trial(
        what_if=what_if,
        summary=report.summary,
        needed=max((turn.needed for turn in report.turns if turn.needed), default=None),
        loses_rules=any(finding.code in ("system-evicted", "task-evicted") for finding in report.findings),
        added_compactions=sum(turn.compacted - turn.recorded.compacted for turn in report.turns),
        is_settable=agent is None or budget is None or budget >= agent.least_window,
    )


def compare(simulate: Simulate, what_if: WhatIf) -> Iterator[Trial]:
    """Every built-in policy with this what-if's budget and pins, after the what-if's own policy if that is another."""
    own = what_if.resolved()
    policies = [replace(policy, pin=own.pin, drop=own.drop) for policy in POLICIES.values()]
    if own.name not in POLICIES:
        policies.insert(0, own)
    for policy in policies:
        yield trial(simulate, replace(what_if.unpacked(), policy=policy, budget=own.budget, reserve=own.reserve))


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


def cheapest(trials: Sequence[Trial], recorded_cost: float | None) -> Trial | None:
    """The workable budget that saves most, and of equals the largest. None if none saves anything."""
    if recorded_cost is None:
        return None
    best = None
    least = recorded_cost
    for each in _largest_first(trials):
        cost = each.summary.cost_usd
        if each.is_workable and cost is not None and cost <= least - LEAST_SAVING:
            best = each
            least = cost
    return best


def tracks_decisions(trials: Sequence[Trial]) -> bool:
    """Whether any decision was followed out of a window. Otherwise losing none proves nothing."""
    return any(each.summary.decisions_tracked for each in trials)


def smallest_lossless(trials: Sequence[Trial]) -> int | None:
    """The smallest budget tried at and above which no decision is lost. None also if none was tracked."""
    if not tracks_decisions(trials):
        return None
    smallest = None
    for each in _largest_first(trials):
        if not each.loses_nothing:
            break
        smallest = each.what_if.budget
    return smallest


def _largest_first(trials: Sequence[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda each: -(each.what_if.budget or 0))


def _sweep_budgets(simulate: Simulate, what_if: WhatIf) -> list[int]:
    """Largest first, each the same share of the one before."""
    unlimited = simulate(replace(what_if, budget=UNLIMITED))
    if not unlimited.turns:
        return []
    largest = max(turn.tokens + turn.reserve for turn in unlimited.turns) or 1
    least_allowed = (what_if.resolved().reserve or 0) + 1
    # In the least of budgets nothing fits, and the replay says what protected content needs.
    protected = trial(simulate, replace(what_if, budget=least_allowed)).needed or 0
    smallest = max(protected, largest // _SWEEP_SPAN, least_allowed)
    agent = agent_of(unlimited.trace)
    if agent is None:
        # A policy may begin to make room before the window is full.
        while simulate(replace(what_if, budget=largest)).summary.overflow_turns > unlimited.summary.overflow_turns:
            largest = ceil(largest * _STEP_UP)
        return _evenly_spaced(min(smallest, largest), largest)
    # An agent compacts before its window is full, and can have no more than its model's.
    windows = [unlimited.budgets.of(turn.recorded) for turn in unlimited.turns]
    model_window = max(filter(None, windows), default=agent.window_for(largest))
    smallest = max(smallest, agent.least_window)
    largest = min(max(agent.window_for(largest), smallest), model_window)
    spaced = _evenly_spaced(min(smallest, largest), largest)
    rounded = {min(ceil(budget / _ROUND_WINDOW) * _ROUND_WINDOW, model_window) for budget in spaced}
    return sorted((budget for budget in rounded if budget >= least_allowed), reverse=True)


def _evenly_spaced(smallest: int, largest: int) -> list[int]:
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
