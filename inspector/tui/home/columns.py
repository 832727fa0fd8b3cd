"""The table's columns: what each shows and sorts by, and which of them a width has room for."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.forecast import WORTH_RESUMING, Forecast
from inspector.index.records import Record
from inspector.index.totals import Sums
from inspector.index.words import cost_of
from inspector.model.paths import project_name
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import percent
from inspector.present.forecast import SEPARATOR, phrases
from inspector.tui.home.entry import Entry
from inspector.tui.home.figures import NOT_KNOWN, in_cents, in_thousands, moment_name
from inspector.tui.palette import Palette
from inspector.tui.text import Styled

_SEVERITY_RANKS = {"error": 2, "warning": 1, "info": 0}


class Row(NamedTuple):
    entry: Entry
    sums: Sums | None
    """None if it is in no total."""
    is_live: bool
    is_older: bool
    """Than the period."""
    folder: Path | None


SortKey = str | float | tuple[int, float] | None
"""None comes last, in either order."""


class Column(NamedTuple):
    heading: str
    cell: Callable[[Row, Palette], Styled]
    sort_key: Callable[[Row], SortKey]
    orders: tuple[str, str]
    """In words: the order that it sorts in first, and the reverse."""
    is_figure: bool = False
    brief_heading: str = ""

    @property
    def starts_descending(self) -> bool:
        return self.orders[0] != _A_TO_Z[0] and self is not HIT_RATE


def forecast_worth_showing(entry: Entry, now: float, *, is_live: bool) -> Forecast | None:
    is_recent = is_live or now - entry.last_active < WORTH_RESUMING
    return entry.record.forecast if entry.record and is_recent else None


def _when(*, with_time: bool) -> Callable[[Row, Palette], Styled]:
    def cell(row: Row, palette: Palette) -> Styled:
        if row.is_live:
            return "live", f"bold {palette.good}"
        return moment_name(row.entry.last_active, time.time(), with_time=with_time), palette.quiet

    return cell


def _title(row: Row, palette: Palette) -> Styled:
    if row.is_live:
        return f"● {row.entry.title}", f"bold {palette.good}"
    return row.entry.title, "" if row.sums else palette.quiet


def _file_name(row: Row) -> str:
    path = row.entry.file.path
    return str(path.relative_to(row.folder)) if row.folder else path.name


def _figure(text_of: Callable[[Record], str | None]) -> Callable[[Row, Palette], Styled]:
    def cell(row: Row, palette: Palette) -> Styled:
        record = row.entry.record
        if record is None:
            return "" if row.entry.failure else "·", palette.faint
        text = text_of(record)
        return (text or NOT_KNOWN), palette.quiet if text in (None, "0") else ""

    return cell


def _cost(row: Row, palette: Palette) -> Styled:
    sums, record = row.sums, row.entry.record
    if sums is None or record is None or sums.cost_usd is None:
        return _figure(lambda _record: None)(row, palette)
    return in_cents(cost_of(sums, record.is_estimated), sums.cost_usd), "bold"


def _warnings(row: Row) -> Iterator[str]:
    """A session that waits for its user is no longer live, and its cache may still be about to expire."""
    now = time.time()
    forecast = forecast_worth_showing(row.entry, now, is_live=row.is_live)
    if forecast and (row.is_live or forecast.is_expiry_near(now)):
        yield from (phrase.text for phrase in phrases(forecast, now, width=0) if phrase.is_warning)


def _worst(row: Row, palette: Palette) -> Styled:
    record = row.entry.record
    if row.entry.failure:
        return "✗ Could not be read", palette.bad
    if record is None:
        return "", ""
    if warnings := SEPARATOR.join(_warnings(row)):
        return f"» {warnings}", f"bold {palette.warn}"
    if row.sums is None and not row.is_live:
        return "  Before the period" if row.is_older else "  A copy, not counted", palette.quiet
    if record.worst is None:
        return "", ""
    symbol, colour = palette.severity_mark(record.worst.severity)
    return f"{symbol} {finding_title(record.worst.code)}", colour


def _gravity(record: Record) -> SortKey:
    worst = record.worst
    return (_SEVERITY_RANKS[worst.severity], worst.usd or 0) if worst else None


def _by(key_of: Callable[[Record], SortKey]) -> Callable[[Row], SortKey]:
    """Only a record is asked, since sorting must not open thousands of files."""
    return lambda row: key_of(row.entry.record) if row.entry.record else None


_A_TO_Z = ("A to Z", "Z to A")

WHEN = Column("When", _when(with_time=False), lambda row: row.entry.last_active, ("newest first", "oldest first"))
_DAY_AND_TIME = WHEN._replace(cell=_when(with_time=True))
TITLE = Column("Title", _title, _by(lambda record: record.title.casefold()), _A_TO_Z)
FILE = Column("File", lambda row, palette: (_file_name(row), palette.accent), _file_name, _A_TO_Z)
PROJECT = Column(
    "Project",
    lambda row, palette: (project_name(row.entry.project) if row.entry.project else "", palette.accent),
    _by(lambda record: project_name(record.project).casefold() if record.project else None),
    _A_TO_Z,
)
AGENT = Column(
    "Agent",
    lambda row, palette: (row.entry.record.agent if row.entry.record else row.entry.file.agent, palette.quiet),
    _by(lambda record: record.agent.casefold()),
    _A_TO_Z,
)
TURNS = Column(
    "Turns",
    _figure(lambda record: f"{record.turns:,}"),
    _by(lambda record: record.turns),
    ("longest first", "shortest first"),
    is_figure=True,
)
COST = Column(
    "Cost", _cost, lambda row: row.sums.cost_usd if row.sums else None, ("costliest first", "cheapest first"), True
)
PEAK = Column(
    "Peak",
    _figure(lambda record: None if record.peak_tokens is None else in_thousands(record.peak_tokens)),
    _by(lambda record: record.peak_tokens),
    ("largest first", "smallest first"),
    is_figure=True,
)
HIT_RATE = Column(
    "Hit rate",
    _figure(lambda record: None if record.cache_hit_rate is None else percent(record.cache_hit_rate)),
    _by(lambda record: record.cache_hit_rate),
    ("lowest hit rate first", "highest hit rate first"),
    is_figure=True,
    brief_heading="Cache",
)
COMPACTIONS = Column(
    "Compactions",
    _figure(lambda record: str(record.compactions)),
    _by(lambda record: record.compactions),
    ("most compactions first", "fewest compactions first"),
    is_figure=True,
    brief_heading="Comp.",
)
WORST = Column("Worst finding", _worst, _by(_gravity), ("worst first", "mildest first"))

_WIDTHS = (0, 50, 72, 90, 112, 165)
_CELLS: dict[Column, tuple[int, ...]] = {
    # From each of those widths on. A column with no cells is left out, and the title also gets all that is left.
    WHEN: (0, 0, 0, 6, 6, 0),
    _DAY_AND_TIME: (0, 0, 0, 0, 0, 13),
    TITLE: (1, 1, 1, 1, 1, 1),
    PROJECT: (0, 8, 8, 10, 12, 22),
    AGENT: (0, 0, 0, 0, 0, 11),
    TURNS: (0, 0, 0, 0, 0, 6),
    COST: (7, 7, 7, 7, 7, 10),
    PEAK: (0, 0, 5, 5, 5, 7),
    HIT_RATE: (0, 0, 5, 5, 8, 9),
    COMPACTIONS: (0, 0, 5, 5, 11, 12),
    WORST: (0, 15, 17, 20, 26, 32),
}


def columns_for(width: int, *, in_folder: bool, widest_cost: int) -> list[tuple[Column, int]]:
    """Each with its cells. One more cell follows each, for the arrow of the order."""
    size = bisect_right(_WIDTHS, width) - 1
    chosen = {column: cells[size] for column, cells in _CELLS.items() if cells[size]}
    chosen[COST] = max(chosen[COST], widest_cost)
    chosen[TITLE] += max(width - sum(chosen.values()) - len(chosen), 0)
    if in_folder and PROJECT in chosen:
        # Traces of one program differ in their names more than in their titles, and seldom have a project.
        room = chosen[TITLE] + chosen[PROJECT]
        chosen[TITLE], chosen[PROJECT] = room // 2, room - room // 2
        return [(FILE if column is PROJECT else column, cells) for column, cells in chosen.items()]
    return list(chosen.items())
