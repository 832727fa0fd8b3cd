"""One thread's window from turn to turn. The recorded and the simulated builder share this arithmetic."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.difference import Difference
from inspector.ingest.sizing import settle
from inspector.model.blocks import Block, Placed
from inspector.model.turns import Change, Thread, Turn
from inspector.model.window import Run, Tape, Window, append, empty_tape, started_earlier

_EMPTY = Window()


class Step(Struct, frozen=True, gc=False):
    """A window, and how it came about."""

    window: Window
    change: Change

    def fitted_to(self, total: int) -> Step:
        """With sizes that add up to `total`."""
        if self.window.tokens == total:
            return self
        sizes = settle(self.window, total, {placed.position for placed in self.change.added})
        added = [replace(each, tokens=sizes.get(each.position, each.tokens)) for each in self.change.added]
        resized = sorted({*self.change.resized, *sizes})
        return Step(self.window.resized(sizes), replace(self.change, added=added, resized=resized))


class ThreadWindow:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.last: Turn | None = None
        self.blocks: list[Block] = []
        """The newest window's blocks."""
        self._copies: dict[int, int] = {}
        """How many of them have each content key."""
        self._spare_tapes: dict[bool, Tape] = defaultdict(empty_tape)
        """By whether blocks end the window. A new tape for each change would keep the collector busy."""

    @property
    def window(self) -> Window:
        return self.last.window if self.last else _EMPTY

    def extend(self, blocks: Sequence[Block], sizes: Sequence[int]) -> Step:
        before = self.window
        runs = list(before.runs)
        if blocks:
            append(runs, blocks, sizes)
        start = before.length
        added = tuple(map(Placed, count(start), blocks, sizes))
        self.blocks += blocks
        self._count_in(added)
        return Step(Window(runs), Change(shared=start, added=added, kept=((0, 0, start),)))

    def rearrange(
        self, blocks: list[Block], difference: Difference, sizes: Mapping[int, int], *, all_resized: bool = False
    ) -> Step:
        """`sizes` holds those of the added and moved positions, or with `all_resized` of every position."""
        runs = self._runs_of(blocks, [] if all_resized else difference.kept, sizes)
        added = {position: Placed(position, blocks[position], sizes[position]) for position in difference.added}
        self.blocks = blocks
        arrived = tuple(added.values())
        self._count_in(arrived)
        # Tuples, because the collector soon stops walking those, and never a list.
        change = Change(
            shared=difference.shared_start(len(blocks)),
            added=arrived,
            removed=tuple(difference.removed),
            kept=tuple(difference.kept),
            moved=tuple([(old.position, position) for old, position in difference.moved]),
            edits=tuple([(old, added[position]) for position, old in difference.edited.items()]),
            resized=range(len(blocks)) if all_resized else (),
            ended=tuple(self._count_out(difference.removed)),
        )
        return Step(Window(runs), change)

    def _runs_of(self, blocks: list[Block], kept: list[tuple[int, int, int]], sizes: Mapping[int, int]) -> list[Run]:
        """The last window's runs where blocks were kept, and others in between."""
        before = self.window
        runs: list[Run] = []
        done = 0
        for old_start, start, length in [*kept, (0, len(blocks), 0)]:
            carried = before.cut(old_start, old_start + length) if length else []
            if done < start:
                new = blocks[done:start]
                new_sizes = [sizes[position] for position in range(done, start)]
                if carried and (longer := started_earlier(carried[0], new, new_sizes)):
                    carried[0] = longer
                else:
                    append(runs, new, new_sizes, self._spare_tapes[not carried])
            runs += carried
            done = start + length
        return runs

    def _count_in(self, added: Sequence[Placed]) -> None:
        copies = self._copies
        for placed in added:
            key = placed.block.content.key
            copies[key] = copies.get(key, 0) + 1

    def _count_out(self, removed: Sequence[Placed]) -> list[int]:
        """Returns the keys of which no copy is left."""
        ended = []
        for placed in removed:
            key = placed.block.content.key
            self._copies[key] -= 1
            if not self._copies[key]:
                del self._copies[key]
                ended.append(key)
        return ended

    def head_ends(self, change: Change) -> tuple[int, int]:
        """Where the tools end in the newest window, and where the system text after them ends."""
        if self.last and change.shared > self.last.head_end:
            return self.last.tools_end, self.last.head_end
        tools_end = head_end = 0
        for block in self.blocks:
            if not block.may_be_in_head:
                break
            if block.lane == "tools" and tools_end == head_end:
                tools_end += 1
            head_end += 1
        return tools_end, head_end

    def task(self, change: Change) -> Sequence[int]:
        """The positions of the newest user message in the newest window."""
        earlier: Sequence[int] = self.last.task if self.last else ()
        task = earlier
        if task and task[-1] >= change.shared:
            task = tuple([new + at - old for at in task for old, new, size in change.kept if old <= at < old + size])
        newest = task[-1] if task else None
        for placed in change.added:
            if placed.block.kind == "prompt" and (newest is None or placed.position > newest):
                newest = placed.position
        if newest is None and earlier:
            newest = self._last_prompt()
        if newest is None or newest in task:
            return task
        return self._message_up_to(newest)

    def _last_prompt(self) -> int | None:
        positions = reversed(range(len(self.blocks)))
        return next((at for at in positions if self.blocks[at].kind == "prompt"), None)

    def _message_up_to(self, last: int) -> Sequence[int]:
        """The positions of a user's message, less the chunks and memory in it."""
        blocks = self.blocks
        first = last
        while first and blocks[first - 1].role == "user":
            earlier = blocks[first - 1]
            if earlier.kind not in ("prompt", "media") and not (earlier.whole and blocks[first].continues):
                break
            first -= 1
        return [position for position in range(first, last + 1) if blocks[position].kind != "text"]
