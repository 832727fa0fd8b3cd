"""The findings about how windows are put together."""

from collections.abc import Callable

from inspector.analysis.finding import Finding
from inspector.analysis.structure.analysis import MAX_BREAKPOINTS
from inspector.analysis.structure.faults import Fault
from inspector.present.figures import dollars, percent, plural, short
from inspector.present.wording import Entry, Quoter, Wording

_TOOLS_NAMED = 3


def _over_budget(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"The window holds {fault.turn.tokens:,} tokens, over its budget of {fault.detail:,} (I1).",
        fix="Evict before sending, by a policy that protects the rules and the task.",
    )


def _no_reserve(fault: Fault, block: str) -> Wording:
    left = fault.detail - fault.turn.tokens
    return Wording(
        message=f"Only {left:,} tokens are left for an output reserve of {fault.turn.reserve:,} (I1).",
        fix="Take the output reserve off the budget first.",
    )


def _cannot_fit(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"Protected content alone does not fit; it needs a budget of {fault.detail} tokens.",
        fix="Raise the budget, or shrink what is protected.",
    )


def _severed_pair(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"A tool call and its result were split: {block} (I2).",
        fix="Cut only between whole groups of calls and results.",
    )


def _system_evicted(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"The system rules were {fault.detail.how}: {block}.",
        fix="Protect the system rules; never trade them for space.",
    )


def _task_evicted(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"The task was {fault.detail.how}: {block}.",
        fix="Protect this turn's task; never trade it for space.",
    )


def _silent_eviction(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"{block} left the window, but the trace does not list it as evicted.",
        fix="Report every eviction in the turn's `evicted` list.",
    )


def _crowding_result(fault: Fault, block: str) -> Wording:
    share = percent(fault.tokens / fault.turn.tokens)
    return Wording(
        message=f"One tool result takes {share} of the window: {block}, {short(fault.tokens)} tokens.",
        fix="Cap or page tool output, or have a sub-agent read it.",
    )


def _duplicate_content(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"The same content is in the window twice: {block}.",
        fix="Send it once, and keep the copy that has a source.",
    )


def _buried(fault: Fault, block: str) -> Wording:
    what = "A pinned fact" if fault.detail.what == "pinned" else "The top-ranked chunk"
    where = f"{percent(fault.detail.depth)} of the way through {short(fault.turn.tokens)} tokens"
    return Wording(
        message=f"{what} ({block}) lies {where}.",
        fix="Put it first or last; models attend least to the middle.",
    )


def _question_not_last(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"The question is not last: {short(fault.detail)} tokens of other content follow it.",
        fix="Put the question after the material that it is about.",
    )


def _invalid_breakpoints(fault: Fault, block: str) -> Wording:
    if fault.detail > MAX_BREAKPOINTS:
        message = f"A request has {fault.detail} cache breakpoints; more than {MAX_BREAKPOINTS} is refused."
    else:
        message = "A deferred tool has a cache breakpoint, which is refused."
    return Wording(message=message, fix="Count the markers on the wire, after adapters have copied them.")


def _unstable_first(fault: Fault, block: str) -> Wording:
    return Wording(
        message=f"Changing content ({block}) comes ahead of stable content (I3).",
        fix="Put stable content strictly first and changing content last.",
    )


def _unused_tools(finding: Finding[tuple[str, ...]], quoter: Quoter) -> Wording:
    names = list(finding.evidence)
    tools = plural(len(names), "tool")
    if len(names) > _TOOLS_NAMED:
        names[_TOOLS_NAMED:] = ["…"]
    message = f"{tools} defined but never called ({', '.join(names)}): {short(finding.tokens)} tokens a turn"
    if finding.usd is not None:
        message += f", about {dollars(finding.usd)} in all"
    return Wording(message=f"{message}.", fix="Remove them, or defer their loading.")


def _by_first_fault(describe: Callable[[Fault, str], Wording]) -> Entry:
    """An entry from a function of the first fault and of its block's name."""

    def entry(finding: Finding[Fault], quoter: Quoter) -> Wording:
        return describe(finding.evidence, quoter.name(finding.block) if finding.block else "")

    return entry


ENTRIES: dict[str, Entry] = {
    "over-budget": _by_first_fault(_over_budget),
    "no-reserve": _by_first_fault(_no_reserve),
    "cannot-fit": _by_first_fault(_cannot_fit),
    "severed-pair": _by_first_fault(_severed_pair),
    "system-evicted": _by_first_fault(_system_evicted),
    "task-evicted": _by_first_fault(_task_evicted),
    "silent-eviction": _by_first_fault(_silent_eviction),
    "crowding-result": _by_first_fault(_crowding_result),
    "duplicate-content": _by_first_fault(_duplicate_content),
    "buried": _by_first_fault(_buried),
    "question-not-last": _by_first_fault(_question_not_last),
    "invalid-breakpoints": _by_first_fault(_invalid_breakpoints),
    "unstable-first": _by_first_fault(_unstable_first),
    "unused-tools": _unused_tools,
}
