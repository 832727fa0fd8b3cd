"""Figures for columns, where each keeps to one unit, and text that is fitted to its place."""

from __future__ import annotations

import textwrap
import time
from collections.abc import Iterator
from datetime import date

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from inspector.present import figures
from inspector.tui.text import Styled, line

NOT_KNOWN = "–"

# Within this many days, a month and a day can mean only one date.
_NEARLY_A_YEAR = 360
_DAY = 86400
_DAY_WIDTH = 6
_CENT = 0.01
_THOUSAND = 1000


def in_cents(figure: str, usd: float | None) -> str:
    """A figure for `usd`, without the further digits that a part of a cent has."""
    if usd is None or not 0 < usd < _CENT:
        return figure
    return figure.removeprefix("~").replace(figures.dollars(usd), "<$0.01")


def in_thousands(tokens: int) -> str:
    return "<1k" if tokens < _THOUSAND else f"{tokens / _THOUSAND:.0f}k"


def day_name(day: date) -> str:
    return figures.date_name(day.timetuple(), with_year=abs((date.today() - day).days) > _NEARLY_A_YEAR)


def moment_name(moment: float, now: float, *, with_time: bool) -> str:
    """As a mail program has it: the nearer, the finer."""
    try:
        local = time.localtime(moment)
    except (OverflowError, OSError, ValueError):
        return NOT_KNOWN
    if abs(now - moment) > _NEARLY_A_YEAR * _DAY:
        return time.strftime("%Y-%m-%d" if with_time else "%b'%y", local)
    day = figures.day(moment).rjust(_DAY_WIDTH)
    clock = figures.clock(moment)
    if local[:3] == time.localtime(now)[:3]:
        return f"today  {clock}" if with_time else clock
    return f"{day} {clock}" if with_time else day


def fitted(text: str, width: int) -> str:
    """Cut or padded to a number of cells."""
    if cell_len(text) > width:
        return set_cell_size(text, max(width - 1, 0)) + "…"
    return set_cell_size(text, width)


def hanging(lead: Styled, text: str, width: int) -> Iterator[Text]:
    """Text that is wrapped to the right of what leads it."""
    indent = len(lead[0])
    for number, part in enumerate(textwrap.wrap(text, max(width - indent, 1), break_on_hyphens=False)):
        yield line(" " * indent if number else lead, part)
