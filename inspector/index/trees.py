"""Cost trees: a session's as the index keeps it, and the sum of many."""

from __future__ import annotations

from collections.abc import Set
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.profile import profile_over
from inspector.analysis.cost.profile_tree import MergedTree, Node, leaves, levels_from
from inspector.analysis.report import Report
from inspector.index.from_report import paid_for
from inspector.index.jobs import TreeOrder
from inspector.index.packing import packed, unpacked
from inspector.present.export_quoters import export_quoter
from inspector.present.profile import ROOT, named
from inspector.present.safe_text import visible
from inspector.present.wording import Quoter


class _Kept(Struct, frozen=True, kw_only=True):
    is_priced: bool
    is_split: bool
    """False where a provider gave only totals."""
    leaves: list[tuple[tuple[str, ...], dict[str, Any]]]


def packed_tree(report: Report, order: TreeOrder, *, left_out: Set[int], for_export: bool) -> bytes:
    """Of the calls that count and have a price. If none has, it is of all that count, in tokens carried."""
    quoter = export_quoter(report, excerpts=order.excerpts) if for_export else Quoter.of(report)
    turns = [turn for position, turn in enumerate(report.turns) if position not in left_out]
    priced = {turn: usd for turn in turns if (usd := paid_for(report, turn)) is not None}
    total = sum(priced.values()) or None
    profile = profile_over(list(priced) if total else turns, report, total)
    tree = named(report, profile, levels_from(order.levels), quoter).tree
    kept = [(tuple(map(visible, path)), _figures(node)) for path, node in leaves(tree) if node.charges]
    return packed(_Kept(is_priced=tree.is_priced, is_split=profile.parts is not None, leaves=kept))


def _figures(node: Node) -> dict[str, Any]:
    return asdict(node) | {"name": "", "children": (), "charges": ()}


class TreeSum:
    """Dollars and tokens cannot be added, so sessions with no price count only if none has one."""

    def __init__(self) -> None:
        self._priced = MergedTree()
        self._unpriced = MergedTree()
        self._has_price = False
        self._is_split = True

    def add(self, content: bytes) -> None:
        kept = unpacked(content, _Kept)
        tree_leaves = ((path, Node(**figures)) for path, figures in kept.leaves)
        if kept.is_priced:
            self._has_price = True
            self._is_split &= kept.is_split
            self._priced.add(tree_leaves)
        else:
            self._unpriced.add(tree_leaves)

    def tree(self) -> Node:
        return (self._priced if self._has_price else self._unpriced).grown(ROOT, is_priced=self._has_price)

    def parts_of(self, tree: Node) -> Parts | None:
        if not (self._has_price and self._is_split):
            return None
        return Parts(read=tree.read, write=tree.write, input=tree.input, output=tree.output)
