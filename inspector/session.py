"""A trace being read and analysed: what the app, the commands and the Python API all stand on."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.analyser import Analyser
from inspector.analysis.prices import Prices
from inspector.analysis.report import Report
from inspector.analysis.stale.project import Project
from inspector.assembly.what_if import Simulation, WhatIf
from inspector.config import Config
from inspector.errors import InspectorError
from inspector.formats.discovery import is_own_session
from inspector.formats.loader import Loader
from inspector.model.tokens import Tokenizer
from inspector.model.trace import Thread, Trace, Turn

OnProgress = Callable[[float], None] | None
_BATCH = 1000


class Options(NamedTuple):
    thread: str | None = None
    root: Path | None = None
    tokenizer: str | None = None
    config: Config = Config()
    what_if: WhatIf = WhatIf()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no garbage, and the collector would walk them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Session:
    def __init__(self, path: Path, options: Options, vocabulary_wait: float = 3.0) -> None:
        if options.root and not options.root.is_dir():
            raise InspectorError(f"the root {options.root} is not a folder")
        self.path = path
        self.options = options
        self.tokenizer = Tokenizer(options.tokenizer, vocabulary_wait)
        self.loader = Loader(path, self.tokenizer)
        self.trace = self.loader.trace
        self.prices = Prices(options.config)
        self.analyser = Analyser(self.trace, options.config, self.prices)
        self._project: Project | None = None

    def read_all(self, on_progress: OnProgress = None) -> None:
        with collector_paused():
            while self.loader.read(0.2):
                self.analyser.advance()
                if on_progress:
                    on_progress(self.loader.progress())
            self.loader.finish()
            self.analyser.advance()

    @property
    def project(self) -> Project:
        """Only a session in the user's own agent folders is trusted to name its folder."""
        if self._project is None or not self.trace.turns:
            recorded = self.trace.cwd if self.trace.cwd and is_own_session(self.path) else None
            self._project = Project(self.options.root or Path(recorded or "."), named=self.options.root is not None)
        return self._project

    def recording(self, try_fixes: bool = True) -> Report:
        with collector_paused():
            return self.analyser.report(self.project, find_thread(self.trace, self.options.thread), try_fixes)

    def report(self, try_fixes: bool = True, on_progress: OnProgress = None) -> Report:
        """The what-if if the options ask for one, else the recording."""
        what_if = self.options.what_if
        return self.simulate(what_if, on_progress) if what_if.changes_anything else self.recording(try_fixes)

    def simulate(self, what_if: WhatIf, on_progress: OnProgress = None) -> Report:
        with collector_paused():
            run = WhatIfRun(self, what_if)
            while run.advance(_BATCH):
                if on_progress:
                    on_progress(run.done / len(self.trace.turns))
            return run.report()


class WhatIfRun:
    """A simulation that keeps up with a recording, a few turns at a time."""

    def __init__(self, session: Session, what_if: WhatIf, start: Turn | None = None) -> None:
        """With `start`, only that turn is simulated, from its own window and without what had left before it."""
        self.what_if = what_if
        self._session = session
        recorded = session.trace
        self._turns = [start] if start else recorded.turns
        self._simulation = Simulation(recorded, what_if, recorded.turns[:], session.analyser.budget_of)
        self._analyser = Analyser(self._simulation.trace, session.options.config, session.prices)

    @property
    def done(self) -> int:
        return len(self._simulation.trace.turns)

    def advance(self, count: int) -> bool:
        """Simulate up to this many turns. True if more are waiting."""
        done = self.done
        for turn in self._turns[done : done + count]:
            self._simulation.add(turn)
        self._analyser.advance()
        return done + count < len(self._turns)

    def report(self) -> Report:
        trace = self._simulation.trace
        return self._analyser.report(self._session.project, find_thread(trace, self._session.options.thread))


def find_thread(trace: Trace, name: str | None) -> Thread | None:
    if name is None:
        return None
    matches = [thread for each, thread in trace.threads.items() if name in (each, each.removeprefix("agent-"))]
    if not matches:
        names = list(trace.threads)
        raise InspectorError(f"no thread {name!r}; the threads are {', '.join(names[:20])}{', …' * (len(names) > 20)}")
    return matches[0]
