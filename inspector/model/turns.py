"""A turn: a model call with its window, and how that differs from the one before."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from inspector.model.blocks import Block, Lane, Placed
from inspector.model.calls import ModelCall
from inspector.model.window import Window

How = Literal["dropped", "truncated", "cleared", "compacted"]
Basis = Literal["reported", "counted", "estimated"]

# The values of `Eviction.reason` that analyses tell apart.
REWOUND = "abandoned by a rewind"
REPLACED = "replaced by newer content"
UNSEEN = "the prompt shrank, and the file does not show what left"

INDEX = attrgetter("index")
"""The key that any list of turns is sorted by."""


class Thread(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """One conversation. A what-if shares the recording's threads."""

    name: str
    own_file: bool = False
    """A sub-agent with a file of its own, even if only its echo is at hand. Its turns are numbered by themselves."""


class Eviction(Struct, frozen=True, kw_only=True, gc=False):
    block: Block
    lane: Lane
    tokens: int
    how: How
    reason: str = ""
    for_space: bool = True
    """False where more room would not have kept it: an abandoned branch, the last query's chunks."""
    declared: bool = False
    """The agent itself listed it, so it is no inference of ours."""


class Change(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """How a window differs from its parent's. Positions in `removed` are the parent's."""

    shared: int = 0
    """How many leading blocks have the same content as in the parent."""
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
    ended: Sequence[int] = ()
    """Keys of the content of which no copy is left."""

    @property
    def added_blocks(self) -> list[Block]:
        return [placed.block for placed in self.added]


class Turn(ModelCall, frozen=True, kw_only=True, eq=False):
    index: int
    """Its place in the trace, from 0."""
    number: int
    """What people call it. A sub-agent's own file counts by itself."""
    thread: Thread
    parent: Turn | None
    """The thread's previous turn."""
    window: Window
    change: Change
    evicted: Sequence[Eviction] = ()
    basis: Basis = "estimated"
    task: Sequence[int] = ()
    """Positions of the newest user message, which is history in later turns."""
    tools_end: int = 0
    """Where the tool definitions end."""
    head_end: int = 0
    """Where the head ends: the tools and the opening system text."""
    origin: Turn | None = None
    """For a simulated turn, the recorded one."""
    needed: int | None = None
    """For a simulated turn that cannot fit, the budget that it needs."""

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
        return any(placed.block.kind == "summary" and placed.block.opaque for placed in self.change.added)

    @property
    def unseen_loss(self) -> int:
        """Tokens that reported usage shows to have left, although no block in the file did."""
        return sum(eviction.tokens for eviction in self.evicted if eviction.reason == UNSEEN)

    @property
    def tokens(self) -> int:
        return self.window.tokens

    @property
    def lanes(self) -> dict[Lane, int]:
        """Tokens in each lane, with the newest user message counted as the task."""
        lanes = self.window.lanes()
        for position in self.task:
            placed = self.window[position]
            lanes[placed.block.lane] -= placed.tokens
            lanes["task"] += placed.tokens
        return lanes

    def lane_of(self, placed: Placed) -> Lane:
        return "task" if placed.position in self.task else placed.block.lane

    @property
    def answer(self) -> str:
        return "\n".join(block.text for block in self.reply if block.kind == "reply")
