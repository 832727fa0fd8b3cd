"""The sentences about a what-if as a whole."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.report import Report
from inspector.assembly.what_if import NoEffect
from inspector.present.figures import dollars, plural, short
from inspector.simulation.experiments import Trial, cheapest

_NO_EFFECT = {
    "nothing-asked": "this is the recording's own budget and policy. Try --budget, --max-result or --fix",
    "same-budget": "{tokens} is the recording's own budget",
    "below-trigger": "the window peaks at {tokens}, and this budget moves no compaction",
    "all-fits": "the window peaks at {tokens}, and nothing more has to leave it or can return",
    "short-results": "the longest tool result has {tokens} tokens",
    "no-results": "the trace has no tool result to cut",
    "nothing-changes-early": "{fix} found no changing text ahead of stable text",
    "already-sorted": "{fix} found the tools and their keys in order",
    "no-breakpoints-to-set": "{fix} needs a cache that takes breakpoints, and a trace that shows them",
    "already-marked": "{fix} gains nothing over the breakpoints that are there",
    "no-choice-of-lifetime": "{fix} needs a provider that sells two cache lifetimes",
    "same-lifetime": "{fix} is the lifetime that the recording's cache writes had",
}


def no_effect_reasons(report: Report) -> list[str]:
    return [_reason(each) for each in report.no_effect]


def no_effect_line(report: Report) -> str | None:
    if not report.no_effect:
        return None
    return f"Nothing changes: {'; '.join(no_effect_reasons(report))}."


def _reason(no_effect: NoEffect) -> str:
    return _NO_EFFECT[no_effect.reason].format(tokens=short(no_effect.tokens), fix=no_effect.fix)


def cheapest_line(trials: Sequence[Trial], recording: Report) -> str:
    paid = recording.summary.cost_usd
    if paid is None:
        return "The cost is unknown, so no budget can be called the cheapest."
    best = cheapest(trials, paid)
    if best is None:
        return f"No workable budget costs less than the recording's {dollars(paid)}."
    line = f"The cheapest budget is {best.what_if.budget:,} tokens: ~{dollars(best.summary.cost_usd)}"
    return f"{line} instead of {dollars(paid)}, {_price_in_forgetting(best)}."


def _price_in_forgetting(trial: Trial) -> str:
    added = trial.added_compactions
    if added > 0:
        return f"with {plural(added, 'more compaction')}"
    if added < 0:
        return f"with {plural(-added, 'compaction')} fewer"
    if evicted := sum(trial.summary.evicted_tokens.values()):
        return f"with {short(evicted)} tokens evicted and no compaction added"
    return "with no compaction added"
