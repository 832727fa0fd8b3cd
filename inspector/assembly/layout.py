"""The order of the blocks that a policy kept. Each order is a function from blocks to their positions, rearranged."""

from collections.abc import Callable

from inspector.assembly.policy import Order
from inspector.model.blocks import Block


def can_move(block: Block, order: Order) -> bool:
    """Whether `arrange` might move it. A window with no such block need not be arranged."""
    if order == "priority":
        return block.priority is not None
    if order == "fold":
        return block.lane == "retrieval"
    if order == "query-last":
        return block.lane == "task"
    return False


def arrange(blocks: list[Block], sizes: list[int], order: Order) -> tuple[list[Block], list[int]]:
    positions = _ORDERS[order](blocks)
    return [blocks[at] for at in positions], [sizes[at] for at in positions]


def _by_priority(blocks: list[Block]) -> list[int]:
    """Stable blocks first, then the others by falling priority."""
    # A call and its result stay where they are, because a provider needs them in order.
    declared = [at for at, block in enumerate(blocks) if block.priority is not None and not block.call_id]
    stable = [at for at in declared if blocks[at].stable]
    others = [at for at in declared if not blocks[at].stable]
    others.sort(key=lambda at: -(blocks[at].priority or 0))
    return _trading_places(stable + others, len(blocks))


def folded(blocks: list[Block]) -> list[int]:
    """The best chunk first and the second best last, because models attend least to the middle."""
    best_first = [at for at, block in enumerate(blocks) if block.lane == "retrieval"]
    best_first.sort(key=lambda at: -(blocks[at].rank or 0))
    front = best_first[0::2]
    back = best_first[1::2]
    return _trading_places([*front, *reversed(back)], len(blocks))


def _query_last(blocks: list[Block]) -> list[int]:
    """Only a declared task moves. A message in a conversation cannot pass the calls that answered it."""
    return sorted(range(len(blocks)), key=lambda at: blocks[at].lane == "task")


def _trading_places(chosen: list[int], length: int) -> list[int]:
    """The chosen positions share out their places in the order given. The others stay where they are."""
    positions = list(range(length))
    for place, at in zip(sorted(chosen), chosen, strict=True):
        positions[place] = at
    return positions


_ORDERS: dict[Order, Callable[[list[Block]], list[int]]] = {
    "priority": _by_priority,
    "fold": folded,
    "query-last": _query_last,
}
