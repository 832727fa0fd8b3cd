"""The parts of prompts that a server holds, so that later requests can name them instead of sending them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, located
from inspector.model.blocks import Block, missing_history


class Link:
    """What one call added to a conversation: its messages, and then `closing`, which knows its own lines."""

    def __init__(
        self,
        *,
        before: Link | None = None,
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
        self._links: dict[str, Link] = {}

    def keep_call(
        self, request: Request, response_id: str | None, reply: Sequence[Block], line: int | None
    ) -> Link | None:
        """Returns the new link, if it holds the request's own messages and then the reply."""
        name = request.stored_as or response_id
        if not request.stored or not name:
            return None
        if any(block.kind == "summary" and block.opaque for block in reply):
            # The reply to a request for compaction stands for all that came before.
            self._links[name] = Link(closing=reply)
            return None
        link = Link(before=self.continued(request), messages=request.messages, line=line, closing=reply)
        self._links[name] = link
        return link

    def keep_cache(self, request: Request, name: str, line: int | None) -> None:
        """What a user puts in a cache is material to be asked about, and not yet the question."""
        blocks = request.prompt(line).located_blocks()
        material = [
            replace(block, lane="retrieval", kind="text") if block.kind == "prompt" else block for block in blocks
        ]
        self._links[name] = Link(closing=material)

    def continued(self, request: Request) -> Link | None:
        if not request.continues:
            return None
        if link := self._links.get(request.continues):
            return link
        link = Link(closing=[missing_history("earlier turns, held by the server", request.continues)])
        self._links[request.continues] = link
        return link


def held_in(link: Link | None) -> list[Block]:
    """The blocks up to and in this link, each leading back to the record that sent or answered it."""
    newest_first = list(_chain(link))
    return [block for each in reversed(newest_first) for block in each.blocks]


def _chain(link: Link | None) -> Iterator[Link]:
    while link:
        yield link
        link = link.before
