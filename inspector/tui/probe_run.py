"""A probe in the app: planned and sent by threads of its own, so that the screen never waits for it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.config import Config, ProbeSettings
from inspector.errors import InspectorError
from inspector.ingest.sources.files import TraceFile
from inspector.model.turns import Turn
from inspector.present.wording import Quoter
from inspector.tui.probe_marks import ProbeMarks

if TYPE_CHECKING:
    from inspector.probe.probing import Probe
    from inspector.probe.results import Ask

Stage = Literal["form", "planning", "planned", "sending", "done"]


class Subject(Struct, frozen=True, kw_only=True):
    """The turn to ask about, and where the answers go."""

    file: TraceFile
    report: Report
    turn: Turn
    marks: ProbeMarks


class ProbeRunner:
    """Only the screen's thread touches its state. The other threads hand it their news through `later`."""

    def __init__(
        self,
        later: Callable[[Callable[[], None]], object],
        redraw: Callable[[], None],
        tell: Callable[[str], None],
        config: Config,
    ) -> None:
        self.stage: Stage = "form"
        self.lines: list[str] = []
        """The plan, the answers or the reason for a refusal."""
        self.typed: dict[str, str] = {}
        """What the form held last."""
        self.watcher: Callable[[], None] | None = None
        """Called after each change, while the dialog is open."""
        self._later = later
        self._redraw = redraw
        self._tell = tell
        self._config = config
        self._planned: tuple[Probe, Subject] | None = None
        self._stopping = threading.Event()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def edit(self) -> None:
        """Back to the form. The plan is given up."""
        self._planned = None
        self._enter("form", [])

    def plan(self, subject: Subject, settings: ProbeSettings, asked: dict[str, Any]) -> None:
        """`asked` has the fields of a `Question`. Nothing is sent."""

        def work() -> None:
            from inspector.probe.endpoint import endpoint_from
            from inspector.probe.probing import Probe
            from inspector.probe.question import Question
            from inspector.probe.wording import plan_lines

            probe = Probe(
                subject.file,
                subject.report,
                subject.turn,
                question=Question(**asked),
                endpoint=endpoint_from(settings),
                config=self._config,
            )
            self._later(partial(self._take_plan, probe, subject, plan_lines(probe.plan)))

        self._enter("planning", [])
        self._start(work)

    def send(self) -> None:
        """Carries out the plan that is on show, if there is one."""
        if self._planned is None:
            return
        probe, subject = self._planned
        self._planned = None

        def work() -> None:
            from inspector.probe import wording
            from inspector.probe.verdicts import verdict

            def on_ask(ask: Ask) -> None:
                self._later(partial(self._take_answer, probe, subject, ask, wording.ask_line(ask, probe.plan)))
                if self._stopping.is_set():
                    raise KeyboardInterrupt

            outcome = probe.run(on_ask)
            lines = wording.outcome_lines(outcome, Quoter.of(subject.report))
            self._later(partial(self._finish, lines, verdict(outcome)))

        self._stopping.clear()
        self._enter("sending", [*self.lines, ""])
        self._start(work)

    def stop(self) -> None:
        """The call that is under way is paid for, so its answer is still taken."""
        self._stopping.set()

    def _start(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._later(partial(self._take_error, error))

        threading.Thread(target=guarded, name="probe", daemon=True).start()

    def _enter(self, stage: Stage, lines: list[str]) -> None:
        self.stage = stage
        self.lines = lines
        if self.watcher:
            self.watcher()

    def _take_error(self, error: Exception) -> None:
        if not isinstance(error, InspectorError):
            raise error  # This ends the app with a crash report.
        self._enter("form", [str(error)])

    def _take_plan(self, probe: Probe, subject: Subject, lines: list[str]) -> None:
        self._planned = probe, subject
        self._enter("planned", lines)

    def _take_answer(self, probe: Probe, subject: Subject, ask: Ask, row: str) -> None:
        question = probe.plan.question
        subject.marks.add((question.ask, question.expect), subject.report.what_if, ask)
        self._enter("sending", [*self.lines, row])
        self._redraw()

    def _finish(self, lines: list[str], verdict: str) -> None:
        self._enter("done", lines)
        if self.watcher is None:
            self._tell(f"{verdict}\nPress a for the answers.")
