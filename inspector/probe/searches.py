"""The two bisections. They know nothing of models: each is given a test, and calls it as seldom as it can."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

MOST_CULPRITS = 4
"""A search for blame names no more blocks than this, so that its cost can be stated beforehand."""

# Before any bisection: the two ends.
_ENDS = 2
# If both ends are wrong: the place that the caller suggests, and the middle.
_OTHER_STARTS = 2
# For each culprit: whether its group is enough so far, whether the rest does without it, and without its group.
_CHECKS = 3

_Test = Callable[[tuple[int, ...]], bool]


def _halvings(count: int) -> int:
    return max(count - 1, 0).bit_length()


def most_tests_for_first_wrong(count: int) -> int:
    return min(count, _ENDS + _OTHER_STARTS + _halvings(count - 1))


def first_wrong(count: int, is_right: Callable[[int], bool], likely_right: int) -> int | None:
    """The place at which right turns to wrong. None if the last is right, and 0 if no right one was found."""
    is_right = cache(is_right)
    last = count - 1
    # The first is asked first, since later windows start as it does.
    is_right(0)
    if is_right(last):
        return None
    start = next(filter(is_right, (0, likely_right, last // 2)), None)
    if start is None:
        return 0
    return bisect_left(range(count), True, lo=start + 1, hi=last, key=lambda place: not is_right(place))


class Culprits(NamedTuple):
    groups: list[list[int]]
    is_complete: bool
    """Without all of them, the test was seen to fail."""


def tests_for_one_culprit(count: int) -> int:
    """It needs no check of its group, since it is the group."""
    return _ENDS + _halvings(count) + _CHECKS - 1


def most_tests_for_culprits(count: int) -> int:
    return _ENDS + min(MOST_CULPRITS, count) * (_halvings(count) + _CHECKS)


def culprits(count: int, passes: _Test) -> Culprits:
    """For a test that passes with all of `range(count)` and fails with none.

    A group is a smallest set with which it passes. Groups are taken away until it fails, which finds spare copies.
    """
    known = {(): False, tuple(range(count)): True}

    def test(places: tuple[int, ...]) -> bool:
        if places not in known:
            known[places] = passes(places)
        return known[places]

    left = tuple(range(count))
    groups: list[list[int]] = []
    allowance = MOST_CULPRITS
    while allowance:
        group = _smallest_group(left, test, allowance)
        # What helps the test to pass in a small set may not be needed among all the others.
        if needed := [place for place in group if not test(_without(left, [place]))]:
            return Culprits([*groups, needed], is_complete=True)
        if not test(tuple(group)):
            break
        groups.append(group)
        allowance -= len(group)
        left = _without(left, group)
        if not test(left):
            return Culprits(groups, is_complete=True)
    return Culprits(groups, is_complete=False)


def _without(places: Sequence[int], unwanted: Sequence[int]) -> tuple[int, ...]:
    return tuple(place for place in places if place not in unwanted)


def _smallest_group(places: Sequence[int], passes: _Test, allowance: int) -> list[int]:
    """The shortest prefix of the window that passes ends in a culprit. Prefixes are also what a provider caches."""
    group: list[int] = []
    while places and len(group) < allowance:
        last = _end_of_shortest_prefix(places, group, passes)
        group.insert(0, places[last])
        places = places[:last]
        if passes(tuple(group)):
            break
    return group


def _end_of_shortest_prefix(places: Sequence[int], group: list[int], passes: _Test) -> int:
    ends = range(len(places) - 1)
    return bisect_left(ends, True, key=lambda end: passes((*places[: end + 1], *group)))
