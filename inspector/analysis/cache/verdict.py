"""What the cache did on one turn."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.cache.causes import Cause, Detail
from inspector.analysis.cache.prediction import Prediction
from inspector.analysis.cache.prefix import Break
from inspector.analysis.cache.rules import LONG_TTL
from inspector.model.turns import Turn


class Verdict(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    turn: Turn
    prediction: Prediction
    diff: Break | None = None
    """The prefix diff against the parent turn, harmless or not."""

    # The rest is set only for a miss.
    cause: Cause | None = None
    where: Break | None = None
    """The place that the cause points at."""
    detail: Detail | None = None
    likely: bool = False
    """The cause rests on a sign that often comes with such a miss, and the trace does not prove it."""
    lost: int = 0
    """Tokens that the cache could have served and that were paid for again."""
    lost_usd: float | None = 0
    """What they cost above the price of reading them. None if the price is unknown."""

    @property
    def reported(self) -> int | None:
        """The provider's own figure for what was read."""
        return self.turn.usage.cache_read if self.turn.usage else None

    @property
    def read(self) -> int:
        """As reported, or else as predicted."""
        reported = self.reported
        return self.prediction.read if reported is None else reported

    @property
    def lifetime(self) -> float | None:
        """Seconds for which the turn's write lives. Where the file shows no breakpoints, usage outranks the guess."""
        usage = self.turn.recorded.usage
        rule = self.prediction.scope.rule
        if self.turn.breakpoints is not None or usage is None or "ttl" in self.turn.settings:
            return self.prediction.ttl
        if usage.long_write:
            return max(self.prediction.ttl or 0, LONG_TTL)
        return rule.lifetime(self.turn.settings) if usage.cache_write else self.prediction.ttl
