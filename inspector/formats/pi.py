"""pi and OpenClaw sessions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_count, as_dict, as_name, as_text, as_time
from inspector.formats.wire.content import Content
from inspector.model.blocks import Block, missing_head
from inspector.model.builder import Builder
from inspector.model.trace import Turn, Usage


class _Entry(NamedTuple):
    parent: int | None
    blocks: Sequence[Block]
    kept_from: int | None = None
    """For a compaction, the first entry that stays."""


class PiReader(Reader):
    name = "pi"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._content = Content()
        self._head = missing_head("system prompt and tools (not in the file)", self.name)
        self._entries: list[_Entry] = []
        self._by_id: dict[str, int] = {}
        self._last_call: int | None = None
        self._settings: dict[str, str] = {}

    @staticmethod
    def claims(record: Json) -> bool:
        if record.get("type") == "session":
            return "id" in record or "cwd" in record
        return record.get("type") == "message" and "role" in as_dict(record.get("message"))

    def feed(self, record: Json, line: int | None) -> None:
        index = len(self._entries)
        parent = index - 1 if index else None
        if "parentId" in record:
            parent = None if record["parentId"] is None else self._by_id.get(as_text(record["parentId"]), parent)
        # The entry is listed before it is read, so that a broken one keeps later indexes right.
        self._entries.append(_Entry(parent, ()))
        self._by_id[as_text(record.get("id"))] = index
        kind, content = record.get("type"), self._content
        if kind == "message":
            message = record.get("message")
            if type(message) is not dict:
                raise RecordError("a message entry has no message")
            blocks = self._blocks(message)
            unsent = message.get("stopReason") in ("aborted", "error")
            self._entries[index] = _Entry(parent, () if unsent else blocks)
            if message.get("role") == "assistant":
                self._add(index, message, blocks, record.get("timestamp"), line)
        elif kind == "compaction":
            kept = self._by_id.get(
                as_name(record.get("firstKeptEntryId")) or "-", as_count(record.get("firstKeptEntryIndex"))
            )
            summary = content.summary(as_text(record.get("summary")), index)
            self._entries[index] = _Entry(parent, [summary], index if kept is None else kept)
        elif kind in ("branch_summary", "custom_message"):
            said = self._parts("user", record.get("summary") or record.get("content"))
            self._entries[index] = _Entry(parent, [content.note(block.text, kind.replace("_", " ")) for block in said])
        elif kind in ("session", "thinking_level_change"):
            self.trace.cwd = self.trace.cwd or as_name(record.get("cwd"))
            self._settings = {"thinking level": level} if (level := as_name(record.get("thinkingLevel"))) else {}

    def _blocks(self, message: Json) -> Sequence[Block]:
        role, content = as_text(message.get("role")), self._content
        if role == "toolResult":
            given = message.get("content")
            parts: list[Block | str] = [
                content.media(part.get("mimeType"), part.get("data"))
                if part.get("type") == "image"
                else as_text(part.get("text"))
                for part in (given if isinstance(given, list) else [{"text": given}])
            ]
            return [content.result(message.get("toolCallId"), parts, message.get("isError"), message.get("toolName"))]
        if role == "bashExecution":
            text = f"Ran `{as_text(message.get('command'))}`\n{as_text(message.get('output'))}"
            return () if message.get("excludeFromContext") else [content.result(None, [text], tool="shell")]
        return self._parts(role, message.get("content"))

    def _parts(self, role: str, given: Any) -> list[Block]:
        content = self._content
        blocks: list[Block] = []
        for part in given if isinstance(given, list) else [{"type": "text", "text": given}]:
            kind = part.get("type")
            if kind == "text":
                blocks += content.text(role, as_text(part.get("text")))
            elif kind == "thinking":
                blocks.append(content.thinking(as_text(part.get("thinking")), part.get("thinkingSignature")))
            elif kind == "toolCall":
                blocks.append(content.call(part.get("id"), part.get("name"), part.get("arguments")))
            elif kind == "image":
                blocks.append(content.media(part.get("mimeType"), part.get("data")))
        return blocks

    def _add(self, index: int, message: Json, reply: Sequence[Block], stamp: Any, line: int | None) -> None:
        given = as_dict(message.get("usage"))
        plain, read, write = (as_count(given.get(name)) for name in ("input", "cacheRead", "cacheWrite"))
        total = (plain or 0) + (read or 0) + (write or 0)
        asked, answered = as_time(message.get("timestamp")), as_time(stamp)
        turn = Turn(
            line,
            as_name(message.get("responseId")),
            asked or answered,
            as_name(message.get("model")),
            Usage(total, read, write, as_count(given.get("output"))) if total and plain is not None else None,
            reply,
            answered - asked if asked and answered and answered > asked else None,
            settings=self._settings,
            failed=not total and message.get("stopReason") in ("aborted", "error"),
            rebuilt=True,
        )
        path = self._path(index, self._last_call)
        continues = bool(path) and path[0] == self._last_call
        turn.compacted = continues and any(self._entries[at].kept_from is not None for at in path)
        turn.rewound = self._last_call is not None and not continues
        if appended := continues and not turn.compacted:
            blocks = [block for at in path for block in self._entries[at].blocks]
        else:
            blocks = [self._head, *self._context(self._path(index, None))]
        self._last_call = index
        self.builder.add(turn, "main", blocks, appended=appended)

    def _path(self, index: int, stop: int | None) -> list[int]:
        path: list[int] = []
        at = self._entries[index].parent
        while at is not None and (not path or path[-1] != stop):
            path.append(at)
            at = self._entries[at].parent
        return path[::-1]

    def _context(self, path: list[int]) -> list[Block]:
        entries = [(at, self._entries[at]) for at in path]
        compaction = next((entry for _, entry in reversed(entries) if entry.kept_from is not None), _Entry(None, (), 0))
        kept = [entry for at, entry in entries if at >= (compaction.kept_from or 0) and entry.kept_from is None]
        return [block for entry in (compaction, *kept) for block in entry.blocks]
