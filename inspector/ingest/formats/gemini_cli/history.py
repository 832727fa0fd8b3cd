"""One conversation's list of messages, and the calls that were made from it."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.gemini_cli import messages
from inspector.ingest.formats.gemini_cli.messages import Message
from inspector.ingest.formats.message_list import HEAD_NOT_IN_FILE, MessageList
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.json_values import Json, RecordError, as_list, as_name, as_text, as_time, objects
from inspector.model.agents import GEMINI_CLI
from inspector.model.blocks import Block, missing_head, on_line
from inspector.model.calls import ModelCall
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

_FOR_THE_SCREEN = ("info", "warning", "error")
_COMPRESSED = lazy_pattern(r"|Context compressed from .*")


class History:
    def __init__(self, builder: Builder, thread: str, *, own_file: bool) -> None:
        self.sent = MessageList(builder, thread, own_file=own_file)
        self.sent.set_head([missing_head(HEAD_NOT_IN_FILE, thread)])
        self._builder = builder
        self._factory = BlockFactory()
        self._messages: dict[str, Message] = {}
        """All that there have been, also those that have left the list."""
        self._made_call: dict[str, str] = {}
        """By the id of a tool call, that of its message."""
        self._turns: dict[str, Turn] = {}
        self._previous: tuple[str, Message] | None = None
        self._without_usage: tuple[str, ModelCall] | None = None
        """A reply that is not yet in the list, because its usage may come with its next record."""
        self._last_time: float | None = None
        self._was_compacted = False
        self._was_rewound = False
        self._was_restarted = False

    def take(self, record: Json, line: int | None) -> None:
        """A message, or a newer version of one."""
        message_id = as_name(record.get("id"))
        kind = record.get("type")
        if message_id is None or kind not in ("user", "gemini", *_FOR_THE_SCREEN):
            raise RecordError("a message has no id, or no known type")
        if self._without_usage and self._without_usage[0] != message_id:
            self.settle()
        if kind == "info" and _COMPRESSED.fullmatch(as_text(record.get("content"))):
            self._was_restarted = False  # Older versions record no more of a compaction than that restart and this.
        if kind in _FOR_THE_SCREEN or messages.is_command(record):
            self.sent.put(message_id, ())  # A rewind may name it.
            return
        parts = messages.parts_of(record.get("content"))
        tool_calls = objects(record.get("toolCalls"), "a message's tool calls")
        if message := self._messages.get(message_id):
            message.parts = parts
            message.tool_calls = tool_calls
        else:
            message = Message(is_reply=kind == "gemini", line=line, parts=parts, tool_calls=tool_calls)
            self._begin(message_id, message, record)
        self._note_times(record, tool_calls)
        if self._without_usage is None:
            self._put(message_id, message)
        elif usage := messages.usage_of(record):
            self._without_usage = message_id, replace(self._without_usage[1], usage=usage)
            self.settle()

    def _begin(self, message_id: str, message: Message, record: Json) -> None:
        self._messages[message_id] = message
        previous = self._previous
        self._previous = message_id, message
        if not message.is_reply:
            if not self._builder.trace.facts.cwd:
                self._builder.trace.learn(cwd=messages.folder_in(message.text))
        elif _is_a_call(record, previous[1] if previous else None):
            answered = as_time(record.get("timestamp"))
            model = as_name(record.get("model"))
            call = ModelCall(
                line=message.line,
                time=min(filter(None, (self._last_time, answered)), default=None),
                latency=latency_of(self._last_time, answered),
                model=model,
                budget=GEMINI_CLI.usual_window if model and model.startswith("gemini") else None,
                rebuilt=True,
            )
            self._without_usage = message_id, call
        elif previous and not previous[1].is_reply and message.text == messages.SUMMARY_TAKEN:
            previous[1].is_summary = True
            self._was_compacted = True
            self._put(*previous)

    def _note_times(self, record: Json, tool_calls: Sequence[Json]) -> None:
        """The next call starts after the last of these."""
        times = [as_time(each.get("timestamp")) for each in (record, *tool_calls)]
        self._last_time = max(filter(None, [self._last_time, *times]), default=None)

    def settle(self) -> None:
        """Add the turn of the reply that was waiting for its usage."""
        if self._without_usage is None:
            return
        message_id, call = self._without_usage
        self._without_usage = None
        call = replace(
            call,
            compacted=self._was_compacted and bool(self._turns),
            rewound=self._was_rewound and not self._was_compacted and bool(self._turns),
            # The client also starts anew to compact.
            signals=("resumed",) if self._was_restarted and not self._was_compacted else (),
            reply=self._reply(self._messages[message_id]),
        )
        self._turns[message_id] = self.sent.add_turn(call)
        self._was_compacted = self._was_rewound = self._was_restarted = False
        self._put(message_id, self._messages[message_id])

    def _reply(self, message: Message) -> list[Block]:
        return on_line(messages.reply_blocks(self._factory, message), message.line)

    def _put(self, message_id: str, message: Message) -> None:
        if not message.is_reply:
            self._note_answers(message)
            self.sent.put(message_id, on_line(messages.user_blocks(self._factory, message), message.line))
            return
        reply = self._reply(message)
        if (turn := self._turns.get(message_id)) and len(reply) > len(turn.reply):
            self._builder.complete_reply(turn, reply, None)
        self._made_call |= {as_text(call.get("id")): message_id for call in message.tool_calls}
        results = on_line(messages.own_result_blocks(self._factory, message), message.line)
        self.sent.put(message_id, [*reply, *results])

    def _note_answers(self, message: Message) -> None:
        """Where a result is in the file twice, this is the copy that is sent."""
        askers = set()
        for call_id in filter(None, map(messages.answered_id, message.parts)):
            if asker := self._made_call.get(call_id):
                self._messages[asker].answered.add(call_id)
                askers.add(asker)
        for asker in askers:
            if asker in self.sent:
                self._put(asker, self._messages[asker])

    def restart(self) -> None:
        self.settle()
        self._was_restarted = True

    def patch(self, patch: Json) -> None:
        self.settle()
        for change in (patch, *objects(patch.get("updates"), "a patch's updates")):
            self._update(change)
        if removed := set(map(as_text, as_list(patch.get("removeIds")))):
            self.sent.keep(each for each in self._order() if each not in removed)
        if ordered := dict.fromkeys(map(as_text, as_list(patch.get("orderIds")))):
            self.sent.keep([*(each for each in self._order() if each not in ordered), *ordered])

    def _update(self, change: Json) -> None:
        message_id = as_text(change.get("id"))
        message = self._messages.get(message_id)
        if message is None or message_id not in self.sent:
            return
        if change.get("content") is not None:
            message.parts = messages.parts_of(change["content"])
        changed_calls = {as_text(call.get("id")): call for call in objects(change.get("toolCalls"), "a patch's calls")}
        message.tool_calls = [call | changed_calls.get(as_text(call.get("id")), {}) for call in message.tool_calls]
        self._put(message_id, message)

    def _order(self) -> list[str]:
        self.settle()
        return self.sent.order()

    def rewind_to(self, message_id: str) -> None:
        """That message leaves too. If it is not in the list, all do."""
        order = self._order()
        self.sent.keep(order[: order.index(message_id)] if message_id in order else ())
        self._was_rewound = True

    def replace_all(self, records: Sequence[Json], line: int | None) -> None:
        ids = [as_text(record.get("id")) for record in records]
        said = [message_id for message_id in self._order() if message_id in self._messages]
        if 0 < len(ids) < len(said) and ids == said[: len(ids)]:
            self._was_rewound = True
        self.sent.keep(ids)
        self.take_all(records, line)
        self.settle()
        self.sent.keep(ids)

    def take_all(self, records: Sequence[Json], line: int | None) -> None:
        for record in records:
            try:
                self.take(record, line)
            except RecordError as error:
                self._builder.skip(line, str(error))


def _is_a_call(record: Json, previous: Message | None) -> bool:
    """What the client makes up or copies has no model. It may also record a reply's tool calls apart from its text."""
    if messages.usage_of(record):
        return True
    is_rest_of_a_reply = previous is not None and previous.is_reply and not previous.tool_calls
    return bool(record.get("model")) and not is_rest_of_a_reply
