"""What every view provides: lines above the panes, a list, and the detail of the selected row."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, ClassVar, Generic, Self

from msgspec import Struct
from rich.text import Text

from inspector.analysis.finding import Finding, Runbook
from inspector.model.blocks import Block
from inspector.model.turns import Turn
from inspector.present.catalogue.findings import word
from inspector.present.wording import Quoter, Wording
from inspector.tui.outline import Branch, Item, Outline
from inspector.tui.text import Styled
from inspector.tui.view_state import ViewState, call_of

WIDE_ROW = 47
"""From this width on, a row has room for whole words beside a block's name."""
_LIST_PERCENT = 50


class Place(Struct, frozen=True, kw_only=True):
    """Where a row's evidence can be seen."""

    turn: Turn
    block: Block | None = None


def is_about(finding: Finding[Any], block: Block) -> bool:
    """By content, because a later turn may hold another occurrence of the finding's block."""
    return finding.block is not None and finding.block.key == block.key


def identity_of(finding: Finding[Any]) -> Hashable:
    """It stays the same while the finding gathers more turns, and when the file is read again."""
    return finding.code, call_of(finding.turns[0]), finding.block.key if finding.block else None


class View(ABC):
    """Made anew for each report, so it may keep what it works out from one."""

    name: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]
    """The actions that the footer offers first."""
    runbook: ClassVar[Runbook | None] = None
    """The one that its "Action" line is about."""
    follows_turn: ClassVar[bool] = False
    """Its list is about the turn on screen, and starts over when that changes."""
    row_moves_cursor: ClassVar[bool] = False
    """Selecting a row goes to the turn of its evidence."""
    charts_cost: ClassVar[bool] = False
    """The timeline above it is stacked by what each turn was paid for, and not by lane."""
    tells_of_money: ClassVar[bool] = False
    """It says where the money went, so the line under the headline need not."""
    steps_through_turns: ClassVar[bool] = True
    """The left and right arrows move between turns."""
    names_lanes: ClassVar[bool] = False
    """Its lead says which colour is which lane, so the timeline need not."""
    unit: ClassVar[str] = ""
    """Of the figures in a list that has no heading."""

    def __init__(self, state: ViewState) -> None:
        self.state = state
        self.report = state.report
        self.palette = state.palette
        self.quoter = Quoter.of(state.report)
        self._wordings: dict[Finding[Any], Wording] = {}

    @abstractmethod
    def lead(self, width: int, tall: bool) -> list[Text]:
        """The lines between the timeline and the panes."""

    @property
    @abstractmethod
    def rows_title(self) -> str: ...

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def row(self, index: int, width: int) -> Text: ...

    @abstractmethod
    def detail_title(self, index: int) -> str: ...

    @abstractmethod
    def detail(self, index: int, width: int) -> Iterable[Text]:
        """Also asked for when the list is empty, to say why and what to do."""

    @abstractmethod
    def finding(self, index: int) -> Finding[Any] | None:
        """The finding that goes with a row, to copy or to fix."""

    @property
    def offered_keys(self) -> Sequence[str]:
        return self.keys

    def below_rows(self, width: int, lines: int) -> list[Text]:
        """For the lines that a short list leaves empty."""
        return []

    def chart(self, width: int, tall: bool, selected: int) -> list[Text] | None:
        """A picture of its own, in place of the timeline."""
        return None

    def heading(self, width: int) -> Text | None:
        """The names of the list's columns."""
        return None

    def list_percent(self, width: int) -> int:
        """The list's share of a screen this wide. The detail has the rest."""
        return _LIST_PERCENT

    def evidence(self, index: int) -> Place | None:
        return None

    def toggle_fold(self, index: int) -> bool:
        """False if the row is not one that folds."""
        return False

    def close_around(self, index: int) -> int:
        """Close the group that a row is in, and return the row to select."""
        return index

    def row_for_turn(self) -> int | None:
        """The row that goes with the turn on screen."""
        return None

    def row_after(self, earlier: Self, index: int) -> int | None:
        """Where a row of the same view of an earlier report is now, in a list whose order can change."""
        return None

    @property
    def needs_full_width(self) -> bool:
        """The list is hidden, and the detail takes its place."""
        return self.row_count == 0

    def paste(self, index: int) -> str | None:
        """What there is to paste for a row, or else for the "Action" line."""
        findings = (self.finding(index), self._worst_of(self.runbook))
        pastes = (self.wording(finding).paste for finding in findings if finding)
        return next(filter(None, pastes), None)

    def action(self, runbook: Runbook) -> str:
        """What to do about a runbook's worst finding."""
        worst = self._worst_of(runbook)
        return self.wording(worst).in_one_line if worst else self.nothing_to_do(runbook)

    def _worst_of(self, runbook: Runbook | None) -> Finding[Any] | None:
        return next(
            (each for each in self.report.findings if each.runbook == runbook and each.severity != "info"), None
        )

    def nothing_to_do(self, runbook: Runbook) -> str:
        """The action for a runbook with no finding. Only one that was examined needs none."""
        return "None needed." if self.report.runbooks[runbook].status == "ok" else "Get the evidence that is missing."

    def wording(self, finding: Finding[Any]) -> Wording:
        if finding not in self._wordings:
            self._wordings[finding] = word(finding, self.quoter)
        return self._wordings[finding]

    def finding_at(self, turn: Turn, runbook: Runbook | None = None, block: Block | None = None) -> Finding[Any] | None:
        """The worst finding on a turn, or if there is one the worst about this block."""
        on_turn = [each for each in self.report.findings if runbook in (None, each.runbook) and turn in each.turns]
        about_block = [each for each in on_turn if block and is_about(each, block)]
        return next(iter(about_block or on_turn), None)


class OutlineView(View, Generic[Item]):
    """A view whose rows fold."""

    outline: Outline[Item]

    def lay_out(self, roots: Sequence[Branch[Item]]) -> None:
        self.outline = Outline(roots, self.state.folds[self.name])

    @property
    def row_count(self) -> int:
        return len(self.outline)

    def indent(self, index: int) -> Styled:
        return self.outline.indent(index), self.palette.accent

    def toggle_fold(self, index: int) -> bool:
        return self.outline.toggle(index)

    def close_around(self, index: int) -> int:
        return self.outline.close_around(index)
