"""Runbook R2: each source, its condition and its state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, Self

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.analysis.stale.states import SourceState
from inspector.present.catalogue.stale import condition_of, note_of, reason_of
from inspector.present.figures import duration, place, plural, short
from inspector.present.remedies.stale import REMEDIES
from inspector.tui.details import diff_lines, done_when, hanging, labelled
from inspector.tui.outline import Branch, fold_alike, holding_alike
from inspector.tui.text import line, spread, tail
from inspector.tui.view_state import ViewState, call_of
from inspector.tui.views.view import WIDE_ROW, OutlineView, Place, is_about

_SHORTEST_NAME = 4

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


_Row = Sequence[SourceState]
"""One read, or a heading's several of one source in one state. The last stands for them."""


def _branches(sources: Iterable[SourceState]) -> list[Branch[_Row]]:
    by_kind: dict[tuple[_Group, str, str | None], list[SourceState]] = {}
    for source in sorted(sources, key=_group_of):
        by_kind.setdefault((_group_of(source), source.name, source.reason), []).append(source)
    return [branch for kind, alike in by_kind.items() for branch in fold_alike(alike, kind, shortest=2)]


def _identity_of(source: SourceState) -> Hashable:
    return source.name, source.block.key, call_of(source.first)


class StaleView(OutlineView[_Row]):
    name = "Stale"
    runbook = "R2"
    keys = ("next_row", "open_evidence", "copy_paste", "scroll_down", "copy_finding")
    unit = "tokens"

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._counts = Counter(map(_group_of, self.report.sources))
        self.lay_out(_branches(self.report.sources))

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

    def row(self, index: int, width: int) -> Text:
        row = self.outline[index]
        source = row[-1]
        marks = {
            _Group.FAILING: ("!", self.palette.warn),
            _Group.CLEARED: ("✓", self.palette.quiet),
            _Group.OWN_EDIT: ("~", self.palette.quiet),
            _Group.FRESH: ("✓", self.palette.good),
            _Group.UNCHECKED: ("?", self.palette.quiet),
        }
        mark, colour = marks[_group_of(source)]
        left = line(self.indent(index), (mark, f"bold {colour}"), " ")
        label = "read again" if _group_of(source) is _Group.CLEARED else reason_of(source)
        tokens = sum(each.tokens for each in row)
        right = line((label if width >= WIDE_ROW else "", colour), f" {tokens:>7,}")
        count = line((f" ×{len(row):,}" if len(row) > 1 else "", self.palette.quiet))
        room = width - left.cell_len - count.cell_len - right.cell_len - 1
        left.append_text(line(tail(self.quoter.path(source.name), max(room, _SHORTEST_NAME))))
        return spread(left.append_text(count), right, width)

    def row_after(self, earlier: Self, index: int) -> int | None:
        return self.outline.reveal(holding_alike(earlier.outline[index], _identity_of))

    def detail_title(self, index: int) -> str:
        return self.quoter.path(self.outline[index][-1].name) if self.row_count else "Sources"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        palette = self.palette
        if not self.row_count:
            advice = "Give blocks a source with a ttl, version, sha256 or commit, or set conditions in inspector.toml."
            yield line("This trace reads no file and declares no source, so nothing can go stale.")
            yield line((advice, palette.quiet))
            return
        source = self.outline[index][-1]
        note = note_of(source, self.quoter)
        yield line((f"{note[:1].upper()}{note[1:]}.", palette.warn if source.fails else ""))
        for finding in self.report.findings:
            if finding.code in ("stale-name-used", "stale-write") and is_about(finding, source.block):
                yield line((self.wording(finding).message, palette.bad))
        for label, fact in _facts(source):
            yield from hanging(labelled(label, fact, palette), width, most_lines=None)
        if source.state == "stale" and (versions := source.versions(from_disk=True)):
            newer = "the newer copy" if source.on_disk is None else "the disk today"
            yield line((f"── against {newer} ".ljust(width, "─"), palette.quiet))
            yield from diff_lines(*versions, palette)

    def evidence(self, index: int) -> Place | None:
        if not self.row_count:
            return None
        source = self.outline[index][-1]
        return Place(turn=source.first_turn, block=source.block)

    def finding(self, index: int) -> Finding[Any] | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R2", evidence.block) if evidence else None


def _facts(source: SourceState) -> Iterator[tuple[str, str]]:
    """Labels, and what they say."""
    last = source.last
    yield "Read at", place(source.first)
    yield "Stale if", condition_of(source)
    if source.state == "stale":
        yield "Since", f"turn {source.since.number}" if source.since else "today's disk only"
    if source.fetched_at and last.time:
        yield "Age", f"{duration(max(last.time - source.fetched_at, 0))} at turn {last.number}"
    else:
        yield "Age", "unknown"
    whose = "its sub-agent's" if last.thread.own_file else "the"
    until = f"until turn {last.number}" if source.left_at else f"still in {whose} window"
    yield "Takes up", f"{short(source.tokens)} tokens, {until}"
    if source.source and source.source.refreshed_by:
        yield "Renewed by", source.source.refreshed_by
