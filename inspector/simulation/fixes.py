"""Replaying recorded turns with cache fixes applied.

Three fixes rewrite the window. When a block arrives, its fate is settled once: `move-volatile` and `sort-tools` give
it a *stand-in* with other text, and `move-volatile` and `stable-first` send some or all of it *late*, to the end of the
window. Each turn's window is then the recorded one with those changes made. Its total size stays as recorded.

The other fixes change only the request: `add-breakpoints`, `ttl-1h` and `ttl-5m`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

import orjson
from msgspec import Struct
from msgspec.structs import replace

from inspector.assembly.policy import LIFETIMES
from inspector.model.blocks import Block, Placed
from inspector.model.calls import CacheBreakpoint
from inspector.model.content import Content, content_key
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn
from inspector.simulation.changing_text import SplitText, split_volatile, unstable_keys
from inspector.simulation.replay_builder import ReplayBuilder


def _fixed_settings(settings: Mapping[str, str], fixes: Sequence[str]) -> Mapping[str, str]:
    for fix in fixes:
        if fix in LIFETIMES:
            return {**settings, "ttl": LIFETIMES[fix]}
    return settings


class FixedReplay:
    """With no fixes, its turns have the recorded windows."""

    def __init__(self, recording: TraceSnapshot, fixes: Sequence[str]) -> None:
        self._fixes = fixes
        self._builder = ReplayBuilder(recording.facts)
        self.trace = self._builder.trace
        self._rewriter = _WindowRewriter(recording.turns, fixes)

    def add(self, turn: Turn, recorded_budget: int | None = None) -> Turn:
        """Returns the simulated turn."""
        if self._rewriter.changes_anything:
            window = self._rewriter.rewrite(turn)
            sizes = self._rewriter.sizes
            draft = self._builder.draft_whole(
                turn, window.blocks, lambda position: sizes[window.blocks[position]], total=turn.tokens
            )
            breakpoints = window.breakpoints
            stable_end = window.stable_end
        else:
            draft = self._builder.draft_same(turn)
            breakpoints = turn.breakpoints
            stable_end = len(turn.window)
        if "add-breakpoints" in self._fixes and breakpoints is not None:
            breakpoints = _best_breakpoints(draft, stable_end, ttl=breakpoints[-1].ttl if breakpoints else None)
        settings = _fixed_settings(turn.settings, self._fixes)
        fixed = replace(
            draft, breakpoints=breakpoints, settings=settings, evicted=turn.evicted, compacted=turn.compacted
        )
        self._builder.publish(fixed)
        return fixed


def fixed_turns(recording: TraceSnapshot, fixes: tuple[str, ...]) -> Iterator[Turn]:
    """The turns with the fixes applied, for the cache model alone."""
    return map(FixedReplay(recording, fixes).add, recording.turns)


def _new_or_moved(turn: Turn) -> list[Placed]:
    return [*turn.change.added, *(turn.window[position] for _, position in turn.change.moved)]


def _best_breakpoints(turn: Turn, stable_end: int, ttl: float | None) -> list[CacheBreakpoint]:
    # The last request's end is marked again, so that it is within look-back however much was added.
    ends = {turn.head_end, turn.change.shared, stable_end}
    if turn.task and turn.task[-1] == stable_end - 1:
        # The next request may ask something else.
        ends.add(turn.task[-1])
    cacheable = {min(end, stable_end) for end in ends}
    return [CacheBreakpoint(end, ttl) for end in sorted(cacheable) if end]


class _RewrittenWindow(Struct, frozen=True, kw_only=True):
    blocks: list[Block]
    stable_end: int
    """Where what is sent late begins."""
    breakpoints: Sequence[CacheBreakpoint] | None


class _Substituted(Struct, frozen=True, kw_only=True):
    """A recorded window with the stand-ins in it."""

    blocks: list[Block]
    late: list[int]
    """The positions of which some or all is sent late."""


class _WindowRewriter:
    def __init__(self, turns: Sequence[Turn], fixes: Sequence[str]) -> None:
        self._volatile = split_volatile(turns) if "move-volatile" in fixes else {}
        self._unstable_keys = unstable_keys(turns) if "stable-first" in fixes else set()
        self._sorts_tools = "sort-tools" in fixes
        self.changes_anything = bool(self._volatile or self._unstable_keys or self._sorts_tools)
        self.sizes: dict[Block, int] = {}
        self._stand_ins: dict[Block, Block] = {}
        self._late: dict[Block, Block] = {}
        """For a recorded block, what is sent late: its changing text if it has a stand-in, else a copy of it."""
        self._shared_stand_ins: dict[tuple[int, int | None], Block] = {}
        self._last: dict[Thread, _Substituted] = {}

    def _prepare(self, arrivals: Iterable[Placed]) -> None:
        """Settle what becomes of these blocks."""
        for placed in arrivals:
            block = placed.block
            tokens = placed.tokens
            self.sizes[block] = tokens
            if split := self._volatile.get(block.content):
                self._move_changing_text(block, tokens, split)
            elif self._sorts_tools and (text := _with_sorted_keys(block)):
                self._add_stand_in(block, text, tokens)
            elif block.key in self._unstable_keys:
                # A copy, so that the builder can tell it from the block that would have stood here.
                late = self._late.setdefault(block, replace(block, continues=False))
                self.sizes[late] = tokens

    def _move_changing_text(self, block: Block, tokens: int, split: SplitText) -> None:
        late_tokens = 0
        if split.changing:
            late_tokens = tokens * len(split.changing) // len(block.text)
            note = _late_note(block, split.changing)
            self._late[block] = note
            self.sizes[note] = late_tokens
        self._add_stand_in(block, split.stable, tokens - late_tokens)

    def _add_stand_in(self, block: Block, text: str, tokens: int) -> None:
        """Versions that come out the same share a stand-in, so the window shows no change between them."""
        stand_in = block.with_text(text)
        # Some clients use a call id again, and equal answers to different calls are not one block.
        call_key = self._stand_ins.get(block.call, block.call).key if block.call else None
        stand_in = self._shared_stand_ins.setdefault((stand_in.key, call_key), stand_in)
        self._stand_ins[block] = stand_in
        self.sizes.setdefault(stand_in, tokens)

    def _substituted(self, turn: Turn) -> _Substituted:
        """What the turn carried over is taken from the thread's last window."""
        last = self._last.get(turn.thread)
        blocks: list[Block] = []
        late: list[int] = []
        self._prepare(_new_or_moved(turn) if last else turn.window)
        kept = turn.change.kept if last else ()
        for old_start, start, length in (*kept, (0, turn.window.length, 0)):
            for block in turn.window.blocks(len(blocks), start):
                if block in self._late:
                    late.append(len(blocks))
                blocks.append(self._stand_ins.get(block, block))
            if last:
                old_stop = old_start + length
                blocks += last.blocks[old_start:old_stop]
                carried = last.late[bisect_left(last.late, old_start) : bisect_left(last.late, old_stop)]
                late += [at - old_start + start for at in carried]
        return _Substituted(blocks=blocks, late=late)

    def rewrite(self, turn: Turn) -> _RewrittenWindow:
        substituted = self._last[turn.thread] = self._substituted(turn)
        blocks = list(substituted.blocks)
        if self._sorts_tools:
            blocks[: turn.tools_end] = sorted(blocks[: turn.tools_end], key=lambda tool: tool.tool or tool.text)
        if substituted.late:
            return self._send_late(turn, blocks, substituted.late)
        return _RewrittenWindow(blocks=blocks, stable_end=len(blocks), breakpoints=turn.breakpoints)

    def _send_late(self, turn: Turn, blocks: list[Block], late: list[int]) -> _RewrittenWindow:
        """`blocks` is the turn's window with the stand-ins in it, and is changed here."""
        recorded = {at: turn.window[at].block for at in late}
        late_whole = [at for at in late if recorded[at] not in self._stand_ins]
        late_in_part = [at for at in late if recorded[at] in self._stand_ins]
        emptied = [at for at in late_in_part if not blocks[at].text]
        vacated = sorted(late_whole + emptied)
        for position in reversed(vacated):
            del blocks[position]
        stable_end = len(blocks)
        last = turn.window[turn.window.length - 1]
        if late_whole and turn.lane_of(last) == "task" and last.position not in vacated:
            # Memory and retrieval go before the question that they help to answer.
            stable_end -= 1
        blocks[stable_end:stable_end] = [self._late[recorded[at]] for at in late_whole]
        blocks += [self._late[recorded[at]] for at in late_in_part]
        breakpoints = _shifted_breakpoints(turn, vacated, stable_end)
        return _RewrittenWindow(blocks=blocks, stable_end=stable_end, breakpoints=breakpoints)


def _shifted_breakpoints(turn: Turn, vacated: list[int], stable_end: int) -> list[CacheBreakpoint] | None:
    """Each stays after the block that it followed, and ahead of what is sent late."""
    breakpoints = turn.breakpoints
    if breakpoints is None:
        if not turn.rebuilt:
            return None
        # A session file shows none. Clients mark the end of the head and the end of the request.
        breakpoints = [CacheBreakpoint(turn.head_end), CacheBreakpoint(len(turn.window))]
    return [CacheBreakpoint(min(end - bisect_left(vacated, end), stable_end), ttl) for end, ttl in breakpoints]


def _late_note(source: Block, text: str) -> Block:
    return Block(
        content=Content(text=text, key=content_key("user", None, None, text)),
        lane="system" if source.lane == "tools" else source.lane,
        kind="note",
        role="user",
        name="Changing text, moved to the end",
    )


def _with_sorted_keys(block: Block) -> str | None:
    """The JSON of a tool, call or result with its keys sorted. None for any other block."""
    if block.kind not in ("tool", "call", "result") or not block.text.startswith(("{", "[")):
        return None
    try:
        return orjson.dumps(orjson.loads(block.text), option=orjson.OPT_SORT_KEYS).decode()
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
