"""A profile as text, as JSON and as folded stacks."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style
from msgspec import Struct
from msgspec.structs import asdict

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.profile_tree import Node, leaves
from inspector.model.blocks import Lane
from inspector.present.catalogue.cost import gap_sentences, split_sentence
from inspector.present.export_file import check_target, write_whole
from inspector.present.figures import percent, place, short
from inspector.present.json_data import Data
from inspector.present.json_text import SCHEMA
from inspector.present.lanes import COLOURS
from inspector.present.layout import bar
from inspector.present.profile import (
    NO_PRICE,
    NamedProfile,
    NamedTree,
    amount,
    counted,
    name_of_node,
    printable,
    shortened,
    together,
)
from inspector.present.safe_text import visible
from inspector.present.savings import WordedSaving
from inspector.present.tables import describe_what_if
from inspector.present.wording import Quoter

# A child is listed if it has this share of the whole, or is among its parent's first few and the parent is large.
_LISTED_SHARE = 0.01
_ALWAYS_LISTED = 3
_LARGE_SHARE = 0.03
_MOST_LISTED = 12
_BAR_CELLS = 10
# The cells of a line that are not the name, and the fewest that the name keeps.
_FIGURES_WIDTH = 50
_NARROWEST_NAME = 24
_WIDTH_IN_A_PIPE = 200

_PRICED_ROOT = "cost in millionths of a dollar"
_UNPRICED_ROOT = "tokens carried"
_MILLION = 1e6
_STACK = re.compile(rf"(?:{_PRICED_ROOT}|{_UNPRICED_ROOT})(?:;.*)? \d+")
# flamegraph.pl takes a number at the end of a name for a second count.
_BEFORE_LAST_NUMBER = re.compile(r" (?=\d+(?:\.\d*)?$)")


class _Row(Struct, frozen=True, kw_only=True):
    lead: str
    """The lines of the tree before its name."""
    node: Node


def profile_lines(shown: NamedProfile) -> Iterator[str]:
    profile = shown.profile
    yield ""
    label = f"Cost of {visible(place(profile.turn))}" if profile.turn else "Cost"
    yield total_line(shown, shown.total, profile.parts, label)
    for gap in gap_sentences(shown.report.summary, Quoter(None)):
        yield f"  {visible(gap)}"
    yield from tree_lines(shown)


def total_line(shown: NamedTree, total: str, parts: Parts | None, label: str = "Cost") -> str:
    if not shown.tree.is_priced:
        return f"  {style(total, bold=True)}. {NO_PRICE}"
    split = split_sentence(parts)
    return f"  {label} {style(total, bold=True)}" + (f": {split}" if split else "")


def tree_lines(shown: NamedTree) -> Iterator[str]:
    if not shown.tree.children:
        return
    yield ""
    rows = list(_rows(shown, shown.tree, None))
    room = max(shutil.get_terminal_size((_WIDTH_IN_A_PIPE, 0)).columns - _FIGURES_WIDTH, _NARROWEST_NAME)
    names = [row.lead + shortened(name_of_node(row.node), room - len(row.lead)) for row in rows]
    width = max(map(len, names))
    measure = "Cost" if shown.tree.is_priced else "Carried"
    heading = f"By {', '.join(shown.levels)}"
    width = max(width, len(heading))
    yield style(f"  {heading:<{width}} {measure:>9} {'Share':>5} {'':<{_BAR_CELLS}} {'Tokens':>6}", bold=True)
    for name, row in zip(names, rows, strict=True):
        node = row.node
        share = shown.share(node)
        figures = style(f"{name:<{width}} {amount(node):>9} {percent(share):>5}", bold=not row.lead or None)
        drawn = style(bar(share, _BAR_CELLS), fg=_colour(node.lane))
        yield f"  {figures} {drawn} {short(node.tokens) if node.tokens else '':>6}  {counted(node)}".rstrip()


def _rows(shown: NamedTree, parent: Node, indent: str | None) -> Iterator[_Row]:
    """`indent` is None on the first level, which hangs from no line."""
    if [name_of_node(child) for child in parent.children] == [name_of_node(parent)]:
        parent = parent.children[0]  # Such as the lane of thinking, which holds nothing but thinking.
    children = _listed(shown, parent)
    for node in children:
        is_last = node is children[-1]
        if indent is None:
            yield _Row(lead="", node=node)
            below = ""
        else:
            yield _Row(lead=indent + ("└ " if is_last else "├ "), node=node)
            below = indent + ("  " if is_last else "│ ")
        if node in parent.children and (len(node.children) == 1 or shown.share(node) >= _LISTED_SHARE):
            yield from _rows(shown, node, below)


def _listed(shown: NamedTree, parent: Node) -> list[Node]:
    """Its large children, and one node for all the others."""
    count = sum(shown.share(child) >= _LISTED_SHARE for child in parent.children)
    if parent is shown.tree:
        count = max(count, _MOST_LISTED)
    else:
        count = min(max(count, _ALWAYS_LISTED if shown.share(parent) >= _LARGE_SHARE else 1), _MOST_LISTED)
    if rest := parent.children[count:]:
        return [*parent.children[:count], together(rest)]
    return list(parent.children)


def _colour(lane: Lane | None) -> tuple[int, int, int] | None:
    if lane is None:
        return None
    red, green, blue = bytes.fromhex(COLOURS[lane].removeprefix("#"))
    return red, green, blue


def profile_data(shown: NamedProfile, savings: Sequence[WordedSaving] = ()) -> Data:
    report = shown.report
    profile = shown.profile
    return {
        "schema": SCHEMA,
        "what_if": describe_what_if(report.what_if) if report.what_if else None,
        "turn": profile.turn.number if profile.turn else None,
        "basis": profile.turn.basis if profile.turn else report.summary.basis,
        "cost_gaps": gap_sentences(report.summary, Quoter(None)),
        **tree_data(shown, profile.total_usd, profile.parts),
        "savings": [asdict(saving) for saving in savings],
    }


def tree_data(shown: NamedTree, total_usd: float | None, parts: Parts | None) -> Data:
    return {
        "by": list(shown.levels),
        "total_usd": total_usd,
        "parts": asdict(parts) if parts else dict.fromkeys(Parts.__struct_fields__),
        # The tree's own sum may differ from the bill in a float's last digit.
        "tree": _node_data(shown.tree) | {"usd": total_usd},
    }


def _node_data(node: Node) -> Data:
    return {
        "name": node.name,
        "usd": node.usd,
        "tokens": node.tokens,
        "carried": node.carried,
        "blocks": node.blocks,
        "children": [_node_data(child) for child in node.children],
    }


def write_folded(target: Path, tree: Node) -> None:
    """One line for each leaf, as flamegraph.pl and speedscope read them. Only a file of ours is replaced."""
    check_target(target, lambda text: all(map(_STACK.fullmatch, text.splitlines())))
    write_whole(target, "".join(_stacks(tree)))


def _stacks(tree: Node) -> Iterator[str]:
    root = _PRICED_ROOT if tree.is_priced else _UNPRICED_ROOT
    scale = _MILLION if tree.is_priced else 1
    reached = 0.0
    for path, node in leaves(tree):
        # Rounding the running sum keeps the total right.
        before = round(reached)
        reached += node.weight * scale
        if count := round(reached) - before:
            yield f"{';'.join([root, *map(_frame, path)])} {count}\n"


def _frame(name: str) -> str:
    return _BEFORE_LAST_NUMBER.sub("_", printable(name).replace(";", ",")) or "(unnamed)"
