"""A trace as it grows, and a snapshot of it that never changes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from inspector.model.blocks import Block
from inspector.model.turns import INDEX, UNSEEN, How, Thread, Turn


class Skipped(NamedTuple):
    line: int | None
    reason: str


class HeadPiece(Struct, frozen=True, kw_only=True):
    """Something that a file lists as part of the system text and tools that it lacks. Its size is an estimate."""

    tokens: int
    tool: str | None = None
    kind: str = "tool definitions"
    """What it is, if it is no one tool's definition. These are our words, and not the trace's."""
    path: str | None = None


class TraceFacts(Struct, frozen=True, kw_only=True):
    """What holds for the whole file."""

    format: str = ""
    tokenizer: str = "estimate"
    cwd: str | None = None
    """The working folder that the client recorded, or told the model."""
    commit: str | None = None
    """The git commit that the client recorded."""
    window: int | None = None
    """The client's own limit, where it shows itself to be below the model's."""
    listed_heads: Mapping[str, Sequence[HeadPiece]] = field(default_factory=dict)
    """By the name of the thread."""
    declares_lanes: bool = False
    declares_evictions: bool = False
    cut_short: bool = False
    """The file is not being followed, and it ends in a half-written line."""
    simulated: bool = False


class Residency(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """An unbroken stretch of turns in which a thread's window held some content."""

    block: Block
    tokens: int
    first: Turn
    left_at: Turn | None = None
    """The first turn without it."""
    left_by: How | None = None


class ThreadSnapshot(Struct, frozen=True, kw_only=True, dict=True):
    turns: tuple[Turn, ...]

    @cached_property
    def residencies(self) -> tuple[Residency, ...]:
        """In order of arrival. Only a search, a chart and some exports ask for them."""
        found: list[Residency] = []
        open_at: dict[int, int] = {}
        for turn in self.turns:
            for placed in turn.change.added:
                key = placed.block.content.key
                if key not in open_at:
                    open_at[key] = len(found)
                    found.append(Residency(block=placed.block, tokens=placed.tokens, first=turn))
            if not turn.change.ended:
                continue
            how_by_key: dict[int, How] = {eviction.block.content.key: eviction.how for eviction in turn.evicted}
            for key in turn.change.ended:
                place = open_at.pop(key)
                found[place] = replace(found[place], left_at=turn, left_by=how_by_key.get(key, "dropped"))
        return tuple(found)


class TraceSnapshot(Struct, frozen=True, kw_only=True, eq=False):
    """A trace at one moment. Any thread of the program may read it while the file is still being read."""

    facts: TraceFacts
    turns: tuple[Turn, ...]
    """`turns[n].index` is n."""
    threads: Mapping[Thread, ThreadSnapshot]
    skipped: tuple[Skipped, ...]

    def __repr__(self) -> str:
        return f"<TraceSnapshot of {len(self.turns)} turns>"

    def last_held(self, thread: Thread, left_at: Turn | None) -> Turn:
        """The last turn that held something which left at `left_at`, or which is still there."""
        if left_at and left_at.parent:
            return left_at.parent
        return self.threads[thread].turns[-1]

    def between(self, first: Turn, last: Turn) -> tuple[Turn, ...]:
        """The turns of one thread from `first` to `last`, both included."""
        turns = self.threads[first.thread].turns
        start = bisect_left(turns, first.index, key=INDEX)
        stop = bisect_right(turns, last.index, key=INDEX)
        return turns[start:stop]


class Trace:
    """Only the thread that reads the file touches this. Everyone else gets a snapshot."""

    def __init__(self, facts: TraceFacts | None = None) -> None:
        self.facts = facts or TraceFacts()
        self.turns: list[Turn] = []
        self.skipped: list[Skipped] = []
        self.corrected: list[Turn] = []
        """Turns whose evictions or usage changed after they were added. What follows from them is out of date."""
        self._by_thread: dict[Thread, list[Turn]] = defaultdict(list)

    def learn(self, **facts: Any) -> None:
        """Set fields of `facts`."""
        self.facts = replace(self.facts, **facts)

    def learn_head(self, thread: str, pieces: Iterable[HeadPiece]) -> None:
        self.learn(listed_heads={**self.facts.listed_heads, thread: tuple(pieces)})

    def add(self, turn: Turn) -> None:
        self._by_thread[turn.thread].append(turn)
        self.turns.append(turn)

    def withdraw_unseen_loss(self, turn: Turn) -> None:
        """Only the next call can show that a fall in reported usage was one outlying figure."""
        force_setattr(turn, "evicted", [eviction for eviction in turn.evicted if eviction.reason != UNSEEN])
        self.corrected.append(turn)

    def snapshot(self) -> TraceSnapshot:
        threads = {thread: ThreadSnapshot(turns=tuple(turns)) for thread, turns in self._by_thread.items()}
        return TraceSnapshot(facts=self.facts, turns=tuple(self.turns), threads=threads, skipped=tuple(self.skipped))
