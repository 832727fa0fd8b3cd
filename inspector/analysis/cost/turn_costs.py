"""What a turn cost, what the cache model expects it to cost, and what its miss cost. In dollars; None is unknown."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.cache.prediction import Prediction
from inspector.analysis.cache.rules import LONG_TTL
from inspector.analysis.cost.prices import Prices
from inspector.model.calls import Usage
from inspector.model.tokens import count
from inspector.model.turns import Turn


class TurnCost(Struct, frozen=True, kw_only=True, gc=False):
    paid: float | None
    """With no reported usage, this is the prediction."""
    predicted: float | None
    usage: Usage | None
    """The usage that was priced. The turn's own may grow while its reply is still arriving."""


def turn_cost(turn: Turn, prediction: Prediction, prices: Prices) -> TurnCost:
    usage = turn.usage
    predicted = predicted_cost(turn, prediction, prices)
    paid = prices.cost(turn, usage) if usage and not turn.failed else predicted
    return TurnCost(paid=paid, predicted=predicted, usage=usage)


def predicted_cost(turn: Turn, prediction: Prediction, prices: Prices) -> float | None:
    if turn.failed:
        return 0.0
    prompt = turn.window.tokens
    rates = prices.rates(turn, prompt)
    if rates is None:
        return None
    return rates.cost(
        prompt=prompt,
        read=prediction.read,
        write=prediction.write,
        long_write=prediction.write if _writes_long(turn, prediction) else 0,
        output=_output_tokens(turn),
    )


def miss_cost(turn: Turn, prediction: Prediction, lost: int, prices: Prices) -> float | None:
    """What the `lost` tokens cost above the price of reading them."""
    rates = prices.rates(turn, turn.tokens)
    if rates is None:
        return None
    written = turn.usage.cache_write if turn.usage else None
    if written is None:
        written = prediction.write
    rewritten = min(lost, written)
    paid = rates.cost(prompt=lost, write=rewritten, long_write=rewritten if _writes_long(turn, prediction) else 0)
    return paid - lost * rates.cache_read


def total(amounts: Sequence[float | None]) -> float | None:
    """Unknown if any amount is, or if there is none."""
    known = [amount for amount in amounts if amount is not None]
    if not known or len(known) < len(amounts):
        return None
    return sum(known)


def _writes_long(turn: Turn, prediction: Prediction) -> bool:
    """Whether the turn's write is bought with the longer lifetime. Without breakpoints, only usage can show that."""
    if prediction.ttl is not None and prediction.ttl >= LONG_TTL:
        return True
    usage = turn.recorded.usage
    return turn.breakpoints is None and usage is not None and usage.long_write > 0


def _output_tokens(turn: Turn) -> int:
    usage = turn.recorded.usage
    if usage and usage.output is not None:
        return usage.output
    return sum(count(block, None) for block in turn.reply)
