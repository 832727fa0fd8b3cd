"""Telling a call that was logged twice from two calls that got the same response id.

Mocks and local servers give every response one id, and often one text. So a copy must also be of the same exchange.
"""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from inspector.ingest.formats.request_log_lines import LoggedExchange
from inspector.ingest.providers.exchange import Request, Response
from inspector.ingest.providers.pieces import Piece
from inspector.model.calls import SHORTEST_RANDOM_ID

# Two loggers on one call's way see it start within this many seconds.
_HOP_SECONDS = 2


class _Sighting(Struct, frozen=True, kw_only=True, gc=False):
    url: str
    time: float | None
    duration: float | None
    messages: int
    """How many the request had."""


class Copies:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, int], _Sighting] = {}
        """By response id and by what was asked and answered."""
        self._first_of_id: dict[str, int] = {}
        self._reused_ids: set[str] = set()

    def is_copy(self, exchange: LoggedExchange, request: Request, response: Response) -> bool:
        """Whether this call has been seen before. Remembers it if not."""
        if response.id is None:
            return False
        # A proxy may add to the system text or rename the model, so those are left out.
        tokens = response.usage.input if response.usage else None
        gist = hash((tokens, response.failed, *_keys(request.messages[-1:]), *_keys(response.messages)))
        if self._first_of_id.setdefault(response.id, gist) != gist:
            self._reused_ids.add(response.id)
        is_unique = len(response.id) >= SHORTEST_RANDOM_ID and response.id not in self._reused_ids
        now = _Sighting(
            url=exchange.url, time=exchange.time, duration=exchange.duration, messages=len(request.messages)
        )
        before = self._latest.get((response.id, gist))
        if before and _is_same_call(before, now, has_unique_id=is_unique):
            return True
        self._latest[response.id, gist] = now
        return False


def _keys(messages: Iterable[Piece]) -> list[int]:
    return [block.content.key for piece in messages for block in piece.blocks]


def _is_same_call(before: _Sighting, now: _Sighting, *, has_unique_id: bool) -> bool:
    is_other_hop = before.url != now.url
    if not is_other_hop and before.messages != now.messages:
        return False
    if before.time is None or now.time is None:
        return has_unique_id or is_other_hop
    apart = abs(now.time - before.time)
    if not apart or (is_other_hop and (has_unique_id or apart <= _HOP_SECONDS)):
        return True
    # With no more to go by than a stand-in for an id, calls at one address and different times are two.
    return has_unique_id and (before.duration is None or apart < before.duration)
