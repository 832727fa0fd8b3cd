"""What every view provides: lines above the panes, a list, and the detail of the selected row."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.model.blocks import Block
from inspector.model.trace import Turn
from inspector.tui.scene import Scene


class Evidence(NamedTuple):
    turn: Turn
    block: Block | None = None


class View(ABC):
    """Made anew for each report, so it may keep what it works out from one."""

    name: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]
    """The actions that the footer offers first."""
    follows_turn: ClassVar[bool] = False
    """Whether its list is about the turn on screen, and starts over when that changes."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.report = scene.report
        self.ink = scene.ink

    @abstractmethod
    def lead(self, width: int, tall: bool) -> list[Text]: ...

    @abstractmethod
    def rows(self) -> tuple[str, int]:
        """The list's title and length."""

    @abstractmethod
    def row(self, index: int, width: int) -> Text: ...

    @abstractmethod
    def detail(self, index: int, width: int) -> Iterable[Text]:
        """Also asked for when the list is empty, to say why and what to do."""

    def detail_title(self, index: int) -> str:
        return self.name

    def row_for_turn(self) -> int | None:
        """The row that goes with the turn on screen."""
        return None

    def evidence(self, index: int) -> Evidence | None:
        return None

    def finding(self, index: int) -> Finding | None:
        return None

    @property
    def needs_full_width(self) -> bool:
        return not self.rows()[1]

    def finding_at(self, turn: Turn, runbook: str | None = None, block: Block | None = None) -> Finding | None:
        here = [each for each in self.report.findings if runbook in (None, each.runbook) and turn in each.turns]
        return next((each for each in here if block and each.block is block), here[0] if here else None)
