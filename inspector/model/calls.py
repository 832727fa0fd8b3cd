"""What a file says about one model call, apart from the prompt itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from msgspec import Struct

from inspector.model.blocks import Block
from inspector.model.said import Said

NO_SETTINGS: Mapping[str, str] = MappingProxyType({})

Signal = Literal[
    "resumed",  # the client was started again
    "tools-loaded",  # a tool search added definitions
    "retried",  # the call follows one that the API refused
]

MAX_BREAKPOINTS = 4
"""Anthropic refuses a request with more."""

SHORTEST_RANDOM_ID = 20
"""Providers' ids are long and random. Mocks and gateways count theirs from 1, or give every reply the same."""


class Usage(Struct, frozen=True, kw_only=True, gc=False):
    """What the provider reported. None is unknown."""

    input: int
    """The whole prompt, cached tokens included."""
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    long_write: int = 0
    """The part of `cache_write` that was bought with the provider's longer lifetime."""
    splits_writes: bool = False
    """The provider gave its writes by lifetime, so a `long_write` of 0 means that there were none."""
    billed: tuple[Usage, ...] = ()
    """The server's internal calls, where it lists them. They are what is paid for."""
    is_sum: bool = False
    """The counts add up several passes of the model, so they are what is paid for but not the size of a window."""
    is_settled: bool = False
    """The client's own totals have been gone through: what the file lacks around this call is billed to some turn."""

    # What else decides the price.
    model: str | None = None
    """The model that answered, where the response names it. A request may name an alias or a deployment."""
    speed: str | None = None
    """Such as "fast". None is the standard, here and in the next two."""
    tier: str | None = None
    """The service tier, such as "priority", "flex" or "batch"."""
    region: str | None = None
    """Where the client had the model run, such as "us"."""
    web_searches: int = 0
    """Searches that the server ran, each of which has a fee."""
    other_fees: tuple[str, ...] = ()
    """The server's other tools that were used and have fees, such as "google_search"."""
    media: tuple[str, ...] = ()
    """The kinds of token in the counts that cost more than text, such as "audio"."""
    charged: float | None = None
    """The dollars that the provider itself says it took."""

    @property
    def cached(self) -> int | None:
        """Read plus write, if both were reported."""
        if self.cache_read is None or self.cache_write is None:
            return None
        return self.cache_read + self.cache_write


class CacheBreakpoint(NamedTuple):
    """A request to cache the first `end` blocks. No `ttl` means the provider's default lifetime."""

    end: int
    ttl: float | None = None


class ModelCall(Struct, frozen=True, eq=False):
    """Give its fields by name. They are positional too, so that the builder can hand them all to a turn at once."""

    line: int | None = None
    id: str | None = None
    time: float | None = None
    """When the request started, in epoch seconds."""
    latency: float | None = None
    model: str | None = None
    api: str | None = None
    host: str | None = None
    upstream: str | None = None
    """Who served the call, where `host` is a router that says so."""

    # The request.
    breakpoints: Sequence[CacheBreakpoint] | None = None
    """None where the file cannot show them."""
    settings: Mapping[str, str] = NO_SETTINGS
    budget: int | None = None
    reserve: int = 0
    rebuilt: bool = False
    """The window comes from a client's session file and not from the request itself."""
    compacted: bool = False
    """A summary has replaced history since the thread's last call."""
    compacted_by: Literal["agent", "user"] | None = None
    """Whether that was automatic or asked for, where the file says."""
    rewound: bool = False
    """The call went back to an earlier point in its thread."""
    signals: tuple[Signal, ...] = ()
    """What the client did since the thread's last call that can change a prompt where the file does not show it."""
    warmed_at: float | None = None
    """When the client last sent the thread's last prompt again, only to keep it in the cache."""
    said: Sequence[Said] | None = None
    """What the person said since the thread's last call. None leaves it to the builder to hear in the new blocks."""

    # Where threads had to be inferred.
    link_in_doubt: bool = False
    """The call was put in its thread on weak evidence, and may belong to another conversation."""
    may_continue: tuple[str, ...] = ()
    """The call opens a thread, but may really be the next of one of these."""

    # The response.
    usage: Usage | None = None
    reply: Sequence[Block] = ()
    miss_reason: str | None = None
    """The provider's own word on why its cache missed."""
    failed: bool = False
    cwd: str | None = None
    """Where the client's shell stood when the reply's tool calls ran."""

    def idle_since(self, earlier: float) -> float:
        """For how many seconds the thread's cache had gone unused, given the time of an earlier call."""
        return (self.time or 0) - max(earlier, self.warmed_at or 0)

    @property
    def window_usage(self) -> Usage | None:
        """The usage, where it measures the window."""
        usage = self.usage
        return None if usage is None or usage.is_sum else usage
