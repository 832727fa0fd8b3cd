"""Every finding, worst first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Self

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.present.catalogue.judgements import SUBJECTS, why
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import dollars, place, plural, short
from inspector.present.tables import COST_GAP, Rows, summary_rows
from inspector.tui.details import diff_lines, fix_lines, verdict_mark
from inspector.tui.outline import Branch, fold_alike, holding_alike
from inspector.tui.text import line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import WIDE_ROW, OutlineView, Place, identity_of

# In cells.
_LABEL_WIDTH = 16
_TURNS_WIDTH = 6
_TOKENS_WIDTH = 8
_COST_WIDTH = 8
# From this width on, a row has room for the start of its message, which tells two of a kind apart.
_ROOM_FOR_MESSAGE = 64
_LIST_PERCENT = 58

_Row = Sequence[Finding[Any]]
"""One finding, or a heading's several of one kind. The row for the lines that were skipped has none."""


class FindingsView(OutlineView[_Row]):
    name = "Findings"
    keys = ("next_row", "open_evidence", "copy_paste", "copy_finding", "try_fix")
    tells_of_money = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._skipped = state.recording.trace.skipped
        self._summary_rows = _with_gaps_folded(summary_rows(state.report))
        kinds: dict[tuple[str, str], list[Finding[Any]]] = {}
        for finding in self.report.findings:
            kinds.setdefault((finding.code, finding.severity), []).append(finding)
        roots = [branch for kind, alike in kinds.items() for branch in fold_alike(alike, kind)]
        if self._skipped:
            roots.append(Branch(()))
        self.lay_out(roots)

    def lead(self, width: int, tall: bool) -> list[Text]:
        quiet = self.palette.quiet
        lines = [line((label.ljust(_LABEL_WIDTH), quiet), value) for label, value in self._summary_rows]
        if tall:
            for runbook, judged in self.report.runbooks.items():
                label = f"{SUBJECTS[runbook].capitalize()} ({runbook})".ljust(_LABEL_WIDTH)
                reason = f" · {why(judged, self.quoter)}"
                lines.append(line((label, quiet), verdict_mark(judged.status, self.palette), (reason, quiet)))
        return lines

    @property
    def rows_title(self) -> str:
        return plural(len(self.report.findings), "finding")

    def list_percent(self, width: int) -> int:
        return _LIST_PERCENT if width * _LIST_PERCENT >= _ROOM_FOR_MESSAGE * 100 else super().list_percent(width)

    def heading(self, width: int) -> Text:
        return spread(line(), line((_columns("Turns", "Tokens", "Cost", width), self.palette.quiet)), width)

    def row(self, index: int, width: int) -> Text:
        findings = self.outline[index]
        quiet = self.palette.quiet
        if not findings:
            return line(self.indent(index), (f"! {plural(len(self._skipped), 'line')} skipped", self.palette.warn))
        first = findings[0]
        left = line(self.indent(index), self.palette.severity_mark(first.severity), " ", finding_title(first.code))
        if len(findings) > 1:
            left.append(f" ×{len(findings):,}", quiet)
        elif width >= _ROOM_FOR_MESSAGE:
            left.append_text(line((f"  {self.wording(first).message}", quiet)))
        turns = len({turn for finding in findings for turn in finding.turns})
        tokens = sum(finding.tokens or 0 for finding in findings)
        usd = sum(finding.usd or 0 for finding in findings)
        figures = _columns(f"{turns:,}", short(tokens) if tokens else "", dollars(usd) if usd else "", width)
        return spread(left, line(figures), width)

    def row_after(self, earlier: Self, index: int) -> int | None:
        return self.outline.reveal(holding_alike(earlier.outline[index], identity_of))

    def detail_title(self, index: int) -> str:
        if finding := self.finding(index):
            return f"{finding.severity} · {finding.code} · {place(*finding.turns)}"
        return "Unreadable lines" if self._skipped else self.name

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if finding := self.finding(index):
            wording = self.wording(finding)
            yield line(wording.message)
            if others := len(self.outline[index]) - 1:
                yield line((f"And {others:,} more of this kind: enter lists them.", self.palette.quiet))
            yield from fix_lines(wording, self.palette)
            if finding.diff:
                yield line()
                yield from diff_lines(*finding.diff, self.palette)
        elif self._skipped:
            for number, reason in self._skipped:
                yield line((f"line {number}: " if number else "", self.palette.quiet), reason)
        else:
            advice = "Press - to see what a smaller budget would lose, or / to follow a phrase."
            yield line(("No findings. ", self.palette.good), advice)

    def finding(self, index: int) -> Finding[Any] | None:
        """A heading stands for its worst."""
        return next(iter(self.outline[index]), None) if self.row_count else None

    def evidence(self, index: int) -> Place | None:
        finding = self.finding(index)
        return Place(turn=finding.turns[0], block=finding.block) if finding else None


def _with_gaps_folded(rows: Rows) -> Rows:
    """The Cost view lists them all."""
    gaps = [row for row in rows if row[0] == COST_GAP]
    if len(gaps) <= 1:
        return rows
    folded = [COST_GAP, f"{gaps[0][1]} And {len(gaps) - 1} more; 7 lists them."]
    return [folded if row is gaps[0] else row for row in rows if row not in gaps[1:]]


def _columns(turns: str, tokens: str, cost: str, width: int) -> str:
    if width < WIDE_ROW:
        return cost
    return turns.rjust(_TURNS_WIDTH) + tokens.rjust(_TOKENS_WIDTH) + cost.rjust(_COST_WIDTH)
