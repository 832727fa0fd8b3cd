"""A simulation that keeps up with a recording, a few turns at a time."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.analyser import Analyser
from inspector.analysis.budgets import Budgets
from inspector.analysis.protocol import Setup
from inspector.analysis.report import Report
from inspector.analysis.stale.project import Project
from inspector.assembly.what_if import WhatIf
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn
from inspector.simulation.replay import Replay


class Workbench(Struct, frozen=True, kw_only=True):
    """What a what-if is analysed with: the recording's own config, prices and project folder."""

    setup: Setup
    project: Project


class Recording(Struct, frozen=True, kw_only=True):
    """All that a what-if needs of a recording. A `Report` has the same two fields."""

    trace: TraceSnapshot
    budgets: Budgets


class WhatIfRun:
    """It is fed snapshots, so it can run beside the thread that reads the file."""

    def __init__(self, workbench: Workbench, what_if: WhatIf, start: Turn | None = None) -> None:
        """With `start`, only that turn is simulated, from its own window and without what had left before it."""
        self.what_if = what_if
        self.done = 0
        self._workbench = workbench
        self._start = start
        self._running: tuple[Replay, Analyser] | None = None

    def advance(self, recording: Recording | Report, count: int) -> bool:
        """Simulate up to this many more turns. True if others are waiting."""
        if self._running is None:
            replay = Replay(recording.trace, self.what_if)
            self._running = replay, Analyser(replay.trace, self._workbench.setup)
        replay, analyser = self._running
        replay.trace.skipped = list(recording.trace.skipped)
        turns = (self._start,) if self._start else recording.trace.turns
        for turn in turns[self.done : self.done + count]:
            replay.add(turn, recording.budgets.of(turn))
            self.done += 1
        analyser.advance()
        return self.done < len(turns)

    def report(self, thread_name: str | None) -> Report:
        assert self._running, "a run is advanced before it is asked for a report"
        _, analyser = self._running
        return analyser.report(self._workbench.project, thread_name, self.what_if)
