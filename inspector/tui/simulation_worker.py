"""The thread that runs what-ifs. A new request cancels the one before it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.agents import agent_of
from inspector.model.turns import Turn
from inspector.session.what_if_run import WhatIfRun, Workbench
from inspector.simulation import experiments
from inspector.simulation.experiments import Trial
from inspector.tui.collector import collector_paused
from inspector.tui.right_of_way import SCREEN

Study = Literal["compare", "sweep"]

# The turns that are simulated between two looks for a newer request.
_STEP = 20
# Below this many turns the whole run is as quick as a preview.
_PREVIEW_FROM = 120


class Request(Struct, frozen=True, kw_only=True, eq=False):
    workbench: Workbench
    recording: Report
    what_if: WhatIf
    turn_on_screen: Turn
    """The recorded turn to preview first."""
    study: Study | None = None


class Simulated(Struct, frozen=True, kw_only=True):
    request: Request
    report: Report
    is_preview: bool = False
    """The report is of the turn on screen alone."""


class Studied(Struct, frozen=True, kw_only=True):
    request: Request
    trials: tuple[Trial, ...]
    """All so far."""
    finished: bool = False


Outcome = Simulated | Studied


class _CancelledError(Exception):
    pass


class SimulationWorker(threading.Thread):
    def __init__(self, publish: Callable[[Outcome | Exception], object]) -> None:
        super().__init__(name="simulation worker", daemon=True)
        self._publish = publish
        self._request: Request | None = None
        self._wake = threading.Event()
        self._is_stopping = False
        self._kept: tuple[Workbench, WhatIfRun] | None = None
        """The last run, to go on with when the file grows."""

    def ask(self, request: Request | None) -> None:
        """None only cancels."""
        self._request = request
        self._wake.set()

    def stop(self) -> None:
        self._is_stopping = True
        self.ask(None)

    def run(self) -> None:
        while self._wake.wait() and not self._is_stopping:
            self._wake.clear()
            try:
                self._serve(self._request)
            except _CancelledError:
                continue
            except InspectorError as error:
                self._publish(error)
            except Exception as error:  # The screen raises it, which ends the app with a crash report.
                self._publish(error)
                return

    def _serve(self, request: Request | None) -> None:
        if request is None:
            self._kept = None
            return
        if request.what_if.changes_anything:
            self._simulate(request)
        if request.study:
            self._study(request)

    def _simulate(self, request: Request) -> None:
        run = self._run_to_go_on_with(request)
        if run is None:
            if len(request.recording.trace.turns) >= _PREVIEW_FROM and _can_be_previewed(request):
                one_turn = WhatIfRun(request.workbench, request.what_if, start=request.turn_on_screen)
                preview = self._finish(one_turn, request.recording)
                self._publish(Simulated(request=request, report=preview, is_preview=True))
            run = WhatIfRun(request.workbench, request.what_if)
            self._kept = request.workbench, run
        report = self._finish(run, request.recording)
        self._publish(Simulated(request=request, report=report))

    def _run_to_go_on_with(self, request: Request) -> WhatIfRun | None:
        """A what-if that can learn from the new turns starts again. So does a new workbench: the file was replaced."""
        if self._kept is None:
            return None
        workbench, run = self._kept
        if workbench != request.workbench or run.what_if != request.what_if:
            return None
        policy = request.what_if.resolved()
        has_new_evictions = any(turn.evicted for turn in request.recording.trace.turns[run.done :])
        return None if policy.fixes or (policy.imitates and has_new_evictions) else run

    def _study(self, request: Request) -> None:
        def simulate(what_if: WhatIf) -> Report:
            run = WhatIfRun(request.workbench, what_if)
            return self._finish(run, request.recording)

        study = experiments.compare if request.study == "compare" else experiments.sweep
        trials: list[Trial] = []
        for trial in study(simulate, request.what_if):
            trials.append(trial)
            self._publish(Studied(request=request, trials=tuple(trials)))
        self._publish(Studied(request=request, trials=tuple(trials), finished=True))

    def _finish(self, run: WhatIfRun, recording: Report) -> Report:
        with collector_paused():
            SCREEN.give_way()
            while run.advance(recording, _STEP):
                SCREEN.give_way()
                if self._wake.is_set():
                    raise _CancelledError
            return run.report(recording, SCREEN.give_way)


def _can_be_previewed(request: Request) -> bool:
    """One turn cannot show a fix, which learns from all of them, nor where an agent would have compacted."""
    policy = request.what_if.resolved()
    return not policy.fixes and not (policy.imitates and agent_of(request.recording.trace))
