"""Reading a rollout record by record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.codex.counts import CallMatcher, Count, Output
from inspector.ingest.formats.codex.earlier_files import inherited_records, same_rollout
from inspector.ingest.formats.codex.fork import HeadlessCopy, ParentCopy
from inspector.ingest.formats.codex.history import History
from inspector.ingest.formats.codex.listed_tools import listed_tools
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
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
    first_object,
    objects,
)
from inspector.ingest.providers import responses
from inspector.ingest.providers.exchange import unless_standard
from inspector.ingest.said.codex import CodexListener
from inspector.model.blocks import Block, missing_history, on_line
from inspector.model.calls import NO_SETTINGS, ModelCall, Usage

_RECORD_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ITEMS_NEVER_SENT = ("ghost_snapshot", "other")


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
        self._calls = CallMatcher(self._add_turn)
        self._parent_copy: ParentCopy | HeadlessCopy | None = None
        """Set while the records are copies of a parent session's."""
        self._is_inheriting = False
        """The records are those of an earlier file."""
        self._is_first_record = True
        self._may_have_lost_header = False

        # What holds until a record changes it.
        self._model: str | None = None
        self._settings: Mapping[str, str] = NO_SETTINGS
        self._tier: str | None = None
        self._budget: int | None = None

        self._last_item_stamp: object = None
        self._last_running_total: object = None

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        for record in records:
            if record.get("type") in _RECORD_TYPES and isinstance(record.get("payload"), dict):
                return Score.CERTAIN
        return Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        payloads = [record.get("payload") for record in records]
        is_sub_agent = "subagent" in as_dict(first_object(payloads).get("source"))
        return Preview(project=first_folder(payloads), prompt=first_prompt(payloads), is_sub_agent=is_sub_agent)

    def feed(self, record: Json, line: int | None) -> None:
        self._listener.feed(record, line)
        kind = record.get("type")
        payload = record.get("payload")
        if type(payload) is not dict:
            if kind in _RECORD_TYPES:
                raise RecordError(f"a {kind} record has no payload")
            return
        if self._is_first_record or self._may_have_lost_header:
            self._look_for_lost_header(record, payload, line)
        if self._parent_copy and self._parent_copy.has_ended_at(record, payload):
            self._calls.stop_waiting()
            self._parent_copy = None
        self._take(record, payload, line)

    def _look_for_lost_header(self, record: Json, payload: Json, line: int | None) -> None:
        if self._is_first_record:
            self._is_first_record = False
            self._may_have_lost_header = line != 1 or record.get("type") != "session_meta"
        if self._history.last_turn or self._parent_copy:
            self._may_have_lost_header = False
        elif self._may_have_lost_header and HeadlessCopy.starts_at(record, payload):
            self._may_have_lost_header = False
            self._parent_copy = HeadlessCopy(record)

    def _take(self, record: Json, payload: Json, line: int | None) -> None:
        kind = record.get("type")
        if kind == "response_item":
            self._item(payload, line, record.get("timestamp"))
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "token_usage_record":
            self._model = as_name(payload.get("model")) or self._model
            self._count(as_dict(payload.get("usage")), as_name(payload.get("response_id")))
        elif kind == "turn_context":
            self._turn_context(payload)
        elif kind == "session_meta":
            self._session(payload, line, record.get("timestamp"))
        elif kind == "compacted":
            self._compaction(payload, line)
        elif "role" in payload and "content" in payload:
            raise RecordError("a record of an unknown type holds a message")

    def moved_to(self, path: Path) -> Path | None:
        return same_rollout(path)

    def finish(self) -> None:
        self._calls.finish()

    def _turn_context(self, context: Json) -> None:
        self._calls.see_request()
        self._model = as_name(context.get("model")) or self._model
        effort = as_name(context.get("effort"))
        self._settings = {"reasoning.effort": effort} if effort else NO_SETTINGS
        if "service_tier" in context:
            self._tier = unless_standard(context["service_tier"])

    def _session(self, payload: Json, line: int | None, stamp: object) -> None:
        session_id = as_text(payload.get("id"))
        if self._session_id is None:
            self._session_id = session_id
            given = payload.get("base_instructions")
            instructions = as_text(as_dict(given).get("text") or as_name(given))
            self._history.set_instructions(on_line(self._factory.text("system", instructions), line))
            commit = as_name(as_dict(payload.get("git")).get("commit_hash"))
            self.builder.trace.learn(cwd=as_name(payload.get("cwd")), commit=commit)
            self.builder.trace.learn_head("main", listed_tools(payload))
            if base := as_dict(payload.get("history_base")):
                self._inherit(base, line)
                return
        is_fork = payload.get("forked_from_id") or session_id != self._session_id
        is_known_copy = isinstance(self._parent_copy, HeadlessCopy) or self._is_inheriting
        if is_fork and self._history.last_turn is None and not is_known_copy:
            self._parent_copy = ParentCopy(self._session_id, started=as_time(stamp) or 0.0)

    def _inherit(self, base: Json, line: int | None) -> None:
        """The blocks all lead back to the header's line, which is what brings them into this file."""
        self._may_have_lost_header = False
        self._parent_copy = None
        self._is_inheriting = True
        try:
            for record in inherited_records(self.builder.path, base):
                self._listener.feed(record, line)
                self._take(record, as_dict(record.get("payload")), line)
        except RecordError:
            self._history.blocks.append(missing_history("earlier history (in another file)", owner=self.name))
            raise
        finally:
            self._calls.stop_waiting()
            self._is_inheriting = False

    def _item(self, item: Json, line: int | None, stamp: object) -> None:
        kind = as_text(item.get("type"))
        if kind in _ITEMS_NEVER_SENT:
            return
        blocks = on_line(responses.item(self._factory, item).blocks, line)
        is_output = item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")
        position = len(self._history.blocks)
        self._history.blocks += blocks
        if is_output:
            self._calls.see_output(Output(position=position, line=line, asked=self._last_item_stamp, answered=stamp))
            if self._calls.is_output_counted:
                self._history.complete_last_reply()
        else:
            is_prompt = item.get("role") == "user" and any(block.kind == "prompt" for block in blocks)
            self._calls.see_input(is_prompt=is_prompt)
        self._last_item_stamp = stamp

    def _event(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "token_count" and (info := as_dict(event.get("info"))):
            self._budget = as_count(info.get("model_context_window")) or self._budget
            # A count is written again whenever the rate limits change. Then the running total stands still.
            running_total = info.get("total_token_usage")
            if running_total is None or running_total != self._last_running_total:
                self._last_running_total = running_total
                self._count(as_dict(info.get("last_token_usage")), None)
        elif kind == "thread_settings_applied":
            self._tier = unless_standard(as_dict(event.get("thread_settings")).get("service_tier"))
        elif kind == "task_started":
            self._calls.see_task()
            self._budget = as_count(event.get("model_context_window")) or self._budget
        elif kind == "thread_rolled_back":
            position = self._history.start_of_last_prompts(as_count(event.get("num_turns")) or 0)
            if position is not None:
                self._calls.stop_waiting()
                self._history.rewind_to(position)

    def _count(self, counts: Json, response_id: str | None) -> None:
        prompt_tokens = as_count(counts.get("input_tokens"))
        if prompt_tokens is None and "input_tokens" in counts:
            self._calls.stop_waiting()
            raise RecordError("a token count is not a number")
        if not prompt_tokens:
            return
        usage = Usage(
            input=prompt_tokens,
            cache_read=as_count(counts.get("cached_input_tokens")),
            cache_write=as_count(counts.get("cache_write_input_tokens")),
            output=as_count(counts.get("output_tokens")),
            tier=self._tier,
        )
        no_output = Output(position=len(self._history.blocks), asked=self._last_item_stamp)
        self._calls.see_count(Count(usage=usage, response_id=response_id), no_output)

    def _add_turn(self, output: Output, count: Count | None) -> None:
        if self._parent_copy or self._is_inheriting:
            self.builder.has_copied_calls = True
            return
        asked = as_time(output.asked)
        answered = as_time(output.answered)
        call = ModelCall(
            line=output.line,
            id=count.response_id if count else None,
            time=asked or answered,
            latency=latency_of(asked, answered),
            model=self._model,
            api="openai-responses",
            settings=self._settings,
            budget=self._budget,
            rebuilt=True,
            said=self._listener.take(before=output.line),
            usage=count.usage if count else None,
        )
        self._history.add_turn(call, end=output.position)

    def _compaction(self, payload: Json, line: int | None) -> None:
        self._calls.stop_waiting()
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
