"""The lines around the panes, and the page for a user with no sessions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from inspector.index.words import API_PRICES, cost_of
from inspector.ingest.formats.places import session_folders
from inspector.present.figures import listed, percent, plural
from inspector.tui.chrome import progress_bar
from inspector.tui.home.overview import Overview
from inspector.tui.home.periods import PERIODS, Period
from inspector.tui.palette import Palette
from inspector.tui.text import line, spread

_NAME = "context-inspector"
_BEFORE_TABS = len(_NAME) + 2
_DOT = " · "


def header(overview: Overview, period: Period, folder: Path | None, palette: Palette, width: int) -> Text:
    left = line((_NAME.ljust(_BEFORE_TABS), "bold"))
    if not overview.is_empty:
        for each in PERIODS:
            left.append_text(
                line((f" {each.label} ", f"bold reverse {palette.accent}" if each == period else palette.quiet))
            )
    if overview.unread:
        right = line(("reading ", palette.quiet), *progress_bar(1 - overview.unread / overview.files, palette))
    elif overview.live:
        right = line((f"● {len(overview.live):,} live", palette.good))
    else:
        right = line()
    if folder and left.cell_len + len(f"  {folder} ") + right.cell_len <= width:
        left.append_text(line(f"  {folder}"))
    return spread(left, right, width)


def period_at(x: int) -> Period | None:
    start = _BEFORE_TABS
    for period in PERIODS:
        end = start + len(f" {period.label} ")
        if start <= x < end:
            return period
        start = end
    return None


def summary(overview: Overview, noun: str, palette: Palette, width: int) -> Text:
    """The total and what it means, and between them as many figures as fit."""
    totals = overview.totals
    if not totals.sessions:
        return line(("Adding up…" if overview.unread else "", palette.quiet))
    so_far = " so far" if overview.unread else ""
    cost = "Cost unknown" if totals.sums.cost_usd is None else cost_of(totals.sums, totals.is_estimated)
    left = line((cost, f"bold {palette.accent}"), so_far)
    figures = (
        plural(len(totals.sessions), noun),
        plural(totals.sums.turns, "turn"),
        f"cache hit rate {percent(totals.sums.cache_hit_rate)}",
    )
    for figure in figures:
        if left.cell_len + len(f"{_DOT}{figure}  {API_PRICES}") <= width:
            left.append_text(line((_DOT, palette.quiet), figure))
    right = line((API_PRICES, palette.quiet))
    right.truncate(max(width - left.cell_len - 1, 1), overflow="ellipsis")
    return spread(left, right, width)


def notes_line(overview: Overview, palette: Palette, width: int) -> Text:
    """What the totals leave out. The help has it at full length."""
    notes = line(("! ", f"bold {palette.warn}"), (" ".join(overview.notes), palette.quiet))
    if notes.cell_len <= width:
        return notes
    return spread(notes, line(palette.key("?"), (" more", palette.quiet)), width)


def welcome(folder: Path | None, palette: Palette) -> Iterator[Text]:
    if folder:
        yield line(("No traces found", "bold"), f" in {folder}")
        yield line(("One that is saved there will appear here.", palette.quiet))
    else:
        agents = listed(list(dict.fromkeys(place.agent for place in session_folders())))
        yield line(("No sessions found", "bold"))
        yield line((f"Those of {agents} will appear here.", palette.quiet))
    ways = {
        "See what it can tell you": "inspector demo",
        "Record your own agent": "inspector record -o trace.jsonl -- python agent.py",
        "Open a trace, or a folder of them": "inspector PATH",
    }
    for purpose, command in ways.items():
        yield line()
        yield line(purpose)
        yield line(("  $ ", palette.quiet), (command, f"bold {palette.accent}"))
    yield line()
    yield line("Or press ", palette.key("enter"), " to open the demo now.")
