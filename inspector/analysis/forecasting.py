"""Working a forecast out: from a report, or from a session's last calls where there is no time for one."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from inspector.analysis.cache.rules import LONG_TTL, rule_for
from inspector.analysis.cost.prices import Prices
from inspector.analysis.decisions.cues import Weight
from inspector.analysis.forecast import RECENT_TURNS, Forecast, Room, TokenPrices, growth_of
from inspector.config import Config
from inspector.model.agents import Agent, Trigger, agent_of, trigger_of, usual_trigger
from inspector.model.calls import ModelCall, Usage
from inspector.model.turns import Thread, Turn

if TYPE_CHECKING:
    from inspector.analysis.decisions.fates import Entry
    from inspector.analysis.report import Report

# A miss is expected again only if each of this many turns in a row had one.
_MISSES_IN_A_ROW = 3


def forecast_of(report: Report, prices: Prices) -> Forecast | None:
    """For the conversation that the person is having. None until a call has been answered."""
    turn = newest_turn(report)
    if turn is None:
        return None
    recent = [each for each in report.trace.threads[turn.thread].turns[-RECENT_TURNS:] if not each.failed] or [turn]
    verdicts = [report.verdict(each) for each in recent]
    # A turn that only read does not show for how long the session's writes are bought.
    writers = [verdict for verdict in verdicts if verdict.turn.usage and verdict.turn.usage.cache_write]
    is_cached = not verdicts[-1].prediction.scope.rule.opt_in or any(
        verdict.read or verdict.prediction.write for verdict in verdicts
    )
    lifetime = (writers or verdicts)[-1].lifetime if is_cached else None
    stale = [state.name for state in report.stale if state.fails and state.stale_at(turn)]
    return Forecast(
        model=turn.model,
        room=Rooms(report).at(turn),
        prices=_token_prices(turn, turn.tokens, prices, lifetime=lifetime, is_cached=is_cached),
        output=_mean_output([each.usage for each in recent if each.usage]),
        missed=min(verdict.lost for verdict in verdicts[-_MISSES_IN_A_ROW:]),
        called_at=turn.time,
        lifetime=lifetime,
        stale=tuple(dict.fromkeys(stale)),
        lost=len(report.ledger.still_gone(turn, _is_worth_keeping)),
    )


def first_forecast(calls: Sequence[ModelCall], agent: Agent, config: Config) -> Forecast:
    """From an agent's last calls, each with its usage. What is stale or lost stays unknown."""
    call = calls[-1]
    usages = [each.usage for each in calls if each.usage]
    sizes = [usage.input for usage in usages]
    writes = [usage for usage in usages if usage.cache_write]
    bought = LONG_TTL if writes and writes[-1].long_write else None
    lifetime = rule_for(call, config).lifetime(call.settings, bought)
    prices = Prices(config)
    trigger = usual_trigger(agent, {call.model or ""}, max(sizes), call.budget or prices.tariff(call).window)
    forecast = Forecast(
        model=call.model,
        room=_room_until(trigger, sizes),
        prices=_token_prices(call, sizes[-1], prices, lifetime=lifetime, is_cached=True),
        output=_mean_output(usages[-RECENT_TURNS:]),
        called_at=call.time,
        lifetime=lifetime,
    )
    prices.save()
    return forecast


def newest_turn(report: Report) -> Turn | None:
    """The main thread's last answered call, where there is a main thread. Sub-agents and side jobs come and go."""
    answered = (turn for turn in reversed(report.timeline) if not turn.failed)
    newest = next(answered, None)
    if newest is None or newest.thread.name == "main":
        return newest
    return next((turn for turn in answered if turn.thread.name == "main"), newest)


class Rooms:
    """Up to the point at which the agent compacts, where an agent that we know wrote the trace."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._agent = agent_of(report.trace)
        self._triggers: dict[tuple[Thread, str | None, int | None], Trigger] = {}
        """Kept, because finding one takes a walk over its thread."""

    def at(self, turn: Turn) -> Room:
        report = self._report
        sizes = [turn.tokens]
        start = turn
        while start.parent and not start.compacted and len(sizes) <= RECENT_TURNS:
            start = start.parent
            sizes.insert(0, start.tokens)
        budget = report.budgets.of(turn)
        if self._agent is None or (report.what_if and report.what_if.is_budgeted):
            return _room_within(budget - turn.reserve if budget else None, sizes)
        key = (turn.thread, turn.model, budget)
        if key not in self._triggers:
            same_model = [each for each in report.trace.threads[turn.thread].turns if each.model == turn.model]
            # No other turn bears on the trigger, and a long session has thousands.
            largest = max(same_model, key=attrgetter("window.tokens"))
            compacted = filter(attrgetter("compacted"), same_model)
            self._triggers[key] = trigger_of(self._agent, [largest, *compacted], budget)
        return _room_until(self._triggers[key], sizes)


def _room_until(trigger: Trigger, sizes: Sequence[int]) -> Room:
    return Room(tokens=sizes[-1], per_turn=growth_of(sizes), limit=trigger.tokens, compacts=True, window=trigger.window)


def _room_within(limit: int | None, sizes: Sequence[int]) -> Room:
    return Room(tokens=sizes[-1], per_turn=growth_of(sizes), limit=limit)


def _token_prices(
    call: ModelCall, tokens: int, prices: Prices, *, lifetime: float | None, is_cached: bool
) -> TokenPrices | None:
    rates = prices.rates(call, tokens)
    if rates is None:
        return None
    if not is_cached:
        return TokenPrices(held=rates.input, new=rates.input, output=rates.output)
    write = rates.cache_write_long if lifetime and lifetime >= LONG_TTL else rates.cache_write
    return TokenPrices(held=rates.cache_read, new=write, output=rates.output)


def _mean_output(usages: Sequence[Usage]) -> float:
    return sum(usage.output or 0 for usage in usages) / max(len(usages), 1)


def _is_worth_keeping(entry: Entry) -> bool:
    """As in R3's findings: a first summary rightly drops a request that has been met."""
    if entry.fate != "missing" or entry.weight <= Weight.CHATTER:
        return False
    return entry.weight == Weight.RULE or entry.was_in_summary
