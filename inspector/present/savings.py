"""A saving in words. None of them holds text of the trace, so they are the same in an export."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.assembly.policy import FIXES
from inspector.model.agents import GEMINI_CLI, Agent, agent_of
from inspector.present.figures import about, dollars, listed, percent, plural, short
from inspector.present.remedies.advice import Remedy
from inspector.present.remedies.savings import REMEDIES
from inspector.simulation.levers import Change
from inspector.simulation.savings import Assumption, Saving

NO_SAVING = "No change that we can replay would have saved enough to matter."
STILL_REPLAYING = "Replaying what might save…"

# A saving below this is no headline.
_NOTABLE_USD = 0.5
# One that outranks an error has this many dollars, and this share of the bill.
_LARGE_USD = 5
_LARGE_SHARE = 0.25

_FIX_NAMES = {
    "move-volatile": "moving the changing text last",
    "stable-first": "putting stable content first",
    "sort-tools": "sorting tools and keys",
    "add-breakpoints": "adding breakpoints",
    "ttl-1h": "a one-hour cache",
    "ttl-5m": "a five-minute cache",
}
_ASSUMPTIONS: dict[Assumption, str] = {
    "same-work": "Assumes that the work takes the same steps with less in the window.",
    "same-pauses": "Assumes that other sessions pause as this one did.",
    "same-answers": "Assumes that the model answers as it did.",
    "cut-text-unneeded": "Assumes that no cut text is asked for again; it still pays if half of it is.",
}


class WordedSaving(Struct, frozen=True, kw_only=True):
    """A saving as the JSON and the Python API give it."""

    summary: str
    options: list[str]
    """With these, `inspector simulate` shows it."""
    usd: float
    forgets: str
    added_compactions: int
    cut_tokens: int
    assumes: str
    fix: str
    paste: str | None


def worded_savings(savings: Sequence[Saving], report: Report) -> list[WordedSaving]:
    reader = agent_of(report.trace)
    return [word_saving(saving, reader) for saving in savings]


def word_saving(saving: Saving, reader: Agent | None) -> WordedSaving:
    remedy = _remedy(saving.change, reader)
    return WordedSaving(
        summary=summary_of(saving),
        options=options_of(saving),
        usd=saving.usd,
        forgets=_forgetting(saving),
        added_compactions=saving.added_compactions,
        cut_tokens=saving.cut_tokens,
        assumes=_ASSUMPTIONS[saving.assumes],
        fix=remedy.fix,
        paste=remedy.paste,
    )


def summary_of(saving: Saving) -> str:
    name = name_of_change(saving.change)
    return f"{name[0].upper()}{name[1:]} would save {about(dollars(saving.usd))} ({percent(saving.share)})."


def name_of_change(change: Change) -> str:
    what_if = change.what_if
    match change.lever:
        case "compaction":
            return f"compacting at {short(change.trigger)}"
        case "budget":
            return f"a budget of {short(what_if.budget)}"
        case "result-cap":
            return f"cutting tool results to {short(what_if.max_result)}"
        case "lifetime" | "cache-fix":
            return listed([_FIX_NAMES[fix] for fix in what_if.fixes])


def _forgetting(saving: Saving) -> str:
    costs = []
    if saving.added_compactions > 0:
        costs.append(f"adds {plural(saving.added_compactions, 'compaction')}")
    if saving.cut_tokens:
        costs.append(f"cuts {short(saving.cut_tokens)} tokens from {plural(saving.cut_results, 'result')}")
    if saving.evicted_tokens:
        costs.append(f"evicts {short(saving.evicted_tokens)} more tokens")
    if costs:
        return f"It {listed(costs)}."
    return (
        "It moves the compactions, and adds none." if saving.change.lever == "compaction" else "Nothing is forgotten."
    )


def options_of(saving: Saving) -> list[str]:
    what_if = saving.change.what_if
    options = []
    if what_if.budget:
        options += ["--budget", str(what_if.budget)]
    if what_if.policy:
        options += ["--policy", what_if.policy.name]
    if what_if.max_result:
        options += ["--max-result", str(what_if.max_result)]
    for fix in what_if.fixes:
        options += ["--fix", fix]
    if saving.thread:
        options += ["--thread", saving.thread]
    return options


def _remedy(change: Change, reader: Agent | None) -> Remedy:
    return REMEDIES[_case(change)].remedy_for(
        reader,
        window=str(change.window),
        trigger=str(change.trigger),
        share=f"{(change.trigger or 0) / GEMINI_CLI.usual_window:.3f}",
        size=short(change.trigger),
        budget=short(change.what_if.budget),
        limit=str(change.output_tokens),
        characters=str(change.output_characters),
        fixes="; and ".join(FIXES[fix] for fix in change.what_if.fixes),
    )


def _case(change: Change) -> str:
    if change.lever == "lifetime":
        return f"lifetime/{change.what_if.fixes[0]}"
    if change.what_if.policy:
        return "budget/clear"
    return "result-cap/mcp" if change.output == {"mcp"} else change.lever


def leading_saving(savings: Sequence[Saving], report: Report) -> Saving | None:
    """The best saving, if it is a larger matter than the report's worst fault."""
    if not savings or savings[0].usd < _NOTABLE_USD:
        return None
    best = savings[0]
    worst = report.worst
    if worst is None:
        return best
    if best.change.lever == "cache-fix" and best.change.what_if.fixes == worst.fixes:
        return None  # They are one matter, and the fault says more of it.
    is_small = best.usd < _LARGE_USD or best.share < _LARGE_SHARE
    if worst.severity == "error" and is_small:
        return None
    return best if best.usd > (worst.usd or 0) else None
