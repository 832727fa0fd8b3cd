"""What the cache did on one turn."""

from __future__ import annotations

from dataclasses import dataclass

from inspector.analysis.cache.model import Prediction
from inspector.analysis.cache.prefix import Break, Cause
from inspector.model.trace import Turn


@dataclass(slots=True, eq=False)
class Verdict:
    turn: Turn
    prediction: Prediction
    diff: Break | None = None
    """The prefix diff against the parent turn, harmless or not."""
    cause: Cause | None = None
    where: Break | None = None
    """The place that the cause points at."""
    lost: int = 0
    """Tokens that the cache could have served and that were paid for again."""
    detail: str = ""

    @property
    def reported(self) -> int | None:
        return self.turn.usage.cache_read if self.turn.usage else None

    @property
    def read(self) -> int:
        reported = self.reported
        return self.prediction.read if reported is None else reported
