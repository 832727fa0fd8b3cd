"""Calls that send only their new messages, and leave the rest of the conversation to the server."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.formats.otel.sightings import Sighting
from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, Prompt
from inspector.ingest.providers.server_store import Link, ServerStore, held_in
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.tokens import count

# Only the Responses API holds history unasked.
_STORED_ID_START = "resp_"
_RECENT_CALLS = 64
# An estimate of new text may be out by this share, and by this many tokens for the frames around messages.
_ESTIMATE_ERROR = 0.4
_FRAME_TOKENS = 10
_NOTHING = Piece(blocks=())


class _Stored(Struct, frozen=True, kw_only=True, dict=True):
    """A call that a later one may continue. Its sizes are estimates."""

    id: str
    call: Sighting
    usage: Usage | None
    system: Sequence[Piece]
    """The system messages that open its conversation."""
    head_tokens: int
    held_tokens: int
    """Of the conversation that it continued."""
    reply: Sequence[Block]

    @cached_property
    def reply_tokens(self) -> int:
        return _estimate([Piece(blocks=self.reply)])

    @cached_property
    def history_tokens(self) -> int:
        """Of all that a call which continues this one need not send."""
        _, own = _without_system(self.call.content.request)
        return self.held_tokens + _estimate(own.messages) + self.reply_tokens


class Restored(Struct, frozen=True, kw_only=True):
    """A call, with what the server holds of it."""

    request: Request
    """Its system messages are in its head if it continues another call, or may be continued."""
    as_recorded: Request
    continued: Link | None = None
    kept: Link | None = None
    """What the server holds after this call."""
    is_guess: bool = False
    """Only the token counts say which call it continues."""

    def prompt(self, line: int | None) -> Prompt:
        """The whole of it. This takes as long as the conversation is."""
        if self.continued is None:
            return self.as_recorded.prompt(line)
        return self.request.prompt(line, held_in(self.continued))


class HeldHistory:
    def __init__(self) -> None:
        self._store = ServerStore()
        self._by_id: dict[str, _Stored] = {}
        self._by_tool_call: dict[str, str] = {}
        self._open: deque[str] = deque(maxlen=_RECENT_CALLS)
        """The newest responses that nothing has continued."""

    def restore(self, call: Sighting, usage: Usage | None, reply: Sequence[Block]) -> Restored:
        """The call is kept for those that continue it."""
        request = call.content.request
        line = call.content.line
        if not call.previous_id and not call.response_id:
            return Restored(request=request, as_recorded=request)
        system, own = _without_system(request)
        head_tokens = _estimate([*request.head, *system])
        continues, is_guess = self._continued(call, usage, own, head_tokens)
        before = self._by_id.get(continues or "")
        if before and not system and not _has_shrunk(before.usage, usage):
            system = before.system  # They were input, which the server keeps, and not instructions.
            head_tokens += _estimate(system)
        if before and before.id in self._open:
            self._open.remove(before.id)
        own = replace(own, head=[*own.head, *system], continues=continues, stored=True)
        continued = self._store.continued(own)
        kept = self._store.keep_call(own, call.response_id, reply, line)
        if call.response_id:
            stored = _Stored(
                id=call.response_id,
                call=call,
                usage=usage,
                system=system,
                head_tokens=head_tokens,
                held_tokens=before.history_tokens if before else 0,
                reply=reply,
            )
            self._keep(stored)
        return Restored(request=own, as_recorded=request, continued=continued, kept=kept, is_guess=is_guess)

    def _keep(self, stored: _Stored) -> None:
        self._by_id[stored.id] = stored
        if _is_stored(stored.call):
            self._open.append(stored.id)
            self._by_tool_call.update((block.call_id, stored.id) for block in stored.reply if block.call_id)

    def _continued(
        self, call: Sighting, usage: Usage | None, own: Request, head_tokens: int
    ) -> tuple[str | None, bool]:
        """The id of the response that the call continues, and whether that is a guess."""
        # Some frameworks record the whole conversation, although they sent only its end.
        if any(block.role == "assistant" for piece in own.messages for block in piece.blocks):
            return None, False
        if call.previous_id or not _is_stored(call):
            return call.previous_id, False
        if answered := self._answered(own):
            return answered, False
        before = self._fitting(call, usage, head_tokens, _estimate(own.messages)) if usage else None
        if before is None:
            return None, False
        shares_an_id = "conversation" in call.ids and call.ids == before.call.ids
        return before.id, not shares_an_id

    def _answered(self, own: Request) -> str | None:
        """The response whose tool call these messages answer. The API takes no result without its call."""
        result = next((block for piece in own.messages for block in piece.blocks if block.kind == "result"), None)
        if result is None or result.call_id is None:
            return None
        return self._by_tool_call.get(result.call_id, f"the response with {result.call_id}")

    def _fitting(self, call: Sighting, usage: Usage, head_tokens: int, new_tokens: int) -> _Stored | None:
        """The response whose size and these messages add up to this call's size, where they alone do not."""
        errors = []
        for before in map(self._by_id.__getitem__, self._open):
            if before.usage is None or not _could_follow(call, before):
                continue
            head_growth = head_tokens - before.head_tokens
            tolerance = (new_tokens + abs(head_growth)) * _ESTIMATE_ERROR + _FRAME_TOKENS
            replayed = usage.input - before.usage.input - head_growth - new_tokens
            # The reply comes back with or without its reasoning.
            error = min(abs(replayed - before.reply_tokens), abs(replayed - (before.usage.output or 0)))
            if error <= tolerance and before.history_tokens > 2 * tolerance:
                errors.append((error, before.id))
        return self._by_id[min(errors)[1]] if errors else None


def _is_stored(call: Sighting) -> bool:
    return (call.response_id or "").startswith(_STORED_ID_START)


def _could_follow(call: Sighting, before: _Stored) -> bool:
    earlier = before.call
    awaits_results = any(block.kind == "call" for block in before.reply)
    if awaits_results or earlier.model != call.model or (earlier.end or 0) > (call.start or 0):
        return False
    return all(call.ids.get(kind, value) == value for kind, value in earlier.ids.items())


def _has_shrunk(before: Usage | None, now: Usage | None) -> bool:
    return before is not None and now is not None and now.input < before.input


def _without_system(request: Request) -> tuple[Sequence[Piece], Request]:
    """The opening system messages, and the request with blanks for them, so that the rest keep their numbers."""
    messages = request.messages
    end = 0
    while end < len(messages) and all(block.role == "system" for block in messages[end].blocks):
        end += 1
    return messages[:end], replace(request, messages=[*[_NOTHING] * end, *messages[end:]])


def _estimate(pieces: Iterable[Piece]) -> int:
    return sum(count(block, None) for piece in pieces for block in piece.blocks)
