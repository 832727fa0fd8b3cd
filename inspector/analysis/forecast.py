"""What a session's next turn will meet. A status line imports this, so it imports next to nothing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

RECENT_TURNS = 20
"""Growth and output are means over this many turns, since one turn's are mostly noise."""
WORTH_RESUMING = 12 * 3600
"""A session whose last call is older than this many seconds is history, and its forecast is not shown."""

# A cold cache that costs less than this many dollars is not worth an interruption.
_COLD_COST_THAT_MATTERS = 0.10
# Enough to notice a warning and send a message.
_EXPIRY_NEAR_SECONDS = 60
# Enough to finish a step and compact by choice.
_LIMIT_NEAR_TURNS = 5


class Room(Struct, frozen=True, kw_only=True):
    """How full a window is, and how fast it fills."""

    tokens: int
    per_turn: float
    limit: int | None
    compacts: bool = False
    """The limit is an agent's trigger. Otherwise it is the budget, less the reserve."""
    window: int | None = None
    """The window that the trigger follows from."""

    @property
    def turns_left(self) -> int | None:
        if self.limit is None:
            return None
        if self.tokens >= self.limit:
            return 0
        if self.per_turn <= 0:
            return None
        return int((self.limit - self.tokens) / self.per_turn)


def growth_of(sizes: Sequence[int]) -> float:
    """Tokens a turn, from the sizes of prompts with no compaction between them."""
    steps = [after - before for before, after in pairwise(sizes[-RECENT_TURNS - 1 :])]
    return sum(steps) / len(steps) if steps else 0.0


class TokenPrices(Struct, frozen=True, kw_only=True):
    """Dollars for one token, as this session pays them."""

    held: float
    """Of a token that the last prompt had too, while the cache is warm."""
    new: float
    output: float


class Forecast(Struct, frozen=True, kw_only=True):
    """None is unknown. Times are epoch seconds."""

    model: str | None
    room: Room
    just_compacted: bool = False
    """No call has followed the compaction, so `room` tells of a window that is gone."""
    prices: TokenPrices | None
    output: float
    """Tokens in a usual reply."""
    missed: int = 0
    """Tokens that a usual turn pays for again, because something keeps breaking the cache."""
    called_at: float | None
    lifetime: float | None
    """Seconds for which the cache outlives a call. None also where nothing is cached."""
    stale: tuple[str, ...] | None = None
    """The paths or URIs of the stale sources in the window."""
    lost: int | None = None
    """How many things that the person said the window no longer holds."""

    @property
    def expires_at(self) -> float | None:
        if self.called_at is None or self.lifetime is None or self.just_compacted:
            return None
        return self.called_at + self.lifetime

    @property
    def turns_left(self) -> int | None:
        return None if self.just_compacted else self.room.turns_left

    @property
    def warm_usd(self) -> float | None:
        return self._turn_cost(held=max(self.room.tokens - self.missed, 0))

    @property
    def cold_usd(self) -> float | None:
        return self._turn_cost(held=0)

    @property
    def cold_matters(self) -> bool:
        if self.cold_usd is None or self.warm_usd is None:
            return False
        return self.cold_usd - self.warm_usd >= _COLD_COST_THAT_MATTERS

    @property
    def is_limit_near(self) -> bool:
        return self.turns_left is not None and self.turns_left <= _LIMIT_NEAR_TURNS

    def is_cold(self, now: float) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def is_expiry_near(self, now: float) -> bool:
        if self.expires_at is None or not self.cold_matters:
            return False
        return 0 < self.expires_at - now <= _EXPIRY_NEAR_SECONDS

    def next_usd(self, now: float) -> float | None:
        return self.cold_usd if self.is_cold(now) else self.warm_usd

    def _turn_cost(self, held: int) -> float | None:
        if self.prices is None or self.just_compacted:
            return None
        new = self.room.tokens - held + max(self.room.per_turn, 0)
        return held * self.prices.held + new * self.prices.new + self.output * self.prices.output
