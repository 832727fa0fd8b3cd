"""Lining up two lists of blocks, at a cost that follows the size of the change."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.model.blocks import Block


class Alignment(NamedTuple):
    kept: list[tuple[int, int, int]]
    """Old start, new start and length of each range of identical block objects."""
    gaps: list[tuple[range, range]]
    """The old and new positions between those ranges."""


def align(old: Sequence[Block], new: Sequence[Block]) -> Alignment:
    found = Alignment([], [])
    at_old = at_new = 0
    while at_old < len(old) or at_new < len(new):
        if length := _identical_run(old, at_old, new, at_new):
            found.kept.append((at_old, at_new, length))
            at_old += length
            at_new += length
        else:
            next_old, next_new = _next_match(old, at_old, new, at_new)
            found.gaps.append((range(at_old, next_old), range(at_new, next_new)))
            at_old, at_new = next_old, next_new
    return found


def _identical_run(old: Sequence[Block], at_old: int, new: Sequence[Block], at_new: int) -> int:
    limit = min(len(old) - at_old, len(new) - at_new)
    if not limit or old[at_old] is not new[at_new]:
        return 0
    # Slices compare in C. The usual run reaches the end, which its last block shows.
    length = 1
    step = limit - 1 if old[at_old + limit - 1] is new[at_new + limit - 1] else 8
    while length < limit and step:
        end = min(length + step, limit)
        if old[at_old + length : at_old + end] == new[at_new + length : at_new + end]:
            length, step = end, step * 2
        elif end - length > 16:
            limit, step = end - 1, (end - length) // 4
        else:
            while old[at_old + length] is new[at_new + length]:
                length += 1
            break
    return length


def _next_match(old: Sequence[Block], at_old: int, new: Sequence[Block], at_new: int) -> tuple[int, int]:
    """The nearest pair of positions that hold the same block, or both ends."""
    reach = 8
    while at_old < len(old) and at_new < len(new):
        ahead = old[at_old : at_old + reach]
        known = set(ahead)
        best: tuple[int, int] | None = None
        for skip_new, block in enumerate(new[at_new : at_new + reach]):
            if best and skip_new >= sum(best):
                break
            if block in known:
                skip_old = ahead.index(block)
                if not best or skip_old + skip_new < sum(best):
                    best = skip_old, skip_new
        if best:
            return at_old + best[0], at_new + best[1]
        if at_old + reach >= len(old) and at_new + reach >= len(new):
            break
        reach *= 8
    return len(old), len(new)
