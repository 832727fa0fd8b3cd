"""Runbook R1: symptom, evidence, action and the done-when test."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from inspector.analysis.checks import cache_recovered
from inspector.analysis.finding import Finding
from inspector.output import tables
from inspector.output.lanes import COLOURS
from inspector.text import dollars, duration, percent, short
from inspector.tui.details import done_when, hanging, labelled
from inspector.tui.ink import line
from inspector.tui.scene import Scene
from inspector.tui.views.findings import finding_lines, finding_row, finding_title
from inspector.tui.views.view import Evidence, View


class CacheView(View):
    name = "Cache"
    keys = ("open_evidence", "try_fix", "next_row", "next_turn", "copy_finding")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        causes = [finding for finding in self.report.findings if finding.runbook == "R1"]
        self._causes = sorted(causes, key=lambda finding: (-(finding.usd or 0), -(finding.tokens or 0)))
        self._check = cache_recovered(self.report)

    def lead(self, width: int, tall: bool) -> list[Text]:
        ink, summary, turn = self.ink, self.report.summary, self.scene.turn
        verdict = self.report.verdict(turn)
        symptom = f"hit rate {tables.hit_rate_of(summary)}, cost {tables.cost_of(summary)}"
        if summary.hit_latency_s and summary.miss_latency_s:
            symptom += f"; a hit takes {duration(summary.hit_latency_s)}, a miss {duration(summary.miss_latency_s)}"
        key = line(
            ("█" if ink.plain else "■", COLOURS["system"]),
            " read  ",
            ("x" if ink.plain else "■", COLOURS["tool_output"]),
            " paid again",
        )
        reported = "not reported" if verdict.reported is None else f"{short(verdict.reported)} reported"
        this_turn = f"read {reported}, ~{short(verdict.prediction.read)} predicted, of {tables.size_of(turn)}"
        lines = [
            labelled("Symptom", symptom, ink),
            labelled(f"Turn {turn.number}", this_turn, ink).append_text(line((f"  {verdict.cause or ''}", ink.bad))),
            *hanging(self._action(), width),
            *hanging(done_when(self._check, ink), width),
        ]
        if lines[0].cell_len + key.cell_len + 3 <= width:
            lines[0].append("   ").append_text(key)
        return lines

    def _action(self) -> Text:
        ink, scene = self.ink, self.scene
        if scene.simulated:
            before, after = scene.recording.summary, scene.simulated.summary
            change = f"hit rate ~{percent(before.predicted_hit_rate)} to ~{percent(after.predicted_hit_rate)}"
            if before.predicted_cost_usd is not None:
                change += f", cost ~{dollars(before.predicted_cost_usd)} to ~{dollars(after.predicted_cost_usd)}"
            return labelled("What-if", f"{change}; esc goes back", ink, ink.what_if)
        if helpful := next((finding for finding in self._causes if finding.fixes), None):
            return labelled("Action", "", ink).append_text(
                line(("f", f"bold {ink.accent}"), " tries ", helpful.fix[helpful.fix.index("--fix") :])
            )
        return labelled("Action", self._causes[0].fix if self._causes else "None needed.", ink)

    def rows(self) -> tuple[str, int]:
        return "Causes, by cost", len(self._causes)

    def row(self, index: int, width: int) -> Text:
        return finding_row(self._causes[index], self.ink, width, with_runbook=False)

    def detail_title(self, index: int) -> str:
        return finding_title(self._causes[index]) if self._causes else "Evidence"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if self._causes:
            yield from finding_lines(self._causes[index], self.ink)
        elif self._check.status == "pass":
            yield line(("No cache miss. ", self.ink.good), "Every turn read what the one before it had paid for.")
        else:
            yield line("A miss shows between two turns of one thread, and no thread here has two yet.")

    def finding(self, index: int) -> Finding | None:
        return self._causes[index] if self._causes else None

    def evidence(self, index: int) -> Evidence | None:
        return Evidence(self._causes[index].turns[0], self._causes[index].block) if self._causes else None
