"""The findings about how windows are put together."""

from collections.abc import Callable

from inspector.analysis.finding import Finding
from inspector.analysis.structure.faults import Fault
from inspector.model.agents import MCP_PREFIX, output_kind
from inspector.model.blocks import Block
from inspector.model.calls import MAX_BREAKPOINTS
from inspector.present.figures import dollars, percent, plural, short
from inspector.present.remedies.advice import Advice, worded
from inspector.present.remedies.structure import REMEDIES
from inspector.present.wording import Entry, Quoter, Wording

_TOOLS_NAMED = 3
# The limit on tool output that we suggest: half the size from which a result counts as crowding.
_OUTPUT_TOKENS = 4000
_OUTPUT_CHARACTERS = 16_000
# A line of instructions is read on every turn of every session. Fewer repeated tokens than this are not worth one.
_NOTABLE_DUPLICATES = 5000


def _over_budget(fault: Fault, block: str) -> str:
    return f"The window holds {fault.turn.tokens:,} tokens, over its budget of {fault.detail:,}."


def _no_reserve(fault: Fault, block: str) -> str:
    left = fault.detail - fault.turn.tokens
    return f"Only {left:,} tokens are left for an output reserve of {fault.turn.reserve:,}."


def _cannot_fit(fault: Fault, block: str) -> str:
    return f"Protected content alone does not fit; it needs a budget of {fault.detail} tokens."


def _severed_pair(fault: Fault, block: str) -> str:
    return f"A tool call and its result were split: {block}."


def _system_evicted(fault: Fault, block: str) -> str:
    return f"The system rules were {fault.detail.how}: {block}."


def _task_evicted(fault: Fault, block: str) -> str:
    return f"The task was {fault.detail.how}: {block}."


def _silent_eviction(fault: Fault, block: str) -> str:
    return f"{block} left the window, but the trace does not list it as evicted."


def _crowding_result(fault: Fault, block: str) -> str:
    share = percent(fault.tokens / fault.turn.tokens)
    return f"One tool result takes {share} of the window: {block}, {short(fault.tokens)} tokens."


def _duplicate_content(fault: Fault, block: str) -> str:
    return f"The same content is in the window twice: {block}."


def _buried(fault: Fault, block: str) -> str:
    what = "A pinned fact" if fault.detail.what == "pinned" else "The top-ranked chunk"
    where = f"{percent(fault.detail.depth)} of the way through {short(fault.turn.tokens)} tokens"
    return f"{what} ({block}) lies {where}."


def _question_not_last(fault: Fault, block: str) -> str:
    return f"The question is not last: {short(fault.detail)} tokens of other content follow it."


def _invalid_breakpoints(fault: Fault, block: str) -> str:
    if fault.detail > MAX_BREAKPOINTS:
        return f"A request has {fault.detail} cache breakpoints; more than {MAX_BREAKPOINTS} is refused."
    return "A deferred tool has a cache breakpoint, which is refused."


def _unstable_first(fault: Fault, block: str) -> str:
    return f"Changing content ({block}) comes ahead of stable content."


def _unused_tools(finding: Finding[tuple[str, ...]], quoter: Quoter) -> Wording:
    names = [quoter.label(name) for name in finding.evidence]
    tools = plural(len(names), "tool")
    if len(names) > _TOOLS_NAMED:
        names[_TOOLS_NAMED:] = ["…"]
    message = f"{tools} defined but never called ({', '.join(names)}): {short(finding.tokens)} tokens a turn"
    if finding.usd is not None:
        message += f", about {dollars(finding.usd)} in all"
    from_mcp = sum(name.startswith(MCP_PREFIX) for name in finding.evidence)
    advice = REMEDIES["unused-tools/mcp" if from_mcp else "unused-tools"]
    return worded(f"{message}.", advice, quoter, from_mcp=f"{from_mcp:,}")


def _advice_on(finding: Finding[Fault]) -> Advice:
    if finding.code == "crowding-result" and finding.block:
        return _advice_on_crowding(finding.block, finding.evidence.tokens)
    if finding.code == "duplicate-content" and finding.block:
        return _advice_on_duplicate(finding.block, finding.tokens or 0)
    return REMEDIES[finding.code]


def _advice_on_crowding(result: Block, tokens: int) -> Advice:
    """A client's limit is named only if it governs this tool, and would have cut this result."""
    kind = output_kind(result)
    if kind != "other" and tokens > _OUTPUT_TOKENS and len(result.text) > _OUTPUT_CHARACTERS:
        return REMEDIES[f"crowding-result/{kind}"]
    return REMEDIES["crowding-result"]


def _advice_on_duplicate(block: Block, tokens: int) -> Advice:
    if tokens < _NOTABLE_DUPLICATES:
        return REMEDIES["duplicate-content/slight"]
    return REMEDIES["duplicate-content/result" if block.kind == "result" else "duplicate-content"]


def _by_first_fault(describe: Callable[[Fault, str], str]) -> Entry:
    """An entry from a function of the first fault and of its block's name."""

    def entry(finding: Finding[Fault], quoter: Quoter) -> Wording:
        message = describe(finding.evidence, quoter.name(finding.block) if finding.block else "")
        return worded(
            message, _advice_on(finding), quoter, limit=str(_OUTPUT_TOKENS), characters=str(_OUTPUT_CHARACTERS)
        )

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
