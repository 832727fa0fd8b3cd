"""What a turn cost, what the cache model expects it to cost, and what its miss cost. In dollars; None is unknown."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cache.prediction import Prediction
from inspector.analysis.cache.rules import LONG_TTL
from inspector.analysis.cost.bill import FREE, Bill, Parts
from inspector.analysis.cost.gaps import CostGap, turn_gaps
from inspector.analysis.cost.prices import Prices, Tariff
from inspector.model.calls import Usage
from inspector.model.tokens import count
from inspector.model.turns import Turn


class TurnCost(Struct, frozen=True, kw_only=True, gc=False):
    paid: float | None
    """With no reported usage, this is the prediction."""
    predicted: float | None
    usage: Usage | None
    """The usage that was priced. The turn's own may grow while its reply is still arriving."""
    gaps: Sequence[CostGap] = ()
    local: bool = False
    """A local server ran it. It has no price, and takes nothing from what is known of a total."""
    bill: Bill | None = None
    """What `paid` was for, at the listed rates. `settled_bill` brings it to `paid` where the two differ."""
    predicted_bill: Bill | None = None


def turn_cost(turn: Turn, prediction: Prediction, prices: Prices) -> TurnCost:
    usage = turn.usage
    tariff = prices.tariff(turn)
    expected = _predicted_bill(turn, prediction, tariff)
    bill = prices.bill(turn, _with_long_write(turn, usage)) if usage else expected
    predicted = expected.own.total if expected else None
    paid = bill.parts.total if bill else None
    if usage and usage.charged is not None:
        paid = usage.charged
    if paid is None and tariff.is_local:
        return TurnCost(paid=None, predicted=predicted, usage=usage, local=True)
    gaps = turn_gaps(turn, paid, prices, tariff)
    return TurnCost(paid=paid, predicted=predicted, usage=usage, gaps=gaps, bill=bill, predicted_bill=expected)


def settled_bill(turn: Turn, cost: TurnCost) -> Bill:
    """A bill that comes to what was paid, also where the provider charged something else than its list says."""
    if not cost.paid:
        return FREE
    listed = cost.bill.parts.total if cost.bill else 0.0
    if cost.bill is None or not listed:
        output = _output_tokens(turn)
        for_output = cost.paid * output / max(turn.tokens + output, 1)
        return Bill(own=Parts(input=cost.paid - for_output, output=for_output), is_split=False)
    return cost.bill if listed == cost.paid else cost.bill.times(cost.paid / listed)


def _with_long_write(turn: Turn, usage: Usage) -> Usage:
    """Some gateways do not say which writes were for the longer lifetime. The request's breakpoints do."""
    if usage.splits_writes or usage.long_write or not usage.cache_write or not turn.breakpoints:
        return usage
    long_ends = [end for end, ttl in turn.breakpoints if ttl is not None and ttl >= LONG_TTL]
    if not long_ends:
        return usage
    if len(long_ends) == len(turn.breakpoints):
        return replace(usage, long_write=usage.cache_write)
    unread = turn.window.tokens_before(max(long_ends)) - (usage.cache_read or 0)
    return replace(usage, long_write=min(max(unread, 0), usage.cache_write))


def predicted_cost(turn: Turn, prediction: Prediction, prices: Prices) -> float | None:
    bill = _predicted_bill(turn, prediction, prices.tariff(turn))
    return bill.own.total if bill else None


def _predicted_bill(turn: Turn, prediction: Prediction, tariff: Tariff) -> Bill | None:
    if turn.failed:
        return FREE
    prompt = turn.window.tokens
    rates = tariff.rates(turn.time, prompt)
    if rates is None:
        return None
    parts = rates.parts(
        prompt=prompt,
        read=prediction.read,
        write=prediction.write,
        long_write=prediction.write if _writes_long(turn, prediction) else 0,
        output=_output_tokens(turn),
    )
    return Bill(own=parts, read_tokens=prediction.read, write_tokens=prediction.write)


def miss_cost(turn: Turn, prediction: Prediction, lost: int, prices: Prices) -> float | None:
    """What the `lost` tokens cost above the price of reading them."""
    rates = prices.rates(turn, turn.window.tokens)
    if rates is None:
        return None
    written = turn.usage.cache_write if turn.usage else None
    if written is None:
        written = prediction.write
    rewritten = min(lost, written)
    long_write = rewritten if _writes_long(turn, prediction) else 0
    if turn.usage and (turn.usage.splits_writes or turn.usage.long_write or turn.breakpoints):
        # Long writes come first in a prompt, and so do the lost tokens among those that were written.
        long_write = min(rewritten, _with_long_write(turn, turn.usage).long_write)
    return rates.cost(prompt=lost, write=rewritten, long_write=long_write) - lost * rates.cache_read


def total(amounts: Sequence[float | None]) -> float | None:
    """Unknown if any amount is, or if there is none."""
    known = [amount for amount in amounts if amount is not None]
    if not known or len(known) < len(amounts):
        return None
    return sum(known)


def _writes_long(turn: Turn, prediction: Prediction) -> bool:
    """Whether the turn's write is bought with the longer lifetime. Without breakpoints, only usage can show that."""
    if turn.settings.get("ttl") == "5m":
        return False  # A what-if asks for the short one.
    if prediction.ttl is not None and prediction.ttl >= LONG_TTL:
        return True
    usage = turn.recorded.usage
    return turn.breakpoints is None and usage is not None and usage.long_write > 0


def _output_tokens(turn: Turn) -> int:
    usage = turn.recorded.usage
    if usage and usage.output is not None:
        return usage.output
    return sum(count(block, None) for block in turn.reply)
