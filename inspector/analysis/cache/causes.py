"""Why a cache can miss, and the evidence that goes with a cause. `present/catalogue/cache.py` words both."""

from typing import Literal

from msgspec import Struct

Cause = Literal[
    "volatile-text",
    "system-changed",
    "source-changed",
    "tools-changed",
    "tool-order",
    "key-order",
    "history-rewritten",
    "history-trimmed",
    "compaction",
    "model-changed",
    "setting-changed",
    "host-changed",
    "resumed",
    "retried",
    "thinking-dropped",
    "content-cleared",
    "prompt-cut",
    "per-thread-text",
    "cold-fan-out",
    "expired",
    "no-breakpoint",
    "breakpoint-misplaced",
    "below-minimum",
    "look-back",
    "unexplained",
]

Suspect = Literal["unrecorded-change", "expiry", "first-image", "stripped-breakpoints", "best-effort", "route"]
"""Something that could have caused a miss, and that the trace can neither show nor rule out."""

Observation = Literal[
    "content-cleared",
    "billing-header",
    "nothing-cached",
    "on-changing-text",
    "does-not-move",
    "tools-loaded",
    "new-key",
]
"""Evidence that has no figures."""


class ProviderReason(Struct, frozen=True, kw_only=True):
    reason: str


class Switch(Struct, frozen=True, kw_only=True):
    """From one model to another, or from one host to another."""

    before: str
    after: str


class SettingChange(Struct, frozen=True, kw_only=True):
    """None is a setting that the request left out."""

    name: str
    before: str | None
    after: str | None


class SettingsSwitch(Struct, frozen=True, kw_only=True):
    changes: tuple[SettingChange, ...]


class TooShort(Struct, frozen=True, kw_only=True):
    tokens: int
    minimum: int
    model: str | None


class Idle(Struct, frozen=True, kw_only=True):
    seconds: float
    ttl: float


class OutOfReach(Struct, frozen=True, kw_only=True):
    blocks_added: int
    look_back: int


class ThinkingDropped(Struct, frozen=True, kw_only=True):
    model: str | None


class Shrink(Struct, frozen=True, kw_only=True):
    """The provider counted fewer tokens than the file shows to have been sent."""

    expected: int
    counted: int


class ShortRead(Struct, frozen=True, kw_only=True):
    read: int
    expected: int
    suspects: tuple[Suspect, ...]


Detail = (
    Observation
    | ProviderReason
    | Switch
    | Shrink
    | SettingsSwitch
    | TooShort
    | Idle
    | OutOfReach
    | ThinkingDropped
    | ShortRead
)
