"""A probe's plan and outcome, as sentences, lines and JSON. Whoever prints these makes them `visible`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from inspector.model.names import one_line
from inspector.present.figures import about, dollars, percent, place, plural, short
from inspector.present.json_text import SCHEMA
from inspector.present.request_lacks import lack_sentences
from inspector.present.wording import Quoter
from inspector.probe.results import Ask, Outcome, Plan, Rate
from inspector.probe.verdicts import verdict

MARKS = {True: "✓", False: "✗", None: "?"}

# In characters, so that a row fits a terminal of 80.
_LINE_WIDTH = 80
_SHORTEST_ANSWER = 24
_BAR_WIDTH = 10
_EXCERPT_WIDTH = 74


def plan_lines(plan: Plan) -> list[str]:
    endpoint = plan.endpoint
    is_search = plan.question.kind in ("over-turns", "blame")
    calls = f"Up to {plural(plan.calls, 'call')}" if is_search else plural(plan.calls, "call")
    key = f"the key in {endpoint.key_variable}" if endpoint.key_variable else "no key"
    turns = f"windows up to {place(plan.turn)}" if plan.question.over_turns else f"the window of {place(plan.turn)}"
    lines = [
        f"This sends {turns} to {endpoint.model} at {endpoint.url} ({endpoint.api} API, {key}).",
        f"{calls} with {about(short(plan.tokens))} prompt tokens in all. {_planned_cost(plan)}",
    ]
    if plan.likely_calls:
        lines.append(f"If one block is to blame, it takes {plural(plan.likely_calls, 'call')} at most.")
    return lines + lack_sentences(plan.lacks)


def _planned_cost(plan: Plan) -> str:
    if plan.usd is None:
        reason = "the model seems to be your own" if plan.is_local else "no price is listed for this model here"
        return f"Cost: unknown, since {reason}."
    config = f", with the config {plan.config_path}" if plan.config_path else ""
    return f"Cost: at most {about(dollars(plan.usd))}{config}."


def _in_reading_order(outcome: Outcome) -> list[Rate]:
    """By turn and position, with the control last. A search for blame reads best as it went."""

    def order(rate: Rate) -> tuple[bool, int, float]:
        ask = rate.asks[0]
        return ask.is_control, ask.turn.index, ask.position or 0

    return sorted(outcome.rates, key=order)


def outcome_lines(outcome: Outcome, quoter: Quoter) -> list[str]:
    lines = [_row(rate, outcome.plan) for rate in _in_reading_order(outcome)]
    lines += ["", verdict(outcome)]
    for group in outcome.result.blame:
        for block in group:
            lines += [f"  {quoter.name(block)}", f"      {one_line(block.text, _EXCERPT_WIDTH)}"]
    return [*lines, _spent(outcome)]


def ask_line(ask: Ask, plan: Plan) -> str:
    """For an answer that is shown as it comes."""
    return _row(Rate(asks=[ask]), plan)


def _row(rate: Rate, plan: Plan) -> str:
    # The answer on show is one that agrees with the mark.
    ask = next(each for each in rate.asks if each.correct is rate.is_right)
    cells = [f"{_label(ask, plan):<12}", f"{about(short(ask.tokens), ask.is_estimate):>7}", MARKS[rate.is_right]]
    if plan.question.positions:
        filled = round((rate.share or 0) * _BAR_WIDTH)
        cells.append(("█" * filled).ljust(_BAR_WIDTH, "·" if rate.scored else " "))
    if len(rate.asks) > 1 and rate.interval:
        low, high = rate.interval
        cells.append(f"{rate.right}/{rate.scored} ({percent(low)}-{percent(high)})".ljust(16))
    if plan.question.over_turns:
        cells.append("in window" if ask.in_window else "absent   ")
    start = "  ".join(cells)
    room = max(_LINE_WIDTH - len(start) - len("  "), _SHORTEST_ANSWER)
    return f"{start}  {one_line(ask.error or ask.answer or '', room)}"


def _label(ask: Ask, plan: Plan) -> str:
    if ask.is_control:
        return "control"
    if ask.position is not None:
        return f"depth {percent(ask.position):>4}"
    return plural(ask.blocks, "block") if plan.question.blame else f"turn {ask.turn.number}"


def _spent(outcome: Outcome) -> str:
    asks = outcome.asks
    answered = [ask for ask in asks if ask.answer is not None]
    tokens = about(short(sum(ask.tokens for ask in answered)), any(ask.is_estimate for ask in answered))
    figures = [plural(len(asks), "call"), f"{tokens} prompt tokens"]
    if cached := sum(ask.cached or 0 for ask in answered):
        figures.append(f"{short(cached)} of them cached")
    if outcome.usd:
        figures.append(dollars(outcome.usd))
    if unscored := sum(ask.correct is None for ask in asks):
        figures.append(f"{unscored} not scored")
    return f"{', '.join(figures)}."


def outcome_data(outcome: Outcome, quoter: Quoter) -> dict[str, Any]:
    plan = outcome.plan
    result = outcome.result
    rates = _in_reading_order(outcome)
    asks = [ask for rate in rates for ask in rate.asks]
    return {
        "schema": SCHEMA,
        "probe": plan.question.kind,
        "plan": {"calls": plan.calls, "tokens": plan.tokens, "cost_usd": plan.usd},
        "asks": [_ask_data(ask) for ask in asks if not ask.is_control],
        "control": [_ask_data(ask) for ask in asks if ask.is_control],
        "rates": _rates_data(rates),
        "conclusion": result.conclusion,
        "verdict": verdict(outcome),
        "lost_at": result.lost_at.number if result.lost_at else None,
        "blame": [
            {"block": quoter.name(block), "text": block.text, "group": number}
            for number, group in enumerate(result.blame)
            for block in group
        ],
        "lacks": lack_sentences(outcome.lacks),
        "cost_usd": outcome.usd,
        "interrupted": outcome.interrupted,
    }


def _ask_data(ask: Ask) -> dict[str, Any]:
    return {
        "turn": ask.turn.number,
        "position": ask.position,
        "blocks": ask.blocks,
        "tokens": ask.tokens,
        "cached_tokens": ask.cached,
        "in_window": ask.in_window,
        "answer": ask.answer,
        "correct": ask.correct,
        "error": ask.error,
    }


def _rates_data(rates: Sequence[Rate]) -> list[dict[str, Any]]:
    return [
        {
            "turn": rate.asks[0].turn.number,
            "position": rate.asks[0].position,
            "control": rate.asks[0].is_control,
            "right": rate.right,
            "scored": rate.scored,
            "rate": rate.share,
            "interval": list(rate.interval) if rate.interval else None,
        }
        for rate in rates
    ]
