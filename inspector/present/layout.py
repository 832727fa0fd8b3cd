"""Laying text out for a terminal. It imports next to nothing, so that a quick command stays quick."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from click import style as click_style

from inspector.present.safe_text import visible

# In a pipe nothing is wrapped, so that a message can be searched for.
_UNWRAPPED = 10_000
_NARROWEST = 40
_PASTE_INDENT = 9
_EIGHTHS = " ▏▎▍▌▋▊▉"


def style(text: str, *, colour: str | None = None, bold: bool | None = None, dim: bool | None = None) -> str:
    return click_style(text, fg=colour, bold=bold, dim=dim)


def terminal_width() -> int:
    return max(min(shutil.get_terminal_size((_UNWRAPPED, 0)).columns, _UNWRAPPED), _NARROWEST)


def wrapped(text: str, indent: str = "    ") -> str:
    """A long path stays whole, so that it can be copied."""
    return textwrap.fill(
        visible(text),
        terminal_width(),
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def paste_lines(paste: str | None) -> Iterator[str]:
    """Never wrapped, so that it can be copied as it stands."""
    for line in visible(paste or "").splitlines():
        yield " " * _PASTE_INDENT + style(line, colour="cyan")


def bar(share: float, cells: int) -> str:
    """Padded to its full length."""
    whole, eighths = divmod(round(share * cells * len(_EIGHTHS)), len(_EIGHTHS))
    return ("█" * whole + _EIGHTHS[eighths]).ljust(cells)[:cells]


def cells(text: str) -> int:
    """How many columns of a terminal it takes."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text if not combining(each))


def fitted(text: str, width: int) -> str:
    """Its start, in at most this many columns."""
    if cells(text) <= width:
        return text
    kept = text[: width - 1]
    while cells(kept) >= width:
        kept = kept[:-1]
    return kept + "…"
