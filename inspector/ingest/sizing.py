"""Fitting block sizes to the prompt size that the provider reported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from inspector.ingest.difference import Difference
from inspector.model.blocks import Block, Lane, Placed
from inspector.model.calls import Usage
from inspector.model.shares import share
from inspector.model.tokens import count, estimate
from inspector.model.window import Window

if TYPE_CHECKING:
    from tiktoken import Encoding

# Growth outside these multiples of the expected size is not counting error: something unseen came or went.
_TOO_LITTLE = 0.4
_TOO_MUCH = 4
# Below this many tokens, an excess may be no more than the frames around messages.
_UNSEEN_MINIMUM = 2000
# The sizer starts as if this many tokens had been counted exactly, so that one small turn cannot swing it.
_PRIOR_TOKENS = 500
# A leftover is spread over blocks that hold this many times as much, so each stays within a tenth of its size.
_SPREAD = 10
# One call adds about this many blocks at most.
_NEWEST_BLOCKS = 8
_WALK_STEP = 32


class Sizer:
    """Sizes one thread's new blocks, and learns how far its counts run from the provider's."""

    def __init__(self) -> None:
        self._counted = _PRIOR_TOKENS
        self._reported = _PRIOR_TOKENS
        self.fitted = False
        """Whether any turn has reported its size."""

    def sizes(
        self,
        blocks: Sequence[Block],
        encoding: Encoding | None,
        *,
        model: str | None = None,
        usage: Usage | None,
        carried: int = 0,
        around: Window | None = None,
    ) -> list[int]:
        """Sizes for new blocks, which join `carried` tokens of the window `around`.

        What they leave of the reported total is for `settle`.
        """
        counts = [count(block, encoding, model) for block in blocks]
        if usage is None:
            return self._expected(blocks, counts)
        self.fitted = True
        if not blocks:
            return []
        return self._fit(blocks, counts, usage.input - carried, around if carried else None)

    def changed_sizes(
        self,
        blocks: Sequence[Block],
        difference: Difference,
        encoding: Encoding | None,
        *,
        model: str | None = None,
        usage: Usage | None,
        before: Window,
    ) -> dict[int, int]:
        """Sizes, by position, for the blocks that moved or arrived."""
        sizes = {}
        carried = before.tokens - sum(placed.tokens for placed in difference.removed)
        for old, position in difference.moved:
            declared = blocks[position].tokens
            sizes[position] = old.tokens if declared is None or declared == old.block.tokens else declared
            carried += sizes[position] - old.tokens
        if usage and len(difference.edited) < len(difference.added):
            # A new version keeps its predecessor's tokens per character, or a ticking clock would make sizes drift.
            for position, old in difference.edited.items():
                if blocks[position].tokens is None and old.block.text and not old.block.unseen:
                    sizes[position] = round(old.tokens * len(blocks[position].text) / len(old.block.text))
                    carried += sizes[position]
        unsized = [position for position in difference.added if position not in sizes]
        new_blocks = [blocks[position] for position in unsized]
        new_sizes = self.sizes(new_blocks, encoding, model=model, usage=usage, carried=carried, around=before)
        sizes.update(zip(unsized, new_sizes, strict=True))
        return sizes

    def _expected(self, blocks: Sequence[Block], counts: Sequence[int]) -> list[int]:
        ratio = self._reported / self._counted
        pairs = zip(blocks, counts, strict=True)
        return [round(counted * ratio) if block.tokens is None else counted for block, counted in pairs]

    def _fit(self, blocks: Sequence[Block], counts: Sequence[int], growth: int, around: Window | None) -> list[int]:
        counted = sum(counts)
        likely = counted * self._reported / self._counted
        unseen = []
        declared = []
        for index, block in enumerate(blocks):
            if block.content.opaque or block.kind == "missing":
                unseen.append(index)
            if block.tokens is not None:
                declared.append(block.tokens)
        if unseen and growth > likely:
            return self._fit_with_unseen(blocks, counts, growth, unseen)
        if growth < 0 or (around and _older_blocks_changed(around, growth, likely)):
            return self._expected(blocks, counts)
        if declared and len(declared) < len(blocks) and growth >= sum(declared):
            return _share_among_undeclared(blocks, counts, growth - sum(declared))
        if likely * _TOO_LITTLE < growth < likely * _TOO_MUCH:
            self._counted += counted
            self._reported += growth
        return share(growth, counts)

    def _fit_with_unseen(
        self, blocks: Sequence[Block], counts: Sequence[int], growth: int, unseen: list[int]
    ) -> list[int]:
        """Visible blocks take their expected size; what is encrypted or missing takes the rest."""
        sizes = self._expected(blocks, counts)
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


def _older_blocks_changed(around: Window, growth: int, likely: float) -> bool:
    """Whether growth far from the likely one is better put down to dropped thinking or to text that the file lacks."""
    if growth < likely * _TOO_LITTLE:
        return around.lane_tokens("scratchpad") > 0
    return growth > likely * _TOO_MUCH + _UNSEEN_MINIMUM and around.lane_tokens("unrecorded") > 0


def _share_among_undeclared(blocks: Sequence[Block], counts: Sequence[int], rest: int) -> list[int]:
    weights = [counted for block, counted in zip(blocks, counts, strict=True) if block.tokens is None]
    shares = iter(share(rest, weights))
    return [next(shares) if block.tokens is None else block.tokens for block in blocks]


def settle(window: Window, reported: int, new: set[int]) -> dict[int, int]:
    """New sizes, by position, that bring a window to its reported total. Positions in `new` give way last."""
    excess = window.tokens - reported
    if excess < 0 and window.lane_tokens("unrecorded"):
        placed = next(placed for placed in window if placed.block.lane == "unrecorded")
        return {placed.position: placed.tokens - excess}
    sizes: dict[int, int] = {}
    if excess > 0:
        for position, tokens, least in _able_to_shrink(window):
            if position in new or position in sizes:
                continue
            sizes[position] = max(tokens - excess, least)
            excess -= tokens - sizes[position]
            if not excess:
                break
    if excess:
        sizes |= _spread_over_newest(window, sizes, excess)
    return sizes


def _spread_over_newest(window: Window, sizes: dict[int, int], excess: int) -> dict[int, int]:
    """Rescales only as far back as it must, so that the rest of the window stays shared with its parent."""
    chosen: dict[int, int] = {}
    held = 0
    for placed in _newest_first(window):
        position = placed.position
        chosen[position] = sizes.get(position, placed.tokens)
        held += chosen[position]
        if held >= abs(excess) * _SPREAD:
            break
    return dict(zip(chosen, share(held - excess, list(chosen.values())), strict=True))


def _able_to_shrink(window: Window) -> Iterator[tuple[int, int, int]]:
    """Position, size and least size of the blocks that give way first, in order."""
    for placed in window.placed(max(len(window) - _NEWEST_BLOCKS, 0), len(window)):
        # One call's outlying usage was shared among its few new blocks. They hand it back.
        block = placed.block
        is_inflated = placed.tokens > (len(block.text) + block.unseen) * _TOO_MUCH + _UNSEEN_MINIMUM
        if is_inflated and block.text and not block.opaque:
            yield placed.position, placed.tokens, block.tokens or estimate(block.text)
    yield from _of_lane(window, "scratchpad", _newest_first(window))
    # Missing history goes before missing system text.
    yield from reversed(list(_of_lane(window, "unrecorded", iter(window))))


def _of_lane(window: Window, lane: Lane, order: Iterator[Placed]) -> Iterator[tuple[int, int, int]]:
    remaining = window.lane_tokens(lane)
    while remaining:
        placed = next(order)
        tokens = placed.tokens
        if placed.block.lane == lane and tokens:
            remaining -= tokens
            yield placed.position, tokens, 0


def _newest_first(window: Window) -> Iterator[Placed]:
    for end in range(len(window), 0, -_WALK_STEP):
        yield from reversed(list(window.placed(max(end - _WALK_STEP, 0), end)))
