"""The simulator: the recording beside a what-if, every policy in one table, and cost against budget."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from inspector.analysis.summary import Summary
from inspector.present import tables
from inspector.present.figures import short
from inspector.present.lanes import COLOURS, LABELS, SHORT_LABELS
from inspector.present.what_if_text import cheapest_line, no_effect_line
from inspector.simulation.experiments import Trial, cheapest, smallest_lossless
from inspector.tui.bars import window_bars
from inspector.tui.text import line
from inspector.tui.views.window import WindowView

# For the first rows of `tables.side_by_side`, which lie on their side here.
_FIGURE_HEADINGS = ("Peak", "Hit rate", "Cost", "Decisions lost", "Making room")
# In cells.
_ROOM_FOR_LANE_NAMES = 101
_SWEEP_FIGURES_WIDTH = 48
_SHORTEST_BAR = 4
_LONGEST_BAR = 80


class BudgetView(WindowView):
    """The window's own list, so that a block can be pinned or dropped, under the what-if's figures."""

    name = "Budget"
    names_lanes = False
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
        figures = self._figures(width)
        if self.state.study:
            return figures
        earlier, now, cache = window_bars(self.report, self.turn, self.palette, width, False)
        if tall:
            return [*figures, line(), earlier, now, cache]
        return [*figures, now]

    def _figures(self, width: int) -> list[Text]:
        state = self.state
        recorded = state.recording.summary
        simulated = state.report.summary
        figures = tables.side_by_side(recorded, simulated, predicted=True)[: len(_FIGURE_HEADINGS)]
        heading, recording, what_if = tables.aligned(
            [
                ["", *_FIGURE_HEADINGS, "Evicted"],
                ["Recording", *(figure for _, figure, _ in figures), _evicted(recorded, width)],
                ["What-if", *(figure for _, _, figure in figures), _evicted(simulated, width)],
            ]
        )
        if state.working:
            what_if = "What-if    working…"
        elif state.simulated is None:
            what_if = "What-if    press - or + for a budget, b to type one, P for a policy"
        elif no_effect := no_effect_line(state.report):
            what_if = f"What-if    {no_effect}"
        return [line((heading, self.palette.quiet)), line(recording), line((what_if, self.palette.what_if))]

    @property
    def needs_full_width(self) -> bool:
        return self.state.study is not None or super().needs_full_width

    def detail_title(self, index: int) -> str:
        state = self.state
        if state.study is None:
            return super().detail_title(index)
        if state.study == "compare":
            title = "Every policy"
        else:
            title = f"Cost and decisions lost against budget, under {state.what_if.resolved().name}"
        return title if state.study_finished else f"{title} · working…"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if self.state.study == "compare":
            return self._comparison()
        if self.state.study == "sweep":
            return self._sweep(width)
        return super().detail(index, width)

    def _comparison(self) -> Iterator[Text]:
        trials = self.state.trials
        table = [tables.TRIAL_HEADINGS, *map(tables.trial_row, trials)]
        # All have the same budget, and the headline gives it.
        heading, *rows = tables.aligned([[name, *figures] for name, _budget, *figures in table])
        yield line((heading, self.palette.quiet))
        for row, trial in zip(rows, trials, strict=True):
            yield line((row, self.palette.good if trial.loses_nothing else ""))

    def _sweep(self, width: int) -> Iterator[Text]:
        palette = self.palette
        trials = sorted(self.state.trials, key=lambda trial: -(trial.what_if.budget or 0))
        smallest = smallest_lossless(trials)
        best = cheapest(trials, self.state.recording.summary.cost_usd)
        if self.state.study_finished:
            yield line((cheapest_line(trials, self.state.recording), f"bold {palette.good}" if best else "bold"))
            colour = palette.good if smallest else palette.warn
            yield line((tables.lossless_line(trials), colour))
        costs = [trial.summary.cost_usd or 0 for trial in trials]
        highest = max(costs, default=0) or 1
        bar_width = max(min(width - _SWEEP_FIGURES_WIDTH, _LONGEST_BAR), _SHORTEST_BAR)
        for trial, cost in zip(trials, costs, strict=True):
            _policy, budget, _overflow, _evicted, lost, hits, dollars, remark = tables.trial_row(trial)
            bar = "━" * round(cost * bar_width / highest)
            yield line(
                (f"{budget:>7} ", "bold" if trial is best or trial.what_if.budget == smallest else ""),
                (bar.ljust(bar_width), COLOURS["system"]),
                f" {dollars:>9}",
                (f" {hits:>5} hits  ", palette.quiet),
                self._outcome(trial, lost, remark),
            )

    def _outcome(self, trial: Trial, lost: str, remark: str) -> tuple[str, str]:
        palette = self.palette
        if trial.needed or trial.loses_rules:
            return f"✗ {remark}", palette.bad
        if trial.summary.decisions_lost:
            return f"✗ {lost} lost", palette.bad
        if trial.added_compactions > 0:
            return remark, palette.warn
        if trial.summary.decisions_unknown:
            return f"? {trial.summary.decisions_unknown} unknown", palette.warn
        return "✓ none lost", palette.good


def _evicted(summary: Summary, width: int) -> str:
    """Each lane's evicted tokens, the most first."""
    parts = []
    for lane, tokens in sorted(summary.evicted_tokens.items(), key=lambda item: -item[1]):
        name = LABELS[lane] if width >= _ROOM_FOR_LANE_NAMES else SHORT_LABELS[lane]
        parts.append(f"{name} {short(tokens)}")
    return ", ".join(parts) or "nothing"
