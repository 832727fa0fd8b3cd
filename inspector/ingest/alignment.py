"""Lining up two lists by the identity of their items, at a cost that follows the size of the change."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import indexOf, is_

from msgspec import Struct

# How many items are looked at first, and how fast that grows, so that a short run or gap costs little.
_FIRST_STEP = 8
_RUN_GROWTH = 64
_REACH_GROWTH = 8


class Alignment(Struct, frozen=True, kw_only=True, gc=False):
    kept: list[tuple[int, int, int]]
    """Old start, new start and length of each range of identical items."""
    gaps: list[tuple[range, range]]
    """The old and new positions between those ranges."""


def align(old: Sequence[object], new: Sequence[object], *, after: int = 0) -> Alignment:
    """With `after`, they are the ends of two lists that start with that many identical items."""
    kept = []
    gaps = []
    at_old = at_new = _identical_run(old, 0, new, 0)
    if after + at_old:
        kept.append((0, 0, after + at_old))
    while at_old < len(old) or at_new < len(new):
        next_old, next_new = _next_match(old, at_old, new, at_new)
        gaps.append((range(after + at_old, after + next_old), range(after + at_new, after + next_new)))
        if length := _identical_run(old, next_old, new, next_new):
            kept.append((after + next_old, after + next_new, length))
        at_old = next_old + length
        at_new = next_new + length
    return Alignment(kept=kept, gaps=gaps)


def _identical_run(old: Sequence[object], at_old: int, new: Sequence[object], at_new: int) -> int:
    limit = min(len(old) - at_old, len(new) - at_new)
    length = 0
    step = _FIRST_STEP
    while length < limit:
        end = min(length + step, limit)
        old_part = old[at_old + length : at_old + end]
        new_part = new[at_new + length : at_new + end]
        if old_part != new_part:
            return length + indexOf(map(is_, old_part, new_part), False)
        if not length and old[at_old + limit - 1] is not new[at_new + limit - 1]:
            # Lists that part seldom fall back into step, so probing mostly finds the end. Slices then check it in C.
            limit = bisect_left(range(limit), True, lo=end, key=lambda at: old[at_old + at] is not new[at_new + at])
        length = end
        step *= _RUN_GROWTH
    return length


def _next_match(old: Sequence[object], at_old: int, new: Sequence[object], at_new: int) -> tuple[int, int]:
    """The nearest pair of positions that hold the same item, or both ends."""
    reach = _FIRST_STEP
    while at_old < len(old) and at_new < len(new):
        if skips := _fewest_skips(old[at_old : at_old + reach], new[at_new : at_new + reach]):
            return at_old + skips[0], at_new + skips[1]
        if at_old + reach >= len(old) and at_new + reach >= len(new):
            break
        reach *= _REACH_GROWTH
    return len(old), len(new)


def _fewest_skips(old: Sequence[object], new: Sequence[object]) -> tuple[int, int] | None:
    known = set(old)
    best: tuple[int, int] | None = None
    fewest = len(old) + len(new)
    for skip_new, item in enumerate(new):
        if skip_new >= fewest:
            break
        if item in known and (skip_old := old.index(item)) + skip_new < fewest:
            best = skip_old, skip_new
            fewest = skip_old + skip_new
    return best
