"""Where the user is in the Cost view: the grouping, the zoom and the order of the table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Literal

from inspector.analysis.cost.profile import profile_of
from inspector.analysis.cost.profile_tree import USUAL_LEVELS, Level, Node, Path
from inspector.analysis.report import Report
from inspector.present.profile import NamedProfile, count_of, named, with_blocks
from inspector.present.wording import Quoter
from inspector.tui.collector import collector_paused

GROUPINGS: tuple[tuple[Level, ...], ...] = (
    USUAL_LEVELS,
    ("tool", "source"),
    ("source", "tool"),
    ("prompt", "tool", "source"),
)
Order = Literal["cost", "tokens", "count", "name"]
_SORT_KEYS: dict[Order, Callable[[Node], Any]] = {
    "cost": attrgetter("weight"),
    "tokens": attrgetter("tokens"),
    "count": count_of,
    "name": lambda node: node.name.casefold(),
}


class CostExplorer:
    """Methods that move the zoom return the row to select."""

    def __init__(self) -> None:
        self.levels = GROUPINGS[0]
        self.order: Order = "cost"
        self.shown: NamedProfile | None = None
        self.trail: list[Node] = []
        """From the root to the node that is zoomed in on."""
        self.rows: Sequence[Node] = ()
        """That node's children, in the table's order."""
        self._is_working = False

    def work_for(self, report: Report) -> Callable[[], NamedProfile] | None:
        """What another thread must do before `shown` is of this report, unless one is at work. `take` gets it."""
        last = self.shown
        if last and not _grew_into(last.report, report):
            self.shown = None
            self.zoom_to(())
        if self._is_working or (last and last.report is report and last.levels == self.levels):
            return None
        self._is_working = True
        levels = self.levels

        def work() -> NamedProfile:
            with collector_paused():
                profile = last.profile if last and last.report is report else profile_of(report)
                return named(report, profile, levels, Quoter(report.cwd))

        return work

    def take(self, shown: NamedProfile, selected: int) -> int:
        """The zoom and the selected row stay on the same names while a followed file grows."""
        self._is_working = False
        is_regrouped = self.shown is None or self.shown.levels != shown.levels
        name = self.rows[selected].name if selected < len(self.rows) else None
        self.shown = shown
        return self.zoom_to(()) if is_regrouped else self.zoom_to(self.path, name)

    @property
    def path(self) -> Path:
        return tuple(node.name for node in self.trail[1:])

    def zoom_to(self, path: Path, selected_name: str | None = None) -> int:
        """As far along the path as it leads. A leaf that is zoomed in on shows its blocks."""
        if self.shown is None:
            self.trail = []
            self.rows = ()
            return 0
        trail = [self.shown.tree]
        for name in path:
            child = next((child for child in trail[-1].children if child.name == name), None)
            if child is None:
                break
            trail.append(child)
        if not trail[-1].children:
            trail[-1] = with_blocks(self.shown, trail[-1])
        self.trail = trail
        self.rows = sorted(trail[-1].children, key=_SORT_KEYS[self.order], reverse=self.order != "name")
        return next((row for row, node in enumerate(self.rows) if node.name == selected_name), 0)

    @property
    def lists_blocks(self) -> bool:
        return bool(self.trail and self.trail[-1].charges)

    def zoom_in(self, selected: int) -> int:
        if self.lists_blocks or selected >= len(self.rows):
            return selected
        return self.zoom_to((*self.path, self.rows[selected].name))

    def zoom_out(self, selected: int) -> int:
        path = self.path
        return self.zoom_to(path[:-1], path[-1]) if path else selected

    def regroup(self, step: int) -> None:
        self.levels = GROUPINGS[(GROUPINGS.index(self.levels) + step) % len(GROUPINGS)]

    def sort(self, order: Order | None = None) -> int:
        """With no order given, by the next."""
        orders = list(_SORT_KEYS)
        self.order = order or orders[(orders.index(self.order) + 1) % len(orders)]
        return self.zoom_to(self.path)


def _grew_into(old: Report, new: Report) -> bool:
    """Whether the old report's profile may stay on screen until the new one's is ready."""
    is_same_trace = old.trace.turns[0].recorded is new.trace.turns[0].recorded
    is_same_scope = old.what_if == new.what_if and old.thread is new.thread
    return is_same_trace and is_same_scope and len(old.trace.turns) <= len(new.trace.turns)
