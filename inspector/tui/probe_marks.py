"""What the timeline shows of the probes that were run in the app."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich.text import Text

from inspector.analysis.report import Report
from inspector.model.turns import INDEX
from inspector.tui.palette import Palette
from inspector.tui.text import Styled, in_gutter, joined, line

if TYPE_CHECKING:
    from inspector.assembly.what_if import WhatIf
    from inspector.probe.results import Ask
    from inspector.tui.timeline_grid import Grid


@dataclass(kw_only=True)
class ProbeMarks:
    """The answers to one question. Each belongs to the recording, or to the what-if under which it was asked."""

    question: tuple[str, str] = ("", "")
    """What was asked, and what was expected."""
    answers: list[tuple[WhatIf | None, Ask]] = field(default_factory=list)

    def add(self, question: tuple[str, str], what_if: WhatIf | None, ask: Ask) -> None:
        if question != self.question:
            self.question = question
            self.answers = []
        # A control, or a step in a search for blame, says nothing about the turn's own window.
        if not ask.is_control and ask.blocks == len(ask.turn.window):
            self.answers.append((what_if, ask))

    def band(self, grid: Grid, palette: Palette) -> list[Text]:
        """One line under the timeline, or none if no turn of its report has been asked."""
        answers = self.by_position(grid.report)
        if not answers:
            return []
        by_x: dict[int, list[bool | None]] = {}
        for position, given in answers.items():
            if position in grid.in_sight:
                by_x.setdefault(grid.x_of(position), []).extend(given)
        cells = [_mark(by_x[x], palette) if x in by_x else ("·", palette.faint) for x in range(grid.width)]
        return [line((in_gutter("asked"), palette.accent), *joined(cells))]

    def by_position(self, report: Report) -> dict[int, list[bool | None]]:
        """Whether each answer was right, by its turn's place in the report's timeline."""
        found: dict[int, list[bool | None]] = {}
        turns = report.timeline
        for what_if, ask in self.answers:
            position = bisect_left(turns, ask.turn.index, key=INDEX)
            # The file may have been replaced since, or another thread picked.
            is_same = position < len(turns) and turns[position].index == ask.turn.index
            if what_if == report.what_if and is_same and turns[position].window.same_content(ask.turn.window):
                found.setdefault(position, []).append(ask.correct)
        return found


def _mark(answers: Sequence[bool | None], palette: Palette) -> Styled:
    scored = set(answers) - {None}
    if not scored:
        return "?", palette.warn
    if len(scored) > 1:
        return "◐", palette.warn
    return ("✓", palette.good) if True in scored else ("✗", palette.bad)
