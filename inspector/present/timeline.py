"""The timeline as figures: what each column stands for and shows. The app and the HTML page both draw this."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.report import Problem, Report
from inspector.model.blocks import Lane
from inspector.model.turns import Turn
from inspector.present.lanes import STACKING

# A budget further above the peak than this would flatten the columns, so the scale leaves it out.
_BUDGET_IN_SIGHT = 2


class Mark(Struct, frozen=True, kw_only=True):
    """How a problem shows under its column."""

    symbol: str
    label: str


# The most telling first: a column has room for one.
MARKS: dict[Problem, Mark] = {
    "compaction": Mark(symbol="◆", label="compaction"),
    "stale": Mark(symbol="!", label="stale"),
    "miss": Mark(symbol="✗", label="cache miss"),
    "eviction": Mark(symbol="▼", label="evicted"),
    "other": Mark(symbol="•", label="finding"),
}


class CacheSplit(Struct, frozen=True, kw_only=True):
    """What the cache did with some prompt tokens. What was neither read nor lost is new."""

    tokens: int
    read: int
    lost: int


class Column(Struct, frozen=True, kw_only=True):
    positions: range
    """The turns that it stands for, as places in `report.timeline`."""
    largest: Turn
    """The one of them that is drawn."""
    lanes: dict[Lane, int]
    """That turn's tokens in each lane that has any, from the bottom up."""
    problem: Problem | None
    """The most telling one on any of its turns."""


class Timeline(Struct, frozen=True, kw_only=True, eq=False):
    columns: tuple[Column, ...]
    scale: int
    """The tokens that a column of full height holds."""
    budget: int | None
    """The last turn's."""

    @property
    def budget_line(self) -> int | None:
        """The budget, if it lies within the scale."""
        if self.budget and self.budget <= self.scale:
            return self.budget
        return None

    @property
    def problems(self) -> list[Problem]:
        """Those that mark a column, for a legend."""
        marked = {column.problem for column in self.columns}
        return [problem for problem in MARKS if problem in marked]

    def column_of(self, position: int) -> int:
        """Which column stands for this place in `report.timeline`."""
        turn_count = self.columns[-1].positions.stop
        return ((position + 1) * len(self.columns) - 1) // turn_count


def timeline_of(report: Report, most_columns: int) -> Timeline:
    """A column for each turn. Where turns outnumber `most_columns`, neighbours share one."""
    turns = report.timeline
    count = min(len(turns), most_columns)
    columns = tuple(
        _column(report, range(number * len(turns) // count, (number + 1) * len(turns) // count))
        for number in range(count)
    )
    peak = max((column.largest.tokens for column in columns), default=0)
    scale = max(peak, 1)
    budget = report.budgets.of(turns[-1]) if turns else None
    if budget and budget <= scale * _BUDGET_IN_SIGHT:
        scale = max(scale, budget)
    return Timeline(columns=columns, scale=scale, budget=budget)


def _column(report: Report, positions: range) -> Column:
    turns = report.timeline[positions.start : positions.stop]
    largest = max(turns, key=lambda turn: turn.window.tokens)
    lanes = largest.lanes
    problems = set(map(report.problems.get, turns))
    return Column(
        positions=positions,
        largest=largest,
        lanes={lane: lanes[lane] for lane in STACKING if lanes[lane]},
        problem=next((problem for problem in MARKS if problem in problems), None),
    )


def cache_split(report: Report, column: Column) -> CacheSplit:
    """Summed over all the column's turns. It is no field, because most charts lack it and it is slow to work out."""
    tokens = read = lost = 0
    for turn in report.timeline[column.positions.start : column.positions.stop]:
        verdict = report.verdict(turn)
        tokens += turn.window.tokens
        read += verdict.read
        lost += verdict.lost
    return CacheSplit(tokens=tokens, read=read, lost=lost)
