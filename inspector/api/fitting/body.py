"""A request body, parsed into slots: blocks that know their place in it, and what is left of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import orjson
from msgspec import Struct
from xxhash import xxh3_128_intdigest

from inspector.api.fitting.checks import checked_messages, dialect_for, plain_copy
from inspector.api.fitting.memo import Memo
from inspector.api.fitting.pasted import Stretch, stretches
from inspector.errors import InspectorError
from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, RecordError, as_name, as_text
from inspector.ingest.providers.dialects import ANTHROPIC, RESPONSES
from inspector.ingest.providers.exchange import Request
from inspector.model.blocks import Block
from inspector.model.tokens import FRAMING, Tokenizer, count
from inspector.model.turns import How

if TYPE_CHECKING:
    from tiktoken import Encoding

Section = Literal["tools", "system", "messages"]

SYSTEM_KEYS = {ANTHROPIC.name: "system", RESPONSES.name: "instructions"}

_Sized = tuple[Stretch, int]
# Each request repeats the last one's messages and head, and parsing and counting them is most of the work.
_known_messages: Memo[list[_Sized]] = Memo()
_known_sizes: Memo[int] = Memo()
# Seconds. An estimate may let a request overflow, so a vocabulary is worth a longer wait here than in a report.
_VOCABULARY_WAIT = 20.0


class Slot(Struct, kw_only=True, eq=False):
    block: Block
    section: Section
    message: int
    """Its index in the list of messages, or 0 in another section."""
    whole_size: int
    size: int
    """What is left of it. 0 once it is gone."""
    joint: int = 0
    words: tuple[int, int] | None = None
    """For a pasted chunk, these two are its `Stretch`'s."""
    new_text: str | None = None
    moved: bool = False
    """Its place has gone to another chunk, whose text it now has."""
    how: How | None = None
    reason: str = ""

    @property
    def text(self) -> str:
        return self.block.text if self.new_text is None else self.new_text

    def evict(self, how: How, reason: str) -> None:
        self.size = 0
        self.how = how
        self.reason = reason


class Body:
    """Raises `InspectorError` for anything but an OpenAI Chat, Responses or Anthropic request."""

    def __init__(self, request: Mapping[str, Any], tokenizer: str | None) -> None:
        self.request = request
        self.plain = plain_copy(request)
        """The prompt's fields, with an SDK's objects turned into JSON. It is ours to change."""
        self.dialect = dialect_for(self.plain)
        self.messages_key = "input" if self.dialect is RESPONSES else "messages"
        self.messages = checked_messages(self.plain.get(self.messages_key, []), self.dialect)
        self._model = as_name(self.plain.get("model"))
        self._encoding = _encoding(tokenizer, self._model)
        self._method = (self.dialect.name, self._model, tokenizer)
        """What parsing and counting depend on. The encoding is left out, so that a late vocabulary moves no cut."""
        self.factory = BlockFactory()
        head = self._parsed(self.plain | {self.messages_key: []}).head
        self.tools = _slots(self._sized(head[0].blocks), "tools")
        self.system = _slots(self._sized(head[-1].blocks), "system") if self.dialect.name in SYSTEM_KEYS else []
        self.by_message = [_slots(sized, "messages", index) for index, sized in enumerate(self._sized_messages())]
        self.slots = [*self.tools, *self.system, *(slot for slots in self.by_message for slot in slots)]

    def size_of(self, block: Block) -> int:
        key = (self._method, block.content.key, block.content.unseen)
        size = _known_sizes.get(key)
        if size is None:
            size = count(block, self._encoding, self._model) + FRAMING
            _known_sizes.put(key, size)
        return size

    def result_holder(self, slot: Slot) -> tuple[Json, str]:
        """The object in `messages` that has a tool result's content, and the content's key."""
        message = self.messages[slot.message]
        if message.get("role") == "user":
            return message["content"][slot.block.part], "content"
        return message, "output" if self.dialect is RESPONSES else "content"

    def _parsed(self, request: Json) -> Request:
        try:
            return self.dialect.request(self.factory, request)
        except RecordError as error:
            raise InspectorError(f"cannot fit this request: {error}") from None

    def _sized_messages(self) -> list[list[_Sized]]:
        """Only those that no earlier request had are parsed."""
        written = list(map(orjson.dumps, self.messages))
        keys = [(self._method, digest) for digest in map(xxh3_128_intdigest, written)]
        found = {key: sized for key in keys if (sized := _known_messages.get(key))}
        new = [index for index, key in enumerate(keys) if key not in found]
        pieces = self._parsed({self.messages_key: [self.messages[index] for index in new]}).messages
        for index, piece in zip(new, pieces, strict=True):
            found[keys[index]] = self._sized(piece.blocks or [self._empty_block(index)])
            _known_messages.put(keys[index], found[keys[index]], len(written[index]))
        return [found[key] for key in keys]

    def _sized(self, blocks: Sequence[Block]) -> list[_Sized]:
        sized = []
        for whole, pieces in groupby(blocks, key=attrgetter("whole")):
            for stretch in stretches(whole, list(pieces)) if whole else map(Stretch, pieces):
                sized.append((stretch, self.size_of(stretch.block)))
        return sized

    def _empty_block(self, index: int) -> Block:
        role = as_text(self.messages[index].get("role"))
        if role in ("user", "assistant"):
            return self.factory.block("", lane="history", kind="note", role=role)
        return self.factory.block("", lane="system", kind="text", role="system")


def _slots(sized: list[_Sized], section: Section, message: int = 0) -> list[Slot]:
    return [
        Slot(block=block, section=section, message=message, whole_size=size, size=size, joint=joint, words=words)
        for (block, joint, words), size in sized
    ]


@cache
def _tokenizer(pinned: str | None) -> Tokenizer:
    return Tokenizer(pinned, wait=_VOCABULARY_WAIT)


def _encoding(pinned: str | None, model: str | None) -> Encoding | None:
    """Only the first call waits for a vocabulary. One that comes later counts the texts that are new from then on."""
    if _tokenizer(pinned).arrived_late:
        _tokenizer.cache_clear()
    return _tokenizer(pinned).for_model(model)
