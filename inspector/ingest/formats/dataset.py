"""Data sets with one whole conversation a line, replayed turn by turn."""

from collections.abc import Sequence

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.formats.request_log import RequestLogReader, is_request
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name
from inspector.ingest.providers import chat
from inspector.ingest.providers.pieces import located
from inspector.model.blocks import on_line
from inspector.model.calls import ModelCall

# A line with one of these was sent to a model.
_REQUEST_KEYS = {
    "max_tokens",
    "max_completion_tokens",
    "stream",
    "temperature",
    "inferenceConfig",
    "modelId",
    "response",
}
_PROMPT_KEYS = {"messages", "tools", "system"}


class DatasetReader(Reader):
    name = "conversations"
    description = "conversation data sets"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory(builder.split_rules)
        self._conversations = 0

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        """A conversation is also a valid request body, so this outscores a request log.

        The first line that is either decides: further down a log, a request may end in a reply that it has begun.
        """
        for record in records:
            if _is_conversation(record):
                return Score.LIKELY
            if is_request(record):
                break
        return Score.NO

    @classmethod
    def owns(cls, record: Json) -> bool:
        return any(as_dict(message).get("role") == "assistant" for message in as_list(record.get("messages")))

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        return RequestLogReader.preview(records)

    def feed(self, record: Json, line: int | None) -> None:
        messages = record.get("messages")
        if not isinstance(messages, list):
            raise RecordError("not a conversation: it has no list of messages")
        # All of it is parsed first, so that a line with a bad message adds no turn.
        tools = chat.tools(self._factory, record.get("tools"))
        system = chat.parts(self._factory, "system", record.get("system"))
        pieces = [chat.message(self._factory, message) for message in messages]
        self._conversations += 1
        unsent = on_line([*tools.blocks, *system.blocks], line)
        for index, piece in enumerate(pieces):
            blocks = located([piece], line, first=index)
            if messages[index].get("role") == "assistant":
                call = ModelCall(line=line, model=as_name(record.get("model")), reply=blocks)
                self.builder.add_appended(call, f"t{self._conversations}", unsent)
                unsent = []
            unsent += blocks


def _is_conversation(record: Json) -> bool:
    roles = [as_dict(message).get("role") for message in as_list(record.get("messages"))]
    if "assistant" not in roles or record.keys() & _REQUEST_KEYS:
        return False
    has_labels = bool(record.keys() - _PROMPT_KEYS)
    return roles[-1] == "assistant" or (has_labels and "model" not in record)
