"""Reading a transcript row by row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.claude_code.attachments import attachment_blocks
from inspector.ingest.formats.claude_code.head_listing import HeadListing
from inspector.ingest.formats.claude_code.recognition import score_row
from inspector.ingest.formats.claude_code.requests import RequestRows
from inspector.ingest.formats.claude_code.rows import Call, Conversation, Row, RowTree
from inspector.ingest.formats.claude_code.sub_agents import SubAgents, sub_agent_files, thread_name
from inspector.ingest.formats.claude_code.turns import add_turn
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_list, as_name, as_text
from inspector.ingest.providers import anthropic
from inspector.ingest.said.claude_code import ClaudeCodeListener
from inspector.model.blocks import Block, missing_history, on_line

# Claude Code compacts by itself at about 80% of its window, which may be this one whatever the model allows.
_SMALL_WINDOW = 200_000
_SMALL_WINDOW_COMPACTS_ABOVE = 140_000


class ClaudeCodeReader(Reader):
    name = "claude-code"
    description = "Claude Code"
    typed_records = True

    def __init__(
        self, builder: Builder, agent: str | None = None, session: ClaudeCodeReader | None = None, thread: str = "main"
    ) -> None:
        """For a sub-agent, `agent` names its thread and `session` is the reader of the main file."""
        super().__init__(builder)
        thread = agent or thread
        if agent:
            builder.open_thread(agent, own_file=True)
        self._factory = BlockFactory()
        self._listener = ClaudeCodeListener()
        self._head_listing = HeadListing()
        self._requests = RequestRows(self._factory)
        self._tree = RowTree(Conversation(thread, owner=thread))
        self._calls: dict[str, Call] = {}
        self._is_main = session is None
        self._session_calls: dict[str, Call] = session._session_calls if session else {}
        """By id, the calls that any of the session's files has made a turn of."""
        self._sub_agents: SubAgents = session._sub_agents if session else SubAgents(builder, self._sub_agent_reader)
        self._calls_by_tool_use: dict[str, Call] = {}
        self._awaiting_usage: Call | None = None
        self._awaiting_summary: Sequence[Row] = ()
        """The rows that the last compaction kept."""

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        return max(map(score_row, records), default=Score.NO)

    @classmethod
    def owns(cls, record: Json) -> bool:
        return super().owns(record) or ("type" in record and ("parentUuid" in record or "sessionId" in record))

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        messages = (record.get("message") for record in records if not record.get("isMeta"))
        marks = [record["isSidechain"] for record in records if "isSidechain" in record]
        is_sub_agent = bool(marks) and all(marks)
        return Preview(project=first_folder(records), prompt=first_prompt(messages), is_sub_agent=is_sub_agent)

    def companion_files(self, path: Path) -> Iterable[Path]:
        return sub_agent_files(path)

    def companion_reader(self, path: Path) -> Reader:
        name = thread_name(path)
        self._sub_agents.begin_file(name)
        return self._sub_agent_reader(name)

    def _sub_agent_reader(self, name: str) -> Reader:
        return ClaudeCodeReader(self.builder, agent=name, session=self)

    def feed(self, record: Json, line: int | None) -> None:
        self._listener.feed(record, line)
        kind = record.get("type")
        if record.get("uuid") is None and kind not in ("user", "assistant", "system"):
            if isinstance(kind, str):
                self._requests.feed(kind, record, line)
            return
        if not self.builder.trace.facts.cwd and not self._tree:
            self.builder.trace.learn(cwd=as_name(record.get("cwd")))
        row = self._tree.add(record)
        if row is None:
            return
        if kind == "assistant":
            self._assistant(row, record, line)
        elif kind == "user":
            self._user(row, record, line)
        elif kind == "attachment":
            self._attachment(row, record, line)
        elif kind == "progress":
            self._progress(row, record, line)
        elif kind == "system":
            self._system(row, record, line)
        elif "role" in as_dict(record.get("message")):
            raise RecordError("a row of an unknown type holds a message")

    def add_unwritten(self, block: Block) -> None:
        """Go on with a block that stands for a message which was sent, and has no row."""
        self._add_waiting_call()
        if row := self._tree.add({}):
            row.blocks = [block]

    def finish(self) -> None:
        self._add_waiting_call()
        if self._is_main:
            self._sub_agents.finish(self._session_calls)

    def _add_waiting_call(self) -> None:
        call = self._awaiting_usage
        if call:
            self._awaiting_usage = None
            call.turn = add_turn(self.builder, self._factory, call)

    def _progress(self, row: Row, record: Json, line: int | None) -> None:
        progress = as_dict(record.get("data"))
        if progress.get("type") != "agent_progress":
            row.conversation.client.see_hook(progress)
        elif not record.get("forkedFrom"):
            self._sub_agents.feed_progress(record, line)

    def _system(self, row: Row, record: Json, line: int | None) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self._compaction(row, as_dict(record.get("compactMetadata")))
        elif subtype == "microcompact_boundary":
            self._clearing(row.conversation, as_dict(record.get("microcompactMetadata")), line)
        elif subtype == "api_error":
            row.conversation.client.signal("retried")
        elif subtype == "local_command" and self._head_listing.see_note(as_text(record.get("content"))):
            self._learn_head(row)

    def _learn_head(self, row: Row) -> None:
        if pieces := self._head_listing.pieces():
            self.builder.trace.learn_head(row.conversation.name, pieces)

    def _user(self, row: Row, record: Json, line: int | None) -> None:
        self._add_waiting_call()
        message = _message_of(record, "a user row")
        self._sub_agents.feed_result(record, line)
        blocks = on_line(anthropic.message(self._factory, message).blocks, line)
        if record.get("isCompactSummary") or record.get("isMeta"):
            blocks = [_as_flagged(block, record) for block in blocks]
        self._requests.remember_row(message, blocks)
        row.conversation.client.see_user_row(record, blocks)
        if blocks and blocks[0].kind == "note" and self._head_listing.see_note(blocks[0].text):
            self._learn_head(row)
        row.blocks = self._hand_results_to_calls(blocks)
        if record.get("isCompactSummary"):
            if not row.conversation.was_compacted:  # Its boundary row was lost.
                row.parent = None
                row.conversation.was_compacted = True
            row.preserved = self._awaiting_summary
            self._awaiting_summary = ()

    def _hand_results_to_calls(self, blocks: list[Block]) -> list[Block]:
        """Parallel results are written on side branches, so each is kept with its call. Returns the other blocks."""
        others = []
        for block in blocks:
            call = self._calls_by_tool_use.get(block.call_id or "") if block.kind == "result" else None
            if call is None:
                others.append(block)
            else:
                call.results.setdefault(block.call_id, block)
                self._note_growth(call)
        return others

    def _note_growth(self, call: Call) -> None:
        """A call that others have followed may be in a window already, without what it has now gained."""
        conversation = call.first_row.conversation
        if call is not conversation.last_call and call is not self._awaiting_usage:
            conversation.window.outdate()

    def _attachment(self, row: Row, record: Json, line: int | None) -> None:
        row.blocks = on_line(attachment_blocks(self._factory, record), line)
        if "rendered" in record:
            self._requests.remember_row(None, row.blocks)
        attachment = as_dict(record.get("attachment"))
        conversation = row.conversation
        conversation.client.see_hook(attachment)
        if self._head_listing.see_attachment(attachment):
            self._learn_head(row)
        if attachment.get("type") == "prompt_snapshot" and conversation.last_request is None:
            system = "\n\n".join(map(as_text, as_list(attachment.get("systemPrompt"))))
            head = [conversation.missing_tools, *on_line(self._factory.text("system", system), line)]
            if [block.key for block in head] != [block.key for block in conversation.head]:
                conversation.head = head
                conversation.window.outdate()
                conversation.was_rewritten = True

    def _compaction(self, row: Row, metadata: Json) -> None:
        self._add_waiting_call()
        conversation = row.conversation
        row.parent = None
        conversation.was_compacted = True
        conversation.compaction_trigger = as_text(metadata.get("trigger"))
        self._awaiting_summary = self._tree.preserved_by(metadata)
        tokens_before = as_count(metadata.get("preTokens")) or 0
        if metadata.get("trigger") == "auto" and _SMALL_WINDOW_COMPACTS_ABOVE < tokens_before <= _SMALL_WINDOW:
            self.builder.trace.learn(window=_SMALL_WINDOW)
        # Files that give neither requests nor the system text also leave out what the client pastes back in.
        if conversation.last_request is None and len(conversation.head) == 1:
            name = "context restored after compaction (not in the file)"
            row.blocks = [missing_history(name, owner=str(len(self._tree)))]

    def _clearing(self, conversation: Conversation, metadata: Json, line: int | None) -> None:
        cleared = set(map(as_text, as_list(metadata.get("compactedToolIds"))))
        conversation.window.clear_results(cleared, line)
        conversation.was_rewritten = True
        if self._calls_by_tool_use.keys().isdisjoint(cleared):
            conversation.cleared_unseen = as_count(metadata.get("tokensSaved")) or 0

    def _assistant(self, row: Row, record: Json, line: int | None) -> None:
        message = _message_of(record, "an assistant row")
        if message.get("model") == "<synthetic>":
            # The client wrote it, mostly to show an error.
            if record.get("isApiErrorMessage"):
                row.conversation.client.signal("retried")
            return
        said = {"role": "assistant", "content": message.get("content")}
        blocks = on_line(anthropic.message(self._factory, said).blocks, line)
        call = self._call_of(row, record, blocks, line)
        row.call = call
        call.add_to_reply(blocks)
        self._note_growth(call)
        for block in blocks:
            if block.call_id:
                self._calls_by_tool_use[block.call_id] = call
        self._requests.remember_row(message, blocks)
        if call.is_copy:
            return
        if call.turn:
            # Every row repeats the usage, but early ones have only part of the output count.
            output_tokens = as_count(as_dict(message.get("usage")).get("output_tokens"))
            self.builder.complete_reply(call.turn, call.reply, output_tokens)
            return
        if "diagnostics" in message and not call.miss_reason:
            call.miss_reason = anthropic.miss_reason(message)
        call.usage = anthropic.usage(message.get("usage"))
        if call.usage:
            self._add_waiting_call()

    def _call_of(self, row: Row, record: Json, blocks: Sequence[Block], line: int | None) -> Call:
        """The call that an assistant row goes on with, or a new one."""
        message = record["message"]
        call_id = as_name(message.get("id") or record.get("requestId"))
        if call_id in self._calls:
            return self._calls[call_id]
        self._add_waiting_call()
        self._requests.forget_rows()
        client = row.conversation.client
        is_copy = bool(record.get("forkedFrom")) or self._was_read_elsewhere(call_id, blocks, row.conversation)
        signals = () if is_copy else client.begin_call(record, blocks)
        request = self._requests.complete_request(record.get("requestRef"))
        if request:
            client.see_request(anthropic.settings(request.params))
        call = Call(
            first_row=row,
            line=line,
            id=call_id,
            model=as_name(message.get("model")),
            cwd=as_name(record.get("cwd")),
            request=request,
            settings=client.settings,
            signals=signals,
            said=() if is_copy or record.get("isSidechain") else self._listener.take(),
            is_copy=is_copy,
        )
        if call_id:
            self._calls[call_id] = call
        if is_copy:
            row.conversation.cleared_unseen = 0
            self.builder.has_copied_calls = True
            return call
        if call_id:
            self._session_calls.setdefault(call_id, call)
        self._awaiting_usage = call
        return call

    def _was_read_elsewhere(self, call_id: str | None, blocks: Sequence[Block], conversation: Conversation) -> bool:
        original = self._session_calls.get(call_id or "")
        if original is None:
            return False
        thread = original.first_row.conversation.name
        # Some gateways number their replies, so an id alone may belong to two calls.
        if thread != conversation.name and not all(map(original.has_in_reply, blocks)):
            return False
        if self._is_main and self._sub_agents.is_reading_file(thread):
            self.builder.must_read_again = True  # The replay was written before its original.
        return True


def _message_of(record: Json, row_name: str) -> Json:
    message = record.get("message")
    if type(message) is not dict:
        raise RecordError(f"{row_name} has no message")
    if "content" not in message and "usage" not in message:
        raise RecordError(f"{row_name}'s message has no content")
    return message


def _as_flagged(block: Block, record: Json) -> Block:
    """A row's flags tell what its wording cannot: that the client wrote it."""
    if record.get("isCompactSummary") and block.lane == "history":
        return replace(block, kind="summary")
    if record.get("isMeta") and block.kind == "prompt":
        return replace(block, kind="note")
    return block
