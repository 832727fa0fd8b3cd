"""One of opencode's sessions. A sub-agent is a session of its own."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.message_list import HEAD_NOT_IN_FILE, MessageList
from inspector.ingest.formats.opencode import parts as opencode_parts
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, as_number, as_text, as_time
from inspector.model.blocks import missing_head
from inspector.model.calls import NO_SETTINGS, ModelCall, Usage
from inspector.model.turns import Turn

# opencode's own service has prices of its own, and the client knows them. For other providers it only estimates.
_OWN_GATEWAY = "opencode"


class _Pruning(NamedTuple):
    """From this time on, a placeholder is sent for a tool's result."""

    time: float
    key: str
    call_id: str


class _Compaction(Struct, frozen=True, kw_only=True):
    request_id: str
    summary_id: str


class SessionThread:
    """It is given messages in order. One that is given again has been pruned, or has gained a compaction's tail."""

    def __init__(self, builder: Builder, factory: BlockFactory, name: str, session: Json, *, own_file: bool) -> None:
        self._builder = builder
        self._factory = factory
        self._sent = MessageList(builder, name, own_file=own_file)
        self._sent.is_delegated = own_file or bool(session.get("parentID"))
        self._sent.set_head([missing_head(HEAD_NOT_IN_FILE, name)])
        self._began = as_time(as_dict(session.get("time")).get("created")) or 0
        self._keys_of: dict[str, list[str]] = {}
        """For each message in the order of the file, what it put into the list."""
        self._prunings: list[_Pruning] = []
        self._compaction_parts: dict[str, Json] = {}
        self._compaction: _Compaction | None = None
        """It takes effect with the next call, because its tail is written only after its summary."""
        self._last_billed: Turn | None = None
        self._summary_calls: list[Usage] = []

    def feed(self, info: Json, parts: Sequence[Json], line: int | None) -> None:
        message_id = as_name(info.get("id"))
        role = info.get("role")
        if message_id is None or role not in ("user", "assistant"):
            raise RecordError("a message has no id, or no known role")
        self._note_later_edits(message_id, parts)
        if message_id in self._keys_of:
            return
        self._keys_of[message_id] = []
        if opencode_parts.has_unknown_type(parts):
            self._builder.skip(line, "a message has a part of an unknown type, which is left out of the window")
        if role == "user":
            self._sent.put(self._new_key(message_id), opencode_parts.user_blocks(self._factory, parts))
        elif info.get("summary") is True:
            self._summary(message_id, info, parts)
        else:
            self._replies(message_id, info, parts, line)

    def _new_key(self, message_id: str, key: str | None = None) -> str:
        keys = self._keys_of[message_id]
        keys.append(key or f"{message_id} {len(keys)}")
        return keys[-1]

    def _note_later_edits(self, message_id: str, parts: Sequence[Json]) -> None:
        for part in parts:
            if part.get("type") == "compaction":
                self._compaction_parts[message_id] = part
            elif pruned := as_time(as_dict(as_dict(part.get("state")).get("time")).get("compacted")):
                heapq.heappush(
                    self._prunings, _Pruning(pruned, _result_key(message_id, part), as_text(part.get("callID")))
                )

    def _summary(self, message_id: str, info: Json, parts: Sequence[Json]) -> None:
        if opencode_parts.is_sent_again(info, parts):
            blocks = opencode_parts.reply_blocks(self._factory, parts, is_summary=not info.get("error"))
            self._sent.put(self._new_key(message_id), blocks)
        usage = opencode_parts.usage_of(info.get("tokens"))
        if not info.get("error") and (info.get("finish") or usage):
            self._compaction = _Compaction(request_id=as_text(info.get("parentID")), summary_id=message_id)
        if usage and not self._is_copied(info):
            self._summary_calls.append(replace(usage, model=opencode_parts.model_of(info)))
            self._bill_summaries()

    def _bill_summaries(self) -> None:
        if self._summary_calls and self._last_billed:
            self._builder.bill_to(self._last_billed, self._summary_calls)
            self._summary_calls = []

    def _is_copied(self, info: Json) -> bool:
        """A fork starts with copies of messages, which keep their times and their usage."""
        created = as_time(as_dict(info.get("time")).get("created"))
        return created is not None and created < self._began

    def _replies(self, message_id: str, info: Json, parts: Sequence[Json], line: int | None) -> None:
        is_sent_again = opencode_parts.is_sent_again(info, parts)
        steps = opencode_parts.steps(parts)
        for step in steps:
            reply = opencode_parts.reply_blocks(self._factory, step)
            fallback = info.get("tokens") if len(steps) == 1 else None
            usage = opencode_parts.usage_of(opencode_parts.finish_of(step).get("tokens") or fallback)
            if self._is_copied(info):
                self._builder.has_copied_calls = True
            elif usage or info.get("error") or any(part.get("type") == "step-start" for part in step):
                # Anything else is a tool that the person ran, with no call to a model.
                if usage and info.get("providerID") == _OWN_GATEWAY:
                    usage = replace(usage, charged=as_number((opencode_parts.finish_of(step) or info).get("cost")))
                self._add_turn(replace(_call_of(info, step), line=line, usage=usage, reply=reply))
            if is_sent_again:
                self._sent.put(self._new_key(message_id), reply)
                self._put_results(message_id, step)

    def _put_results(self, message_id: str, step: Sequence[Json]) -> None:
        for part in step:
            if part.get("type") == "tool":
                key = self._new_key(message_id, _result_key(message_id, part))
                self._sent.put(key, [opencode_parts.result_block(self._factory, part)])

    def _add_turn(self, call: ModelCall) -> None:
        if self._compaction:
            automatic = self._compaction_parts.get(self._compaction.request_id, {}).get("auto")
            call = replace(call, compacted=True, compacted_by="agent" if automatic else "user")
            self._compact(self._compaction)
            self._compaction = None
        while self._prunings and self._prunings[0].time <= (call.time or 0):
            _, key, call_id = heapq.heappop(self._prunings)
            if key in self._sent:
                self._sent.put(key, [self._factory.result(call_id, [opencode_parts.PRUNED])])
        turn = self._sent.add_turn(replace(call, failed=call.failed and call.usage is None))
        if turn.usage:
            self._last_billed = turn
            self._bill_summaries()

    def _compact(self, compaction: _Compaction) -> None:
        """The kept tail is stored before the summary, and sent after it."""
        ids = list(self._keys_of)
        summary = ids.index(compaction.summary_id)
        request = ids.index(compaction.request_id) if compaction.request_id in ids[:summary] else summary
        tail_id = self._compaction_parts.get(compaction.request_id, {}).get("tail_start_id")
        tail = ids.index(tail_id) if tail_id in ids[:request] else request
        kept = [*ids[request : summary + 1], *ids[tail:request], *ids[summary + 1 :]]
        self._sent.keep(key for message_id in kept for key in self._keys_of[message_id])


def _result_key(message_id: str, part: Json) -> str:
    return f"{message_id} result {as_text(part.get('id'))} {as_text(part.get('callID'))}"


def _call_of(info: Json, step: Sequence[Json]) -> ModelCall:
    times = as_dict(info.get("time"))
    asked = as_time(times.get("created"))
    # A message is complete only when its tools have run, so the last of them to start is nearer to the answer's end.
    tool_starts = [as_time(as_dict(as_dict(part.get("state")).get("time")).get("start")) for part in step]
    answered = max(filter(None, tool_starts), default=as_time(times.get("completed")))
    settings = {"thinking level": as_text(info["variant"])} if info.get("variant") else NO_SETTINGS
    return ModelCall(
        time=asked,
        latency=latency_of(asked, answered),
        model=opencode_parts.model_of(info),
        upstream=as_name(info.get("providerID")),
        settings=settings,
        rebuilt=True,
        failed=bool(info.get("error")),
    )
