"""The parts of prompts that a server holds, so that later requests can name them instead of sending them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, located
from inspector.model.blocks import Block, missing_history


class _Link:
    """What one call added to a conversation: its messages, and then `closing`, which knows its own lines."""

    def __init__(
        self,
        *,
        before: _Link | None = None,
        messages: Sequence[Piece] = (),
        line: int | None = None,
        closing: Sequence[Block],
    ) -> None:
        self.before = before
        self._messages = messages
        self._line = line
        self._closing = closing

    @cached_property
    def blocks(self) -> list[Block]:
        """Made only on demand, because many clients store every call and never continue one."""
        return [*located(self._messages, self._line), *self._closing]


class ServerStore:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def held_for(self, request: Request) -> list[Block]:
        """The blocks that the request continues, each leading back to the record that sent or answered it."""
        newest_first = list(_chain(self._continued(request)))
        return [block for link in reversed(newest_first) for block in link.blocks]

    def keep_call(self, request: Request, response_id: str | None, reply: Sequence[Block], line: int | None) -> None:
        name = request.stored_as or response_id
        if not request.stored or not name:
            return
        if any(block.kind == "summary" and block.opaque for block in reply):
            # The reply to a request for compaction stands for all that came before.
            self._links[name] = _Link(closing=reply)
        else:
            before = self._continued(request)
            self._links[name] = _Link(before=before, messages=request.messages, line=line, closing=reply)

    def keep_cache(self, request: Request, name: str, line: int | None) -> None:
        """What a user puts in a cache is material to be asked about, and not yet the question."""
        blocks = request.prompt(line).located_blocks()
        material = [
            replace(block, lane="retrieval", kind="text") if block.kind == "prompt" else block for block in blocks
        ]
        self._links[name] = _Link(closing=material)

    def _continued(self, request: Request) -> _Link | None:
        if not request.continues:
            return None
        if link := self._links.get(request.continues):
            return link
        return _Link(closing=[missing_history("earlier turns, held by the server", request.continues)])


def _chain(link: _Link | None) -> Iterator[_Link]:
    while link:
        yield link
        link = link.before
