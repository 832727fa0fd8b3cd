"""The order of the blocks that a policy kept."""

from collections.abc import Callable

from inspector.model.blocks import Block


def can_move(block: Block, order: str) -> bool:
    if order == "priority":
        return block.priority is not None
    return (order, block.lane) in (("fold", "retrieval"), ("query-last", "task"))


def arrange(blocks: list[Block], sizes: list[int], order: str) -> tuple[list[Block], list[int]]:
    positions = _ORDERS[order](blocks)
    return [blocks[at] for at in positions], [sizes[at] for at in positions]


def _permuted(length: int, chosen: list[int]) -> list[int]:
    """The chosen blocks trade places among themselves; the others stay where they are."""
    positions = list(range(length))
    for slot, at in zip(sorted(chosen), chosen, strict=True):
        positions[slot] = at
    return positions


def _by_priority(blocks: list[Block]) -> list[int]:
    # A call and its result stay where they are, because a provider needs them in order.
    declared = [at for at, block in enumerate(blocks) if block.priority is not None and not block.call_id]
    return _permuted(
        len(blocks), sorted(declared, key=lambda at: (0, 0) if blocks[at].stable else (1, -(blocks[at].priority or 0)))
    )


def _folded(blocks: list[Block]) -> list[int]:
    """The best chunk first and the second best last, because models attend least to the middle."""
    chunks = [at for at, block in enumerate(blocks) if block.lane == "retrieval"]
    chunks.sort(key=lambda at: -(blocks[at].rank or 0))
    return _permuted(len(blocks), chunks[::2] + chunks[1::2][::-1])


def _query_last(blocks: list[Block]) -> list[int]:
    """Only a declared task moves. A message in a conversation cannot pass the calls that answered it."""
    return sorted(range(len(blocks)), key=lambda at: blocks[at].lane == "task")


_ORDERS: dict[str, Callable[[list[Block]], list[int]]] = {
    "priority": _by_priority,
    "fold": _folded,
    "query-last": _query_last,
}
