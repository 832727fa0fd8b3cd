"""Fitting block sizes to the prompt size that the provider reported."""

from collections.abc import Iterator, Sequence

from inspector.model.blocks import Block, Lane, Placed
from inspector.model.tokens import estimate
from inspector.model.window import Window

# Growth outside these multiples of the expected size is not counting error: something unseen came or went.
_TOO_LITTLE = 0.4
_TOO_MUCH = 4
_UNSEEN_MINIMUM = 2000


def share(total: int, weights: Sequence[int]) -> list[int]:
    """Split a total in proportion, exactly."""
    whole = sum(weights)
    if not whole:
        weights, whole = [1] * len(weights), len(weights)
    sizes = []
    seen = given = 0
    for weight in weights:
        seen += weight
        reached = total * seen // whole
        sizes.append(reached - given)
        given = reached
    return sizes


class Sizer:
    """Sizes one thread's new blocks, and learns how far its counts run from the provider's."""

    __slots__ = ("_counted", "_reported", "fitted")

    def __init__(self) -> None:
        self._counted = self._reported = 500
        self.fitted = False

    def expected(self, blocks: Sequence[Block], counts: Sequence[int]) -> list[int]:
        ratio = self._reported / self._counted
        return [
            round(count * ratio) if block.tokens is None else count for block, count in zip(blocks, counts, strict=True)
        ]

    def fit(self, blocks: Sequence[Block], counts: Sequence[int], growth: int, around: Window) -> list[int]:
        """Sizes for new blocks. What they leave of `growth` is for `settle`."""
        self.fitted = True
        if not blocks:
            return []
        counted = sum(counts)
        likely = counted * self._reported / self._counted
        special = [index for index, block in enumerate(blocks) if block.opaque or block.kind == "missing"]
        if special and growth > likely:
            return self._fit_unseen(blocks, counts, growth, special)
        if growth < 0 or (growth < likely * _TOO_LITTLE and around.lane_tokens("scratchpad")):
            return self.expected(blocks, counts)
        if growth > likely * _TOO_MUCH + _UNSEEN_MINIMUM and around.lane_tokens("unrecorded"):
            return self.expected(blocks, counts)
        declared = [block.tokens for block in blocks if block.tokens is not None]
        if declared and len(declared) < len(blocks) and growth >= sum(declared):
            weights = [count for block, count in zip(blocks, counts, strict=True) if block.tokens is None]
            rest = iter(share(growth - sum(declared), weights))
            return [next(rest) if block.tokens is None else block.tokens for block in blocks]
        if likely * _TOO_LITTLE < growth < likely * _TOO_MUCH:
            self._counted += counted
            self._reported += growth
        return share(growth, counts)

    def _fit_unseen(self, blocks: Sequence[Block], counts: Sequence[int], growth: int, unseen: list[int]) -> list[int]:
        """Visible blocks take their expected size; what is encrypted or missing takes the rest."""
        sizes = self.expected(blocks, counts)
        rest = growth - sum(sizes)
        if rest < 0:
            return share(growth, counts)
        missing = [index for index in unseen if blocks[index].kind == "missing"]
        if len(missing) > 1 and blocks[missing[0]].is_missing_head:
            head = missing.pop(0)
            sizes[head] = min(rest, blocks[head].unseen)
            rest -= sizes[head]
        takers = missing or unseen
        for index, size in zip(takers, share(rest, [1] * len(takers)), strict=True):
            sizes[index] += size
        return sizes


def settle(window: Window, reported: int, new: set[int]) -> dict[int, int]:
    """New sizes, by position, that bring a window to its reported total."""
    excess = window.tokens - reported
    sizes: dict[int, int] = {}
    if excess < 0 and window.lane_tokens("unrecorded"):
        position, _, tokens = next(placed for placed in window if placed.block.lane == "unrecorded")
        return {position: tokens - excess}
    for position, tokens, floor in _able_to_shrink(window) if excess > 0 else ():
        if position not in new and position not in sizes:
            sizes[position] = max(tokens - excess, floor)
            excess -= tokens - sizes[position]
            if not excess:
                break
    if excess:
        # Rescale only as far back as keeps each block within a tenth of its size; the rest stays shared.
        chosen: dict[int, int] = {}
        held = 0
        for position, _, tokens in _newest_first(window):
            chosen[position] = sizes.get(position, tokens)
            held += chosen[position]
            if held >= abs(excess) * 10:
                break
        sizes.update(zip(chosen, share(held - excess, list(chosen.values())), strict=True))
    return sizes


def _able_to_shrink(window: Window) -> Iterator[tuple[int, int, int]]:
    """Position, size and least size of the blocks that give way first, in order."""
    for position, block, tokens in window.placed(max(len(window) - 8, 0), len(window)):
        # One call's outlying usage was shared among its few new blocks. They hand it back.
        if tokens > (len(block.text) + block.unseen) * _TOO_MUCH + _UNSEEN_MINIMUM and not block.opaque and block.text:
            yield position, tokens, block.tokens or estimate(block.text)
    yield from _of_lane(window, "scratchpad", _newest_first(window))
    # Missing history goes before missing system text.
    yield from reversed(list(_of_lane(window, "unrecorded", iter(window))))


def _of_lane(window: Window, lane: Lane, order: Iterator[Placed]) -> Iterator[tuple[int, int, int]]:
    remaining = window.lane_tokens(lane)
    while remaining:
        position, block, tokens = next(order)
        if block.lane == lane and tokens:
            remaining -= tokens
            yield position, tokens, 0


def _newest_first(window: Window) -> Iterator[Placed]:
    for end in range(len(window), 0, -32):
        yield from reversed(list(window.placed(max(end - 32, 0), end)))
