"""Where the layers of a column end, given that a terminal's cell has only two colours."""

from __future__ import annotations

from functools import lru_cache
from itertools import accumulate

LEVELS = 8
"""In a cell, which can change colour at any one of them."""
# Errors are squares of levels. Each level of a layer that is left out adds as much as one that is three levels off.
_LEFT_OUT = 8
# A layer that is shifted misleads less than one of the wrong size.
_SHIFTED = 0.25
# Neighbouring turns are mostly alike, and so is a chart from one new call to the next.
_COLUMNS_KEPT = 2000


@lru_cache(maxsize=_COLUMNS_KEPT)
def layer_ends(sizes: tuple[int, ...], top: int) -> tuple[int, ...]:
    """The level at which each layer ends, from the bottom up. The last ends at `top`.

    At most one end lies inside a cell, but any may lie between two cells. So where a cell is crowded, a thin layer
    is moved to its edge, and is left out only if that would make the picture less true.
    """
    best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0, ())}
    """For each level at which the layers so far may end: their least error, and their ends."""
    for size, true_end, next_size in zip(sizes, accumulate(sizes), (*sizes[1:], None), strict=True):
        below = true_end - true_end % LEVELS
        above = below + LEVELS
        reached: dict[int, tuple[float, tuple[int, ...]]] = {}
        for start, (error_below, ends) in best.items():
            places = {top}
            if next_size is not None:
                places |= {true_end, start, start + size, below, below + size, above, above - next_size}
            for end in places:
                if start <= end <= top and _can_be_drawn(start, end):
                    error = error_below + _error(end - start, size) + _SHIFTED * (end - true_end) ** 2
                    if end not in reached or error < reached[end][0]:
                        reached[end] = error, (*ends, end)
        # The top of the column counts as an end, too.
        best = {end: way for end, way in reached.items() if _can_be_drawn(end, top)}
    return best[top][1]


def _can_be_drawn(start: int, end: int) -> bool:
    return start == end or start % LEVELS == 0 or start // LEVELS != end // LEVELS


def _error(drawn: int, size: int) -> float:
    return (drawn - size) ** 2 + (0 if drawn else _LEFT_OUT * size)
