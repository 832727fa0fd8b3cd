"""What one turn was paid for, with what a miss cost set apart."""

from __future__ import annotations

from typing import Literal

from inspector.analysis.cost.turn_costs import settled_bill
from inspector.analysis.report import Report
from inspector.model.turns import Turn

Item = Literal["read", "new", "again", "output"]
Spend = dict[Item, float]

# Bottom to top in a chart. No lane has one of these colours.
ITEM_COLOURS: dict[Item, str] = {"read": "#4d7f8c", "new": "#9db8c4", "output": "#c9a97e", "again": "#f0484f"}
ITEM_LABELS: dict[Item, str] = {"read": "cache read", "new": "new input", "output": "output", "again": "lost to a miss"}
ITEM_LETTERS: dict[Item, str] = {"read": "r", "new": "n", "output": "o", "again": "X"}


def has_prices(report: Report) -> bool:
    return bool(report.summary.cost_usd)


def spend_of(report: Report, turn: Turn) -> Spend:
    """In dollars that add up to the turn's cost. Where the report has no prices, in the tokens of its prompt."""
    verdict = report.verdict(turn)
    if not has_prices(report):
        read = min(verdict.read, turn.tokens)
        again = min(verdict.lost, turn.tokens - read)
        return {"read": read, "new": turn.tokens - read - again, "again": again}
    parts = settled_bill(turn, report.cost(turn)).parts
    uncached = parts.write + parts.input
    surcharge = min(max(verdict.lost_usd or 0, 0), uncached)
    return {"read": parts.read, "new": uncached - surcharge, "output": parts.output, "again": surcharge}


def dearest_of(report: Report, turns: tuple[Turn, ...]) -> Turn:
    if has_prices(report):
        return max(turns, key=lambda turn: report.cost(turn).paid or 0)
    return max(turns, key=lambda turn: (report.verdict(turn).lost, turn.tokens))
