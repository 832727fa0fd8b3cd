"""Reading a rollout. No record stands for a call: a run of model output and the token count after it make one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.codex.fork import ParentCopy
from inspector.ingest.formats.codex.history import History
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score, SessionFolder
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.json_values import (
    Json,
    RecordError,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_text,
    as_time,
    objects,
)
from inspector.ingest.providers import responses
from inspector.ingest.said.codex import CodexListener
from inspector.model.blocks import Block, on_line
from inspector.model.calls import NO_SETTINGS, ModelCall, Usage

_RECORD_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ITEMS_NEVER_SENT = ("ghost_snapshot", "other")


class _Output(Struct, frozen=True, kw_only=True):
    """A run of items that the model wrote."""

    position: int
    """Where it starts in the history."""
    line: int | None = None
    asked: object = None
    """The time stamp of the item before it."""
    answered: object = None


class CodexReader(Reader):
    name = "codex"
    description = "Codex"
    typed_records = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory()
        self._listener = CodexListener()
        self._history = History(builder)
        self._session_id: str | None = None
        self._parent_copy: ParentCopy | None = None
        """Set while the records are copies of a parent session's."""

        # What holds until a record changes it.
        self._model: str | None = None
        self._settings: Mapping[str, str] = NO_SETTINGS
        self._budget: int | None = None

        # Matching output with counts.
        self._uncounted: list[_Output] = []
        self._is_in_output = False
        self._has_counts = False
        self._last_item_stamp: object = None
        self._last_running_total: object = None

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        for record in records:
            if record.get("type") in _RECORD_TYPES and isinstance(record.get("payload"), dict):
                return Score.CERTAIN
        return Score.NO

    @classmethod
    def session_folders(cls) -> Iterable[SessionFolder]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()
        return [SessionFolder(agent="Codex", path=home / "sessions")]

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        payloads = [record.get("payload") for record in records]
        return Preview(project=first_folder(payloads), prompt=first_prompt(payloads))

    def feed(self, record: Json, line: int | None) -> None:
        self._listener.feed(record, line)
        kind = record.get("type")
        payload = record.get("payload")
        if type(payload) is not dict:
            if kind in _RECORD_TYPES:
                raise RecordError(f"a {kind} record has no payload")
            return
        if self._parent_copy and self._parent_copy.has_ended_at(record, payload):
            self._parent_copy = None
            self._forget_output()
        if kind == "response_item":
            self._item(payload, line, record.get("timestamp"))
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "token_usage_record":
            self._model = as_name(payload.get("model")) or self._model
            self._count(as_dict(payload.get("usage")), as_name(payload.get("response_id")))
        elif kind == "turn_context":
            self._model = as_name(payload.get("model")) or self._model
            effort = as_name(payload.get("effort"))
            self._settings = {"reasoning.effort": effort} if effort else NO_SETTINGS
        elif kind == "session_meta":
            self._session(payload, line, record.get("timestamp"))
        elif kind == "compacted":
            self._compaction(payload, line)

    def finish(self) -> None:
        if not self._has_counts:
            self._stop_waiting_for_count()

    def _session(self, payload: Json, line: int | None, stamp: object) -> None:
        session_id = as_text(payload.get("id"))
        if self._session_id is None:
            self._session_id = session_id
            given = payload.get("base_instructions")
            instructions = as_text(as_dict(given).get("text") or as_name(given))
            self._history.set_instructions(on_line(self._factory.text("system", instructions), line))
            commit = as_name(as_dict(payload.get("git")).get("commit_hash"))
            self.builder.trace.learn(cwd=as_name(payload.get("cwd")), commit=commit)
        is_fork = payload.get("forked_from_id") or session_id != self._session_id
        if is_fork and self._history.last_turn is None:
            self._parent_copy = ParentCopy(self._session_id, started=as_time(stamp) or 0.0)

    def _item(self, item: Json, line: int | None, stamp: object) -> None:
        kind = as_text(item.get("type"))
        if kind in _ITEMS_NEVER_SENT:
            return
        blocks = on_line(responses.item(self._factory, item).blocks, line)
        is_output = item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")
        if is_output and not self._is_in_output:
            position = len(self._history.blocks)
            self._uncounted.append(_Output(position=position, line=line, asked=self._last_item_stamp, answered=stamp))
        elif item.get("role") == "user" and self._has_counts and any(block.kind == "prompt" for block in blocks):
            self._stop_waiting_for_count()
        self._is_in_output = is_output
        self._last_item_stamp = stamp
        self._history.blocks += blocks

    def _event(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "token_count" and (info := as_dict(event.get("info"))):
            self._budget = as_count(info.get("model_context_window")) or self._budget
            # A count is written again whenever the rate limits change. Then the running total stands still.
            running_total = info.get("total_token_usage")
            if running_total is None or running_total != self._last_running_total:
                self._last_running_total = running_total
                self._count(as_dict(info.get("last_token_usage")), None)
        elif kind == "task_started":
            self._budget = as_count(event.get("model_context_window")) or self._budget
        elif kind == "thread_rolled_back":
            position = self._history.start_of_last_prompts(as_count(event.get("num_turns")) or 0)
            if position is not None:
                self._stop_waiting_for_count()
                self._history.rewind_to(position)

    def _count(self, counts: Json, response_id: str | None) -> None:
        prompt_tokens = as_count(counts.get("input_tokens"))
        if not prompt_tokens:
            return
        self._has_counts = True
        usage = Usage(
            input=prompt_tokens,
            cache_read=as_count(counts.get("cached_input_tokens")),
            cache_write=as_count(counts.get("cache_write_input_tokens")),
            output=as_count(counts.get("output_tokens")),
        )
        if self._parent_copy is None:
            if self._uncounted:
                self._add_turn(self._uncounted[0], usage, response_id)
            elif self._is_new_without_output(usage):
                nothing = _Output(position=len(self._history.blocks), asked=self._last_item_stamp)
                self._add_turn(nothing, usage, response_id)
        self._forget_output()

    def _is_new_without_output(self, usage: Usage) -> bool:
        """A count with no output before it is a call only if it does not repeat the last one."""
        last = self._history.last_turn
        return last is not None and last.usage is not None and last.usage.input != usage.input

    def _stop_waiting_for_count(self) -> None:
        """A call that was cut off has no count and is not a turn, unless the file has no counts at all."""
        if not self._has_counts:
            for output in self._uncounted:
                self._add_turn(output, None, None)
        self._forget_output()

    def _forget_output(self) -> None:
        self._uncounted = []
        self._is_in_output = False

    def _add_turn(self, output: _Output, usage: Usage | None, response_id: str | None) -> None:
        asked = as_time(output.asked)
        answered = as_time(output.answered)
        call = ModelCall(
            line=output.line,
            id=response_id,
            time=asked or answered,
            latency=latency_of(asked, answered),
            model=self._model,
            api="openai-responses",
            settings=self._settings,
            budget=self._budget,
            rebuilt=True,
            said=self._listener.take(before=output.line),
            usage=usage,
        )
        self._history.add_turn(call, end=output.position)

    def _compaction(self, payload: Json, line: int | None) -> None:
        self._stop_waiting_for_count()
        kept = self._kept_by(payload, line)
        if not any(block.kind == "summary" for block in kept):
            summary = as_text(payload.get("message"))
            position = _last_holding(kept, summary)
            if position is None:
                written = self._factory.summary(summary, seal=len(self.builder.trace.turns))
                kept.append(replace(written, line=line))
            else:
                kept[position] = replace(kept[position], kind="summary")
        self._history.compact_to(kept)

    def _kept_by(self, compaction: Json, line: int | None) -> list[Block]:
        items = compaction.get("replacement_history")
        if items is None:
            # Older versions do not list it. They keep what the user and the client said.
            said = (block for block in self._history.blocks if block.role in ("user", "system"))
            return [block for block in said if block.kind != "summary"]
        return [
            replace(block, line=line, message=number)
            for number, item in enumerate(objects(as_list(items)))
            for block in responses.item(self._factory, item).blocks
        ]


def _last_holding(blocks: Sequence[Block], text: str) -> int | None:
    """The position of the last block that has the text in it."""
    if not text:
        return None
    return next((position for position in reversed(range(len(blocks))) if text in blocks[position].text), None)
