"""A request and its response, in terms that every provider shares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.json_values import Json, as_count, as_dict, as_number, as_text
from inspector.ingest.providers.pieces import Piece, Prompt, join
from inspector.model.blocks import Block
from inspector.model.calls import NO_SETTINGS, CacheBreakpoint, Usage

_TTLS = {"5m": 300.0, "30m": 1800.0, "1h": 3600.0, "12h": 43200.0, "24h": 86400.0, "in_memory": 600.0}
_STANDARD_TERMS = {"", "standard", "standard_only", "default", "auto", "on_demand", "global", "not_available"}


class Request(Struct, frozen=True, kw_only=True):
    head: Sequence[Piece]
    """The tools and system text that are sent apart from the messages."""
    messages: Sequence[Piece]
    """One for each entry in the request's own list."""
    cache_control: Any = None
    """A marker on the request as a whole, which asks for a breakpoint after its last block."""
    settings: Mapping[str, str] = NO_SETTINGS
    reserve: int | None = None

    # Whose it is, where the body says. Either id may be personal data.
    user_id: str | None = None
    conversation_id: str | None = None
    """Requests with different ids are different conversations. A sub-agent may share its parent's."""

    # What the server holds.
    continues: str | None = None
    """The id under which the server holds an earlier part of this prompt."""
    continues_cache: bool = False
    """That part is a cache made for the purpose: it opens the prompt, and is read as a whole."""
    stored: bool = False
    """A later request may continue this one's messages and its reply."""
    stored_as: str | None = None
    """The id that such a request will give, where it is not the response's."""

    @property
    def blocks(self) -> list[Block]:
        """What the request itself carries."""
        return self.prompt(line=None).blocks

    @property
    def first_prompt(self) -> str:
        """The first thing in it that the user typed."""
        return next((block.text for block in self.blocks if block.kind == "prompt"), "")

    def prompt(self, line: int | None, held: Sequence[Block] = ()) -> Prompt:
        """`held` is what the server holds under the id that this request continues."""
        if self.continues_cache:
            opening = [Piece(blocks=held, breakpoints=[CacheBreakpoint(len(held))]), *self.head]
        else:
            opening = [*self.head, Piece(blocks=held)]
        prompt = join(opening, self.messages, line)
        if not self.cache_control or not prompt.blocks:
            return prompt
        return replace(prompt, breakpoints=[*prompt.breakpoints, breakpoint_after(prompt.blocks, self.cache_control)])


class Response(Struct, frozen=True, kw_only=True):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    messages: Sequence[Piece] = ()
    """The reply. Most providers give one message."""
    miss_reason: str | None = None
    latency: float | None = None
    cleared: int = 0
    """How many of the oldest tool results the server cleared."""
    server: str | None = None
    """The program that answered, where the response shows it and its cache has rules of its own."""
    upstream: str | None = None
    """Who served the call, where a router says so."""
    fell_back: bool = False
    """The model that was asked for declined, and the server had `model` answer instead."""
    failed: bool = False


def usage_from_uncached(*, uncached: Any, read: Any, write: Any, output: Any, long_write: Any = None) -> Usage | None:
    """For the providers whose input count leaves out what was read from the cache or written to it."""
    plain = as_count(uncached)
    cache_read = as_count(read)
    cache_write = as_count(write)
    total = (plain or 0) + (cache_read or 0) + (cache_write or 0)
    if plain is None or not total:
        return None
    return Usage(
        input=total,
        cache_read=cache_read,
        cache_write=cache_write,
        output=as_count(output),
        long_write=as_count(long_write) or 0,
        splits_writes=long_write is not None,
    )


def unless_standard(given: Any) -> str | None:
    """A speed, service tier or region, or None for the many ways of naming the usual one."""
    if given is None:
        return None
    name = as_text(given).lower()
    return None if name in _STANDARD_TERMS else name


def charge_in(usage: Json) -> float | None:
    """What OpenRouter took. Other servers' `cost` is left alone, because its unit is not known."""
    cost = as_number(usage["cost"]) if "cost" in usage else None
    if cost is None or cost < 0 or not usage.keys() & {"is_byok", "cost_details"}:
        return None
    if not usage.get("is_byok"):
        return cost
    # With the user's own key, the upstream sends a bill of its own.
    upstream = as_number(as_dict(usage.get("cost_details")).get("upstream_inference_cost"))
    return cost + upstream if upstream else None


def long_write_in(split: Any) -> int | None:
    """The one-hour writes in Anthropic's split of its writes, which gateways pass on. None if there is no split."""
    if not split:
        return None
    return as_count(as_dict(split).get("ephemeral_1h_input_tokens")) or 0


def ttl_of(marker: Any) -> float | None:
    """The seconds that a cache marker, or the bare name of a lifetime, asks for."""
    name = marker.get("ttl") if isinstance(marker, dict) else marker
    return _TTLS.get(as_text(name))


def breakpoint_after(blocks: Sequence[Block], marker: Any) -> CacheBreakpoint:
    return CacheBreakpoint(len(blocks), ttl_of(marker))


def pick_settings(body: Json, *paths: str) -> dict[str, str]:
    """The values at dotted paths, as text. The order of an object's own keys is ignored."""
    found = {}
    for path in paths:
        if path.partition(".")[0] not in body:
            continue
        value: Any = body
        for key in path.split("."):
            value = as_dict(value).get(key)
        if isinstance(value, dict):
            value = dict(sorted(value.items()))
        if value is not None:
            found[path] = as_text(value)
    return found
