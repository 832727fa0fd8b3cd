"""Whole tokens, shared out."""

from collections.abc import Sequence


def share(total: int, weights: Sequence[int]) -> list[int]:
    """Split a total in proportion, exactly."""
    whole = sum(weights)
    if not whole:
        weights = [1] * len(weights)
        whole = len(weights)
    sizes = []
    seen = given = 0
    for weight in weights:
        seen += weight
        reached = total * seen // whole
        sizes.append(reached - given)
        given = reached
    return sizes
