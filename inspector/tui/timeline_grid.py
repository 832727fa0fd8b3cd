"""Which turns each cell of the timeline stands for."""

from __future__ import annotations

from functools import lru_cache

from inspector.analysis.report import Report
from inspector.model.turns import Turn
from inspector.present.timeline import timeline_of
from inspector.tui.columns import ColumnLayout
from inspector.tui.text import GUTTER
from inspector.tui.view_state import ViewState

# In cells.
_WIDEST_COLUMN = 12


class Grid(ColumnLayout):
    """The turns in sight, spread over the cells of a line. `x` counts from the gutter."""

    def __init__(self, report: Report, width: int, in_sight: range) -> None:
        room = max(width - GUTTER, 1)
        self.report = report
        self.in_sight = in_sight
        self.timeline = timeline_of(report, room, in_sight)
        super().__init__(len(self.timeline.columns), room, widest=_WIDEST_COLUMN)

    def positions_at(self, x: int) -> range:
        return self.timeline.columns[self.number_at(x)].positions

    def turns_at(self, positions: range) -> tuple[Turn, ...]:
        return self.report.timeline[positions.start : positions.stop]

    def cells_of(self, positions: range) -> range:
        """Each x whose column stands for any of these turns."""
        first = max(positions.start, self.in_sight.start)
        last = min(positions.stop, self.in_sight.stop) - 1
        if first > last:
            return range(0)
        return range(self.start_of(self.timeline.column_of(first)), self.start_of(self.timeline.column_of(last) + 1))

    def x_of(self, position: int) -> int:
        return self.middle_of(self.timeline.column_of(position))


# Two, so that going back and forth between a recording and its what-if works nothing out again.
_grid = lru_cache(maxsize=2)(Grid)


def grid_of(state: ViewState, width: int) -> Grid:
    return _grid(state.report, width, state.zoom.in_sight(state.position, len(state.turns)))


def position_at(state: ViewState, width: int, x: int) -> int:
    """The place in `state.turns` that a click means: of a column's turns, the first with a problem if any."""
    positions = grid_of(state, width).positions_at(x - GUTTER)
    return next((position for position in positions if state.turns[position] in state.report.problems), positions[0])
