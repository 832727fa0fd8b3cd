"""The timeline as figures: what each column stands for and shows. The app and the HTML page both draw this."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter, sub

from msgspec import Struct

from inspector.analysis.report import Problem, Report
from inspector.model.blocks import Lane
from inspector.model.turns import Turn
from inspector.present.lanes import STACKING

# A budget further above the peak than this would leave the chart's top empty, so the scale leaves it out.
_BUDGET_IN_SIGHT = 1.25
# In seconds: the shortest lifetime of any provider's cache.
_IDLE_FROM = 300
_TOKENS = attrgetter("window.tokens")
_SAID = attrgetter("recorded.said")


class Mark(Struct, frozen=True, kw_only=True):
    """How a problem shows under its column."""

    symbol: str
    label: str


# The most telling first: a column has room for one.
MARKS: dict[Problem, Mark] = {
    "compaction": Mark(symbol="◆", label="compaction"),
    "stale": Mark(symbol="!", label="stale source"),
    "miss": Mark(symbol="✗", label="cache miss"),
    "eviction": Mark(symbol="▼", label="evicted"),
    "other": Mark(symbol="•", label="finding"),
}


class Column(Struct, frozen=True, kw_only=True):
    positions: range
    """The turns that it stands for, as places in `report.timeline`."""
    largest: Turn
    """The one of them that is drawn."""
    lanes: dict[Lane, int]
    """That turn's tokens in each lane that has any, from the bottom up."""
    problem: Problem | None
    """The most telling one on any of its turns."""
    has_prompt: bool
    """The person said something before one of them."""
    idle: float
    """The seconds of the longest pause before any of them. 0 if none was long enough for a cache to expire."""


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
        return most_telling_first(column.problem for column in self.columns)

    def column_of(self, position: int) -> int:
        """Which column stands for this place in `report.timeline`."""
        return bisect_right(self.columns, position, key=lambda column: column.positions.start) - 1


def timeline_of(report: Report, most_columns: int, in_sight: range | None = None) -> Timeline:
    """A column for each turn, or each at these places. Where they outnumber `most_columns`, neighbours share one."""
    turns = report.timeline
    positions = in_sight or range(len(turns))
    columns = tuple(_column(report, part) for part in even_parts(positions, most_columns))
    peak = max((column.largest.tokens for column in columns), default=0)
    scale = max(peak, 1)
    budget = report.budgets.of(turns[-1]) if turns else None
    if budget and budget <= scale * _BUDGET_IN_SIGHT:
        scale = max(scale, budget)
    return Timeline(columns=columns, scale=scale, budget=budget)


def even_parts(positions: range, most: int) -> list[range]:
    """One for each, or this many of about equal length."""
    length = len(positions)
    count = min(length, most)
    return [positions[number * length // count : (number + 1) * length // count] for number in range(count)]


def most_telling_first(problems: Iterable[Problem | None]) -> list[Problem]:
    """Each kind once."""
    found = set(problems)
    return [problem for problem in MARKS if problem in found]


def most_telling(problems: Iterable[Problem | None]) -> Problem | None:
    return next(iter(most_telling_first(problems)), None)


def _column(report: Report, positions: range) -> Column:
    turns = report.timeline[positions.start : positions.stop]
    largest = max(turns, key=_TOKENS)
    lanes = largest.lanes
    return Column(
        positions=positions,
        largest=largest,
        lanes={lane: lanes[lane] for lane in STACKING if lanes[lane]},
        problem=most_telling(map(report.problems.get, turns)),
        has_prompt=any(map(_SAID, turns)),
        idle=_longest_pause(report.timeline[max(positions.start - 1, 0) : positions.stop]),
    )


def _longest_pause(turns: Sequence[Turn]) -> float:
    """From the start of one call to the start of the next, which is how a cache's lifetime is counted."""
    times = [turn.time for turn in turns if turn.time is not None]
    longest = max(map(sub, times[1:], times), default=0)
    return longest if longest >= _IDLE_FROM else 0
