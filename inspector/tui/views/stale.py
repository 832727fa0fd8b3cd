"""Runbook R2: each source, its condition and its state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.analysis.stale.states import SourceState
from inspector.present.catalogue.stale import condition_of, note_of
from inspector.present.figures import duration, plural, short
from inspector.present.remedies.stale import REMEDIES
from inspector.tui.details import diff_lines, done_when, hanging, labelled
from inspector.tui.text import line, spread, tail
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import Place, View, is_about

# A row's mark, and a space on each side of its name.
_AROUND_NAME = 3

_CHECK_SOURCES = "Pass --root, or give sources a condition."


class _Group(IntEnum):
    """In the order of the list."""

    FAILING = 0
    CLEARED = 1
    OWN_EDIT = 2
    FRESH = 3
    UNCHECKED = 4


def _group_of(source: SourceState) -> _Group:
    if source.raised_alarm:
        return _Group.FAILING if source.fails else _Group.CLEARED
    return {"stale": _Group.OWN_EDIT, "fresh": _Group.FRESH, "unchecked": _Group.UNCHECKED}[source.state]


def _rows(sources: Iterable[SourceState]) -> list[list[SourceState]]:
    """A row for each source, except that all the reads of one file that the agent edited share one."""
    rows: dict[str | SourceState, list[SourceState]] = {}
    for source in sorted(sources, key=_group_of):
        rows.setdefault(source.name if source.reason == "own-edit" else source, []).append(source)
    return list(rows.values())


class StaleView(View):
    name = "Stale"
    runbook = "R2"
    keys = ("next_row", "open_evidence", "copy_paste", "scroll_down", "copy_finding")

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._rows = _rows(self.report.sources)
        self._sources = [row[-1] for row in self._rows]
        """The newest of each row, which stands for it."""
        self._counts = Counter(map(_group_of, self.report.sources))

    def lead(self, width: int, tall: bool) -> list[Text]:
        counts = self._counts
        cleared = f"{counts[_Group.CLEARED]} read again, " if counts[_Group.CLEARED] else ""
        symptom = (
            f"{counts[_Group.FAILING]} stale, {cleared}{counts[_Group.OWN_EDIT]} by the agent's own edits, "
            f"{counts[_Group.FRESH]} fresh, {counts[_Group.UNCHECKED]} unchecked"
        )
        return [
            labelled("Sources", symptom, self.palette),
            *hanging(labelled("Action", self._action(), self.palette), width),
            *done_when(self.report, "R2", self.palette, width),
        ]

    def _action(self) -> str:
        if self.report.runbooks["R2"].status == "problem":
            return self.action("R2")
        if self._counts[_Group.UNCHECKED]:
            return "Pass --root with the project's folder." if self.quoter.reader else _CHECK_SOURCES
        if self._counts[_Group.OWN_EDIT]:
            return REMEDIES["stale-source/own-edit"].remedy_for(self.quoter.reader).fix
        return self.nothing_to_do("R2")

    @property
    def rows_title(self) -> str:
        return plural(len(self.report.sources), "source")

    @property
    def row_count(self) -> int:
        return len(self._sources)

    def row(self, index: int, width: int) -> Text:
        source = self._sources[index]
        marks = {
            _Group.FAILING: ("!", self.palette.warn),
            _Group.CLEARED: ("✓", self.palette.quiet),
            _Group.OWN_EDIT: ("~", self.palette.quiet),
            _Group.FRESH: ("✓", self.palette.good),
            _Group.UNCHECKED: ("?", self.palette.quiet),
        }
        mark, colour = marks[_group_of(source)]
        tokens = sum(each.tokens for each in self._rows[index])
        right = line((_label(self._rows[index]), colour), f" {short(tokens):>5}")
        name = tail(self.quoter.path(source.name), width - right.cell_len - _AROUND_NAME)
        return spread(line((mark, f"bold {colour}"), " ", name), right, width)

    def detail_title(self, index: int) -> str:
        return self.quoter.path(self._sources[index].name) if self._sources else "Sources"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        palette = self.palette
        if not self._sources:
            advice = "Give blocks a source with a ttl, version, sha256 or commit, or set conditions in inspector.toml."
            yield line("This trace reads no file and declares no source, so nothing can go stale.")
            yield line((advice, palette.quiet))
            return
        source = self._sources[index]
        note = note_of(source, self.quoter)
        yield line((f"{note[:1].upper()}{note[1:]}.", palette.warn if source.fails else ""))
        for finding in self.report.findings:
            if finding.code in ("stale-name-used", "stale-write") and is_about(finding, source.block):
                yield line((self.wording(finding).message, palette.bad))
        for label, fact in _facts(source):
            yield labelled(label, fact, palette)
        for earlier in reversed(self._rows[index][:-1]):
            when = f"read at turn {earlier.first.number}, edited at turn {earlier.first_turn.number}"
            yield labelled("Also", f"{when}, {short(earlier.tokens)} tokens", palette)
        if source.state == "stale" and (versions := source.versions(from_disk=True)):
            newer = "the newer copy" if source.on_disk is None else "the disk today"
            yield line((f"── against {newer} ".ljust(width, "─"), palette.quiet))
            yield from diff_lines(*versions, palette)

    def evidence(self, index: int) -> Place | None:
        if not self._sources:
            return None
        source = self._sources[index]
        return Place(turn=source.first_turn, block=source.block)

    def finding(self, index: int) -> Finding[Any] | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R2", evidence.block) if evidence else None


def _label(row: list[SourceState]) -> str:
    source = row[-1]
    if len(row) > 1:
        return f"{len(row)} × own-edit"
    if _group_of(source) is _Group.CLEARED:
        return "read again"
    return source.reason or source.state


def _facts(source: SourceState) -> Iterator[tuple[str, str]]:
    """Labels, and what they say."""
    last = source.last
    yield "Condition", condition_of(source)
    if source.state == "stale":
        yield "Since", f"turn {source.since.number}" if source.since else "today's disk only"
    if source.fetched_at and last.time:
        yield "Age", f"{duration(max(last.time - source.fetched_at, 0))} at turn {last.number}"
    else:
        yield "Age", "unknown"
    until = f"until turn {last.number}" if source.left_at else "still in the window"
    yield "Occupies", f"{short(source.tokens)} tokens, {until}"
    if source.source and source.source.refreshed_by:
        yield "Refresher", source.source.refreshed_by
    else:
        yield "Refresher", "the agent" if source.is_read else "not named"
