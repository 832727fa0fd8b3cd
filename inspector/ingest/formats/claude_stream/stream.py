"""Reading a stream. Its rows are a transcript's under other names, so they are renamed and read as one."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.claude_code.sub_agents import EchoedAgent
from inspector.ingest.formats.claude_code.transcript import ClaudeCodeReader
from inspector.ingest.formats.claude_stream.totals import Totals
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name, as_text
from inspector.model.agents import CLAUDE_STREAM
from inspector.model.blocks import missing_prompt

_ROW_TYPES = ("system", "user", "assistant", "result", "stream_event", "rate_limit_event")
_SUB_AGENT_TOOLS = ("Task", "Agent")


class ClaudeStreamReader(Reader):
    name = CLAUDE_STREAM
    description = "stream-json of the Claude Agent SDK and `claude -p`"
    typed_records = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._sessions: dict[str, _Session] = {}
        self._session_id = ""

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        return Score.CERTAIN if any(map(_is_stream_row, records)) else Score.NO

    @classmethod
    def owns(cls, record: Json) -> bool:
        return "type" in record and _has_stream_ids(record)

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        messages = (row.get("message") for row in records if not row.get("parent_tool_use_id"))
        return Preview(project=first_folder(records), prompt=first_prompt(messages))

    def feed(self, record: Json, line: int | None) -> None:
        """One file may hold several sessions, one after another or mixed. A row that names none goes with the last."""
        session_id = as_name(record.get("session_id")) or self._session_id
        if self._sessions and not self._session_id:
            self._sessions[session_id] = self._sessions.pop("")  # A prompt that a program logged before the start.
        self._session_id = session_id
        if record.get("type") == "result" and not self._sessions:
            raise RecordError("a result without its run; use `--output-format stream-json --verbose`")
        if session_id not in self._sessions:
            thread = f"session-{len(self._sessions) + 1}" if self._sessions else "main"
            self._sessions[session_id] = _Session(self.builder, thread)
        self._sessions[session_id].feed(record, line)

    def finish(self) -> None:
        for session in self._sessions.values():
            session.finish()


class _Session:
    """The order of the rows is their chain. A run lasts from a prompt to its `result` row."""

    def __init__(self, builder: Builder, thread: str) -> None:
        self._builder = builder
        self._thread = thread
        self._main = ClaudeCodeReader(builder, thread=thread)
        self._totals = Totals(builder, thread)
        self._client: Json = {}
        """What a transcript would repeat on every row."""
        self._last_reply: Json = {}
        self._last_stamp: object = None
        self._awaits_prompt = True
        self._awaits_summary = False
        self._sub_agents: dict[str, EchoedAgent] = {}
        # By the id of the tool call that started a sub-agent.
        self._agent_ids: dict[str, str] = {}
        self._agent_prompts: dict[str, object] = {}

    def feed(self, row: Json, line: int | None) -> None:
        turns = self._builder.trace.turns
        known = len(turns)
        try:
            self._take(row, line)
        finally:
            self._totals.see(turns[known:])
        if row.get("type") == "result":
            self._totals.settle(row)

    def finish(self) -> None:
        self._main.finish()
        for agent in self._sub_agents.values():
            agent.finish()

    def _take(self, row: Json, line: int | None) -> None:
        kind = row.get("type")
        started_by = as_name(row.get("parent_tool_use_id"))
        if kind in ("user", "assistant"):
            self._message(row, started_by, line)
        elif kind == "system":
            self._system(row, started_by, line)
        elif kind == "stream_event" and not started_by:
            self._event(row, line)
        elif kind == "result":
            self._main.finish()
            self._awaits_prompt = True
        elif "role" in as_dict(row.get("message")):
            raise RecordError("a row of an unknown type holds a message")

    def _message(self, row: Json, started_by: str | None, line: int | None) -> None:
        renamed = self._client | row
        renamed["isMeta"] = row.get("isSynthetic")
        renamed["isApiErrorMessage"] = row.get("error")
        renamed["toolUseResult"] = row.get("tool_use_result")
        parts = [as_dict(part) for part in as_list(as_dict(row.get("message")).get("content"))]
        self._follow_delegation(renamed, parts, line)
        if started_by:
            if agent_id := as_name(row.get("agent_id")):
                self._agent_ids.setdefault(started_by, agent_id)
            self._feed_sub_agent(started_by, renamed, line)
            return
        if row["type"] == "assistant":
            self._mark_what_was_not_echoed(line)
            self._last_reply = as_dict(row.get("message"))
        elif not any("tool_use_id" in part for part in parts):
            self._see_words(renamed)
        self._last_stamp = row.get("timestamp")
        self._main.feed(renamed, line)

    def _see_words(self, row: Json) -> None:
        if self._awaits_summary and not row.get("isReplay"):
            row["isCompactSummary"] = True
            self._awaits_summary = False
        elif not row["isMeta"]:
            self._awaits_prompt = False

    def _mark_what_was_not_echoed(self, line: int | None) -> None:
        owner = f"{self._thread} {len(self._builder.trace.turns)}"
        if self._awaits_summary:
            summary = BlockFactory().summary("", seal=owner)
            self._main.add_unwritten(replace(summary, name="Summary (not in the file)", line=line))
        if self._awaits_prompt:
            self._main.add_unwritten(missing_prompt(owner))
        self._awaits_summary = False
        self._awaits_prompt = False

    def _system(self, row: Json, started_by: str | None, line: int | None) -> None:
        subtype = row.get("subtype")
        if subtype == "init":
            self._client = {"cwd": row.get("cwd"), "version": row.get("claude_code_version")}
            if not self._builder.trace.facts.cwd:
                self._builder.trace.learn(cwd=as_name(row.get("cwd")))
        elif subtype == "task_started":
            if task_id := as_name(row.get("task_id")):
                self._agent_ids.setdefault(as_text(row.get("tool_use_id")), task_id)
        elif subtype == "compact_boundary" and started_by:
            self._feed_sub_agent(started_by, _boundary(row), line)
        elif subtype == "compact_boundary":
            self._main.feed(_boundary(row), line)
            self._awaits_summary = True
        elif subtype == "api_retry" and not started_by:
            retry = {"type": "system", "subtype": "api_error", "uuid": row.get("uuid")}
            self._main.feed(retry, line)

    def _event(self, row: Json, line: int | None) -> None:
        """Only the event that closes a reply adds to its rows: it has the true counts."""
        event = as_dict(row.get("event"))
        reply = self._last_reply
        if event.get("type") == "message_start":
            self._last_reply = {}
        elif event.get("type") == "message_delta" and reply.get("id"):
            closing = {name: count for name, count in as_dict(event.get("usage")).items() if count}
            message = reply | {"content": [], "usage": as_dict(reply.get("usage")) | closing}
            self._main.feed({"type": "assistant", "message": message, "timestamp": self._last_stamp}, line)

    def _follow_delegation(self, row: Json, parts: list[Json], line: int | None) -> None:
        for part in parts:
            if part.get("name") in _SUB_AGENT_TOOLS:
                self._agent_prompts[as_text(part.get("id"))] = as_dict(part.get("input")).get("prompt")
            elif (started_by := as_text(part.get("tool_use_id"))) in self._agent_prompts:
                self._sub_agent(started_by).end(as_dict(row["toolUseResult"]), row, line)

    def _feed_sub_agent(self, started_by: str, row: Json, line: int | None) -> None:
        self._sub_agent(started_by).feed(row, self._agent_prompts.get(started_by), line)

    def _sub_agent(self, started_by: str) -> EchoedAgent:
        """Its name is fixed by its first row. One that is given more work keeps its id, and so its thread."""
        name = f"agent-{self._agent_ids.setdefault(started_by, started_by)}"
        if name not in self._sub_agents:
            self._sub_agents[name] = EchoedAgent(ClaudeCodeReader(self._builder, agent=name))
        return self._sub_agents[name]


def _has_stream_ids(record: Json) -> bool:
    if "sessionId" in record or "parentUuid" in record:
        return False
    return "session_id" in record or "parent_tool_use_id" in record


def _is_stream_row(record: Json) -> bool:
    kind = record.get("type")
    if kind not in _ROW_TYPES or not _has_stream_ids(record):
        return False
    return kind not in ("user", "assistant") or "content" in as_dict(record.get("message"))


def _boundary(row: Json) -> Json:
    """A compaction as a transcript writes it."""
    given = as_dict(row.get("compact_metadata"))
    segment = as_dict(given.get("preserved_segment"))
    metadata = {
        "trigger": given.get("trigger"),
        "preTokens": given.get("pre_tokens"),
        "preservedMessages": given.get("preserved_messages"),
        "preservedSegment": {"headUuid": segment.get("head_uuid"), "tailUuid": segment.get("tail_uuid")},
    }
    return {"type": "system", "subtype": "compact_boundary", "uuid": row.get("uuid"), "compactMetadata": metadata}
