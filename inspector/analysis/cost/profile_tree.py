"""Charges in named groups. Trees of several traces can be merged, since a node is known by its name alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cost.profile_charges import Charge
from inspector.errors import InspectorError
from inspector.model.blocks import Lane
from inspector.model.file_events import FileRead

Level = Literal["lane", "tool", "source", "prompt"]
LEVELS: tuple[Level, ...] = get_args(Level)
USUAL_LEVELS: tuple[Level, ...] = ("lane", "tool", "source")
REST = "(other)"
"""The child for what a node holds beside its named children."""

Path = tuple[str, ...]


class Node(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """Each figure is the sum of its children's."""

    name: str
    lane: Lane | None
    """That of its dearest part."""
    is_priced: bool
    """If not, the four amounts mean nothing."""
    read: float
    write: float
    input: float
    output: float
    tokens: int
    carried: int
    blocks: int
    calls: int
    results: int
    file_reads: int
    """Of its results."""
    children: Sequence[Node] = ()
    """The dearest first."""
    charges: Sequence[Charge] = ()
    """Only a leaf has them."""

    @property
    def usd(self) -> float | None:
        return self.weight if self.is_priced else None

    @property
    def weight(self) -> float:
        """Its dollars, or its tokens carried where there is no price."""
        return self.read + self.write + self.input + self.output if self.is_priced else self.carried

    def all_charges(self) -> Iterator[Charge]:
        yield from self.charges
        for child in self.children:
            yield from child.all_charges()


def levels_from(names: str | Iterable[str]) -> tuple[Level, ...]:
    """From a list, or from one text with commas."""
    given = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    levels = tuple(level for name in given for level in LEVELS if level == name)
    if not levels or len(set(levels)) < len(given):
        raise InspectorError(f"group by one or more of {', '.join(LEVELS)}, each at most once")
    return levels


def tree_of(name: str, charges: Iterable[Charge], path_of: Callable[[Charge], Path], *, is_priced: bool) -> Node:
    by_path: dict[Path, list[Charge]] = defaultdict(list)
    for charge in charges:
        by_path[path_of(charge)].append(charge)
    return _grown(name, by_path, is_priced)


class MergedTree:
    """One tree of several, which are all priced or all not. It keeps sums, and none of the trees."""

    def __init__(self) -> None:
        self._by_path: dict[Path, Node] = {}

    def add(self, tree_leaves: Iterable[tuple[Path, Node]]) -> None:
        for full_path, node in tree_leaves:
            # What is a leaf in one tree may have children in another.
            path = full_path[:-1] if full_path[-1:] == (REST,) else full_path
            known = self._by_path.get(path)
            self._by_path[path] = replace(branch("", [known, node]), children=()) if known else node

    def grown(self, name: str, *, is_priced: bool) -> Node:
        return _joined(name, dict(self._by_path)) if self._by_path else leaf(name, (), is_priced=is_priced)


def _joined(name: str, by_path: dict[Path, Node]) -> Node:
    if by_path.keys() == {()}:
        return replace(by_path[()], name=name)
    by_child: dict[str, dict[Path, Node]] = defaultdict(dict)
    for path, node in by_path.items():
        by_child[path[0] if path else REST][path[1:]] = node
    return branch(name, [_joined(child, below) for child, below in by_child.items()])


def leaves(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Each with the names that lead to it from `node`."""
    if not node.children:
        yield path, node
    for child in node.children:
        yield from leaves(child, (*path, child.name))


def _grown(name: str, by_path: dict[Path, list[Charge]], is_priced: bool) -> Node:
    own = by_path.pop((), [])
    if not by_path:
        return leaf(name, own, is_priced=is_priced)
    by_child: dict[str, dict[Path, list[Charge]]] = defaultdict(dict)
    for path, charges in by_path.items():
        by_child[path[0]][path[1:]] = charges
    if own:
        by_child[REST].setdefault((), []).extend(own)
    children = [_grown(child, below, is_priced) for child, below in by_child.items()]
    return branch(name, children)


def branch(name: str, children: list[Node]) -> Node:
    children.sort(key=lambda child: -child.weight)
    return Node(
        name=name,
        lane=children[0].lane,
        is_priced=children[0].is_priced,
        read=sum([child.read for child in children]),
        write=sum([child.write for child in children]),
        input=sum([child.input for child in children]),
        output=sum([child.output for child in children]),
        tokens=sum([child.tokens for child in children]),
        carried=sum([child.carried for child in children]),
        blocks=sum([child.blocks for child in children]),
        calls=sum([child.calls for child in children]),
        results=sum([child.results for child in children]),
        file_reads=sum([child.file_reads for child in children]),
        children=children,
    )


def leaf(name: str, charges: Sequence[Charge], *, is_priced: bool) -> Node:
    read = write = plain = output = heaviest = 0.0
    tokens = carried = blocks = calls = results = file_reads = 0
    lane = None
    for charge in charges:
        read += charge.read
        write += charge.write
        plain += charge.input
        output += charge.output
        tokens += charge.tokens
        carried += charge.carried
        weight = charge.usd if is_priced else charge.carried
        if weight >= heaviest:
            heaviest = weight
            lane = charge.lane
        if charge.block is None:
            continue
        blocks += 1
        if charge.block.kind == "call":
            calls += 1
        elif charge.block.kind == "result":
            results += 1
            if charge.events and isinstance(charge.events[0], FileRead):
                file_reads += 1
    return Node(
        name=name,
        lane=lane,
        is_priced=is_priced,
        read=read,
        write=write,
        input=plain,
        output=output,
        tokens=tokens,
        carried=carried,
        blocks=blocks,
        calls=calls,
        results=results,
        file_reads=file_reads,
        charges=charges,
    )
