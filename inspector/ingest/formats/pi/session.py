"""Reading a session. Its entries form a tree, and a call's window is the path to it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.evictions import ListedEviction
from inspector.ingest.formats.message_list import HEAD_NOT_IN_FILE
from inspector.ingest.formats.pi import head, messages, openclaw
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.formats.trees import path_to
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_name, as_text, as_time, one_object
from inspector.model.blocks import Block, missing_head, on_line
from inspector.model.calls import NO_SETTINGS, ModelCall, Usage
from inspector.model.turns import Turn

_OTHER_ENTRIES = (
    "compaction",
    "context_edit",
    "custom",
    "custom_message",
    "label",
    "leaf",
    "model_change",
    "reset",
    "session_info",
    "thinking_level_change",
    "usage",
)
_KEPT_FOR_EDITS = ("role", "toolCallId", "toolName", "isError")
# Entries that give the usage of a call which is no part of the conversation.
_SIDE_CALLS = ("usage", "compaction", "branch_summary")
# A call that reads this share of the last prompt from the cache has the same tools and system text at its top.
_READ_WHOLE = 0.9


class _Entry(Struct, kw_only=True, eq=False):
    index: int
    """Its place in the file. Older files have no ids, and refer to entries by this."""
    parent: _Entry | None
    blocks: Sequence[Block] = ()
    kept_from: int | None = None
    """For a compaction or a reset, the index of the first entry that stays."""
    message: Json | None = None
    """Who said it and for which call, in case an edit replaces its content."""
    edits: Sequence[_Edit] = ()
    system: tuple[Json, int | None] | None = None
    """A system message and its line."""
    in_place: bool = False
    """That message was sent where it stands. For other models pi rewrites the top of the prompt."""


class _Edit(NamedTuple):
    """From here on down the tree, these blocks are sent in place of the target's."""

    target: _Entry
    blocks: Sequence[Block]


class PiReader(Reader):
    name = "pi"
    description = "pi"
    typed_records = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory()
        self._head = missing_head(HEAD_NOT_IN_FILE, self.name)
        self._by_id: dict[str, _Entry] = {}
        self._last_entry: _Entry | None = None
        self._last_call: _Entry | None = None
        self._settings: Mapping[str, str] = NO_SETTINGS
        self._last_turn: Turn | None = None
        self._side_calls: list[Usage] = []
        """Those that wait for a turn with usage to be billed to."""
        self._warmed_at: float | None = None
        self._thread = "main"
        self._resets = 0
        self._forked_at: float | None = None
        """The calls before this time were made and paid for in the session that this one was forked from."""
        self._results: dict[str, _Entry] = {}
        self._pruning_marks: dict[str, Json] = {}

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        return Score.LIKELY if any(map(_looks_like_an_entry, records)) else Score.NO

    @classmethod
    def owns(cls, record: Json) -> bool:
        return _looks_like_an_entry(record) or (record.get("type") in _OTHER_ENTRIES and "parentId" in record)

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        return Preview(project=first_folder(records), prompt=first_prompt(record.get("message") for record in records))

    def feed(self, record: Json, line: int | None) -> None:
        # The entry is linked before it is read, so that a broken one keeps later indexes right.
        entry = self._link(record)
        kind = record.get("type")
        if record.get("appendMode") == "side":
            self._bill(as_dict(record.get("message")), record)  # It is kept beside the conversation.
            return
        if kind in _SIDE_CALLS:
            self._bill(record, record)
        if kind == "message":
            self._message(entry, record, line)
        elif kind == "compaction":
            summary = self._factory.summary(as_text(record.get("summary")), seal=entry.index)
            entry.blocks = on_line([summary], line)
            entry.kept_from = self._first_kept(entry, record)
        elif kind in ("branch_summary", "custom_message"):
            content = record.get("summary") or record.get("content")
            entry.blocks = on_line(messages.notes(self._factory, content, kind.replace("_", " ")), line)
        elif kind == "context_edit":
            entry.edits = [self._edit(record, line)]
        elif kind == "reset":
            self._reset(entry, record)
        elif record.get("customType") == openclaw.PRUNING:
            entry.edits = list(self._prunings(record, line))
        elif kind == "session":
            self._header(record)
        elif kind == "thinking_level_change":
            self._settings = _settings_of(record)
        elif "role" in as_dict(record.get("message")):
            raise RecordError("an entry of an unknown type holds a message")

    def _header(self, header: Json) -> None:
        if not self.builder.trace.facts.cwd:
            self.builder.trace.learn(cwd=as_name(header.get("cwd")))
        self._settings = _settings_of(header)
        self._forked_at = as_time(header.get("timestamp")) if header.get("parentSession") else None

    def _is_copied(self, record: Json) -> bool:
        return self._forked_at is not None and (as_time(record.get("timestamp")) or math.inf) < self._forked_at

    def _reset(self, entry: _Entry, record: Json) -> None:
        """The user started afresh, so what follows is another conversation and nothing is lost from this one."""
        entry.kept_from = self._first_kept(entry, record)
        if self._last_call:
            self._resets += 1
            self._thread = f"session-{self._resets + 1}"
        self._last_call = None

    def _prunings(self, record: Json, line: int | None) -> Iterator[_Edit]:
        for key, mark in openclaw.pruning_marks(record):
            target = self._results.get(key)
            if target and target.blocks and self._pruning_marks.get(key) != mark:
                self._pruning_marks[key] = mark
                whole = target.blocks[0]
                text = openclaw.as_pruned(whole.text, mark)
                pruned = self._factory.result(whole.call_id, [text], failed=whole.failed, tool=whole.tool)
                yield _Edit(target, on_line([pruned], line))

    def _bill(self, call: Json, record: Json) -> None:
        """For a call that is no part of the conversation."""
        if call.get("kind") == "cache_warm":
            self._warmed_at = as_time(record.get("timestamp"))
        usage = messages.usage_of(call)
        if usage and not self._is_copied(record):
            self._side_calls.append(replace(usage, model=as_name(call.get("model"))))
            self._bill_side_calls()

    def _bill_side_calls(self) -> None:
        if self._side_calls and self._last_turn and self._last_turn.usage:
            self.builder.bill_to(self._last_turn, self._side_calls)
            self._side_calls = []

    def _edit(self, record: Json, line: int | None) -> _Edit:
        target = self._by_id.get(as_text(record.get("targetId")))
        if target is None:
            raise RecordError("a context edit names an entry that is not in the file")
        replacement = record.get("replacement")
        if replacement is None:
            return _Edit(target, ())
        content = one_object(replacement, "a context edit's replacement").get("content")
        if target.message is None:
            blocks = messages.notes(self._factory, content, "custom message")
        else:
            blocks = messages.message_blocks(self._factory, target.message | {"content": content})
        return _Edit(target, on_line(blocks, line))

    def _link(self, record: Json) -> _Entry:
        """An entry whose parent is not named, or not in the file, follows the one before it."""
        before = self._last_entry
        # A `leaf` entry goes back to its target, and what is kept beside the conversation does not move it.
        link = "targetId" if record.get("type") == "leaf" else "parentId"
        if link not in record or (record.get("appendMode") == "side" and link == "parentId"):
            parent = before
        elif record[link] is None:
            parent = None
        else:
            parent = self._by_id.get(as_text(record[link]), before)
        entry = _Entry(index=before.index + 1 if before else 0, parent=parent)
        self._last_entry = entry
        self._by_id[as_text(record.get("id"))] = entry
        if record.get("appendParentId") not in (None, record.get("targetId")):
            self._by_id[as_text(record["appendParentId"])] = entry  # The next entry names that one, but follows this.
        return entry

    def _first_kept(self, compaction: _Entry, record: Json) -> int:
        first_id = as_name(record.get("firstKeptEntryId"))
        if first_id in self._by_id:
            return self._by_id[first_id].index
        first_index = as_count(record.get("firstKeptEntryIndex"))
        return compaction.index if first_index is None else first_index

    def _message(self, entry: _Entry, record: Json, line: int | None) -> None:
        message = record.get("message")
        if type(message) is not dict:
            raise RecordError("a message entry has no message")
        if message.get("role") == "system":
            entry.system = message, line
            return
        if openclaw.is_only_shown(message):
            return
        blocks = on_line(messages.message_blocks(self._factory, message), line)
        if not messages.was_cut_off(message):
            entry.blocks = blocks
        entry.message = {name: message[name] for name in _KEPT_FOR_EDITS if name in message}
        if message.get("role") == "toolResult":
            self._results[openclaw.result_key(message)] = entry
        elif message.get("role") == "assistant" and self._is_copied(record):
            self.builder.has_copied_calls = True
        elif message.get("role") == "assistant":
            self._add_turn(entry, record, blocks, line)

    def _add_turn(self, entry: _Entry, record: Json, reply: Sequence[Block], line: int | None) -> None:
        message = record["message"]
        path = path_to(entry.parent, start=self._last_call)
        continues = bool(path) and path[0] is self._last_call
        asked = as_time(message.get("timestamp"))
        answered = as_time(record.get("timestamp"))
        call = ModelCall(
            line=line,
            id=as_name(message.get("responseId")),
            time=asked or answered,
            latency=latency_of(asked, answered),
            model=as_name(message.get("model")),
            upstream=as_name(message.get("provider")),
            settings=_settings_of(message) or self._settings,
            rebuilt=True,
            warmed_at=self._warmed_at if continues else None,
            compacted=continues and any(step.kept_from is not None for step in path),
            rewound=self._last_call is not None and not continues,
            usage=messages.usage_of(message),
            reply=reply,
            failed=messages.was_cut_off(message) and not messages.prompt_tokens(message),
        )
        self._last_call = entry
        self._warmed_at = None
        if continues and self._kept_its_top(call):
            self._send_in_place(path)
        if continues and not call.compacted and not any(map(_changes_what_was_sent, path)):
            added = [block for step in path for block in step.blocks]
            self._last_turn = self.builder.add_appended(call, self._thread, added)
        else:
            whole = path_to(entry.parent)
            sent = _sent_blocks(whole)
            lost = _prompts_left_out(whole, sent) if self._last_turn is None else ()
            self._last_turn = self.builder.add_whole(call, self._thread, [*self._top(whole), *sent], listed=lost)
        self._bill_side_calls()

    def _kept_its_top(self, call: ModelCall) -> bool:
        if self._last_turn is None or call.usage is None:
            return False
        return (call.usage.cache_read or 0) >= self._last_turn.tokens * _READ_WHOLE

    def _send_in_place(self, entries: Sequence[_Entry]) -> None:
        for entry in entries:
            if entry.system:
                entry.in_place = True
                entry.blocks = head.replayed(self._factory, [entry.system])

    def _top(self, path: list[_Entry]) -> list[Block]:
        """The tools and system text. A change that was sent in place joins them once it is compacted away."""
        still_in_place = {entry for entry in _after_compaction(path) if entry.in_place}
        given = [entry.system for entry in path if entry.system and entry not in still_in_place]
        return head.replayed(self._factory, given) or [self._head]


def _settings_of(record: Json) -> Mapping[str, str]:
    level = as_name(record.get("thinkingLevel"))
    return {"thinking level": level} if level else NO_SETTINGS


def _changes_what_was_sent(entry: _Entry) -> bool:
    return bool(entry.edits) or (entry.system is not None and not entry.in_place)


def _looks_like_an_entry(record: Json) -> bool:
    if record.get("type") == "session":
        return "id" in record or "cwd" in record
    return record.get("type") == "message" and "role" in as_dict(record.get("message"))


def _after_compaction(path: list[_Entry]) -> list[_Entry]:
    """What is sent of a path: the newest summary, and then the entries that it kept or that came after it."""
    for compaction in reversed(path):
        if compaction.kept_from is not None:
            kept = [entry for entry in path if entry.index >= compaction.kept_from and entry.kept_from is None]
            return [compaction, *kept]
    return path


def _prompts_left_out(path: list[_Entry], sent: list[Block]) -> list[ListedEviction]:
    """What a compaction took before the file's first call, as in a fork. No window shows that it was ever said."""
    resets = [at for at, entry in enumerate(path) if entry.kept_from is not None and not entry.blocks]
    since_reset = path[resets[-1] :] if resets else path
    kept = {block.key for block in sent}
    prompts = (block for entry in since_reset for block in entry.blocks if block.kind == "prompt")
    return [ListedEviction(block=block, how="compacted") for block in prompts if block.key not in kept]


def _sent_blocks(path: list[_Entry]) -> list[Block]:
    """Of several edits to one entry, the last holds."""
    edited = dict(edit for entry in path for edit in entry.edits)
    return [block for entry in _after_compaction(path) for block in edited.get(entry, entry.blocks)]
