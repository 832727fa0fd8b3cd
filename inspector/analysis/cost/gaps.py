"""Where the true cost is higher than ours. Each gap is stated only where the trace shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct

from inspector.analysis.cost.prices import Prices, Tariff
from inspector.analysis.protocol import Scope
from inspector.model.calls import Usage
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

GapKind = Literal[
    "no-model",
    "no-price",  # `subject` is the model
    "no-rate",  # `subject` is the speed or tier
    "regional-premium",
    "media",  # `subject` is the kind of token
    "skipped-lines",
    "half-written",
    "sub-agents",
    "compactions",
    "output-missing",
    "output-too-low",
    "writes-unreported",
    "server-tool",  # `subject` is the tool
    "client-tool",  # `subject` is the tool
]

_CHARACTERS_PER_TOKEN = 4
# Text seldom takes under half the tokens that its length suggests. In a short reply, a few tokens would decide.
_TOO_LOW = 0.5
_LONG_REPLY_TOKENS = 100
# Items in a reply of OpenAI's that have a fee beside their tokens.
_TOOL_ITEMS = {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"}
# Claude Code's and Gemini CLI's tools that call a model, which their session files do not record.
_TOOLS_THAT_CALL_A_MODEL = {"WebSearch", "WebFetch", "google_web_search", "web_fetch"}
# Models that search the web on every call, for a fee: Perplexity's and OpenAI's.
_SEARCHING_MODEL = lazy_pattern(r"\bsonar\b|-search-(?:preview|api)")
_IN_A_CLIENTS_TOTALS = ("compactions", "output-too-low", "client-tool")
_SUB_AGENT_TOOLS = {"Task", "Agent", "spawn_agent", "task", "invoke_agent"}


class CostGap(Struct, frozen=True, kw_only=True, gc=False):
    kind: GapKind
    count: int = 1
    """Of calls, lines or uses of a tool."""
    subject: str = ""
    usd: float = 0.0
    """About how much is left out, where that can be estimated."""


def turn_gaps(turn: Turn, paid: float | None, prices: Prices, tariff: Tariff) -> Sequence[CostGap]:
    """`tariff` is the turn's own."""
    usage = turn.recorded.usage
    if paid is None:
        return (_missing_rate(turn, prices),)
    if turn.failed and usage is None:
        return ()
    gaps = _paid_tools(turn)
    if turn.recorded.compacted and turn.rebuilt and not _has_inner_calls(turn.recorded):
        gaps.append(CostGap(kind="compactions"))
    if usage is None or usage.charged is None:
        gaps += _unpriced_usage(turn, usage, tariff)
    if usage and usage.is_settled:
        return tuple(gap for gap in gaps if gap.kind not in _IN_A_CLIENTS_TOTALS)
    return tuple(gaps)


def trace_gaps(scope: Scope) -> list[CostGap]:
    trace = scope.trace
    gaps = []
    if trace.skipped:
        gaps.append(CostGap(kind="skipped-lines", count=len(trace.skipped)))
    if trace.facts.cut_short:
        gaps.append(CostGap(kind="half-written"))
    if len(trace.threads) == 1 and (started := _sub_agents_started(scope.turns)):
        gaps.append(CostGap(kind="sub-agents", count=started))
    return gaps


def merged(gaps: Sequence[CostGap]) -> tuple[CostGap, ...]:
    """One for each kind and subject, in the order of `GapKind`."""
    counts: Counter[tuple[GapKind, str]] = Counter()
    dollars: dict[tuple[GapKind, str], float] = {}
    for gap in gaps:
        key = gap.kind, gap.subject
        counts[key] += gap.count
        dollars[key] = dollars.get(key, 0.0) + gap.usd
    totals = [
        CostGap(kind=kind, subject=subject, count=count, usd=dollars[kind, subject])
        for (kind, subject), count in counts.items()
    ]
    return tuple(sorted(totals, key=lambda gap: get_args(GapKind).index(gap.kind)))


def _missing_rate(turn: Turn, prices: Prices) -> CostGap:
    steps = prices.steps(turn, turn.usage) if turn.usage else []
    lacking = (tariff for step, tariff in steps if tariff.rates(turn.time, step.input) is None)
    tariff = next(lacking, prices.tariff(turn))
    if tariff.is_listed and tariff.terms:
        return CostGap(kind="no-rate", subject=" ".join(name for _, name in tariff.terms))
    return CostGap(kind="no-price" if tariff.route.model else "no-model", subject=tariff.route.model)


def _has_inner_calls(turn: Turn) -> bool:
    """A reader that finds the call that wrote a summary bills it to the turn before or after."""
    return any(each.usage and each.usage.billed for each in (turn, turn.parent) if each)


def _paid_tools(turn: Turn) -> list[CostGap]:
    gaps = []
    for block in turn.reply:
        if block.name in _TOOL_ITEMS:
            gaps.append(CostGap(kind="server-tool", subject=block.name.removesuffix("_call")))
        elif turn.rebuilt and block.tool in _TOOLS_THAT_CALL_A_MODEL:
            gaps.append(CostGap(kind="client-tool", subject=block.tool))
    return gaps


@lru_cache(maxsize=64)
def _always_searches(model: str | None) -> bool:
    return _SEARCHING_MODEL.search(model or "") is not None


def _unpriced_usage(turn: Turn, usage: Usage | None, tariff: Tariff) -> Iterator[CostGap]:
    if tariff.lacks_regional_premium:
        yield CostGap(kind="regional-premium")
    if usage is None or usage.output is None:
        if turn.usage or not turn.reply:
            yield CostGap(kind="output-missing")
    elif uncounted := _uncounted_output(turn, usage.output):
        rates = tariff.rates(turn.time, usage.input)
        yield CostGap(kind="output-too-low", usd=uncounted * rates.output if rates else 0.0)
    if usage is None:
        return
    if usage.cache_write is None and turn.breakpoints and _writes_cost_more(turn, tariff):
        yield CostGap(kind="writes-unreported")
    if usage.web_searches:
        yield CostGap(kind="server-tool", subject="web_search", count=usage.web_searches)
    elif _always_searches(turn.model):
        yield CostGap(kind="server-tool", subject="web_search")
    for kind in usage.media:
        yield CostGap(kind="media", subject=kind)
    for tool in usage.other_fees:
        yield CostGap(kind="server-tool", subject=tool)


def _uncounted_output(turn: Turn, reported: int) -> int:
    """Some clients record the count that a stream opened with. Results of the server's tools are not output."""
    characters = 0
    for block in turn.reply:
        if block.kind in ("reply", "call", "thinking"):
            characters += len(block.content.text)
    implied = characters // _CHARACTERS_PER_TOKEN
    if implied < _LONG_REPLY_TOKENS or reported >= implied * _TOO_LOW:
        return 0
    return implied - reported


def _writes_cost_more(turn: Turn, tariff: Tariff) -> bool:
    rates = tariff.rates(turn.time, turn.tokens)
    return rates is not None and rates.cache_write > rates.input


def _sub_agents_started(turns: Sequence[Turn]) -> int:
    unsettled = (turn for turn in turns if turn.rebuilt and not (turn.usage and turn.usage.is_settled))
    return sum(block.tool in _SUB_AGENT_TOOLS for turn in unsettled for block in turn.reply)
