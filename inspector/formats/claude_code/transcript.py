"""Rebuilding each call's window from a transcript's tree of rows."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.formats.claude_code.attachments import attachment_blocks
from inspector.formats.claude_code.requests import Described, RequestRows
from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_count, as_dict, as_list, as_name, as_text, as_time
from inspector.formats.wire import anthropic
from inspector.formats.wire.content import CLEARED, Content
from inspector.model.blocks import Block, missing_head, missing_history
from inspector.model.builder import Builder
from inspector.model.trace import Eviction, Turn

# Claude Code compacts by itself at about 80% of its window, which may be this one whatever the model allows.
_SMALL_WINDOW = 200_000
_HEAD = "system prompt and tools (not in the file)"


class _Conversation:
    """A thread, and what is needed to tell whether its next call only appends."""

    def __init__(self, name: str, owner: object) -> None:
        self.name = name
        self.head = [missing_head(_HEAD, owner)]
        self.owner = owner
        self.last_row: _Row | None = None
        self.last_call: _Call | None = None
        self.described: Described | None = None
        self.cleared: set[str] = set()
        self.cleared_unseen = 0
        """Tokens cleared from history that is not in the file."""
        self.disturbed = False
        self.compacted = False


class _Call:
    """The rows that share one `message.id`, and the results that answer them, on whichever branch."""

    __slots__ = ("added", "described", "first_row", "reply", "results", "turn")

    def __init__(self, turn: Turn, first_row: _Row, described: Described | None) -> None:
        self.turn = turn
        self.first_row = first_row
        self.described = described
        self.reply: list[Block] = []
        self.results: list[Block] = []
        self.added = False
        turn.reply = self.reply


class _Row:
    __slots__ = ("blocks", "call", "conversation", "parent", "preserved", "stamp")

    def __init__(self, parent: _Row | None, conversation: _Conversation, stamp: object) -> None:
        self.parent = parent
        self.conversation = conversation
        self.stamp = stamp
        self.blocks: Sequence[Block] = ()
        self.call: _Call | None = None
        self.preserved: Sequence[_Row] = ()


class ClaudeCodeReader(Reader):
    name = "claude-code"

    def __init__(self, builder: Builder, agent: str | None = None) -> None:
        """`agent` names the thread of a sub-agent's file that is read beside its session."""
        super().__init__(builder)
        self._content = Content()
        self._requests = RequestRows(self._content)
        self._main = _Conversation(agent or "main", (agent, 0))
        self._sidechains: dict[str, _Conversation] = {}
        self._rows: dict[str, _Row] = {}
        self._calls: dict[str, _Call] = {}
        self._by_tool_use: dict[str, _Call] = {}
        self._waiting: _Call | None = None
        self._preserved: Sequence[_Row] = ()
        self._all_sidechain: bool | None = None
        if agent:
            builder.open_thread(agent, own_file=True)

    @staticmethod
    def claims(record: Json) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant", "system", "attachment"):
            return "uuid" in record or "parentUuid" in record or isinstance(record.get("message"), dict)
        # A session that has only just begun holds nothing but bookkeeping.
        return kind in ("file-history-snapshot", "queue-operation", "permission-mode") or "leafUuid" in record

    def feed(self, record: Json, line: int | None) -> None:
        kind, uuid = record.get("type"), record.get("uuid")
        if uuid is None and kind not in ("user", "assistant"):
            if type(kind) is str and kind.startswith("api-request"):
                self._requests.feed(kind, record)
            return
        if uuid in self._rows:
            return  # A resumed session can write its history again.
        row = self._link(record)
        if uuid is not None:
            self._rows[uuid] = row
        if kind == "assistant":
            self._assistant(row, record, line)
        elif kind == "user":
            self._user(row, record)
        elif kind == "attachment":
            self._attachment(row, record)
        elif kind == "system":
            self._system(row, record)

    def finish(self) -> None:
        if self._waiting:
            self._add(self._waiting)

    def _link(self, record: Json) -> _Row:
        parent_id = record.get("parentUuid", "")
        parent = self._rows.get(parent_id)
        conversation = parent.conversation if parent else self._main
        if self._all_sidechain is None:
            self._all_sidechain = bool(record.get("isSidechain"))
            self.trace.cwd = self.trace.cwd or as_name(record.get("cwd"))
        if not self._all_sidechain and record.get("isSidechain") and conversation is self._main:
            name = f"agent-{as_name(record.get('agentId')) or len(self._sidechains) + 1}"
            conversation = self._sidechains.setdefault(name, _Conversation(name, (name, 1)))
        if parent is None and parent_id is not None:
            # A parent that was lost to a broken line, or to the start of the file.
            parent = conversation.last_row
            if parent is None and parent_id:
                parent = _Row(None, conversation, None)
                parent.blocks = [missing_history("earlier conversation (not in the file)", conversation.owner)]
        row = conversation.last_row = _Row(parent, conversation, record.get("timestamp"))
        return row

    def _user(self, row: _Row, record: Json) -> None:
        self.finish()
        message = record.get("message")
        if type(message) is not dict:
            raise RecordError("a user row has no message")
        blocks = anthropic.message(self._content, message).blocks
        self._requests.recent.append(message)
        others = []
        for block in blocks:
            if block.kind == "result" and (call := self._by_tool_use.get(block.call_id or "")):
                if all(block.call_id != result.call_id for result in call.results):
                    call.results.append(block)
                continue
            if record.get("isCompactSummary") and block.lane == "history":
                block.kind = "summary"
            elif record.get("isMeta") and block.kind == "prompt":
                block.kind = "note"
            others.append(block)
        row.blocks = others
        if record.get("isCompactSummary"):
            if not row.conversation.compacted:  # Its boundary row was lost.
                row.parent, row.conversation.compacted = None, True
            row.preserved, self._preserved = self._preserved, ()

    def _attachment(self, row: _Row, record: Json) -> None:
        row.blocks = attachment_blocks(self._content, record)
        given, conversation = as_dict(record.get("attachment")), row.conversation
        if given.get("type") == "prompt_snapshot" and not conversation.described:
            system = "\n\n".join(map(as_text, as_list(given.get("systemPrompt"))))
            head = [missing_head("tools (not in the file)", conversation.owner), *self._content.text("system", system)]
            head[0] = self._content.keep(head[0])
            conversation.disturbed |= head != conversation.head
            conversation.head = head

    def _system(self, row: _Row, record: Json) -> None:
        kind, conversation = record.get("subtype"), row.conversation
        if kind == "compact_boundary":
            self.finish()
            row.parent, conversation.compacted = None, True
            metadata = as_dict(record.get("compactMetadata"))
            self._preserved = self._preserved_rows(metadata)
            if (
                metadata.get("trigger") == "auto"
                and 140_000 < (as_count(metadata.get("preTokens")) or 0) <= _SMALL_WINDOW
            ):
                self.trace.window = _SMALL_WINDOW
            if conversation.described is None and len(conversation.head) == 1:
                row.blocks = [missing_history("context restored after compaction (not in the file)", len(self._rows))]
        elif kind == "microcompact_boundary":
            metadata = as_dict(record.get("microcompactMetadata"))
            cleared = set(map(as_text, as_list(metadata.get("compactedToolIds"))))
            conversation.cleared |= cleared
            conversation.disturbed = True
            if cleared.isdisjoint(self._by_tool_use):
                conversation.cleared_unseen = as_count(metadata.get("tokensSaved")) or 0

    def _preserved_rows(self, metadata: Json) -> list[_Row]:
        if named := as_list(as_dict(metadata.get("preservedMessages")).get("uuids")):
            return [self._rows[uuid] for uuid in named if uuid in self._rows]
        segment = as_dict(metadata.get("preservedSegment"))
        first, row = self._rows.get(as_text(segment.get("headUuid"))), self._rows.get(as_text(segment.get("tailUuid")))
        rows: list[_Row] = []
        while row and (not rows or rows[-1] is not first):
            rows.append(row)
            row = row.parent
        return rows[::-1] if rows and rows[-1] is first else []

    def _assistant(self, row: _Row, record: Json, line: int | None) -> None:
        message = record.get("message")
        if type(message) is not dict:
            raise RecordError("an assistant row has no message")
        if message.get("model") == "<synthetic>":
            return
        blocks = anthropic.message(self._content, {"role": "assistant", "content": message.get("content")}).blocks
        call_id = as_name(message.get("id") or record.get("requestId"))
        call = self._calls.get(call_id) if call_id else None
        if call is None:
            self.finish()
            call = self._waiting = self._start_call(row, record, call_id, line)
            self._calls[call_id or ""] = call
        row.call = call
        call.reply += blocks
        for block in blocks:
            if block.call_id:
                self._by_tool_use[block.call_id] = call
        turn = call.turn
        if "diagnostics" in message:
            turn.miss_reason = turn.miss_reason or anthropic.miss_reason(message)
        if not call.added:
            turn.usage = anthropic.usage(message.get("usage"))
            if turn.usage:
                self._add(call)
        elif turn.usage:
            # Every row repeats the usage, but early ones have only part of the output count.
            output = as_count(as_dict(message.get("usage")).get("output_tokens")) or 0
            if output > (turn.usage.output or 0):
                turn.usage = turn.usage._replace(output=output)
        self._requests.recent.append(message)

    def _start_call(self, row: _Row, record: Json, call_id: str | None, line: int | None) -> _Call:
        self._requests.recent = []
        # A row is stamped when the reply arrives. The request left when the row before it was written.
        answered = as_time(row.stamp)
        asked = as_time((row.parent or row).stamp) or answered
        latency = answered - asked if answered and asked and answered > asked else None
        turn = Turn(
            line, call_id, asked, as_name(record["message"].get("model")), None, (), latency, "anthropic", rebuilt=True
        )
        turn.cwd = as_name(record.get("cwd"))
        described = self._requests.described(record.get("requestRef"))
        return _Call(turn, row, described if described and described.last and described.last.complete else None)

    def _add(self, call: _Call) -> None:
        self._waiting, call.added = None, True
        turn, conversation = call.turn, call.first_row.conversation
        last, exact = conversation.last_call, call.described
        rows, reached_last = _path(call.first_row.parent, last)
        turn.compacted = conversation.compacted and last is not None
        turn.rewound = bool(last) and not reached_last and not turn.compacted
        turn.settings = last.turn.settings if last else turn.settings
        if exact:
            blocks, appended = exact.blocks_after(conversation.described)
            turn.marks, turn.settings, turn.rebuilt = exact.marks, anthropic.settings(exact.params), False
            turn.reserve = as_count(exact.params.get("max_tokens")) or 0
            conversation.head = exact.shape.blocks
        elif appended := reached_last and not conversation.disturbed:
            blocks = _expand(rows)
        else:
            rows = _path(call.first_row.parent, None)[0] if reached_last else rows
            blocks = conversation.head + [
                self._content.keep(block.with_text(CLEARED))
                if block.kind == "result" and block.call_id in conversation.cleared
                else block
                for block in _expand(rows)
            ]
        if conversation.cleared_unseen:
            results = missing_history("earlier tool results (not in the file)", conversation.owner)
            turn.evicted = [Eviction(results, "unrecorded", conversation.cleared_unseen, "cleared")]
            turn.miss_reason, conversation.cleared_unseen = turn.miss_reason or "context_edited", 0
        conversation.last_call, conversation.described = call, exact
        conversation.disturbed = conversation.compacted = False
        self.builder.add(turn, conversation.name, blocks, appended=appended)


def _path(row: _Row | None, stop: _Call | None) -> tuple[list[_Row], bool]:
    """The rows from the root, or from the call `stop` if it is on the way, and whether it was."""
    rows = []
    while row:
        rows.append(row)
        if stop and row is stop.first_row:
            return rows[::-1], True
        row = row.parent
    return rows[::-1], False


def _expand(rows: Sequence[_Row], seen: set[_Call] | None = None) -> list[Block]:
    seen = set() if seen is None else seen
    blocks: list[Block] = []
    for row in rows:
        if row.call and row.call not in seen:
            seen.add(row.call)
            blocks += row.call.reply
            blocks += row.call.results
        blocks += row.blocks
        if row.preserved:
            blocks += _expand(row.preserved, seen)
    return blocks
