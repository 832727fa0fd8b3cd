"""What is being looked at: plain state, outside any widget."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field

from inspector.analysis.memory.search import Found
from inspector.analysis.report import Report
from inspector.assembly.what_if import WhatIf
from inspector.experiments import Trial
from inspector.model.blocks import Block
from inspector.model.trace import INDEX, Turn
from inspector.tui.ink import Ink
from inspector.tui.lab import Study


@dataclass(eq=False)
class Scene:
    recording: Report
    ink: Ink
    what_if: WhatIf
    simulated: Report | None = None
    preview: Report | None = None
    """The turn on screen alone, while the whole what-if is being worked out."""
    working: bool = False
    cursor: int | None = None
    """A turn's index in the trace. None stays on the newest."""
    target: Block | None = None
    """The block to select, after a jump to evidence."""
    phrases: list[str] = field(default_factory=list)
    """Pinned phrases."""
    search: str | None = None
    study: Study | None = None
    trials: tuple[Trial, ...] = ()
    study_finished: bool = False
    _found: dict[tuple[str, Report], Found] = field(default_factory=dict)

    @property
    def report(self) -> Report:
        return self.simulated or self.recording

    @property
    def turns(self) -> list[Turn]:
        return self.report.timeline

    @property
    def position(self) -> int:
        last = len(self.turns) - 1
        return last if self.cursor is None else min(bisect_left(self.turns, self.cursor, key=INDEX), last)

    @property
    def turn(self) -> Turn:
        return self.turns[self.position]

    @property
    def shown(self) -> tuple[Report, Turn]:
        """The window to draw, and the report that it belongs to."""
        if self.preview and self.preview.turns[0].origin is self.turn.recorded:
            return self.preview, self.preview.turns[0]
        return self.report, self.turn

    def go(self, position: int) -> None:
        """Going to the newest turn takes up following again."""
        self.cursor = None if position >= len(self.turns) - 1 else self.turns[max(position, 0)].index
        self.target = None

    def go_to(self, turn: Turn, block: Block | None = None) -> None:
        self.cursor = None if turn is self.turns[-1] else turn.index
        self.target = block

    def followed(self) -> list[Found]:
        """Each phrase's presence in the report on screen, the current search last."""
        keys = [(phrase, self.report) for phrase in dict.fromkeys([*self.phrases, *filter(None, [self.search])])]
        self._found = {key: self._found.get(key) or self.report.find(key[0]) for key in keys}
        return list(self._found.values())

    def stops(self) -> list[Turn]:
        """Where `n` goes: where the phrase came and went if there is a search, else the problems."""
        if self.search:
            found = self.followed()[-1]
            edges = {turn for each in (*found.present, *found.near) for turn in (each.first, each.left_at)}
            return [turn for turn in self.turns if turn in edges]
        return [turn for turn in self.turns if turn in self.report.problems]
