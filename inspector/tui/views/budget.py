"""The simulator: the recording beside a what-if, every policy in one table, and cost against budget."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from inspector.experiments import smallest_lossless
from inspector.output import tables
from inspector.output.lanes import COLOURS, SHORT
from inspector.text import short
from inspector.tui.bars import window_bars
from inspector.tui.ink import line
from inspector.tui.views.window import WindowView

_HEADINGS = ["", "Peak", "Hits", "Cost", "Lost", "Overflow", "Evicted"]


class BudgetView(WindowView):
    """The window's own list, so that a block can be pinned or dropped, under the what-if's figures."""

    name = "Budget"
    keys = (
        "lower_budget",
        "next_policy",
        "raise_reserve",
        "pin_block",
        "drop_block",
        "compare",
        "sweep",
        "save_policy",
    )

    def lead(self, width: int, tall: bool) -> list[Text]:
        scene, ink = self.scene, self.ink
        summaries = scene.recording.summary, scene.report.summary
        figures = tables.side_by_side(*summaries, predicted=True)[:5]
        rows = [_HEADINGS]
        for at, (label, summary) in enumerate(zip(("Recording", "What-if"), summaries, strict=True), 1):
            lanes = sorted(summary.evicted_tokens.items(), key=lambda item: -item[1])
            rows.append(
                [
                    label,
                    *(row[at] for row in figures),
                    ", ".join(f"{lane if width > 100 else SHORT[lane]} {short(tokens)}" for lane, tokens in lanes)
                    or "nothing",
                ]
            )
        heading, recording, what_if = tables.aligned(rows)
        if scene.working or not scene.simulated:
            what_if = "What-if    " + (
                "working…" if scene.working else "press - or + for a budget, b to type one, P for a policy"
            )
        lines = [line((heading, ink.quiet)), line(recording), line((what_if, ink.what_if))]
        bars = [] if scene.study else window_bars(self.report, self.turn, ink, width, False)
        return [*lines, line(), *bars] if tall and bars else lines + bars[1:2]

    @property
    def needs_full_width(self) -> bool:
        return self.scene.study is not None or super().needs_full_width

    def detail_title(self, index: int) -> str:
        scene = self.scene
        if scene.study is None:
            return super().detail_title(index)
        title = (
            "Every policy"
            if scene.study == "compare"
            else f"Cost and decisions lost against budget, under {scene.what_if.resolved().name}"
        )
        return title + " · working…" * (not scene.study_finished)

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if self.scene.study == "compare":
            table = [tables.TRIAL_HEADINGS, *map(tables.trial_row, self.scene.trials)]
            heading, *rows = tables.aligned([[name, *figures] for name, _, *figures in table])
            yield line((heading, self.ink.quiet))
            yield from (
                line((row, self.ink.good * trial.loses_nothing))
                for row, trial in zip(rows, self.scene.trials, strict=True)
            )
        elif self.scene.study == "sweep":
            yield from self._sweep(width)
        else:
            yield from super().detail(index, width)

    def _sweep(self, width: int) -> Iterator[Text]:
        ink, trials = self.ink, sorted(self.scene.trials, key=lambda trial: -(trial.what_if.budget or 0))
        smallest = smallest_lossless(trials)
        if self.scene.study_finished:
            yield line((tables.lossless_line(smallest), f"bold {ink.good if smallest else ink.warn}"))
        costs = [trial.summary.predicted_cost_usd or 0 for trial in trials]
        span = max(min(width - 48, 80), 4)
        for trial, cost in zip(trials, costs, strict=True):
            _, budget, _, _, lost, hits, dollars, remark = tables.trial_row(trial)
            bar = ("━" * round(cost * span / (max(costs) or 1))).ljust(span)
            outcome = ("✓ none lost", ink.good) if trial.loses_nothing else (f"✗ {remark or f'{lost} lost'}", ink.bad)
            yield line(
                (f"{budget:>7} ", "bold" * (trial.what_if.budget == smallest)),
                (bar, COLOURS["system"]),
                f" {dollars:>9}",
                (f" {hits:>5} hits  ", ink.quiet),
                outcome,
            )
