"""Figures as people read and type them."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inspector.model.turns import Turn

UNKNOWN = "unknown"

_THOUSAND = 1000
# From here on, one decimal of a thousand would read "1000.0k".
_NEARLY_A_MILLION = 999_950
_CENT = 0.01
_MAX_TOKENS = 2**31
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6}
_TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_AGE_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def short(tokens: float | None) -> str:
    """A count as in 950, 12.5k or 1.05M."""
    if tokens is None:
        return UNKNOWN
    if abs(tokens) < _THOUSAND:
        return f"{tokens:.0f}"
    if abs(tokens) < _NEARLY_A_MILLION:
        return f"{tokens / _THOUSAND:.1f}".removesuffix(".0") + "k"
    return f"{tokens / 1e6:.2f}".rstrip("0").removesuffix(".") + "M"


def parse_tokens(typed: str) -> int | None:
    """A count as people type it: 8000, 8,000 or 8k."""
    plain = re.sub(r"[,_](?=\d{3})", "", typed.strip().lower())
    found = re.fullmatch(r"(\d{1,10}(?:\.\d+)?)([km]?)", plain)
    if not found:
        return None
    tokens = round(float(found[1]) * _MULTIPLES[found[2]])
    return tokens if tokens < _MAX_TOKENS else None


def percent(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{rate:.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    return f"${amount:.4f}" if 0 < amount < _CENT else f"${amount:,.2f}"


def about(figure: str, estimated: bool = True) -> str:
    """A figure, marked with ~ if it is an estimate or a prediction."""
    return f"~{figure}" if estimated and figure != UNKNOWN else figure


def duration(seconds: float) -> str:
    for unit, size in _TIME_UNITS:
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.1f}".removesuffix(".0") + " s"


def ago(seconds: float) -> str:
    """As in "3 months ago"."""
    unit, size = next(((unit, size) for unit, size in _AGE_UNITS if seconds >= size), _AGE_UNITS[-1])
    return f"{plural(int(seconds // size), unit)} ago"


def clock(moment: float) -> str:
    """In the user's own time zone, as are the days."""
    return time.strftime("%H:%M", time.localtime(moment))


def day(moment: float, *, with_year: bool = False) -> str:
    return date_name(time.localtime(moment), with_year=with_year)


def date_name(local: time.struct_time, *, with_year: bool = False) -> str:
    """As in "3 Mar"."""
    return f"{local.tm_mday} " + time.strftime("%b %Y" if with_year else "%b", local)


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def listed(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def turn_ranges(numbers: Iterable[int], limit: int = 4) -> str:
    """Turn numbers as in "turns 2-9, 14", with at most `limit` ranges spelled out."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and number - spans[-1][1] in (0, 1):
            spans[-1][1] = number
        else:
            spans.append([number, number])
    if len(spans) == 1 and spans[0][0] == spans[0][1]:
        return f"turn {spans[0][0]}"
    listed = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans[:limit])
    rest = sum(last - first + 1 for first, last in spans[limit:])
    return f"turns {listed} and {rest} more" if rest else f"turns {listed}"


def place(*turns: Turn) -> str:
    """Where something happened. A sub-agent's file has its own numbering, so its turns come with its name."""
    numbers = turn_ranges(turn.number for turn in turns)
    thread = turns[0].thread
    return f"{numbers} of {thread.name}" if thread.own_file else numbers
