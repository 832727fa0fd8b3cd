"""Many sessions as text. A record's text is already safe to print."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.index.totals import Counted, Grouping, Totals
from inspector.index.words import API_PRICES, cost_of, live_warnings, notes, project_names
from inspector.ingest.discovery import is_own_session
from inspector.model.paths import project_name
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import UNKNOWN, dollars, percent, plural, short
from inspector.present.layout import bar, cells, fitted, paste_lines, style, terminal_width, wrapped
from inspector.present.safe_text import visible

if TYPE_CHECKING:
    from inspector.index.savings import NetSaving, Savings

# Without --by, this many of each kind of group are shown.
_BRIEFLY: dict[Grouping, int] = {"day": 7, "project": 5, "model": 5, "agent": 5}
_FINDINGS_SHOWN = 5
_IDS_SHOWN = 3
_BAR_CELLS = 14
_NAME_CELLS = 30
# Room for five digits of dollars, so that the tables line up.
_COST_CELLS = 11
_PROJECT_CELLS = 18
_NARROWEST_TITLE = 16
_WIDEST_TITLE = 70
_GAP = "  "
_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_SESSION_HEADINGS = ("Id", "Last call", "Title", "Project", "Cost", "Peak", "Hits", "Compactions", "Worst finding")
# In a narrow terminal these give way, in this order.
_SPARED = ("Compactions", "Last call", "Peak", "Project", "Hits")
_FIGURES = {"Cost", "Peak", "Hits", "Compactions", "Sessions", "Calls"}

Ids = Mapping[Path, str]
"""For each file, the start of its id."""


def title_lines(totals: Totals, config: Path | None) -> Iterator[str]:
    parts = [plural(len(totals.sessions), "session")]
    if totals.since is not None:
        parts[0] += f" since {datetime.fromtimestamp(totals.since):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    parts += [plural(totals.sums.turns, "call"), cost_of(totals.sums, totals.is_estimated)]
    if totals.sums.cache_hit_rate is not None:
        parts.append(f"{percent(totals.sums.cache_hit_rate)} cache hits")
    yield style(" · ".join(parts), bold=True)
    if config:
        yield visible(f"Config: {config}")


def note_lines(totals: Totals) -> Iterator[str]:
    for note in (API_PRICES, *notes(totals)):
        yield wrapped(note, indent="  ")


def spend_lines(totals: Totals, grouping: Grouping | None) -> Iterator[str]:
    """All the groups of one kind, or else a few of each kind."""
    for kind in (grouping,) if grouping else _BRIEFLY:
        groups = totals.by(kind)
        names = project_names([group.name for group in groups]) if kind == "project" else {}
        shown = groups
        if grouping is None:
            shown = groups[-_BRIEFLY[kind] :] if kind == "day" else groups[: _BRIEFLY[kind]]
        largest = max(group.sums.cost_usd or 0 for group in shown) or 1
        rows = [
            [
                fitted(names.get(group.name, group.name), _NAME_CELLS).ljust(_NAME_CELLS if grouping is None else 0),
                cost_of(group.sums, any(session.record.is_estimated for session in group.sessions)).rjust(_COST_CELLS),
                f"{len(group.sessions):,}",
                f"{group.sums.turns:,}",
                bar((group.sums.cost_usd or 0) / largest, _BAR_CELLS),
            ]
            for group in shown
        ]
        yield ""
        yield from _table([f"By {kind}", "Cost", "Sessions", "Calls", ""], rows)
        if len(groups) > len(shown):
            yield style(f"  and {len(groups) - len(shown):,} more: --by {kind}", dim=True)


def finding_lines(totals: Totals, ids: Ids) -> Iterator[str]:
    """The costliest, and any error besides: a lost decision has no price."""
    findings = totals.findings()
    shown = findings[:_FINDINGS_SHOWN] + [each for each in findings[_FINDINGS_SHOWN:] if each.severity == "error"]
    rows = []
    for finding in shown:
        sessions = finding.sessions
        cost = "" if finding.usd is None else dollars(finding.usd)
        worst_in = ", ".join(ids[session.file.path] for session in sessions[:_IDS_SHOWN])
        rows.append([finding_title(finding.code), cost, f"{len(sessions):,}", worst_in])
    if rows:
        yield ""
        yield from _table(["Findings", "Cost", "Sessions", "Worst in"], rows, [{0: each.severity} for each in shown])


def session_lines(totals: Totals, ids: Ids, now: float, limit: int | None) -> Iterator[str]:
    """Live ones first, and then the newest."""
    live = [session for session in totals.sessions if session.is_live(now)]
    sessions = list(dict.fromkeys([*live, *totals.sessions]))[:limit]
    rows = [_session_row(session, ids, is_live=place < len(live)) for place, session in enumerate(sessions)]
    headings = list(_SESSION_HEADINGS)
    for spared in _SPARED:
        if _room_for_titles(headings, rows) >= _NARROWEST_TITLE:
            break
        place = headings.index(spared)
        for row in (headings, *rows):
            del row[place]
    room = min(max(_room_for_titles(headings, rows), _NARROWEST_TITLE), _WIDEST_TITLE)
    title = headings.index("Title")
    for row in rows:
        row[title] = fitted(row[title], room)
    worst = [session.record.worst for session in sessions]
    yield ""
    yield from _table(headings, rows, [{len(headings) - 1: each.severity} if each else {} for each in worst])
    if unlisted := len(totals.sessions) - len(sessions):
        yield style(f"  and {unlisted:,} more: --limit 0", dim=True)
    for session in live:
        if warnings := " · ".join(live_warnings(session, now)):
            yield style(wrapped(f"Live, {ids[session.file.path]}: {warnings}", indent="  "), colour="yellow")


def _session_row(session: Counted, ids: Ids, *, is_live: bool) -> list[str]:
    record = session.record
    ended = UNKNOWN if record.ended is None else f"{datetime.fromtimestamp(record.ended):%Y-%m-%d %H:%M}"
    return [
        ids[session.file.path],
        "live" if is_live else ended,
        record.title,
        fitted(project_name(record.project), _PROJECT_CELLS),
        cost_of(session.sums, record.is_estimated),
        short(record.peak_tokens),
        percent(session.sums.cache_hit_rate),
        str(record.compactions),
        finding_title(record.worst.code) if record.worst else "",
    ]


def _room_for_titles(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    others = [max(map(cells, column)) for column in zip(headings, *rows, strict=True) if column[0] != "Title"]
    return terminal_width() - sum(others) - len(_GAP) * len(headings)


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], severities: Sequence[Mapping[int, str]] = ()
) -> Iterator[str]:
    """`severities` has for each row the cells that take a severity's colour."""
    widths = [max(map(cells, column)) for column in zip(headings, *rows, strict=True)]

    def line(row: Sequence[str], coloured: Mapping[int, str]) -> str:
        padded = []
        for place, cell in enumerate(row):
            space = " " * (widths[place] - cells(cell))
            text = style(cell, colour=_COLOURS[coloured[place]]) if place in coloured else cell
            padded.append(space + text if headings[place] in _FIGURES else text + space)
        return (_GAP + _GAP.join(padded)).rstrip()

    yield style(line(headings, {}), bold=True)
    for place, row in enumerate(rows):
        yield line(row, severities[place] if severities else {})


def saving_lines(savings: Savings, ids: Ids) -> Iterator[str]:
    from inspector.present.savings import NO_SAVING

    yield ""
    if savings.paying:
        yield style("  What would save most over all these sessions, each replayed by itself", bold=True)
    else:
        yield f"  {NO_SAVING}"
    for saving in savings.paying:
        yield ""
        yield "  " + style(saving.worded.summary, colour="green", bold=True)
        yield wrapped(f"{saving.spread} {saving.worded.forgets} {saving.worded.assumes}")
        yield wrapped(f"See it: {_command_for(saving, ids)}")
        yield wrapped(f"Fix: {saving.worded.fix}")
        yield from paste_lines(saving.worded.paste)
    for saving in savings.not_paying:
        yield ""
        yield "  " + style(f"Not worth it: {saving.worded.summary}", bold=True)
        yield wrapped(saving.spread)
    for each in savings.not_replayed:
        assert each.failure
        yield wrapped(f"Could not replay {each.session.file.path}: {each.failure.reason}", indent="  ")


def _command_for(saving: NetSaving, ids: Ids) -> str:
    best = saving.parts[0]
    path = best.session.file.path
    is_named_by_its_id = is_own_session(path) and list(ids.values()).count(ids[path]) == 1
    return shlex.join(["inspector", "simulate", ids[path] if is_named_by_its_id else str(path), *best.options])


def pointer_lines(*, of_all: bool) -> Iterator[str]:
    command = "inspector profile --all" if of_all else "inspector profile FOLDER"
    yield ""
    yield wrapped(f"`{command}` shows where the money went. It and --savings show what would save most.", indent="  ")
