"""A block: one occurrence of some content in a prompt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import replace

from inspector.model.content import Content, content_key
from inspector.model.file_events import FileEvent
from inspector.model.lane import Lane as Lane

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

# Coding agents' system text and tools run from 13k to 35k tokens. Used only where history is missing as well.
_TYPICAL_HEAD_TOKENS = 20_000
_MISSING_PROMPT = "the prompt (not in the file)"


class Source(NamedTuple):
    """Where a block's text came from, and when it stops being true. Times are epoch seconds."""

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
        conditions = (self.sha256, self.commit, self.version, self.ttl, self.expires_at)
        return any(condition is not None for condition in conditions)


class Quoted(NamedTuple):
    """A chunk inside a tool's result."""

    source: str
    text: str


class Block(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    """The same words can be a prompt here and a note there, or answer two calls. Each time is a block of its own.

    Blocks compare by object. Compare `key` to ask whether two have the same content.
    """

    content: Content
    lane: Lane
    kind: Kind = "text"
    role: str = ""
    name: str | None = None
    """What to call it, where the reader knows better than its first words."""

    # Tool use.
    call_id: str | None = None
    tool: str | None = None
    call: Block | None = None
    """For a result, the call that it answers."""
    failed: bool = False
    file_events: tuple[FileEvent, ...] = ()
    quoted: tuple[Quoted, ...] = ()

    # The way back to the file.
    line: int | None = None
    """The record that brought it into the window. None if the whole file is one document."""
    message: int | None = None
    """Its place in that record's list of messages. None for tools, system text and records of one message."""
    part: int = 0
    """Its place among the parts of that message, or in the list of tools."""
    span: tuple[int, int] | None = None
    """Its characters in that part's text. None if it is the whole part."""

    # For a text that the provider got as one block, and that is several here.
    continues: bool = False
    """It is a piece, and not the first. No cache entry can end just ahead of it."""
    whole: Block | None = None
    """For a piece of a text with pasted chunks or memory: that text, as it was when it brought this piece."""
    chunk: str | None = None
    """For a pasted chunk: its own words, without tags, header or escapes."""
    pasted: tuple[int, int, str] | None = None
    """For a piece of retrieval or memory: where it starts and ends in `whole`, tags included, and its own words."""

    # What the trace may declare.
    id: str | None = None
    tokens: int | None = None
    """The declared size. The size in a window is fitted to reported usage, and lives there."""
    priority: float | None = None
    score: float | None = None
    stable: bool = False
    pinned: bool = False
    source: Source | None = None

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def key(self) -> int:
        return self.content.key

    @property
    def unseen(self) -> int:
        return self.content.unseen

    @property
    def opaque(self) -> bool:
        return self.content.opaque

    @property
    def rank(self) -> float | None:
        """A chunk's standing among the others."""
        return self.priority if self.score is None else self.score

    @property
    def is_missing_prompt(self) -> bool:
        return self.kind == "missing" and self.name == _MISSING_PROMPT

    @property
    def is_missing_head(self) -> bool:
        """System text and tools that the file lacks, as opposed to history that it lacks."""
        return self.kind == "missing" and self.role == "system"

    @property
    def may_be_in_head(self) -> bool:
        """The head is the run of such blocks that a window starts with."""
        return self.lane in ("tools", "system") or self.role == "system"

    def with_text(self, text: str) -> Block:
        """The same occurrence with other words in it."""
        key = content_key(self.role, self.call_id, self.tool, text)
        return replace(self, content=Content(text=text, key=key, opaque=self.opaque), tokens=None, quoted=())


class Placed(Struct, frozen=True, order=True, gc=False):
    """A block at its place and size in one window. No named tuple, because the collector would walk each of those."""

    position: int
    block: Block
    tokens: int

    def __iter__(self) -> Iterator[Any]:
        return iter((self.position, self.block, self.tokens))


def unsplit(blocks: Iterable[Block]) -> list[Block]:
    """One request's blocks, with each text that holds pasted chunks or memory as one again."""
    return [
        replace(block.whole, line=block.line, message=block.message, part=block.part) if block.whole else block
        for block in blocks
        if not (block.whole and block.continues)
    ]


def are_one_block(earlier: Block, later: Block) -> bool:
    """Whether two neighbours are one block to the provider. A what-if may have taken away the piece between them."""
    return later.continues and earlier.role == later.role


def on_line(blocks: Iterable[Block], line: int | None) -> list[Block]:
    """The blocks, marked with the record that they came from."""
    return [replace(block, line=line) for block in blocks]


def in_part(blocks: Iterable[Block], part: int) -> list[Block]:
    """The blocks, marked with the part of their message that they came from."""
    return [replace(block, part=part) for block in blocks]


def missing_head(name: str, owner: str) -> Block:
    """System text and tools that the file lacks. `owner` keeps two threads' unknown text from passing as the same."""
    content = Content(text="", key=content_key("missing", name, owner), unseen=_TYPICAL_HEAD_TOKENS)
    return Block(content=content, lane="unrecorded", kind="missing", role="system", name=name)


def missing_prompt(owner: str) -> Block:
    """A user's message that the file lacks, in a conversation that it otherwise holds."""
    return missing_history(_MISSING_PROMPT, owner)


def missing_history(name: str, owner: str) -> Block:
    """Conversation that the file lacks."""
    content = Content(text="", key=content_key("missing", name, owner))
    return Block(content=content, lane="unrecorded", kind="missing", role="user", name=name)
