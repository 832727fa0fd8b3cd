"""Turns, threads and the trace that holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

from inspector.model.blocks import Block, Lane, Placed
from inspector.model.window import Window

How = Literal["dropped", "truncated", "cleared", "compacted"]
Basis = Literal["reported", "counted", "estimated"]


class Usage(NamedTuple):
    """What the provider reported. `input` includes cached tokens; None is unknown."""

    input: int
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    long_write: int = 0
    """The part of `cache_write` that was bought with the provider's longer lifetime."""
    billed: tuple[Usage, ...] = ()
    """The server's internal calls, where it lists them. They are what is paid for."""

    @property
    def cached(self) -> int | None:
        """Read plus write, if both were reported."""
        return None if self.cache_read is None or self.cache_write is None else self.cache_read + self.cache_write


class Mark(NamedTuple):
    """A cache breakpoint after the first `end` blocks. No `ttl` means the provider's default."""

    end: int
    ttl: float | None = None


class Eviction(NamedTuple):
    block: Block
    lane: Lane
    tokens: int
    how: How
    reason: str = ""
    for_space: bool = True
    """False where more room would not have kept it: an abandoned branch, the last query's chunks."""
    declared: bool = False


@dataclass(slots=True, eq=False)
class Change:
    """How a window differs from its parent's. Positions in `removed` are the parent's."""

    shared: int = 0
    """Leading blocks with the same content as in the parent."""
    added: Sequence[Placed] = ()
    removed: Sequence[Placed] = ()
    kept: Sequence[tuple[int, int, int]] = ()
    """Ranges carried over, as old start, new start and length."""
    moved: Sequence[tuple[int, int]] = ()
    """Old and new position of content that is now elsewhere, or has another lane or priority."""
    edits: Sequence[tuple[Placed, Placed]] = ()
    """Pairs from `removed` and `added` that are versions of one block."""
    resized: Sequence[int] = ()
    """Positions whose size gave way to reported usage."""
    ended: Sequence[Stay] = ()
    """Content of which no copy is left."""


@dataclass(slots=True, eq=False)
class Stay:
    """An unbroken stretch of turns in which a thread's window held some content."""

    block: Block
    tokens: int
    first: Turn
    left_at: Turn | None = None
    """The first turn without it."""
    left_by: How | None = None
    copies: int = 1

    @property
    def last(self) -> Turn:
        return (self.left_at and self.left_at.parent) or self.first.thread.turns[-1]


@dataclass(slots=True, eq=False, repr=False)
class Thread:
    name: str
    own_file: bool = False
    """A sub-agent's file, whose turns are numbered by themselves."""
    turns: list[Turn] = field(default_factory=list)
    stays: list[Stay] = field(default_factory=list)
    present: dict[int, Stay] = field(default_factory=dict)
    """The stays of the newest window, by block key."""


_NO_THREAD = Thread("")
_NO_WINDOW = Window()
_NO_CHANGE = Change()
NO_SETTINGS: Mapping[str, str] = {}


@dataclass(slots=True, eq=False, repr=False)
class Turn:
    """One model call. A format fills the first group of fields and the builder the second."""

    line: int | None = None
    id: str | None = None
    time: float | None = None
    """When the request started, in epoch seconds."""
    model: str | None = None
    usage: Usage | None = None
    reply: Sequence[Block] = ()
    latency: float | None = None
    api: str | None = None
    host: str | None = None
    marks: Sequence[Mark] | None = None
    """None where the file cannot show them."""
    settings: Mapping[str, str] = field(default_factory=lambda: NO_SETTINGS)
    miss_reason: str | None = None
    budget: int | None = None
    reserve: int = 0
    failed: bool = False
    rebuilt: bool = False
    """The window comes from a client's session file and not from the request itself."""
    cwd: str | None = None
    """Where the client's shell stood when the reply's tool calls ran."""
    compacted: bool = False
    rewound: bool = False
    evicted: Sequence[Eviction] = ()
    origin: Turn | None = None
    """For a simulated turn, the recorded one."""
    needed: int | None = None
    """For a simulated turn that cannot fit, the budget that it needs."""

    index: int = 0
    number: int = 0
    thread: Thread = _NO_THREAD
    parent: Turn | None = None
    window: Window = _NO_WINDOW
    change: Change = _NO_CHANGE
    basis: Basis = "estimated"
    task: Sequence[int] = ()
    """Positions of the newest user message, which is history in later turns."""
    tools_end: int = 0
    head_end: int = 0
    """Where the tools end, and where the tools and system text end."""

    def __repr__(self) -> str:
        return f"<Turn {self.number} of {self.thread.name}: {self.tokens} tokens>"

    @property
    def recorded(self) -> Turn:
        """Itself, unless it is simulated."""
        return self.origin or self

    @property
    def summary(self) -> Placed | None:
        """The summary that arrived with this turn."""
        return next((placed for placed in self.change.added if placed.block.kind == "summary"), None)

    @property
    def has_unreadable_summary(self) -> bool:
        return any(block.kind == "summary" and block.opaque for _, block, _ in self.change.added)

    @property
    def tokens(self) -> int:
        return self.window.tokens

    @property
    def lanes(self) -> dict[Lane, int]:
        lanes = self.window.lanes()
        for position in self.task:
            _, block, tokens = self.window[position]
            lanes[block.lane] -= tokens
            lanes["task"] += tokens
        return lanes

    def lane_of(self, placed: Placed) -> Lane:
        return "task" if placed.position in self.task else placed.block.lane

    @property
    def answer(self) -> str:
        return "\n".join(block.text for block in self.reply if block.kind == "reply")


INDEX = attrgetter("index")
"""The key that any list of turns is sorted by."""


class Skipped(NamedTuple):
    line: int | None
    reason: str


@dataclass(slots=True, eq=False, repr=False)
class Trace:
    format: str = ""
    turns: list[Turn] = field(default_factory=list)
    threads: dict[str, Thread] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    tokenizer: str = "estimate"
    cwd: str | None = None
    commit: str | None = None
    """The working folder and git commit that the client recorded."""
    window: int | None = None
    """The client's own limit, where it shows itself to be below the model's."""
    declares_lanes: bool = False
    declares_evictions: bool = False
    what_if: str | None = None
    """For a simulated trace, what was changed, in words."""
