"""A request as it was sent, taken apart so that a new one can use whatever of it is unchanged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_dict, as_list, as_text
from inspector.ingest.providers.dialects import ANTHROPIC, CHAT, Dialect
from inspector.model.blocks import Block

Api = Literal["openai", "anthropic"]
DIALECTS: dict[Api, Dialect] = {"openai": CHAT, "anthropic": ANTHROPIC}

Speaker = Literal["system", "user", "assistant"]
Wording = tuple[tuple[str, str | None, str], ...]


def wording_of(blocks: Iterable[Block]) -> Wording:
    """Who said what, and for which call. It is the same however a text was split into blocks."""
    grouped = groupby(blocks, key=lambda block: (block.role, block.call_id))
    return tuple((role, call_id, "".join(map(_words, group))) for (role, call_id), group in grouped)


def _words(block: Block) -> str:
    """Encrypted thinking has none, and still differs from its absence."""
    return block.text or (str(block.key) if block.opaque else "")


class SentRequest:
    """Raises `RecordError` for a body that cannot be read."""

    def __init__(self, body: Json, api: Api) -> None:
        self.body = body
        self._api = api
        self._messages: list[Json] = as_list(body.get("messages"))
        request = DIALECTS[api].request(BlockFactory(), body)
        self._blocks_by_message = [piece.blocks for piece in request.messages]
        self._head = [block for piece in request.head for block in piece.blocks]
        self.wording = wording_of(request.blocks)

    @property
    def system_wording(self) -> Wording:
        """Of the system text that is sent apart from the messages."""
        return wording_of(block for block in self._head if block.kind != "tool")

    @property
    def tools_wording(self) -> Wording:
        return wording_of(block for block in self._head if block.kind == "tool")

    def speeches(self) -> dict[Wording, list[list[Json]]]:
        """The unbroken runs of one speaker's messages. Several may have the same wording."""
        found: dict[Wording, list[list[Json]]] = {}
        speakers = _speakers(self._messages)
        for _, group in groupby(range(len(speakers)), key=speakers.__getitem__):
            indexes = list(group)
            messages = [self._messages[index] for index in indexes]
            if not any(map(_is_older_form, messages)):
                blocks = [block for index in indexes for block in self._blocks_by_message[index]]
                found.setdefault(wording_of(blocks), []).append(messages)
        return found

    def parts(self) -> dict[int, Json]:
        """By content key, all that is more than its text: tools, calls, results, images, signed thinking."""
        tools = as_list(self.body.get("tools"))
        found = {block.key: tools[block.part] for block in self._head if block.kind == "tool" and tools}
        for message, blocks in zip(self._messages, self._blocks_by_message, strict=True):
            for block in blocks:
                if part := self._part(message, block):
                    found[block.key] = part
        # A marker counts towards a limit, so none is copied into a message that is made anew.
        return {key: _without_marker(part) for key, part in found.items()}

    def _part(self, message: Json, block: Block) -> Json | None:
        if _is_older_form(message):
            return None
        if self._api == "openai":
            if block.kind == "result" and message.get("role") == "tool":
                return message
            if block.kind == "call":
                calls = as_list(message.get("tool_calls"))
                return next((call for call in calls if call.get("id") == block.call_id), None)
            if block.kind == "thinking":
                return {name: message[name] for name in ("reasoning_content", "reasoning") if name in message}
        content = as_list(message.get("content"))
        part = as_dict(content[block.part]) if content else {}
        if part.get("type") in (None, "text", "compaction"):
            return None
        is_unsigned = part["type"] == "thinking" and not part.get("signature")
        return None if is_unsigned else part


def _speakers(messages: Sequence[Json]) -> list[Speaker]:
    """Tool results and late system text are on the user's side."""
    speakers: list[Speaker] = []
    for message in messages:
        role = as_text(message.get("role"))
        is_at_start = not speakers or speakers[-1] == "system"
        if role in ("system", "developer") and is_at_start:
            speakers.append("system")
        else:
            speakers.append("assistant" if role == "assistant" else "user")
    return speakers


def _is_older_form(message: Json) -> bool:
    """OpenAI's function calls without ids cannot be mixed with the calls that are made here."""
    return message.get("role") == "function" or bool(message.get("function_call"))


def _without_marker(part: Json) -> Json:
    return {name: value for name, value in part.items() if name != "cache_control"}
