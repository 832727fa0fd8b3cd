"""Every finding, worst first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.present.figures import dollars, place, plural, short
from inspector.present.tables import summary_rows
from inspector.tui.details import diff_lines, paste_lines
from inspector.tui.text import line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import Place, View

# From this width on, a row has room for the start of its message.
_ROOM_FOR_MESSAGE = 61


class FindingListView(View):
    """A view whose first rows are findings."""

    shows_runbook: ClassVar[bool] = True

    def __init__(self, state: ViewState, findings: Sequence[Finding[Any]]) -> None:
        super().__init__(state)
        self.findings = findings

    def finding(self, index: int) -> Finding[Any] | None:
        return self.findings[index] if index < len(self.findings) else None

    def evidence(self, index: int) -> Place | None:
        finding = self.finding(index)
        return Place(turn=finding.turns[0], block=finding.block) if finding else None

    def finding_row(self, finding: Finding[Any], width: int) -> Text:
        quiet = self.palette.quiet
        left = line(self.palette.severity_mark(finding.severity), " ")
        if self.shows_runbook:
            left.append(f"{finding.runbook} ", quiet)
        left.append(finding.code)
        if len(finding.turns) > 1:
            left.append(f" ×{len(finding.turns)}", quiet)
        if width >= _ROOM_FOR_MESSAGE:
            left.append_text(line((f"  {self.wording(finding).message}", quiet)))
        return spread(left, line(_size(finding)), width)

    def finding_title(self, finding: Finding[Any]) -> str:
        return f"{finding.severity} · {place(*finding.turns)}"

    def finding_lines(self, finding: Finding[Any]) -> Iterator[Text]:
        wording = self.wording(finding)
        yield line(wording.message)
        yield line()
        yield line(("Fix  ", f"bold {self.palette.good}"), wording.fix)
        yield from paste_lines(wording.paste, self.palette)
        if finding.diff:
            yield line()
            yield from diff_lines(*finding.diff, self.palette)


def _size(finding: Finding[Any]) -> str:
    if finding.usd:
        return dollars(finding.usd)
    return short(finding.tokens) if finding.tokens else ""


class FindingsView(FindingListView):
    """Rows are the findings, and then one for the lines that were skipped."""

    name = "Findings"
    keys = ("next_row", "open_evidence", "copy_paste", "copy_finding", "try_fix")

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, state.report.findings)
        self._skipped = state.recording.trace.skipped
        self._summary_rows = summary_rows(state.report)

    def lead(self, width: int, tall: bool) -> list[Text]:
        return [line((f"{label:<16}", self.palette.quiet), value) for label, value in self._summary_rows]

    @property
    def rows_title(self) -> str:
        return plural(len(self.findings), "finding")

    @property
    def row_count(self) -> int:
        return len(self.findings) + (1 if self._skipped else 0)

    def row(self, index: int, width: int) -> Text:
        if finding := self.finding(index):
            return self.finding_row(finding, width)
        return line((f"! {plural(len(self._skipped), 'line')} skipped", self.palette.warn))

    def detail_title(self, index: int) -> str:
        if finding := self.finding(index):
            return self.finding_title(finding)
        return "Unreadable lines" if self._skipped else self.name

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if finding := self.finding(index):
            yield from self.finding_lines(finding)
        elif self._skipped:
            for number, reason in self._skipped:
                yield line((f"line {number}: " if number else "", self.palette.quiet), reason)
        else:
            advice = "Press - to see what a smaller budget would lose, or / to follow a phrase."
            yield line(("No findings. ", self.palette.good), advice)
