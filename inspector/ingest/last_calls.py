"""The last calls in a Claude Code or Codex session file, from its end alone. The time does not depend on its size."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec import Struct

from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_name, as_text, as_time, decode
from inspector.model.agents import CLAUDE_CODE, CODEX, Agent
from inspector.model.calls import ModelCall, Usage

# In bytes. The first nearly always holds a call. The second also does after a large image or tool result.
_REACHES = (128 << 10, 4 << 20)


class LastCalls(Struct, frozen=True, kw_only=True):
    agent: Agent
    calls: tuple[ModelCall, ...]
    """The main thread's, with no compaction between them. There is at least one, and each has its usage."""
    just_compacted: bool = False
    """A compaction has followed the last of them."""


def last_calls(path: Path, *, needs_model: bool = False) -> LastCalls | None:
    """None for any other kind of file. Codex names its model only now and then, which `needs_model` looks back for."""
    found = None
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        for reach in _REACHES:
            file.seek(max(size - reach, 0))
            found = _calls_in(file.read(reach))
            if size <= reach or (found and (found.calls[-1].model or not needs_model)):
                break
    return found


def _calls_in(tail: bytes) -> LastCalls | None:
    listener = _Listener()
    for line in tail.split(b"\n"):
        try:
            listener.feed(as_dict(decode(line)))
        except RecordError:
            continue  # The first line is cut, and the last may be half-written.
    if not listener.calls:
        return None
    return LastCalls(agent=listener.agent, calls=tuple(listener.calls), just_compacted=listener.just_compacted)


def claude_usage(counts: Json) -> Usage:
    """The sizes in Claude Code's own report of a call, which a status line is also given."""
    read = as_count(counts.get("cache_read_input_tokens")) or 0
    write = as_count(counts.get("cache_creation_input_tokens")) or 0
    return Usage(
        input=(as_count(counts.get("input_tokens")) or 0) + read + write,
        cache_read=read,
        cache_write=write,
        long_write=as_count(as_dict(counts.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0,
        output=as_count(counts.get("output_tokens")),
        speed="fast" if counts.get("speed") == "fast" else None,
    )


class _Listener:
    def __init__(self) -> None:
        self.agent = CLAUDE_CODE
        self.calls: list[ModelCall] = []
        self.just_compacted = False
        self._input_at: float | None = None
        """When the newest input was written. A call starts then, and the cache's lifetime with it."""
        self._asked_at: float | None = None
        self._model: str | None = None

    def feed(self, row: Json) -> None:
        if "payload" in row:
            self.agent = CODEX
            self._codex(row, as_dict(row["payload"]))
        elif "parentUuid" in row and not row.get("isSidechain"):
            self._claude_code(row, as_dict(row.get("message")))

    def _claude_code(self, row: Json, message: Json) -> None:
        if row.get("subtype") == "compact_boundary":
            self.just_compacted = True
        elif row.get("type") in ("user", "attachment"):
            self._input_at = as_time(row.get("timestamp"))
        elif row.get("type") == "assistant":
            usage = claude_usage(as_dict(message.get("usage")))
            reply_id = as_name(message.get("id"))
            asked_at = self._input_at or as_time(row.get("timestamp"))
            if usage.input and reply_id and self.calls and self.calls[-1].id == reply_id:
                asked_at = self.calls.pop().time  # Each part of a reply has a row.
            model = as_name(message.get("model"))
            self._add(ModelCall(id=reply_id, time=asked_at, model=model, api="anthropic", rebuilt=True, usage=usage))

    def _codex(self, row: Json, payload: Json) -> None:
        kind = row.get("type")
        if kind == "compacted":
            self.just_compacted = True
        elif kind in ("turn_context", "token_usage_record"):
            self._model = as_name(payload.get("model")) or self._model
        elif kind == "response_item":
            is_input = payload.get("role") in ("user", "developer") or as_text(payload.get("type")).endswith("_output")
            if is_input:
                self._input_at = as_time(row.get("timestamp"))
            else:
                self._asked_at = self._asked_at or self._input_at or as_time(row.get("timestamp"))
        elif payload.get("type") == "token_count" and self._asked_at:
            # A count with no output before it only repeats the last one.
            self._codex_count(as_dict(payload.get("info")))

    def _codex_count(self, info: Json) -> None:
        counts = as_dict(info.get("last_token_usage"))
        usage = Usage(input=as_count(counts.get("input_tokens")) or 0, output=as_count(counts.get("output_tokens")))
        is_repeat = bool(self.calls) and self.calls[-1].usage == usage
        if is_repeat or not usage.input:
            return
        call = ModelCall(
            time=self._asked_at,
            model=self._model,
            api="openai-responses",
            budget=as_count(info.get("model_context_window")),
            rebuilt=True,
            usage=usage,
        )
        self._add(call)
        self._asked_at = None

    def _add(self, call: ModelCall) -> None:
        if not (call.usage and call.usage.input):
            return  # The client wrote this reply itself, to show an error.
        if self.just_compacted:
            self.calls = []
            self.just_compacted = False
        self.calls.append(call)
