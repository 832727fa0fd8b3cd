"""What a fix gains. `simulation/gains.py` measures it."""

from msgspec import Struct

# A gain below this share of all prompt tokens is within the model's own error.
_LEAST_GAIN = 0.001


class PredictedRun(Struct, frozen=True, kw_only=True):
    """A run as the cache model predicts it, so that two runs compare prediction against prediction."""

    read: int
    prompt: int
    cost: float | None

    @property
    def hit_rate(self) -> float | None:
        return self.read / self.prompt if self.prompt else None


class Gain(Struct, frozen=True, kw_only=True):
    fixes: tuple[str, ...]
    before: PredictedRun
    after: PredictedRun

    @property
    def tokens(self) -> int:
        """How many more tokens are read from the cache."""
        return self.after.read - self.before.read

    @property
    def saved(self) -> float | None:
        if self.before.cost is None or self.after.cost is None:
            return None
        return self.before.cost - self.after.cost

    @property
    def helps(self) -> bool:
        costs_less = self.saved is None or self.saved > 0
        return costs_less and self.tokens > self.before.prompt * _LEAST_GAIN
