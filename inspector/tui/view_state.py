"""What is being looked at: plain state, outside any widget."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from inspector.analysis.report import Report
from inspector.analysis.search import Found
from inspector.assembly.what_if import WhatIf
from inspector.model.blocks import Block
from inspector.model.said import Said
from inspector.model.turns import INDEX, Turn
from inspector.simulation.experiments import Trial
from inspector.simulation.savings import Saving
from inspector.tui.cost_explorer import CostExplorer
from inspector.tui.outline import Folds
from inspector.tui.palette import Palette
from inspector.tui.phrases import Phrases
from inspector.tui.probe_marks import ProbeMarks
from inspector.tui.simulation_worker import Study
from inspector.tui.timeline_zoom import TimelineZoom
from inspector.tui.window_rows import Arrangement


def call_of(turn: Turn) -> Hashable:
    """What tells a turn again in a new reading of its file, where a late call may have changed its number."""
    return turn.line, turn.time


def _tick_of(said: Said) -> Hashable:
    return said.line, said.text


@dataclass(eq=False, kw_only=True)
class ViewState:
    recording: Report
    """It has at least one turn."""
    palette: Palette

    # The what-if, and what has been worked out for it so far.
    what_if: WhatIf
    simulated: Report | None = None
    preview: Report | None = None
    """The turn on screen alone, while the whole what-if is being worked out."""
    working: bool = False
    """`simulated` is missing, or is of an earlier what-if."""
    study: Study | None = None
    trials: tuple[Trial, ...] = ()
    study_finished: bool = False

    savings: tuple[Saving, ...] | None = None
    """The recording's, the best first. None until they have been worked out."""

    # The place.
    cursor: int | None = None
    """A turn's index in the trace. None stays on the newest."""
    target: Block | None = None
    """The block to select, after a jump to evidence."""
    zoom: TimelineZoom = field(default_factory=TimelineZoom)
    cost: CostExplorer = field(default_factory=CostExplorer)
    phrases: Phrases = field(default_factory=Phrases)
    probed: ProbeMarks = field(default_factory=ProbeMarks)

    # The lists.
    arrangement: Arrangement = "prompt"
    """Of the window's."""
    folds: defaultdict[str, Folds] = field(default_factory=lambda: defaultdict(Folds))
    """By the name of the view."""
    _ticks: set[Hashable] = field(default_factory=set)
    """By value, because a file that is read again has new records of what was said."""

    @property
    def report(self) -> Report:
        """The what-if once there is one, else the recording."""
        return self.simulated or self.recording

    @property
    def tried_saving(self) -> Saving | None:
        """The one that the what-if is."""
        return next((saving for saving in self.savings or () if saving.change.what_if == self.what_if), None)

    @property
    def saving_at_hand(self) -> Saving | None:
        """The one that is being tried, or else the best."""
        return self.tried_saving or next(iter(self.savings or ()), None)

    @property
    def turns(self) -> Sequence[Turn]:
        return self.report.timeline

    @property
    def position(self) -> int:
        """The cursor's place in `turns`."""
        last = len(self.turns) - 1
        if self.cursor is None:
            return last
        return min(bisect_left(self.turns, self.cursor, key=INDEX), last)

    @property
    def turn(self) -> Turn:
        return self.turns[self.position]

    @property
    def shown(self) -> tuple[Report, Turn]:
        """The window to draw, and the report that it belongs to."""
        if self.preview and self.preview.turns[0].recorded.index == self.turn.index:
            return self.preview, self.preview.turns[0]
        return self.report, self.turn

    @property
    def is_on_newest(self) -> bool:
        return self.cursor is None

    @property
    def has_threads(self) -> bool:
        """Whether there is another thread to switch to."""
        return len(self.recording.trace.threads) > 1

    def start_over(self, recording: Report) -> bool:
        """Take a new reading of the file. True if it holds the turn on screen, as it does after a call came late."""
        was_on = self.turn.recorded
        self.recording = recording
        self.simulated = None
        self.preview = None
        same = [turn for turn in self.turns if call_of(turn) == call_of(was_on)]
        if not same or was_on.time is None:
            return False
        nearest = min(same, key=lambda turn: abs(turn.index - was_on.index))
        if self.cursor is not None:
            self.cursor = nearest.index
        return self.turn is nearest

    def is_ticked(self, said: Said) -> bool:
        return _tick_of(said) in self._ticks

    def toggle_ticks(self, said: Sequence[Said]) -> None:
        """Tick them all, unless all are ticked."""
        ticks = set(map(_tick_of, said))
        if ticks <= self._ticks:
            self._ticks -= ticks
        else:
            self._ticks |= ticks

    def go(self, position: int) -> None:
        """Go to a place in `turns`, or to the nearest end."""
        self.go_to(self.turns[min(max(position, 0), len(self.turns) - 1)])

    def go_to(self, turn: Turn, block: Block | None = None) -> None:
        """Going to the newest turn takes up following again."""
        self.cursor = None if turn is self.turns[-1] else turn.index
        self.target = block

    def go_to_phrase(self, found: Found) -> None:
        """To where it first left the window, or else to where it came."""
        if stops := self.stops():
            departures = (presence.left_at for presence in found.present if presence.left_at in stops)
            self.go_to(next(departures, None) or stops[0])

    def stops(self) -> list[Turn]:
        """Where `n` goes: where the phrase came and went if there is a search, else the problems."""
        found = self.phrases.searched()
        if found is None:
            problems = self.report.problems
            return [turn for turn in self.turns if turn in problems]
        presences = (*found.present, *found.near)
        edges = {turn.index for presence in presences for turn in (presence.first, presence.left_at) if turn}
        return [turn for turn in self.turns if turn.index in edges]

    def next_stop(self, *, backwards: bool) -> Turn | None:
        """From the last it goes round to the first."""
        stops = self.stops()
        if not stops:
            return None
        here = self.turn.index
        if backwards:
            return next((turn for turn in reversed(stops) if turn.index < here), stops[-1])
        return next((turn for turn in stops if turn.index > here), stops[0])
