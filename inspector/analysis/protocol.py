"""What an analysis is: it takes in turns as they come, and can be asked for a result at any moment."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from msgspec import Struct, field

from inspector.analysis.budgets import Budgets
from inspector.analysis.cost.prices import Prices
from inspector.analysis.finding import Finding
from inspector.analysis.stale.project import Project
from inspector.config import Config
from inspector.model.trace import TraceFacts, TraceSnapshot
from inspector.model.turns import Thread, Turn


class Setup(Struct, frozen=True, kw_only=True):
    config: Config
    prices: Prices
    statements: dict[tuple[int, str], tuple[str, ...]] = field(default_factory=dict)
    """The decisions in each text that has been read for them, by its key and kind. What-ifs have the same texts."""


class Scope(Struct, frozen=True, kw_only=True):
    """What a report is about."""

    trace: TraceSnapshot
    thread: Thread | None
    """The one thread that was asked for, if any."""
    turns: tuple[Turn, ...]
    """That thread's turns, or all of them. Those of sub-agents' files come last."""
    budgets: Budgets
    project: Project
    config_path: Path | None = None

    def covers(self, turn: Turn) -> bool:
        return self.thread is None or turn.thread is self.thread


class Result(Struct, frozen=True, kw_only=True, eq=False):
    """An analysis with more to show than findings returns a subclass. Nothing in it may change later."""

    findings: tuple[Finding[Any], ...]
    """About the turns in scope alone, and sized by those alone."""


_Result = TypeVar("_Result", bound=Result)


class Results(Struct, frozen=True, eq=False):
    all: tuple[Result, ...] = ()

    def of(self, kind: type[_Result]) -> _Result:
        return next(result for result in self.all if isinstance(result, kind))


class Analysis(Protocol):
    def __init__(self, setup: Setup) -> None: ...

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        """Take in the next turns, of all threads. Look at `turn.change`: whole windows make the cost quadratic."""

    def conclude(self, scope: Scope, earlier: Results) -> Result:
        """What is known so far. `earlier` holds the results of the analyses that are listed before this one."""
