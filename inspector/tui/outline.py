"""A list whose rows fold: groups that open and close, and runs of rows that say the same."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby
from typing import Generic, TypeVar

from msgspec import Struct

Item = TypeVar("Item")

# Two rows of a kind take no more room than their heading and one of them.
_SHORTEST_RUN = 3


class Branch(Struct, Generic[Item], frozen=True, eq=False):
    item: Item
    children: Callable[[], Sequence[Branch[Item]]] | None = None
    """Called only once the row is open, since most of a large window never is."""
    key: Hashable = None
    """What its being open is remembered by, from one turn or report to the next."""
    starts_open: bool = False


class Folds:
    """Which groups are open. It outlasts the views, which are made anew for each turn or report."""

    def __init__(self) -> None:
        self._chosen: dict[Hashable, bool] = {}
        self._revealed: set[Hashable] = set()

    def is_open(self, branch: Branch[Item]) -> bool:
        return self._chosen.get(branch.key, branch.starts_open or branch.key in self._revealed)

    def toggle(self, branch: Branch[Item]) -> None:
        self._chosen[branch.key] = not self.is_open(branch)

    def reveal(self, branches: Sequence[Branch[Item]]) -> bool:
        """Open these until others are revealed, so that stepping through turns leaves no trail of open rows.

        False if that neither opens nor closes any.
        """
        keys = {branch.key for branch in branches}
        changes = not (self._revealed <= keys and all(map(self.is_open, branches)))
        self._revealed = keys
        self._chosen = {key: is_open for key, is_open in self._chosen.items() if is_open or key not in keys}
        return changes


class Outline(Generic[Item]):
    def __init__(self, roots: Sequence[Branch[Item]], folds: Folds) -> None:
        self._roots = roots
        self._folds = folds
        self._children: dict[Branch[Item], Sequence[Branch[Item]]] = {}
        self._has_groups = any(root.children for root in roots)
        self._lay_out()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Item:
        return self._rows[index].item

    def _lay_out(self) -> None:
        self._rows: list[Branch[Item]] = []
        self._depths: list[int] = []
        self._add(self._roots, 0)

    def _add(self, branches: Sequence[Branch[Item]], depth: int) -> None:
        for branch in branches:
            self._rows.append(branch)
            self._depths.append(depth)
            if branch.children and self._folds.is_open(branch):
                self._add(self._children_of(branch), depth + 1)

    def _children_of(self, branch: Branch[Item]) -> Sequence[Branch[Item]]:
        if branch not in self._children:
            self._children[branch] = branch.children() if branch.children else ()
        return self._children[branch]

    def indent(self, index: int) -> str:
        """What stands before a row: its depth, and whether it is open."""
        if not self._has_groups:
            return ""
        branch = self._rows[index]
        arrow = " "
        if branch.children:
            arrow = "▾" if self._folds.is_open(branch) else "▸"
        return " " * self._depths[index] + arrow

    def toggle(self, index: int) -> bool:
        """False if the row is not one that folds."""
        if index >= len(self._rows) or not self._rows[index].children:
            return False
        self._folds.toggle(self._rows[index])
        self._lay_out()
        return True

    def close_around(self, index: int) -> int:
        """Close the group that a row is in, and return the row to select."""
        if index >= len(self._rows) or not self._depths[index]:
            return index
        heading = next(at for at in range(index, -1, -1) if self._depths[at] < self._depths[index])
        self.toggle(heading)
        return heading

    def reveal(self, holds: Callable[[Item], bool]) -> int | None:
        """The innermost row that holds something, with the groups around it opened."""
        path: list[Branch[Item]] = []
        branches = self._roots
        while found := next((branch for branch in branches if holds(branch.item)), None):
            path.append(found)
            branches = self._children_of(found)
        if not path:
            return None
        if self._folds.reveal(path[:-1]):
            self._lay_out()
        return self._rows.index(path[-1])


def fold_runs(
    items: Iterable[Item], likeness: Callable[[Item], Hashable], heading: Callable[[list[Item]], Branch[Item]]
) -> list[Branch[Item]]:
    """Neighbours that are alike become one row, which `heading` makes."""
    branches: list[Branch[Item]] = []
    for _, alike in groupby(items, key=likeness):
        run = list(alike)
        if len(run) >= _SHORTEST_RUN:
            branches.append(heading(run))
        else:
            branches += map(Branch, run)
    return branches


def fold_alike(alike: Sequence[Item], key: Hashable, *, shortest: int = _SHORTEST_RUN) -> list[Branch[Sequence[Item]]]:
    """A row for each, or one heading for all if they are many."""
    rows: list[Sequence[Item]] = [[each] for each in alike]
    if len(alike) < shortest:
        return list(map(Branch, rows))
    return [group(alike, rows, key)]


def holding_alike(earlier: Sequence[Item], identity: Callable[[Item], Hashable]) -> Callable[[Sequence[Item]], bool]:
    """For `Outline.reveal`: whether a row of `fold_alike`'s is, or lies around, this row of an earlier list."""
    if not earlier:
        return lambda row: not row
    wanted = identity(earlier[0])
    is_heading = len(earlier) > 1
    return lambda row: (len(row) > 1 or not is_heading) and wanted in map(identity, row)


def group(item: Item, members: Sequence[Item], key: Hashable, *, starts_open: bool = False) -> Branch[Item]:
    """A heading over plain rows."""
    return Branch(item, lambda: [Branch(member) for member in members], key, starts_open)
