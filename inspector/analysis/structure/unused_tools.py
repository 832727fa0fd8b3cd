"""Tools that are defined on every turn and never called."""

from collections.abc import Iterator, Sequence

from inspector.analysis.cost.prices import Prices
from inspector.analysis.finding import Finding
from inspector.analysis.protocol import Scope
from inspector.model.turns import INDEX, Turn

# A shorter thread has hardly had the chance to call them.
_ENOUGH_TURNS = 3


def unused_tool_findings(scope: Scope, called: set[str | None], prices: Prices) -> Iterator[Finding[tuple[str, ...]]]:
    """The evidence is the tools' names, the largest definition first."""
    if scope.trace.facts.declares_lanes and (None in called or not called):
        return  # Our own format need not say which tool a call is for.
    threads = [thread.turns for thread in scope.trace.threads.values()]
    called = called | {block.tool for turns in threads for block in turns[-1].reply}
    unused: dict[str, int] = {}
    carrying: list[Turn] = []
    cost: float | None = 0.0
    for turns in threads:
        last = turns[-1]
        if len(turns) < _ENOUGH_TURNS or last.thread.own_file or not scope.covers(last):
            continue
        definitions = last.window.placed(0, last.tools_end)
        sizes = {placed.block.tool: placed.tokens for placed in definitions}
        idle = {tool: tokens for tool, tokens in sizes.items() if tool and tool not in called}
        if idle:
            unused |= idle
            carrying += turns
            price = _price_of_carrying_a_token(turns, prices)
            cost = None if price is None or cost is None else cost + price * sum(idle.values())
    if unused:
        yield Finding(
            code="unused-tools",
            runbook="R3",
            severity="info",
            turns=tuple(sorted(carrying, key=INDEX)),
            evidence=tuple(sorted(unused, key=lambda name: -unused[name])),
            tokens=sum(unused.values()),
            usd=cost,
        )


def _price_of_carrying_a_token(turns: Sequence[Turn], prices: Prices) -> float | None:
    """Tools come first in a prompt, so any turn that read from the cache read them."""
    rates = prices.rates(turns[-1], turns[-1].tokens)
    if rates is None:
        return None
    hits = sum(bool(turn.usage and turn.usage.cache_read) for turn in turns)
    return hits * rates.cache_read + (len(turns) - hits) * rates.input
