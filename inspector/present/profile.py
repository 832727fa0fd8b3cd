"""A profile with its groups named, and the words for its figures that every front end shares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cost.profile import Profile
from inspector.analysis.cost.profile_charges import Charge
from inspector.analysis.cost.profile_tree import Level, Node, branch, leaf, tree_of
from inspector.analysis.report import Report
from inspector.present.figures import about, dollars, plural, short
from inspector.present.lanes import LABELS
from inspector.present.profile_names import Namer
from inspector.present.safe_text import visible
from inspector.present.wording import Quoter

ROOT = "all"
NO_PRICE = "No price is known, so this is in tokens carried: size times turns held."
# Blocks are named on a key press, which must stay quick.
_MOST_BLOCKS = 200
# Fewer characters of a name say nothing.
_SHORTEST_LABEL = 4


class NamedTree(Struct, frozen=True, kw_only=True, eq=False):
    levels: Sequence[Level]
    tree: Node

    def share(self, node: Node) -> float:
        return node.weight / self.tree.weight if self.tree.weight else 0.0


class NamedProfile(NamedTree, frozen=True, kw_only=True, eq=False):
    report: Report
    profile: Profile

    @property
    def is_estimated(self) -> bool:
        turn = self.profile.turn
        return (turn.basis if turn else self.report.summary.basis) != "reported"

    @property
    def total(self) -> str:
        """As the header and the report give it."""
        if self.profile.total_usd is None:
            return about(f"{short(self.tree.carried)} tokens carried", self.is_estimated)
        return about(dollars(self.profile.total_usd), self.is_estimated)


def named(report: Report, profile: Profile, levels: Sequence[Level], quoter: Quoter) -> NamedProfile:
    tree = tree_of(ROOT, profile.charges, Namer(levels, quoter).path, is_priced=profile.total_usd is not None)
    return NamedProfile(report=report, profile=profile, levels=levels, tree=tree)


def with_blocks(shown: NamedProfile, node: Node) -> Node:
    """A leaf, with its dearest blocks as children."""
    namer = Namer(shown.levels, Quoter(shown.report.cwd))
    charges = sorted(node.charges, key=_weight_in(node), reverse=True)
    children = []
    times_named: Counter[str] = Counter()
    for charge in charges[:_MOST_BLOCKS]:
        name = namer.block_name(charge)
        times_named[name] += 1
        if times_named[name] > 1:
            name += f" ({times_named[name]})"
        children.append(leaf(name, [charge], is_priced=node.is_priced))
    if rest := charges[_MOST_BLOCKS:]:
        children.append(leaf(f"{len(rest):,} more", rest, is_priced=node.is_priced))
    return replace(node, children=sorted(children, key=lambda child: -child.weight))


def together(nodes: Sequence[Node]) -> Node:
    """One node for some that are too small to show."""
    return nodes[0] if len(nodes) == 1 else branch(f"{len(nodes):,} more", list(nodes))


def dearest(node: Node) -> Charge:
    """Of a leaf's charges."""
    return max(node.charges, key=_weight_in(node))


def _weight_in(node: Node) -> Callable[[Charge], float]:
    return attrgetter("usd" if node.is_priced else "carried")


def amount(node: Node) -> str:
    """Its dollars, or its tokens carried where there is no price."""
    return dollars(node.usd) if node.is_priced else short(node.carried)


def count_of(node: Node) -> int:
    """A call and its result count once."""
    return node.blocks - min(node.calls, node.results)


def counted(node: Node) -> str:
    """As in "30 reads". Empty for what belongs to no block."""
    count = count_of(node)
    if not count:
        return ""
    if node.file_reads == count:
        return plural(count, "read")
    return plural(count, "call" if node.calls + node.results == node.blocks else "block")


def described(node: Node) -> str:
    """As in "explain.go: 30 reads, 24k tokens, $1.90"."""
    figures = [counted(node), f"{short(node.tokens)} tokens" if node.tokens else ""]
    figures.append(amount(node) if node.is_priced else f"{amount(node)} carried")
    return f"{name_of_node(node)}: {', '.join(filter(None, figures))}"


def shortened(name: str, width: int) -> str:
    """A path keeps its end, and anything else its start."""
    if len(name) <= width:
        return name
    kept = max(width - 1, 0)
    return "…" + name[len(name) - kept :] if _is_path(name) else name[:kept] + "…"


def printable(name: str) -> str:
    """On one line, with nothing that could steer a terminal."""
    return visible(" ".join(name.split()))


def name_of_node(node: Node) -> str:
    """The same for a node. A lane goes by its label."""
    return LABELS[node.lane] if node.lane and node.name == node.lane else printable(node.name)


def label_of(name: str, width: int) -> str:
    """For a frame. Of a path that does not fit, the file's own name says the most."""
    if len(name) > width and _is_path(name):
        name = name.rpartition("/")[2] or name
    return shortened(name, width) if width >= min(len(name), _SHORTEST_LABEL) else ""


def _is_path(name: str) -> bool:
    return "/" in name and " " not in name.partition("/")[0]
