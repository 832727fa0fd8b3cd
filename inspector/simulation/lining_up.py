"""How a simulated window differs from the last one.

Blocks are lined up by object, so that equal ones are not confused. But a prefix is shared by content: when the first
"go on" of a window is trimmed and the second takes its place, the cache still sees the same start.
"""

from itertools import groupby

from inspector.assembly.kept_blocks import Edits
from inspector.ingest.alignment import Alignment, align
from inspector.ingest.difference import Difference, compare
from inspector.ingest.thread_window import ThreadWindow
from inspector.model.blocks import Block


def difference_to(last: ThreadWindow, new: list[Block], *, after: int = 0) -> Difference:
    """The two windows are known to start with `after` identical blocks."""
    old = last.blocks
    alignment = align(old[after:], new[after:], after=after) if after else align(old, new)
    return _sharing_by_content(last, new, compare(last.window, new, alignment))


def difference_after(last: ThreadWindow, new: list[Block], edits: Edits) -> Difference:
    """The same without a search, where the engine has said what it did."""
    difference = compare(last.window, new, _align_around(edits, len(last.blocks), len(new)))
    if difference.moved:
        # A block that was withdrawn and offered again may stand where it stood.
        return difference_to(last, new)
    return _sharing_by_content(last, new, difference)


def _sharing_by_content(last: ThreadWindow, new: list[Block], by_object: Difference) -> Difference:
    old = last.blocks
    shared_by_object = shared = by_object.shared_start(len(new))
    while shared < min(len(old), len(new)) and old[shared].key == new[shared].key:
        shared += 1
    if shared == shared_by_object:
        return by_object
    return compare(last.window, new, _align_after(old, new, shared))


def _align_around(edits: Edits, old_length: int, new_length: int) -> Alignment:
    # Stacks, with the next edit on top and the window's end at the bottom.
    left = [old_length, *reversed(edits.left)]
    arrived = [new_length, *reversed(edits.arrived)]
    kept = []
    gaps = []
    at_old = at_new = 0
    while at_old < old_length or at_new < new_length:
        if length := min(left[-1] - at_old, arrived[-1] - at_new):
            kept.append((at_old, at_new, length))
            at_old += length
            at_new += length
        else:
            old_gap = _pop_run(left, at_old)
            new_gap = _pop_run(arrived, at_new)
            gaps.append((old_gap, new_gap))
            at_old = old_gap.stop
            at_new = new_gap.stop
    return Alignment(kept=kept, gaps=gaps)


def _pop_run(stack: list[int], start: int) -> range:
    """Takes off the positions that follow each other from `start` on, but never the last."""
    stop = start
    while stack[-1] == stop and len(stack) > 1:
        stack.pop()
        stop += 1
    return range(start, stop)


def _align_after(old: list[Block], new: list[Block], shared: int) -> Alignment:
    """Lines up the first `shared` blocks place by place, and the rest by object."""
    kept = []
    gaps = []
    for is_same_object, group in groupby(range(shared), key=lambda at: old[at] is new[at]):
        positions = list(group)
        start = positions[0]
        if is_same_object:
            kept.append((start, start, len(positions)))
        else:
            gap = range(start, start + len(positions))
            gaps.append((gap, gap))
    rest = align(old[shared:], new[shared:], after=shared)
    (_, _, end), *later = rest.kept
    if end > shared:
        kept.append((shared, shared, end - shared))
    return Alignment(kept=kept + later, gaps=gaps + rest.gaps)
