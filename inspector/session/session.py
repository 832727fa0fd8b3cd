"""A trace being read and analysed: what the app, the commands and the Python API all stand on."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.analyser import Analyser
from inspector.analysis.cost.prices import Prices
from inspector.analysis.forecast import Forecast
from inspector.analysis.forecasting import forecast_of
from inspector.analysis.protocol import Setup
from inspector.analysis.report import Report
from inspector.analysis.stale.project import Project
from inspector.assembly.what_if import WhatIf
from inspector.config import Config
from inspector.errors import InspectorError
from inspector.ingest.discovery import is_own_session
from inspector.ingest.last_calls import last_calls
from inspector.ingest.loader import Loader
from inspector.ingest.sources.files import TraceFile
from inspector.ingest.sources.pipes import file_at
from inspector.model.agents import CLAUDE_CODE, CODEX
from inspector.model.tokens import DEFAULT_WAIT, Tokenizer
from inspector.simulation.gains import GainMeter

if TYPE_CHECKING:
    from inspector.session.what_if_run import Workbench

OnProgress = Callable[[float], None] | None
"""Called now and then with the share of the work that is done."""

# How much is done between two calls of `on_progress`.
_READ_SECONDS = 0.2
# Few enough to be still in the processor's cache when each analysis in turn goes through them.
_SIMULATED_TURNS = 100


class Options(Struct, frozen=True, kw_only=True):
    thread: str | None = None
    root: Path | None = None
    tokenizer: str | None = None
    config: Config = Config()
    what_if: WhatIf = WhatIf()


class Session:
    """Belongs to one thread of the program. What it hands out is frozen, and may go to any."""

    def __init__(
        self, path: Path, options: Options, vocabulary_wait: float = DEFAULT_WAIT, file: TraceFile | None = None
    ) -> None:
        if options.root and not options.root.is_dir():
            raise InspectorError(f"the root {options.root} is not a folder")
        self.path = path
        self.options = options
        self.tokenizer = Tokenizer(options.tokenizer, vocabulary_wait)
        file = file or file_at(path, session=options.thread)
        self.loader = Loader(path, self.tokenizer, file, options.config.split)
        self._setup = Setup(config=options.config, prices=Prices(options.config))
        self._analyser = Analyser(self.loader.trace, self._setup)
        self._gains = GainMeter(self._setup)
        self._project: Project | None = None

    def advance(self) -> None:
        """Analyse what the loader has read."""
        self._analyser.advance()

    def read_all(self, on_progress: OnProgress = None) -> None:
        """For a file that will not be followed."""
        while self.loader.read(_READ_SECONDS):
            self.advance()
            if on_progress:
                on_progress(self.loader.progress())
        self.loader.finish()
        self.loader.trace.learn(cut_short=self.loader.unfinished)
        self.advance()

    @property
    def project(self) -> Project:
        """The folder that sources are checked against."""
        trace = self.loader.trace
        # Until the first turn, the file may still name its folder.
        if self._project is None or not trace.turns:
            self._project = Project(self._root(trace.facts.cwd), named=self.options.root is not None)
        return self._project

    @cached_property
    def is_own(self) -> bool:
        """Whether the file is in the user's own agent folders."""
        return is_own_session(self.path)

    def _root(self, recorded: str | None) -> Path:
        if self.options.root:
            return self.options.root
        # A file from elsewhere is not trusted to name its folder.
        if recorded and self.is_own:
            return Path(recorded)
        return Path()

    def workbench(self) -> Workbench:
        from inspector.session.what_if_run import Workbench

        return Workbench(setup=self._setup, project=self.project)

    def recording(self, try_fixes: bool = True, between_steps: Callable[[], None] = lambda: None) -> Report:
        """Without `try_fixes` nothing is replayed, and findings quote the last gains that were measured."""
        report = self._analyser.report(self.project, self.options.thread, between_steps=between_steps)
        return self._gains.with_gains(report, measure=try_fixes)

    def with_gains(self, recording: Report) -> Report:
        """For one that was made without `try_fixes`."""
        return self._gains.with_gains(recording, measure=True)

    def forecast(self, recording: Report) -> Forecast | None:
        forecast = forecast_of(recording, self._setup.prices)
        has_last_calls = recording.trace.facts.format in (CLAUDE_CODE.key, CODEX.key) and self.path.is_file()
        if forecast is None or recording.thread or not has_last_calls:
            return forecast
        # A compaction is in the file at once, and in the trace only with the next call.
        last = last_calls(self.path)
        return replace(forecast, just_compacted=last is not None and last.just_compacted)

    def simulate(self, what_if: WhatIf, on_progress: OnProgress = None, recording: Report | None = None) -> Report:
        """`recording` is this session's own, for a caller that has it already."""
        from inspector.session.what_if_run import WhatIfRun

        recording = recording or self._analyser.report(self.project, self.options.thread)
        run = WhatIfRun(self.workbench(), what_if)
        while run.advance(recording, _SIMULATED_TURNS):
            if on_progress:
                on_progress(run.done / len(recording.trace.turns))
        return run.report(recording)

    def report(self, try_fixes: bool = True, on_progress: OnProgress = None) -> Report:
        """The what-if if the options ask for one, else the recording."""
        if self.options.what_if.changes_anything:
            return self.simulate(self.options.what_if, on_progress)
        return self.recording(try_fixes)
