"""Every finding, worst first."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.output.tables import summary_rows
from inspector.text import dollars, plural, short
from inspector.tui.details import diff_lines
from inspector.tui.ink import Ink, line, spread
from inspector.tui.scene import Scene
from inspector.tui.views.view import Evidence, View


def finding_row(finding: Finding, ink: Ink, width: int, with_runbook: bool) -> Text:
    size = dollars(finding.usd) if finding.usd else short(finding.tokens) if finding.tokens else ""
    runbook = (f"{finding.runbook} " * with_runbook, ink.quiet)
    left = line(
        ink.severity(finding.severity),
        " ",
        runbook,
        finding.code,
        (f" ×{len(finding.turns)}" * (len(finding.turns) > 1), ink.quiet),
    )
    if width > 60:
        left.append_text(line((f"  {finding.message}", ink.quiet)))
    return spread(left, line(size), width)


def finding_title(finding: Finding) -> str:
    return f"{finding.severity} · {finding.place}"


def finding_lines(finding: Finding, ink: Ink) -> Iterator[Text]:
    yield line(finding.message)
    yield line()
    yield line(("Fix  ", f"bold {ink.good}"), finding.fix)
    if finding.diff:
        yield line()
        yield from diff_lines(*finding.diff, ink)


class FindingsView(View):
    """Rows are the findings, and then one for the lines that were skipped."""

    name = "Findings"
    keys = ("next_row", "open_evidence", "copy_finding", "try_fix")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._findings = self.report.findings
        self._skipped = list(self.report.trace.skipped)

    def lead(self, width: int, tall: bool) -> list[Text]:
        return [line((f"{label:<16}", self.ink.quiet), value) for label, value in summary_rows(self.report.summary)]

    def rows(self) -> tuple[str, int]:
        return plural(len(self._findings), "finding"), len(self._findings) + bool(self._skipped)

    def row(self, index: int, width: int) -> Text:
        if finding := self.finding(index):
            return finding_row(finding, self.ink, width, with_runbook=True)
        return line((f"! {plural(len(self._skipped), 'line')} skipped", self.ink.warn))

    def detail_title(self, index: int) -> str:
        return (
            finding_title(finding)
            if (finding := self.finding(index))
            else "Unreadable lines"
            if self._skipped
            else self.name
        )

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if finding := self.finding(index):
            yield from finding_lines(finding, self.ink)
        elif self._skipped:
            yield from (
                line((f"line {each.line}: " if each.line else "", self.ink.quiet), each.reason)
                for each in self._skipped
            )
        else:
            yield line(
                ("No findings. ", self.ink.good),
                "Press - to see what a smaller budget would lose, or / to follow a phrase.",
            )

    def finding(self, index: int) -> Finding | None:
        return self._findings[index] if index < len(self._findings) else None

    def evidence(self, index: int) -> Evidence | None:
        finding = self.finding(index)
        return Evidence(finding.turns[0], finding.block) if finding else None
