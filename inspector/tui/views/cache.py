"""Runbook R1: symptom, evidence, action and the done-when test."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from inspector.analysis.summary import Summary
from inspector.present import tables
from inspector.present.catalogue.cache import describe_gain
from inspector.present.catalogue.judgements import why
from inspector.present.figures import dollars, duration, percent, short
from inspector.tui.details import done_when, hanging, labelled
from inspector.tui.palette import CACHE_LOST, CACHE_READ
from inspector.tui.text import line
from inspector.tui.view_state import ViewState
from inspector.tui.views.findings import FindingListView


class CacheView(FindingListView):
    """Rows are the causes of misses, the dearest first."""

    name = "Cache"
    runbook = "R1"
    keys = ("open_evidence", "try_fix", "copy_paste", "next_row", "next_turn", "copy_finding")
    charts_cache = True
    shows_runbook = False

    def __init__(self, state: ViewState) -> None:
        causes = [finding for finding in state.report.findings if finding.runbook == "R1"]
        causes.sort(key=lambda finding: (-(finding.usd or 0), -(finding.tokens or 0)))
        super().__init__(state, causes)

    def lead(self, width: int, tall: bool) -> list[Text]:
        action = hanging(self._action(), width)
        return [self._symptom(width), self._this_turn(), *action, *done_when(self.report, "R1", self.palette, width)]

    def _symptom(self, width: int) -> Text:
        """With the chart's legend after it, if there is room."""
        summary = self.report.summary
        told = f"hit rate {tables.hit_rate_of(summary)}, cost {tables.cost_of(summary)}"
        if summary.hit_latency_s and summary.miss_latency_s:
            told += f"; a hit takes {duration(summary.hit_latency_s)}, a miss {duration(summary.miss_latency_s)}"
        symptom = labelled("Symptom", told, self.palette)
        read, lost = "█x" if self.palette.plain else "■■"
        legend = line("   ", (read, CACHE_READ), " read  ", (lost, CACHE_LOST), " paid again")
        if symptom.cell_len + legend.cell_len <= width:
            symptom.append_text(legend)
        return symptom

    def _this_turn(self) -> Text:
        turn = self.state.turn
        verdict = self.report.verdict(turn)
        reported = "not reported" if verdict.reported is None else f"{short(verdict.reported)} reported"
        told = f"read {reported}, ~{short(verdict.prediction.read)} predicted, of {tables.size_of(turn)}"
        cause = line((f"  {verdict.cause or ''}", self.palette.bad))
        return labelled(f"Turn {turn.number}", told, self.palette).append_text(cause)

    def _action(self) -> Text:
        palette = self.palette
        if simulated := self.state.simulated:
            change = _change(self.state.recording.summary, simulated.summary)
            return labelled("What-if", f"{change}; esc goes back", palette, palette.what_if)
        gain = next((finding.gain for finding in self.findings if finding.gain), None)
        if gain and self.quoter.reader is None:
            offer = line(palette.key("f"), f" tries {describe_gain(gain)}.")
            return labelled("Action", "", palette).append_text(offer)
        if self.findings:
            return labelled("Action", self.wording(self.findings[0]).in_one_line, palette)
        return labelled("Action", self.nothing_to_do("R1"), palette)

    @property
    def rows_title(self) -> str:
        return "Causes, by cost"

    @property
    def row_count(self) -> int:
        return len(self.findings)

    def row(self, index: int, width: int) -> Text:
        return self.finding_row(self.findings[index], width)

    def detail_title(self, index: int) -> str:
        finding = self.finding(index)
        return self.finding_title(finding) if finding else "Evidence"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if finding := self.finding(index):
            yield from self.finding_lines(finding)
        elif self.report.runbooks["R1"].status == "ok":
            yield line(("No cache miss. ", self.palette.good), "Every turn read what the one before it had paid for.")
        else:
            yield line(f"No miss was found, but {why(self.report.runbooks['R1'], self.quoter)}.")


def _change(before: Summary, after: Summary) -> str:
    """Prediction against prediction, since a what-if has no reported figures."""
    change = f"hit rate ~{percent(before.predicted_hit_rate)} to ~{percent(after.predicted_hit_rate)}"
    if before.predicted_cost_usd is not None:
        change += f", cost ~{dollars(before.predicted_cost_usd)} to ~{dollars(after.predicted_cost_usd)}"
    return change
