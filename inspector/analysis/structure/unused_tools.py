"""Tools that are defined on every turn and never called."""

from collections.abc import Iterator

from inspector.analysis.finding import Finding
from inspector.analysis.prices import Prices
from inspector.model.trace import Trace, Turn
from inspector.text import dollars, plural, short

_ENOUGH_TURNS = 3


def unused_tool_findings(trace: Trace, called: set[str | None], prices: Prices) -> Iterator[Finding]:
    if trace.declares_lanes and (None in called or not called):
        return  # Our own format need not say which tool a call is for.
    threads = [
        thread for thread in trace.threads.values() if len(thread.turns) >= _ENOUGH_TURNS and not thread.own_file
    ]
    called = called | {block.tool for thread in trace.threads.values() for block in thread.turns[-1].reply}
    unused: dict[str, int] = {}
    turns: list[Turn] = []
    cost: float | None = 0.0
    for thread in threads:
        last = thread.turns[-1]
        idle = {
            tool: tokens
            for _, block, tokens in last.window.placed(0, last.tools_end)
            if (tool := block.tool) and tool not in called
        }
        if idle:
            unused |= idle
            turns += thread.turns
            rates = prices.rates(last, last.tokens)
            hits = sum(bool(turn.usage and turn.usage.cache_read) for turn in thread.turns)
            price = None if rates is None else hits * rates.cache_read + (len(thread.turns) - hits) * rates.input
            cost = None if price is None or cost is None else cost + price * sum(idle.values())
    if unused:
        names, tokens = sorted(unused, key=lambda name: -unused[name]), sum(unused.values())
        listed = ", ".join(names[:3]) + ", …" * (len(names) > 3)
        message = f"{plural(len(names), 'tool')} defined but never called ({listed}): {short(tokens)} tokens a turn"
        message += "." if cost is None else f", about {dollars(cost)} in all."
        turns.sort(key=lambda turn: turn.index)
        yield Finding(
            "unused-tools", "R3", "info", turns, message, "Remove them, or defer their loading.", tokens, cost
        )
