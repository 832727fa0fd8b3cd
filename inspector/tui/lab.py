"""The thread that runs what-ifs. A new request cancels the one before it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Literal, NamedTuple

from inspector import experiments
from inspector.analysis.report import Report
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.experiments import Trial
from inspector.model.trace import Turn
from inspector.session import Session, WhatIfRun, collector_paused

Study = Literal["compare", "sweep"]

_STEP = 50
# Below this many turns the whole run is as quick as a preview.
_PREVIEW_FROM = 120


class Request(NamedTuple):
    session: Session
    what_if: WhatIf
    turn: Turn | None = None
    """The recorded turn to preview first."""
    study: Study | None = None


class Result(NamedTuple):
    request: Request
    report: Report | None = None
    is_preview: bool = False
    trials: tuple[Trial, ...] = ()
    finished: bool = False


class _CancelledError(Exception):
    pass


class Lab(threading.Thread):
    def __init__(self, publish: Callable[[Result | BaseException], object]) -> None:
        super().__init__(name="lab", daemon=True)
        self._publish = publish
        self._request: Request | None = None
        self._wake = threading.Event()
        self._stopped = False
        self._kept: tuple[Session, WhatIfRun] | None = None

    def ask(self, request: Request | None) -> None:
        self._request = request
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self.ask(None)

    def run(self) -> None:
        while self._wake.wait() and not self._stopped:
            self._wake.clear()
            try:
                if request := self._request:
                    self._serve(request)
                else:
                    self._kept = None
            except _CancelledError:
                continue
            except InspectorError as error:
                self._publish(error)
            except Exception as error:
                self._publish(error)
                return

    def _finish(self, run: WhatIfRun) -> Report:
        with collector_paused():
            while run.advance(_STEP):
                if self._wake.is_set():
                    raise _CancelledError
            report = run.report()
        _ = report.problems, report.timeline
        return report

    def _serve(self, request: Request) -> None:
        session, what_if = request.session, request.what_if
        if what_if.changes_anything:
            # A run goes on from where it was when the file grows, unless a fix must learn from the new turns.
            if not self._kept or self._kept[0] is not session or self._kept[1].what_if != what_if or what_if.fixes:
                if request.turn and len(session.trace.turns) >= _PREVIEW_FROM and not what_if.fixes:
                    self._publish(
                        Result(request, self._finish(WhatIfRun(session, what_if, request.turn)), is_preview=True)
                    )
                self._kept = session, WhatIfRun(session, what_if)
            self._publish(Result(request, self._finish(self._kept[1])))
        if request.study:
            study = experiments.compare if request.study == "compare" else experiments.sweep
            trials: tuple[Trial, ...] = ()
            for trial in study(lambda each: self._finish(WhatIfRun(session, each)), what_if):
                trials += (trial,)
                self._publish(Result(request, trials=trials))
            self._publish(Result(request, trials=trials, finished=True))
