"""Building a simulated trace, whose blocks and sizes the simulator has already decided."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from inspector.assembly.kept_blocks import Edits
from inspector.ingest.difference import Difference
from inspector.ingest.thread_window import Step, ThreadWindow
from inspector.model.blocks import Block
from inspector.model.trace import Trace, TraceFacts
from inspector.model.turns import Thread, Turn
from inspector.simulation.lining_up import difference_after, difference_to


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
        """A window of `blocks`, of which the first `after` are known to be the last window's.

        `size_at` is asked only about positions that are new or have moved.
        """
        state = self._state(turn.thread)
        if state.last is None:
            return self.draft_appended(turn, blocks, list(map(size_at, range(len(blocks)))), total=total)
        window = list(blocks)
        step = _rearranged(state, window, difference_to(state, window, after=after), size_at)
        return self._draft(state, turn, step, total)

    def draft_edited(self, turn: Turn, blocks: Sequence[Block], sizes: Sequence[int], edits: Edits) -> Turn:
        """A window of `blocks`, which is the thread's last one with these edits."""
        state = self._state(turn.thread)
        old_length = len(state.blocks)
        if not edits.left and min(edits.arrived, default=old_length) == old_length:
            return self.draft_appended(turn, blocks[old_length:], sizes[old_length:])
        window = list(blocks)
        step = _rearranged(state, window, difference_after(state, window, edits), sizes.__getitem__)
        return self._draft(state, turn, step, total=None)

    def last_blocks(self, thread: Thread) -> list[Block]:
        """A copy of the thread's last window."""
        return list(self._state(thread).blocks)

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


def _rearranged(
    state: ThreadWindow, window: list[Block], difference: Difference, size_at: Callable[[int], int]
) -> Step:
    sizes = {position: size_at(position) for position in difference.added}
    for _, position in difference.moved:
        sizes[position] = size_at(position)
    return state.rearrange(window, difference, sizes)
