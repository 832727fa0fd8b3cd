"""Data sets with one whole conversation a line, replayed turn by turn."""

from inspector.formats.reader import Reader
from inspector.formats.values import Json, RecordError, as_dict, as_list, as_name
from inspector.formats.wire import chat
from inspector.formats.wire.content import Content
from inspector.model.blocks import Block
from inspector.model.builder import Builder
from inspector.model.trace import Turn

_REQUEST_KEYS = {
    "max_tokens",
    "max_completion_tokens",
    "stream",
    "temperature",
    "inferenceConfig",
    "modelId",
    "response",
}


class DatasetReader(Reader):
    name = "conversations"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._content = Content()
        self._count = 0

    @staticmethod
    def claims(record: Json) -> bool:
        roles = [as_dict(message).get("role") for message in as_list(record.get("messages"))]
        if "assistant" not in roles or record.keys() & _REQUEST_KEYS:
            return False
        return roles[-1] == "assistant" or (
            "model" not in record and bool(record.keys() - {"messages", "tools", "system"})
        )

    def feed(self, record: Json, line: int | None) -> None:
        if not isinstance(record.get("messages"), list):
            raise RecordError("not a conversation: it has no list of messages")
        content = self._content
        given = [{"role": "system", "content": record.get("system")}, *record["messages"]]
        messages = [(message.get("role"), chat.message(content, message).blocks) for message in given]
        new: list[Block] = list(chat.tools(content, record.get("tools")).blocks)
        self._count += 1
        for role, blocks in messages:
            if role == "assistant":
                turn = Turn(line, model=as_name(record.get("model")), reply=blocks)
                self.builder.add(turn, f"t{self._count}", new, appended=True)
                new = []
            new += blocks
