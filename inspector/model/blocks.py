"""One piece of a prompt."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

Lane = Literal["system", "tools", "memory", "retrieval", "history", "scratchpad", "tool_output", "task", "unrecorded"]
LANES: tuple[Lane, ...] = get_args(Lane)
CONVERSATION_LANES = frozenset({"history", "scratchpad", "tool_output", "task"})

Kind = Literal[
    "text",  # the trace says no more than the lane
    "prompt",  # typed by the user
    "reply",  # said by the model
    "note",  # added by the client: reminders, command echoes
    "thinking",
    "call",
    "result",
    "tool",  # a tool's definition
    "media",
    "summary",  # stands for content that a compaction removed
    "missing",  # counted by the provider, absent from the file
]


class Source(NamedTuple):
    """Where a block came from, and when it stops being true. Times are epoch seconds."""

    uri: str | None = None
    path: str | None = None
    sha256: str | None = None
    commit: str | None = None
    version: str | None = None
    fetched_at: float | None = None
    ttl: float | None = None
    expires_at: float | None = None
    refreshed_by: str | None = None

    @property
    def has_condition(self) -> bool:
        return any(value is not None for value in (self.sha256, self.commit, self.version, self.ttl, self.expires_at))


@dataclass(slots=True, eq=False)
class Block:
    """Blocks compare by object; two with the same `key` are the same content to a provider."""

    lane: Lane
    text: str
    kind: Kind = "text"
    role: str = ""
    call_id: str | None = None
    tool: str | None = None
    id: str | None = None
    tokens: int | None = None
    """Declared size. The size in a window is fitted to reported usage and lives there."""
    priority: float | None = None
    score: float | None = None
    stable: bool = False
    pinned: bool = False
    source: Source | None = None
    name: str | None = None
    unseen: int = 0
    """Estimated tokens that the text does not show, such as an image's."""
    opaque: bool = False
    """Encrypted or withheld: neither its content nor its size can be read."""
    failed: bool = False
    files: tuple[tuple[str, str], ...] = ()
    """Path and content of each file that the client pasted in."""
    call: Block | None = None
    """For a result, the call that it answers."""
    key: int = 0

    def __post_init__(self) -> None:
        if not self.key:
            self.key = hash((self.text, self.role, self.call_id, self.tool))

    def with_text(self, text: str, tokens: int | None = None) -> Block:
        return replace(self, text=text, tokens=tokens, unseen=0, key=0)

    @property
    def rank(self) -> float | None:
        """A chunk's standing among the others."""
        return self.priority if self.score is None else self.score

    @property
    def is_missing_head(self) -> bool:
        """System text and tools that the file lacks, as opposed to history that it lacks."""
        return self.kind == "missing" and self.role == "system"


class Placed(NamedTuple):
    """A block at its place and size in one window."""

    position: int
    block: Block
    tokens: int


# Coding agents' system text and tools run from 13k to 35k tokens. Used only where history is missing as well.
_TYPICAL_HEAD = 20_000


def missing_head(name: str, owner: object) -> Block:
    """`owner` keeps two threads' unknown text from passing as the same text."""
    return Block("unrecorded", "", "missing", "system", name=name, unseen=_TYPICAL_HEAD, key=hash((name, owner)))


def missing_history(name: str, owner: object) -> Block:
    return Block("unrecorded", "", "missing", "user", name=name, key=hash((name, owner)))
