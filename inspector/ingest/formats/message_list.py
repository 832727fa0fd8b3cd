"""The list of messages that a client would send next, for the clients whose files record edits to that list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from inspector.ingest.builder import Builder
from inspector.model.blocks import Block
from inspector.model.calls import ModelCall
from inspector.model.turns import Turn

HEAD_NOT_IN_FILE = "system prompt and tools (not in the file)"


class MessageList:
    """While messages are only appended, a turn costs only what is new."""

    def __init__(self, builder: Builder, thread: str, *, own_file: bool) -> None:
        self.is_delegated = own_file
        """Its prompts are another agent's, and not the person's."""
        self._builder = builder
        self._thread = thread
        self._own_file = own_file
        self._head: Sequence[Block] = ()
        self._messages: dict[str, Sequence[Block]] = {}
        self._unsent: dict[str, Sequence[Block]] = {}
        """The messages that have been appended since the last turn."""
        self._is_rearranged = True

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def order(self) -> list[str]:
        return list(self._messages)

    def set_head(self, blocks: Sequence[Block]) -> None:
        self._is_rearranged |= _differ(self._head, blocks)
        self._head = blocks

    def put(self, key: str, blocks: Sequence[Block]) -> None:
        """A known key keeps its place, and a new one goes to the end."""
        if key in self._unsent or key not in self._messages:
            self._unsent[key] = blocks
        elif _differ(self._messages[key], blocks):
            self._is_rearranged = True
        self._messages[key] = blocks

    def keep(self, keys: Iterable[str]) -> None:
        """Only these stay, in this order."""
        kept = {key: self._messages[key] for key in keys if key in self._messages}
        self._is_rearranged |= list(kept) != self.order()
        self._messages = kept
        self._unsent = {key: blocks for key, blocks in self._unsent.items() if key in kept}

    def add_turn(self, call: ModelCall) -> Turn:
        """A call that was sent the list as it is now."""
        self._builder.open_thread(self._thread, own_file=self._own_file)
        if self.is_delegated:
            call = replace(call, said=())
        if self._is_rearranged:
            turn = self._builder.add_whole(call, self._thread, [*self._head, *_joined(self._messages)])
        else:
            turn = self._builder.add_appended(call, self._thread, _joined(self._unsent))
        self._is_rearranged = False
        self._unsent = {}
        return turn


def _joined(messages: dict[str, Sequence[Block]]) -> list[Block]:
    return [block for blocks in messages.values() for block in blocks]


def _differ(old: Sequence[Block], new: Sequence[Block]) -> bool:
    return [block.key for block in old] != [block.key for block in new]
