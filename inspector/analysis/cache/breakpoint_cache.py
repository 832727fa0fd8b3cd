"""A cache that writes entries only at breakpoints, and searches a short way back from each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from inspector.analysis.cache.entry import Entry, Lookup, new_entry
from inspector.analysis.cache.prediction import CacheScope, Prediction
from inspector.analysis.cache.rules import LONG_TTL, Rule
from inspector.model.blocks import Block, are_one_block
from inspector.model.calls import CacheBreakpoint, Usage
from inspector.model.turns import Thread, Turn
from inspector.model.window import Window

# However many blocks merge, the search stops here, so that its cost does not grow with the window.
_FURTHEST = 400
_RUN_KINDS = ("call", "result")
# A read of less than this share of the previous prompt stopped at an earlier breakpoint.
_STOPPED_EARLY = 0.9
# How far a read may be from an entry's size, as a ratio, and still be taken for that entry.
_NEAR = (0.8, 1.25)
# A session file's missing head has breakpoints of its own inside it, and at first its size is a guess.
_NEAR_MISSING_HEAD = (0.3, 1.25)
_NEAR_GUESSED_HEAD = (0.3, 1.8)


class BreakpointCache:
    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._endings: set[int] = set()
        """Each entry's length plus its last block's key. They rule most positions out without hashing the prefix."""
        self._buys_long_ttl: dict[Thread, bool] = {}
        """What each thread's usage last showed, where the file does not show its breakpoints."""
        self._last_end: dict[Thread, int] = {}

    def look_up(self, turn: Turn, scope: CacheScope) -> Lookup:
        rule = scope.rule
        breakpoints = self._breakpoints(turn, rule)
        hit = self._longest_hit(turn, scope, breakpoints)
        read = min(hit.tokens, turn.window.tokens) if hit else 0
        last = breakpoints[-1] if breakpoints else CacheBreakpoint(0)
        marked = turn.window.tokens_before(last.end)
        write = max(marked - read, 0) if marked >= rule.minimum else 0
        ttl = rule.lifetime(turn.settings, last.ttl)
        return Lookup(
            prediction=Prediction(read=read, write=write, scope=scope, breakpoints=breakpoints, ttl=ttl), hit=hit
        )

    def store(self, turn: Turn, scope: CacheScope, lookup: Lookup) -> None:
        breakpoints = lookup.prediction.breakpoints
        if self._learn_lifetime(turn):
            breakpoints = self._breakpoints(turn, scope.rule)
        self._last_end[turn.thread] = breakpoints[-1].end
        # A best-effort cache's figures say what it did this time, not what it holds.
        trusted = not scope.rule.best_effort
        usage = _usage_that_applies(turn) if trusted else None
        cached = usage.cached if usage else None
        if cached == 0:
            return
        earlier_entries = [self._write(turn, scope, point, reported=None) for point in breakpoints[:-1]]
        self._write(turn, scope, breakpoints[-1], reported=cached)
        if usage or (trusted and turn.rebuilt):
            _learn_from_read(turn, lookup, earlier_entries)

    def _breakpoints(self, turn: Turn, rule: Rule) -> Sequence[CacheBreakpoint]:
        length = turn.window.length
        if turn.breakpoints is not None and not rule.adds_breakpoint(turn.settings):
            return [point for point in turn.breakpoints if 0 < point.end <= length]
        # Coding agents mark the end of the system text and the last block, and so does an implicit mode.
        ttl = LONG_TTL if self._buys_long_ttl.get(turn.thread) else None
        assumed = _at_head_and_end(turn.head_end, length, ttl)
        if not turn.breakpoints:
            return assumed
        shown = [point for point in turn.breakpoints if turn.head_end < point.end < length]
        return [*assumed[:-1], *shown, *assumed[-1:]]

    def _learn_lifetime(self, turn: Turn) -> bool:
        """Note which lifetime the turn's write was bought with. True if it is not the one that was assumed."""
        usage = turn.recorded.usage
        if turn.breakpoints is not None or usage is None or not usage.cache_write:
            return False
        assumed = self._buys_long_ttl.get(turn.thread, False)
        bought = self._buys_long_ttl[turn.thread] = usage.long_write > 0
        return bought != assumed

    def _longest_hit(self, turn: Turn, scope: CacheScope, breakpoints: Sequence[CacheBreakpoint]) -> Entry | None:
        hidden_change = bool(turn.evicted) and _cleared_missing_history(turn)
        searched = breakpoints[:1] if hidden_change else reversed(breakpoints)
        hit = None
        hit_end = 0
        for point in searched:
            if point.end > hit_end and (found := self._look_back(turn, scope, point.end, floor=hit_end)):
                hit, hit_end = found
        if turn.rebuilt and not hidden_change:
            # A session file may show more blocks than were sent, so its last entry is never beyond look-back.
            last_end = self._last_end.get(turn.thread, 0)
            if hit_end < last_end <= turn.window.length:
                return self._entry(turn, scope, last_end) or hit
        return hit

    def _look_back(self, turn: Turn, scope: CacheScope, end: int, *, floor: int) -> tuple[Entry, int] | None:
        """The longest entry that a breakpoint at `end` finds beyond `floor`, and where that entry ends."""
        too_far = max(end - scope.rule.look_back, floor)
        # One block more than is in reach, to see whether a run goes on beyond it.
        blocks = turn.window.blocks(max(too_far - 1, floor), end)
        endings = self._endings
        for position, block in zip(range(end, too_far, -1), reversed(blocks), strict=False):
            if block.content.key + position in endings and (entry := self._entry(turn, scope, position)):
                return entry, position
        if too_far > floor and _some_may_count_as_one(blocks):
            lowest = max(lowest_reachable(turn, end, scope.rule), floor + 1)
            for position in range(too_far, lowest - 1, -1):
                if entry := self._entry(turn, scope, position):
                    return entry, position
        return None

    def _entry(self, turn: Turn, scope: CacheScope, end: int) -> Entry | None:
        entry = self._entries.get(_key(turn, scope, end))
        if entry is None or not entry.serves(turn):
            return None
        # Only a what-if can have a breakpoint between two pieces, which makes two blocks of them.
        if block_start(turn.window, end) == end or any(point.end == end for point in turn.breakpoints or ()):
            return entry
        return None

    def _write(self, turn: Turn, scope: CacheScope, point: CacheBreakpoint, *, reported: int | None) -> Entry | None:
        """`reported` is the entry's size by the provider's count, which outranks ours and the rule's minimum."""
        tokens = reported or turn.window.tokens_before(point.end)
        if reported is None and tokens < scope.rule.minimum:
            return None
        key = _key(turn, scope, point.end)
        ttl = scope.rule.lifetime(turn.settings, point.ttl)
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries[key] = new_entry(turn, tokens, ttl)
            self._endings.add(turn.window[point.end - 1].block.content.key + point.end)
        else:
            entry.write_again(turn, ttl)
        if reported:
            entry.learn_size(reported)
        return entry


@lru_cache(maxsize=4096)
def _at_head_and_end(head_end: int, length: int, ttl: float | None) -> tuple[CacheBreakpoint, ...]:
    """Turns share these, because each prediction keeps its own."""
    if 0 < head_end < length:
        return CacheBreakpoint(head_end, ttl), CacheBreakpoint(length, ttl)
    return (CacheBreakpoint(length, ttl),) if length else ()


def lowest_reachable(turn: Turn, end: int, rule: Rule) -> int:
    """The shortest prefix, in blocks, that a breakpoint at `end` still finds."""
    blocks = turn.window.blocks(max(end - _FURTHEST, 0), end)
    lowest = end
    positions = 1
    for later, earlier in pairwise(reversed(blocks)):
        if not (rule.merges_tool_runs and _in_one_run(earlier, later)) and not are_one_block(earlier, later):
            positions += 1
        if positions > rule.look_back:
            break
        lowest -= 1
    return lowest


def block_start(window: Window, position: int) -> int:
    """Where the provider's block that holds this position starts."""
    while 0 < position < window.length:
        block = window[position].block
        if not (block.continues and are_one_block(window[position - 1].block, block)):
            break
        position -= 1
    return position


def _some_may_count_as_one(blocks: Sequence[Block]) -> bool:
    """A quick test that spares most misses the exact count."""
    kind = None
    for block in blocks:
        if block.continues or (block.kind == kind and kind in _RUN_KINDS):
            return True
        kind = block.kind
    return False


def _in_one_run(one: Block, other: Block) -> bool:
    return one.kind == other.kind and one.kind in _RUN_KINDS


def _key(turn: Turn, scope: CacheScope, end: int) -> int:
    digest = turn.window.digest(end)
    if end > turn.head_end:
        return scope.messages_key ^ digest
    if end > turn.tools_end:
        return scope.system_key ^ digest
    return scope.tools_key ^ digest


def _cleared_missing_history(turn: Turn) -> bool:
    """Clearing history that the file lacks changes the prompt in a way that no diff can show."""
    return any(eviction.how == "cleared" and eviction.lane == "unrecorded" for eviction in turn.evicted)


def _usage_that_applies(turn: Turn) -> Usage | None:
    """Reported usage. A simulated turn that is the recorded one unchanged may lean on that one's."""
    origin = turn.origin
    if origin is None:
        return turn.window_usage
    unchanged = turn.breakpoints is origin.breakpoints and turn.window.same_content(origin.window)
    return origin.window_usage if unchanged else None


def _learn_from_read(turn: Turn, lookup: Lookup, entries: Sequence[Entry | None]) -> None:
    """A read that stopped early shows the true size of the entry nearest to it."""
    recorded = turn.recorded
    read = recorded.usage.cache_read if recorded.usage else None
    if not read:
        return
    if lookup.hit and lookup.hit.exact and read == lookup.prediction.read:
        return
    if recorded.parent and read >= recorded.parent.tokens * _STOPPED_EARLY:
        return
    nearest = min(filter(None, entries), key=lambda entry: abs(entry.tokens - read), default=None)
    if nearest and _may_have_size(nearest, read, turn):
        nearest.learn_size(read)


def _may_have_size(entry: Entry, tokens: int, turn: Turn) -> bool:
    if turn.rebuilt:
        low, high = _NEAR_MISSING_HEAD if entry.exact else _NEAR_GUESSED_HEAD
    elif entry.exact:
        return False
    else:
        low, high = _NEAR
    return low <= tokens / max(entry.tokens, 1) <= high
