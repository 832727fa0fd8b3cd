"""Codex rollouts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_count, as_dict, as_list, as_name, as_text, as_time
from inspector.formats.wire import responses
from inspector.formats.wire.content import Content
from inspector.model.blocks import Block, missing_head
from inspector.model.builder import Builder
from inspector.model.trace import Turn, Usage

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# These ids start with their time of creation, so they sort by age.
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class CodexReader(Reader):
    name = "codex"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._content = Content()
        self._session: str | None = None
        self._instructions: Sequence[Block] = ()
        self._missing = missing_head("tools (not in the file)", self.name)
        self._history: list[Block] = []
        self._sent: int | None = None
        """How much of the history the last call held. None once it has been replaced."""
        self._outputs: list[tuple[int, int | None, Any, Any]] = []
        """For each run of model output with no count yet: its place in the history, its line and two stamps."""
        self._in_output = False
        self._compacted = self._rewound = self._counted = False
        self._stamp: Any = None
        self._total: Any = None
        self._model: str | None = None
        self._settings: dict[str, str] = {}
        self._window: int | None = None
        self._replay_started: float | None = None
        self._replay_ends_by_id = False

    @staticmethod
    def claims(record: Json) -> bool:
        return record.get("type") in _TYPES and isinstance(record.get("payload"), dict)

    def feed(self, record: Json, line: int | None) -> None:
        kind, payload = record.get("type"), record.get("payload")
        if type(payload) is not dict:
            if kind in _TYPES:
                raise RecordError(f"a {kind} record has no payload")
            return
        if self._replay_started is not None:
            self._follow_replay(record, payload)
        if kind == "response_item":
            self._item(payload, line, record.get("timestamp"))
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "token_usage_record":
            self._model = as_name(payload.get("model")) or self._model
            self._count(as_dict(payload.get("usage")), as_name(payload.get("response_id")))
        elif kind == "turn_context":
            self._model = as_name(payload.get("model")) or self._model
            self._settings = {"reasoning.effort": effort} if (effort := as_name(payload.get("effort"))) else {}
        elif kind == "session_meta":
            self._meta(payload, record.get("timestamp"))
        elif kind == "compacted":
            self._compact(payload)

    def finish(self) -> None:
        if not self._counted:
            self._end_uncounted()

    def _end_uncounted(self) -> None:
        """A call that was cut off has no count and is not a turn, unless the file has no counts at all."""
        if not self._counted:
            for output in self._outputs:
                self._add(output, None, None)
        self._outputs, self._in_output = [], False

    def _meta(self, payload: Json, stamp: Any) -> None:
        session = as_text(payload.get("id"))
        if self._session is None:
            self._session = session
            given = payload.get("base_instructions")
            self._instructions = self._content.text("system", as_text(as_dict(given).get("text") or as_name(given)))
            if not self._instructions:
                self._missing.name = "instructions and tools (not in the file)"
            self.trace.cwd = as_name(payload.get("cwd"))
            self.trace.commit = as_name(as_dict(payload.get("git")).get("commit_hash"))
        if not self.trace.turns and (payload.get("forked_from_id") or session != self._session):
            self._replay_started = as_time(stamp) or 0.0

    def _follow_replay(self, record: Json, payload: Json) -> None:
        """A fork first writes its parent's lines again. Its own start with the first task that is younger than it."""
        turn_id, session = as_text(payload.get("turn_id")), self._session or ""
        if (
            payload.get("type") == "task_started"
            and _TIME_ORDERED_ID.match(turn_id)
            and _TIME_ORDERED_ID.match(session)
        ):
            self._replay_ends_by_id = True
            ended = turn_id[:13] >= session[:13]
        else:
            ended = (
                not self._replay_ends_by_id
                and (as_time(record.get("timestamp")) or 0) > (self._replay_started or 0) + 1
            )
        if ended:
            self._replay_started, self._outputs, self._in_output = None, [], False

    def _item(self, payload: Json, line: int | None, stamp: Any) -> None:
        blocks = responses.item(self._content, payload).blocks
        kind = as_text(payload.get("type"))
        if kind in ("ghost_snapshot", "other"):
            return
        is_output = payload.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")
        if is_output and not self._in_output:
            self._outputs.append((len(self._history), line, self._stamp, stamp))
        elif payload.get("role") == "user" and self._counted and any(block.kind == "prompt" for block in blocks):
            self._end_uncounted()
        self._in_output = is_output
        self._stamp = stamp
        self._history += blocks

    def _event(self, payload: Json) -> None:
        kind = payload.get("type")
        if kind == "token_count" and (info := as_dict(payload.get("info"))):
            self._window = as_count(info.get("model_context_window")) or self._window
            total = info.get("total_token_usage")
            if total is None or total != self._total:
                self._total = total
                self._count(as_dict(info.get("last_token_usage")), None)
        elif kind == "task_started":
            self._window = as_count(payload.get("model_context_window")) or self._window
        elif kind == "thread_rolled_back":
            prompts = [at for at, block in enumerate(self._history) if block.kind == "prompt"]
            if undone := prompts[len(prompts) - min(as_count(payload.get("num_turns")) or 0, len(prompts)) :]:
                self._end_uncounted()
                del self._history[undone[0] :]
                self._sent, self._rewound = None, True

    def _count(self, given: Json, response_id: str | None) -> None:
        total = as_count(given.get("input_tokens"))
        if not total:
            return
        read, write = as_count(given.get("cached_input_tokens")), as_count(given.get("cache_write_input_tokens"))
        usage = Usage(total, read, write, as_count(given.get("output_tokens")))
        self._counted = True
        last = self.trace.turns[-1].usage if self.trace.turns else None
        is_repeat = not self._outputs and (last is None or last.input == total)
        if self._replay_started is None and not is_repeat:
            self._add(
                self._outputs[0] if self._outputs else (len(self._history), None, self._stamp, None), usage, response_id
            )
        self._outputs, self._in_output = [], False

    def _add(self, output: tuple[int, int | None, Any, Any], usage: Usage | None, response_id: str | None) -> None:
        end, line, asked, answered = output
        reply = []
        for block in self._history[end : end + 200]:
            if block.role != "assistant":
                break
            reply.append(block)
        started, finished = as_time(asked), as_time(answered)
        latency = finished - started if started and finished and finished > started else None
        turn = Turn(line, response_id, started or finished, self._model, usage, reply, latency, "openai-responses")
        turn.settings, turn.budget, turn.rebuilt = self._settings, self._window, True
        turn.compacted, turn.rewound = self._compacted and bool(self.trace.turns), self._rewound
        blocks = self._history[self._sent or 0 : end]
        if self._sent is None and not (blocks and blocks[0].lane == "tools"):
            # The newest files hold the tools and the instructions as items; older ones only the instructions.
            repeated = bool(blocks and self._instructions and blocks[0].text[:200] == self._instructions[0].text[:200])
            blocks = [self._missing, *(() if repeated else self._instructions), *blocks]
        self.builder.add(turn, "main", blocks, appended=self._sent is not None)
        self._sent, self._compacted, self._rewound = end, False, False

    def _compact(self, payload: Json) -> None:
        self._end_uncounted()
        summary = as_text(payload.get("message"))
        if payload.get("replacement_history") is None:
            kept = [block for block in self._history if block.role in ("user", "system") and block.kind != "summary"]
        else:
            kept = [
                block
                for item in as_list(payload["replacement_history"])
                for block in responses.item(self._content, item).blocks
            ]
        if not any(block.kind == "summary" for block in kept):
            written = next((block for block in reversed(kept) if summary and summary in block.text), None)
            if written:
                written.kind = "summary"
            else:
                kept.append(self._content.summary(summary, len(self.trace.turns)))
        self._history, self._sent, self._compacted = kept, None, True
