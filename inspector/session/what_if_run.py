"""A simulation that keeps up with a recording, a few turns at a time."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.analyser import Analyser
from inspector.analysis.cost.turn_costs import TurnCost
from inspector.analysis.protocol import Setup
from inspector.analysis.report import Report
from inspector.analysis.stale.project import Project
from inspector.assembly.what_if import WhatIf
from inspector.model.turns import Turn
from inspector.simulation.no_effect import why_unchanged
from inspector.simulation.pricing import priced_against
from inspector.simulation.replay import Replay


class Workbench(Struct, frozen=True, kw_only=True):
    """What a what-if is analysed with: the recording's own config, prices and project folder."""

    setup: Setup
    project: Project


class WhatIfRun:
    """It is fed snapshots, so it can run beside the thread that reads the file."""

    def __init__(self, workbench: Workbench, what_if: WhatIf, start: Turn | None = None) -> None:
        """With `start`, only that turn is simulated, from its own window and without what had left before it."""
        self.what_if = what_if
        self.done = 0
        self._workbench = workbench
        self._start = start
        self._running: tuple[Replay, Analyser] | None = None

    def advance(self, recording: Report, count: int) -> bool:
        """Simulate up to this many more turns. True if others are waiting."""
        if self._running is None:
            replay = Replay(recording.trace, recording.budgets, self.what_if)
            self._running = replay, Analyser(replay.trace, self._workbench.setup)
        replay, analyser = self._running
        turns = (self._start,) if self._start else recording.trace.turns
        for turn in turns[self.done : self.done + count]:
            replay.add(turn, recording.budgets.of(turn))
            self.done += 1
        analyser.advance()
        return self.done < len(turns)

    def report(self, recording: Report, between_steps: Callable[[], None] = lambda: None) -> Report:
        """About the same thread as `recording`, which is the one that the run has caught up with."""
        assert self._running, "a run is advanced before it is asked for a report"
        replay, analyser = self._running
        replay.trace.skipped = list(recording.trace.skipped)
        project = self._workbench.project
        if self._start:
            return analyser.report(project, None, self.what_if)
        thread_name = recording.thread.name if recording.thread else None
        report = analyser.report(project, thread_name, self.what_if, between_steps)
        between_steps()
        if no_effect := why_unchanged(report, recording, self.what_if.resolved()):
            # This holds even where the bill is known and no prediction is.
            summary = replace(report.summary, cost_usd=recording.summary.cost_usd)
            return replace(report, summary=summary, costs=_recorded_costs(report, recording), no_effect=no_effect)
        return priced_against(report, recording, self._workbench.setup.prices)


def _recorded_costs(what_if: Report, recording: Report) -> list[TurnCost]:
    pairs = zip(what_if.costs, recording.costs, strict=True)
    return [replace(cost, paid=recorded.paid, bill=recorded.bill) for cost, recorded in pairs]
