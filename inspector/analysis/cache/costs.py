"""What each turn cost, what its miss cost, and what a fix would save."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.analysis.cache.model import LONG_TTL, CacheModel
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.prices import Prices
from inspector.assembly.what_if import fixed_turns
from inspector.config import Config
from inspector.model.tokens import count
from inspector.model.trace import Trace
from inspector.text import dollars, percent, short


class Cost(NamedTuple):
    """Dollars; None is unknown. With no reported usage, `paid` is the prediction."""

    paid: float | None
    predicted: float | None


def _long(verdict: Verdict) -> bool:
    recorded = verdict.turn.recorded.usage
    assumed = verdict.turn.marks is None and recorded is not None and recorded.long_write > 0
    return assumed or (verdict.prediction.ttl or 0) >= LONG_TTL


def cost_of(verdict: Verdict, prices: Prices) -> Cost:
    turn, prediction = verdict.turn, verdict.prediction
    if turn.failed:
        return Cost(0.0, 0.0)
    rates = prices.rates(turn, turn.window.tokens)
    if rates is None:
        return Cost(None, None)
    recorded = turn.recorded.usage
    output = (
        recorded.output if recorded and recorded.output is not None else sum(count(block, None) for block in turn.reply)
    )
    predicted = rates.cost(
        turn.window.tokens, prediction.read, prediction.write, prediction.write * _long(verdict), output
    )
    return Cost(prices.cost(turn, turn.usage) if turn.usage else predicted, predicted)


def miss_cost(verdict: Verdict, prices: Prices) -> float | None:
    """What the lost tokens cost above the price of reading them."""
    turn = verdict.turn
    rates = prices.rates(turn, turn.tokens)
    if rates is None:
        return None
    written = turn.usage.cache_write if turn.usage and turn.usage.cache_write is not None else verdict.prediction.write
    rewritten = min(verdict.lost, written)
    return rates.cost(verdict.lost, 0, rewritten, rewritten * _long(verdict), 0) - verdict.lost * rates.cache_read


def total(amounts: Iterable[float | None]) -> float | None:
    known = list(amounts)
    return None if None in known or not known else sum(known)  # type: ignore[arg-type]


class Outcome(NamedTuple):
    """A run as the model predicts it, so that two runs compare prediction against prediction."""

    read: int
    prompt: int
    cost: float | None

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], costs: Iterable[Cost]) -> Outcome:
        sent = [verdict for verdict in verdicts if not verdict.turn.failed]
        return cls(
            sum(v.prediction.read for v in sent),
            sum(v.turn.window.tokens for v in sent),
            total(cost.predicted for cost in costs),
        )

    @property
    def hit_rate(self) -> float | None:
        return self.read / self.prompt if self.prompt else None


class Gain(NamedTuple):
    fixes: tuple[str, ...]
    before: Outcome
    after: Outcome

    @property
    def saved(self) -> float | None:
        return None if self.before.cost is None or self.after.cost is None else self.before.cost - self.after.cost

    @property
    def helps(self) -> bool:
        return self.after.read - self.before.read > self.before.prompt / 1000 and (self.saved is None or self.saved > 0)

    def describe(self) -> str:
        saving = (
            f"{short(self.after.read - self.before.read)} uncached tokens"
            if self.saved is None
            else dollars(self.saved)
        )
        flags = " ".join(f"--fix {fix}" for fix in self.fixes)
        return f"{flags}: hit rate {percent(self.before.hit_rate)} to {percent(self.after.hit_rate)}, saves {saving}"


def replay(trace: Trace, count: int, fixes: tuple[str, ...], config: Config) -> list[Verdict]:
    """Predictions for the first `count` turns with the fixes applied."""
    model, verdicts = CacheModel(config), []
    for turn in fixed_turns(trace, trace.turns[:count], fixes):
        verdicts.append(Verdict(turn, model.predict(turn)))
        if not turn.failed:
            model.store(turn, verdicts[-1].prediction)
    return verdicts
