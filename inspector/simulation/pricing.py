"""What a what-if would have cost: the recording's bill, plus the difference between the two predictions.

A prediction alone would forget every miss that the cache model cannot foresee. The calls that write summaries are
mostly absent from the files, so they are estimated on both sides in one way, and only their difference is charged.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cost.bill import NOTHING, Bill, Parts
from inspector.analysis.cost.prices import Prices
from inspector.analysis.cost.turn_costs import TurnCost
from inspector.analysis.report import Report
from inspector.model.turns import Turn
from inspector.simulation.compaction_model import USUAL_SUMMARY

# Claude Code's request for a summary is about 6,000 characters long.
_INSTRUCTION_TOKENS = 1_500
# That request, and a summary of unknown size, are at least this many times shorter than what is summarised.
_SHRINKS_BY = 10


class _SummaryCalls(Struct, frozen=True, kw_only=True):
    """What one turn's summary costs on either side."""

    simulated: Parts = NOTHING
    recorded: Parts = NOTHING

    @property
    def difference(self) -> float:
        return self.simulated.total - self.recorded.total


def priced_against(what_if: Report, recording: Report, prices: Prices) -> Report:
    """`what_if`, with costs that compare with the recording's. Both are about the same turns."""
    calls = {turn: _summary_calls(turn, what_if, recording, prices) for turn in what_if.turns if _compacts(turn)}
    before = recording.summary
    predicted = what_if.summary.predicted_cost_usd
    paid = None
    if predicted is not None:
        predicted += sum(call.difference for call in calls.values())
        paid = _moved(before.cost_usd, before.predicted_cost_usd, predicted)
    if paid is not None and paid < 0:
        return _in_proportion(what_if, recording)
    summary = replace(what_if.summary, cost_usd=paid, predicted_cost_usd=predicted)
    return replace(what_if, summary=summary, costs=_turn_costs(what_if, recording, calls))


def _in_proportion(what_if: Report, recording: Report) -> Report:
    """For a bill so far below its prediction that the predicted saving is more than all of it."""
    paid = recording.summary.cost_usd or 0.0
    predicted = recording.summary.predicted_cost_usd or 0.0
    share = paid / predicted if predicted else 0.0
    cost = (what_if.summary.predicted_cost_usd or 0.0) * share
    summary = replace(what_if.summary, cost_usd=cost, predicted_cost_usd=predicted + (cost - paid))
    costs = [each if each.paid is None else replace(each, paid=each.paid * share) for each in what_if.costs]
    return replace(what_if, summary=summary, costs=costs)


def _moved(paid: float | None, predicted: float | None, new_prediction: float | None) -> float | None:
    if paid is None or predicted is None or new_prediction is None:
        return None
    return paid + (new_prediction - predicted)


def _turn_costs(what_if: Report, recording: Report, calls: dict[Turn, _SummaryCalls]) -> list[TurnCost]:
    predictions = []
    payments = []
    for turn in what_if.turns:
        before = recording.cost(turn.recorded)
        predicted = what_if.cost(turn).predicted
        if predicted is not None and turn in calls:
            predicted += calls[turn].difference
        predictions.append(predicted)
        payments.append(_moved(before.paid, before.predicted, predicted))
    costs = list(what_if.costs)
    for turn, predicted, paid in zip(what_if.turns, _spread(predictions), _spread(payments), strict=True):
        bill = _bill(costs[turn.index], recording.cost(turn.recorded), calls.get(turn))
        costs[turn.index] = replace(costs[turn.index], paid=paid, predicted=predicted, bill=bill)
    return costs


def _bill(simulated: TurnCost, recorded: TurnCost, calls: _SummaryCalls | None) -> Bill | None:
    """What the payment is for: each part of the recorded bill moves as its prediction does."""
    if recorded.bill is None or recorded.predicted_bill is None or simulated.predicted_bill is None:
        return simulated.bill
    bill = recorded.bill.moved(recorded.predicted_bill, simulated.predicted_bill)
    if calls and calls.difference > 0:
        return replace(bill, summary_call=calls.simulated.times(calls.difference / calls.simulated.total))
    return bill


def _spread(amounts: Sequence[float | None]) -> list[float | None]:
    """The same total. Where a credit is more than its turn costs, the rest goes to later turns, or else to earlier."""
    spread = list(amounts)
    credit = 0.0
    for places in (range(len(spread)), reversed(range(len(spread)))):
        for place in places:
            amount = spread[place]
            if amount is not None and (credit or amount < 0):
                spread[place] = max(amount - credit, 0.0)
                credit = max(credit - amount, 0.0)
    return spread


def _compacts(turn: Turn) -> bool:
    return turn.compacted or turn.recorded.compacted


def _summary_calls(turn: Turn, what_if: Report, recording: Report, prices: Prices) -> _SummaryCalls:
    recorded = turn.recorded
    if turn.compacted and recorded.compacted and _summarised(turn) == _summarised(recorded):
        return _SummaryCalls()
    return _SummaryCalls(
        simulated=_summary_call(turn, what_if, prices), recorded=_summary_call(recorded, recording, prices)
    )


def _summarised(turn: Turn) -> int:
    """The last window, and whatever arrived only to be summarised."""
    evicted = sum(eviction.tokens for eviction in turn.evicted if eviction.how == "compacted")
    if turn.parent is None:
        return evicted
    removed = sum(placed.tokens for placed in turn.change.removed)
    return turn.parent.tokens + max(evicted - removed, 0)


def _summary_call(turn: Turn, report: Report, prices: Prices) -> Parts:
    if not turn.compacted:
        return NOTHING
    summarised = _summarised(turn)
    prompt = summarised + min(_INSTRUCTION_TOKENS, summarised // _SHRINKS_BY)
    rates = prices.rates(turn, prompt)
    if rates is None:
        return NOTHING
    summary = turn.summary
    output = summary.tokens if summary and summary.tokens else min(USUAL_SUMMARY, summarised // _SHRINKS_BY)
    return rates.parts(prompt=prompt, read=_still_cached(turn, report), output=output)


def _still_cached(turn: Turn, report: Report) -> int:
    """The call repeats the last prompt, and reads it unless it has expired."""
    last = turn.parent
    if last is None:
        return 0
    lifetime = report.verdict(last).prediction.ttl
    if lifetime is not None and turn.time and last.time and turn.idle_since(last.time) > lifetime:
        return 0
    return last.tokens
