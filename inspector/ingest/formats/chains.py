"""Adding a call that names the one before it, at the cost of what it sent and not of all that the server holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.builder import Builder
from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, Prompt
from inspector.ingest.providers.server_store import Link
from inspector.ingest.threads import ThreadFinder
from inspector.model.calls import CacheBreakpoint, ModelCall
from inspector.model.turns import Turn


class _End(Struct, frozen=True, kw_only=True):
    """A thread's newest call, which the server holds with its reply."""

    turn: Turn
    head: Sequence[Piece]


class Chains:
    def __init__(self, builder: Builder, threads: ThreadFinder, *, shows_breakpoints: bool = True) -> None:
        self._builder = builder
        self._threads = threads
        self._shows_breakpoints = shows_breakpoints
        self._ends: dict[Link, _End] = {}
        self._link_by_thread: dict[str, Link] = {}

    def note(self, turn: Turn, request: Request, link: Link | None) -> None:
        """For every turn. `link` is given if the server holds just this turn's messages and reply under it."""
        thread = turn.thread.name
        if thread in self._link_by_thread:
            self._ends.pop(self._link_by_thread.pop(thread), None)
        if link:
            self._ends[link] = _End(turn=turn, head=request.head)
            self._link_by_thread[thread] = link

    def add(self, link: Link | None, request: Request, call: ModelCall, ids: Mapping[str, str | None]) -> Turn | None:
        """None, with nothing changed, unless the call simply goes on from its thread's newest."""
        end = self._ends.get(link) if link else None
        if end is None:
            return None
        prompt = request.prompt(call.line, held=end.turn.reply)
        head_end = _length(request.head)
        added = [prompt.locate(at, block) for at, block in enumerate(prompt.blocks[head_end:], head_end)]
        if not added or any(block.kind == "summary" for block in added):
            return None
        old_head_end = _length(end.head)
        head = None
        if request.head != end.head:
            head = [prompt.locate(at, block) for at, block in enumerate(prompt.blocks[:head_end])]
        thread = end.turn.thread.name
        if not self._threads.place_appended(thread, added, call, ids, head=head):
            return None
        if self._shows_breakpoints:
            earlier = end.turn.window.length - old_head_end
            call = replace(call, breakpoints=_breakpoints(prompt, head_end, earlier))
        if head is None:
            return self._builder.add_appended(call, thread, added)
        return self._builder.add_under_new_head(call, thread, added, head=head, replaced=old_head_end)


def _length(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.blocks) for piece in pieces)


def _breakpoints(prompt: Prompt, head_end: int, earlier: int) -> list[CacheBreakpoint]:
    """As they stand once `earlier` blocks have come between the head and the rest."""
    return [CacheBreakpoint(end + earlier if end > head_end else end, ttl) for end, ttl in prompt.breakpoints]
