"""Working out a recording's savings. It needs only frozen values, so any thread may do it."""

from __future__ import annotations

from collections.abc import Callable

from inspector.analysis.report import Report
from inspector.assembly.what_if import WhatIf
from inspector.model.agents import agent_of
from inspector.session.what_if_run import WhatIfRun, Workbench
from inspector.simulation.gains import GainMeter
from inspector.simulation.savings import Saving, find_savings

# The turns that are replayed between two calls of `between_steps`: about a millisecond.
_STEP = 10


def savings_of(report: Report, workbench: Workbench, between_steps: Callable[[], None] = lambda: None) -> list[Saving]:
    """A what-if has none: it is a change already. `between_steps` may pause the work, or raise to end it."""
    if report.what_if:
        return []

    def simulate(what_if: WhatIf) -> Report:
        run = WhatIfRun(workbench, what_if)
        while run.advance(report, _STEP):
            between_steps()
        return run.report(report, between_steps)

    is_builder = agent_of(report.trace) is None
    return find_savings(GainMeter(workbench.setup).with_gains(report, measure=is_builder), simulate)
