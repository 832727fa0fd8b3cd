"""A profile with its groups named, and the words for its figures that every front end shares."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.profile import Profile
from inspector.analysis.cost.profile_tree import Level, Node, tree_of
from inspector.analysis.report import Report
from inspector.present.figures import about, dollars, plural, short
from inspector.present.profile_names import Namer
from inspector.present.wording import Quoter

ROOT = "all"
NO_PRICE = "No price is known, so this is in tokens carried: each block's size, times the turns that held it."


class NamedProfile(Struct, frozen=True, kw_only=True, eq=False):
    report: Report
    profile: Profile
    levels: Sequence[Level]
    tree: Node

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

    def share(self, node: Node) -> float:
        return node.weight / self.tree.weight if self.tree.weight else 0.0


def named(report: Report, profile: Profile, levels: Sequence[Level], quoter: Quoter) -> NamedProfile:
    tree = tree_of(ROOT, profile.charges, Namer(levels, quoter).path, is_priced=profile.total_usd is not None)
    return NamedProfile(report=report, profile=profile, levels=levels, tree=tree)


def amount(node: Node) -> str:
    """Its dollars, or its tokens carried where there is no price."""
    return dollars(node.usd) if node.is_priced else short(node.carried)


def parts_of(node: Node) -> Parts:
    return Parts(read=node.read, write=node.write, input=node.input, output=node.output)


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
    return f"{node.name}: {', '.join(filter(None, figures))}"
