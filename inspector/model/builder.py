"""The one way into a trace. It owns the invariants: numbering, shared windows, sizes that add up, evictions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.model.blocks import CONVERSATION_LANES, Block, Placed, missing_head
from inspector.model.changes import Difference, compare, evictions, find_summary
from inspector.model.sizing import Sizer, settle
from inspector.model.tokens import Tokenizer, count
from inspector.model.trace import Change, How, Stay, Thread, Trace, Turn
from inspector.model.window import Run, Window, append

if TYPE_CHECKING:
    from tiktoken import Encoding


class _ThreadState:
    __slots__ = ("blocks", "calls", "declared", "sizer", "thread")

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.blocks: list[Block] = []
        self.calls: dict[str, Block] = {}
        self.declared: dict[int, int] = {}
        self.sizer = Sizer()


class Builder:
    def __init__(self, tokenizer: Tokenizer, trace: Trace | None = None) -> None:
        self.trace = trace or Trace()
        self._tokenizer = tokenizer
        self._states: dict[str, _ThreadState] = {}
        self._numbered = 0

    def open_thread(self, name: str, own_file: bool = False) -> _ThreadState:
        if name not in self._states:
            self._states[name] = _ThreadState(Thread(name, own_file))
        return self._states[name]

    def add(
        self,
        turn: Turn,
        thread: str,
        blocks: Sequence[Block],
        *,
        appended: bool = False,
        sizes: Sequence[int] | None = None,
        total: int | None = None,
    ) -> None:
        """Add a turn whose window is `blocks`, or with `appended` the thread's last window and then `blocks`.

        A simulated turn gives `sizes`, perhaps a `total` to fit them to, and all of its evictions.
        A declared eviction of size -1 is sized here.
        """
        state = self._states.get(thread) or self.open_thread(thread)
        turn.thread = state.thread
        parent = turn.parent = state.thread.turns[-1] if state.thread.turns else None
        encoding = self._tokenizer.for_model(turn.model)
        if encoding:
            self.trace.tokenizer = encoding.name
        if turn.usage and not blocks and not (appended and state.blocks):
            blocks = [missing_head("content not captured", len(self.trace.turns))]
        # Sizes that were never fitted cannot carry over into a reported total.
        refit = bool(turn.usage and parent and not state.sizer.fitted)
        if parent is None or (appended and not refit):
            self._append(state, turn, blocks, sizes, encoding)
        else:
            self._replace(state, turn, parent, [*state.blocks, *blocks] if appended else blocks, sizes, encoding, refit)
        total = turn.usage.input if turn.usage else total
        if total is not None and turn.window.tokens != total:
            self._resize(turn, settle(turn.window, total, {placed.position for placed in turn.change.added}))
        if turn.usage:
            turn.basis = "reported"
        elif sizes is None and not state.sizer.fitted and (parent is None or parent.basis == "counted"):
            counted = encoding or all(placed.block.tokens is not None for placed in turn.change.added)
            turn.basis = "counted" if counted else "estimated"
        self._locate(state.blocks, turn)
        if sizes is None and (turn.evicted or turn.change.removed or state.declared):
            self._evict(state, turn, encoding)
        self._track(state, turn)
        self._publish(turn)

    def _sizes(
        self, state: _ThreadState, turn: Turn, blocks: Sequence[Block], carried: int, encoding: Encoding | None
    ) -> list[int]:
        counts = [count(block, encoding) for block in blocks]
        if turn.usage is None:
            return state.sizer.expected(blocks, counts)
        around = turn.parent.window if turn.parent and carried else turn.window
        return state.sizer.fit(blocks, counts, turn.usage.input - carried, around)

    def _append(
        self,
        state: _ThreadState,
        turn: Turn,
        blocks: Sequence[Block],
        sizes: Sequence[int] | None,
        encoding: Encoding | None,
    ) -> None:
        before = turn.parent.window if turn.parent else turn.window
        if sizes is None:
            sizes = self._sizes(state, turn, blocks, before.tokens, encoding)
        runs = list(before.runs)
        if blocks:
            append(runs, blocks, sizes)
        turn.window = Window(runs)
        start = before.length
        added = list(map(Placed, range(start, start + len(blocks)), blocks, sizes))
        turn.change = Change(start, added, (), ((0, 0, start),))
        state.blocks += blocks

    def _replace(
        self,
        state: _ThreadState,
        turn: Turn,
        parent: Turn,
        blocks: Sequence[Block],
        fixed: Sequence[int] | None,
        encoding: Encoding | None,
        refit: bool,
    ) -> None:
        blocks = list(blocks)
        difference = compare(parent, state.blocks, blocks)
        if fixed is not None:
            sizes = {position: fixed[position] for position in difference.added}
            sizes.update((position, fixed[position]) for _, position in difference.moved)
        elif refit:
            sizes = dict(enumerate(self._sizes(state, turn, blocks, 0, encoding)))
        else:
            sizes = self._changed_sizes(state, turn, parent, blocks, difference, encoding)
        runs: list[Run] = []
        done = 0
        for old_start, start, length in [*(() if refit else difference.kept), (0, len(blocks), 0)]:
            if done < start:
                append(runs, blocks[done:start], [sizes[position] for position in range(done, start)])
            if length:
                runs += parent.window.cut(old_start, old_start + length)
            done = start + length
        turn.window = Window(runs)
        added = {position: Placed(position, blocks[position], sizes[position]) for position in difference.added}
        turn.change = Change(
            _shared(difference, len(blocks)),
            list(added.values()),
            difference.removed,
            difference.kept,
            [(old.position, position) for old, position in difference.moved],
            [(old, added[position]) for position, old in difference.edited.items()],
            range(len(blocks)) if refit else (),
        )
        if fixed is None and not turn.rewound and (summary := find_summary(difference, blocks)):
            summary.kind = "summary"
            turn.compacted = True
        state.blocks = blocks

    def _changed_sizes(
        self,
        state: _ThreadState,
        turn: Turn,
        parent: Turn,
        blocks: Sequence[Block],
        difference: Difference,
        encoding: Encoding | None,
    ) -> dict[int, int]:
        sizes = {}
        carried = parent.tokens - sum(placed.tokens for placed in difference.removed)
        for old, position in difference.moved:
            declared = blocks[position].tokens
            sizes[position] = old.tokens if declared is None or declared == old.block.tokens else declared
            carried += sizes[position] - old.tokens
        if turn.usage and len(difference.edited) < len(difference.added):
            # A new version keeps its predecessor's tokens per character, or a ticking clock would make sizes drift.
            for position, old in difference.edited.items():
                if blocks[position].tokens is None and old.block.text and not old.block.unseen:
                    sizes[position] = round(old.tokens * len(blocks[position].text) / len(old.block.text))
                    carried += sizes[position]
        new = [position for position in difference.added if position not in sizes]
        sizes.update(zip(new, self._sizes(state, turn, [blocks[at] for at in new], carried, encoding), strict=True))
        return sizes

    @staticmethod
    def _resize(turn: Turn, sizes: dict[int, int]) -> None:
        change = turn.change
        turn.window = turn.window.resized(sizes)
        change.added = [placed._replace(tokens=sizes.get(placed.position, placed.tokens)) for placed in change.added]
        change.resized = sorted({*change.resized, *sizes})

    @staticmethod
    def _locate(blocks: list[Block], turn: Turn) -> None:
        """Find the ends of the tools and of the system text, and the task."""
        parent, change = turn.parent, turn.change
        if parent and change.shared > parent.head_end:
            turn.tools_end, turn.head_end = parent.tools_end, parent.head_end
        else:
            for block in blocks:
                if block.lane not in ("tools", "system") and block.role != "system":
                    break
                turn.tools_end += block.lane == "tools" and turn.tools_end == turn.head_end
                turn.head_end += 1
        task: Sequence[int] = parent.task if parent else ()
        if task and task[-1] >= change.shared:
            task = [new + at - old for at in task for old, new, length in change.kept if old <= at < old + length]
        newest = task[-1] if task else -1
        for position, block, _ in change.added:
            if block.kind == "prompt" and position > newest:
                newest = position
        if newest < 0 and parent and parent.task:
            newest = next((at for at in range(len(blocks) - 1, -1, -1) if blocks[at].kind == "prompt"), -1)
        if newest >= 0 and newest not in task:
            start = newest
            while start and blocks[start - 1].role == "user" and blocks[start - 1].kind in ("prompt", "media"):
                start -= 1
            task = range(start, newest + 1)
        turn.task = task

    @staticmethod
    def _evict(state: _ThreadState, turn: Turn, encoding: Encoding | None) -> None:
        held = {placed.block.key: placed.tokens for placed in turn.change.removed} if turn.evicted else {}
        declared, earlier, state.declared = [], state.declared, {}
        for eviction in turn.evicted:
            block = eviction.block
            tokens = eviction.tokens if eviction.tokens >= 0 else held.get(block.key) or count(block, encoding)
            if eviction.lane in CONVERSATION_LANES:
                # An agent that offers its whole history on every turn declares the same loss again each time.
                state.declared[block.key] = tokens
                tokens -= earlier.get(block.key, 0)
            if tokens > 0 or block.key not in earlier:
                declared.append(eviction._replace(tokens=tokens))
        turn.evicted = [*declared, *evictions(turn, turn.parent, turn.evicted)] if turn.parent else declared

    @staticmethod
    def _track(state: _ThreadState, turn: Turn) -> None:
        thread, change = state.thread, turn.change
        present = thread.present
        for _, block, tokens in change.added:
            if stay := present.get(block.key):
                stay.copies += 1
            else:
                stay = present[block.key] = Stay(block, tokens, turn)
                thread.stays.append(stay)
            if block.call_id:
                if block.kind == "call":
                    state.calls[block.call_id] = block
                else:
                    block.call = state.calls.get(block.call_id)
        if change.removed:
            how: dict[int, How] = {eviction.block.key: eviction.how for eviction in turn.evicted}
            change.ended = ended = []
            for _, block, _ in change.removed:
                stay = present[block.key]
                stay.copies -= 1
                if not stay.copies:
                    stay.left_by = how.get(block.key, "dropped")
                    stay.left_at = turn
                    ended.append(present.pop(block.key))

    def _publish(self, turn: Turn) -> None:
        thread = turn.thread
        self._numbered += not thread.own_file
        turn.number = turn.number or (len(thread.turns) + 1 if thread.own_file else self._numbered)
        turn.index = len(self.trace.turns)
        thread.turns.append(turn)
        self.trace.threads[thread.name] = thread
        self.trace.turns.append(turn)


def _shared(difference: Difference, length: int) -> int:
    unmoved = {position for old, position in difference.moved if old.position == position}
    runs = {start: size for old_start, start, size in difference.kept if old_start == start}
    shared = 0
    while shared < length and (step := runs.get(shared) or shared in unmoved):
        shared += step
    return shared
