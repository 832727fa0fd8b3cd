"""Building a simulated trace, whose blocks and sizes the simulator has already decided."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from inspector.ingest.alignment import Alignment, align
from inspector.ingest.difference import Difference, compare
from inspector.ingest.thread_window import Step, ThreadWindow
from inspector.model.blocks import Block
from inspector.model.trace import Trace, TraceFacts
from inspector.model.turns import Thread, Turn


class ReplayBuilder:
    """Each turn is drafted, adjusted by the caller with `replace`, and then published.

    A draft has the circumstances of the turn that it replays, and no usage, evictions or compaction.
    Blocks are known by object, so a block that changes size must be a new object.
    """

    def __init__(self, facts: TraceFacts) -> None:
        self.trace = Trace(replace(facts, simulated=True, declares_evictions=False))
        self._last: dict[Thread, Turn] = {}
        self._threads: dict[Thread, ThreadWindow] = {}
        """Only for threads whose last window was built here."""

    def draft_same(self, turn: Turn) -> Turn:
        """The turn's own window, at its own sizes. While the thread keeps to those, nothing is built."""
        last = self._last.get(turn.thread)
        window = turn.window
        if (last.window if last else None) is (turn.parent.window if turn.parent else None):
            draft = self._replayed(turn, Step(window, turn.change), turn.task, turn.tools_end, turn.head_end)
        else:
            built = self.draft_whole(turn, window.blocks(), lambda at: window[at].tokens)
            pairs = enumerate(zip(window.sizes(), built.window.sizes(), strict=True))
            resized = [position for position, (own, carried) in pairs if own != carried]
            draft = replace(built, window=window, change=replace(built.change, resized=resized))
        self._threads.pop(turn.thread, None)
        return draft

    def draft_appended(
        self, turn: Turn, blocks: Sequence[Block], sizes: Sequence[int], *, total: int | None = None
    ) -> Turn:
        """The thread's last window and then `blocks`. With `total`, sizes are fitted to it."""
        state = self._state(turn.thread)
        return self._draft(state, turn, state.extend(blocks, sizes), total)

    def draft_whole(
        self,
        turn: Turn,
        blocks: Sequence[Block],
        size_at: Callable[[int], int],
        *,
        after: int = 0,
        total: int | None = None,
    ) -> Turn:
        """A window of `blocks`, `after` so many of the last window's leading ones.

        `size_at` is asked only about positions that are new or have moved.
        """
        state = self._state(turn.thread)
        if state.last is None:
            return self.draft_appended(turn, blocks, list(map(size_at, range(len(blocks)))), total=total)
        window = state.blocks[:after]
        window += blocks
        difference = _difference(state, window, after)
        sizes = {position: size_at(position) for position in difference.added}
        for _, position in difference.moved:
            sizes[position] = size_at(position)
        return self._draft(state, turn, state.rearrange(window, difference, sizes), total)

    def publish(self, turn: Turn) -> None:
        self._last[turn.thread] = turn
        if state := self._threads.get(turn.thread):
            state.last = turn
        self.trace.add(turn)

    def _state(self, thread: Thread) -> ThreadWindow:
        state = self._threads.get(thread)
        if state is None:
            state = self._threads[thread] = ThreadWindow(thread)
            if last := self._last.get(thread):
                # A copy, because the recording's tapes may be growing on another thread of the program.
                copy = state.extend(last.window.blocks(), last.window.sizes())
                state.last = replace(last, window=copy.window)
        return state

    def _draft(self, state: ThreadWindow, turn: Turn, step: Step, total: int | None) -> Turn:
        if total is not None:
            step = step.fitted_to(total)
        tools_end, head_end = state.head_ends(step.change)
        return self._replayed(turn, step, state.task(step.change), tools_end, head_end)

    def _replayed(self, turn: Turn, step: Step, task: Sequence[int], tools_end: int, head_end: int) -> Turn:
        return replace(
            turn,
            window=step.window,
            change=step.change,
            task=task,
            tools_end=tools_end,
            head_end=head_end,
            origin=turn.recorded,
            index=len(self.trace.turns),
            parent=self._last.get(turn.thread),
            basis="estimated",
            usage=None,
            miss_reason=None,
            evicted=(),
            compacted=False,
        )


def with_sizes(draft: Turn, sizes: Mapping[int, int]) -> Turn:
    """The draft, with other sizes at these positions."""
    if not sizes:
        return draft
    return replace(draft, window=draft.window.resized(dict(sizes)), change=replace(draft.change, resized=sorted(sizes)))


def _difference(state: ThreadWindow, new: list[Block], after: int) -> Difference:
    """Blocks are lined up by object, so that equal ones are not confused. But a prefix is shared by content.

    When the first "go on" of a window is trimmed and the second takes its place, the cache still sees the same start.
    """
    old = state.blocks
    alignment = align(old[after:], new[after:], after=after) if after else align(old, new)
    difference = compare(state.window, new, alignment)
    shared_by_object = shared = difference.shared_start(len(new))
    while shared < min(len(old), len(new)) and old[shared].key == new[shared].key:
        shared += 1
    if shared == shared_by_object:
        return difference
    return compare(state.window, new, _align_after(old, new, shared))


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
