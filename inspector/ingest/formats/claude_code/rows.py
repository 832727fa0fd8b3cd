"""A transcript's rows form a tree. A call's window is the path from a root to the call."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct, field

from inspector.ingest.formats.claude_code.client_state import ClientState
from inspector.ingest.formats.claude_code.last_window import LastWindow
from inspector.ingest.formats.claude_code.requests import DescribedRequest
from inspector.ingest.formats.message_list import HEAD_NOT_IN_FILE
from inspector.ingest.formats.trees import path_to
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name, as_text
from inspector.model.blocks import Block, missing_head, missing_history
from inspector.model.calls import Signal, Usage
from inspector.model.said import Said
from inspector.model.turns import Turn

_CONTAINERS = frozenset({list, dict})


class Conversation:
    """A thread, and what has happened in it since its last call."""

    def __init__(self, name: str, owner: str) -> None:
        self.name = name
        self.owner = owner
        """Keeps what the file lacks of this thread from passing as the same as another's."""
        self.head = [missing_head(HEAD_NOT_IN_FILE, owner)]
        self.missing_tools = missing_head("tools (not in the file)", owner)
        self.client = ClientState()
        self.last_row: Row | None = None
        self.last_call: Call | None = None
        self.window = LastWindow()
        self.cleared_unseen = 0
        """Tokens cleared from history that is not in the file."""
        self.was_rewritten = False
        """Something that the last call held has changed, so the next one does more than append."""
        self.was_compacted = False
        self.compaction_trigger = ""

    @property
    def last_request(self) -> DescribedRequest | None:
        """The last call's request, if the file describes it."""
        return self.last_call.request if self.last_call else None


class Call(Struct, kw_only=True, eq=False):
    """The rows that share one `message.id`, and the results that answer them, on whichever branch."""

    first_row: Row
    line: int | None
    id: str | None
    model: str | None
    cwd: str | None
    request: DescribedRequest | None
    settings: Mapping[str, str]
    signals: tuple[Signal, ...]
    said: tuple[Said, ...]
    is_copy: bool
    """A fork or a side thread took it over as history. It was made, and paid for, elsewhere."""

    # What its rows add, one by one.
    reply: list[Block] = field(default_factory=list)
    reply_keys: set[int] = field(default_factory=set)
    results: dict[str | None, Block] = field(default_factory=dict)
    """By the id of the tool call."""
    usage: Usage | None = None
    miss_reason: str | None = None
    turn: Turn | None = None
    """None while it waits for its usage, and for a copy."""

    def has_in_reply(self, block: Block) -> bool:
        return block.content.key in self.reply_keys

    def add_to_reply(self, blocks: Sequence[Block]) -> None:
        """A row that is written again, under another uuid, adds nothing."""
        for block in blocks:
            if block.content.key not in self.reply_keys:
                self.reply.append(block)
        # Only now, because one row may say the same thing twice.
        for block in blocks:
            self.reply_keys.add(block.content.key)


class Row(Struct, kw_only=True, eq=False):
    parent: Row | None
    conversation: Conversation
    timestamp: object = None
    blocks: Sequence[Block] = ()
    """Its own blocks. A reply and its results are kept with their call."""
    call: Call | None = None
    preserved: Sequence[Row] = ()
    """For a summary, the earlier rows that the compaction kept after it."""


class RowTree:
    def __init__(self, main: Conversation) -> None:
        self._main = main
        self._sidechains: dict[str, Conversation] = {}
        self._rows: dict[Hashable, Row] = {}
        self._is_sidechain_file: bool | None = None
        """In a sub-agent's own file every row is marked as a sidechain. None before the first row."""

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, record: Json) -> Row | None:
        """None for a row that is there already: a resumed session can write its history again."""
        uuid = record.get("uuid")
        parent_id = record.get("parentUuid", "")
        if type(uuid) in _CONTAINERS or type(parent_id) in _CONTAINERS:
            raise RecordError("a row's uuid or parentUuid is not an id")
        if uuid in self._rows:
            return None
        parent = self._rows.get(parent_id)
        conversation = self._conversation_of(record, parent)
        if parent is None and parent_id is not None:
            # The parent was lost to a broken line, or to the start of the file.
            parent = conversation.last_row
            if parent is None and parent_id:
                earlier = missing_history("earlier conversation (not in the file)", conversation.owner)
                parent = Row(parent=None, conversation=conversation, blocks=[earlier])
        row = Row(parent=parent, conversation=conversation, timestamp=record.get("timestamp"))
        conversation.last_row = row
        if uuid is not None:
            self._rows[uuid] = row
        return row

    def _conversation_of(self, record: Json, parent: Row | None) -> Conversation:
        conversation = parent.conversation if parent else self._main
        is_sidechain = bool(record.get("isSidechain"))
        if self._is_sidechain_file is None:
            self._is_sidechain_file = is_sidechain
        if not is_sidechain or self._is_sidechain_file or conversation is not self._main:
            return conversation
        name = f"agent-{as_name(record.get('agentId')) or len(self._sidechains) + 1}"
        if name not in self._sidechains:
            self._sidechains[name] = Conversation(name, owner=f"sidechain {name}")
        return self._sidechains[name]

    def preserved_by(self, compaction: Json) -> list[Row]:
        """The rows that a compaction's metadata lists, or gives the two ends of."""
        if listed := as_list(as_dict(compaction.get("preservedMessages")).get("uuids")):
            return [self._rows[uuid] for uuid in map(as_text, listed) if uuid in self._rows]
        segment = as_dict(compaction.get("preservedSegment"))
        first = self._rows.get(as_text(segment.get("headUuid")))
        last = self._rows.get(as_text(segment.get("tailUuid")))
        rows = path_to(last, start=first)
        return rows if rows and rows[0] is first else []
