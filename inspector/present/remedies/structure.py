"""The remedies for how windows are put together. A key is a code, or "code/case"."""

from inspector.present.remedies import settings
from inspector.present.remedies.advice import Advice, Remedy, builders_only

_MAKE_ROOM = Remedy(fix="Make room with this, or start the next task with $clear.", paste="/compact")
_CAP_OUTPUT = Remedy(fix="Cap or page tool output, or have a sub-agent read it.")
_ADD_LINE = "Add this line to $instructions."
_ASK_FOR_LESS = Remedy(
    fix=_ADD_LINE, paste="Keep tool output short: search first, then read only the lines or results that you need."
)
_HAVE_IT_CUT = "To have long output cut, add this to $settings."
_LIMIT_CODEX = Remedy(fix=_HAVE_IT_CUT, paste=settings.TOOL_OUTPUT_LIMIT)
_SEND_ONCE = Remedy(fix="Send it once, and keep the copy that has a source.")
_DROP_TOOLS = Remedy(fix="Remove them, or defer their loading.")

REMEDIES: dict[str, Advice] = {
    "over-budget": Advice(
        builder=Remedy(fix="Evict before sending, by a policy that protects the rules and the task."), agent=_MAKE_ROOM
    ),
    "no-reserve": Advice(builder=Remedy(fix="Take the output reserve off the budget first."), agent=_MAKE_ROOM),
    "cannot-fit": Advice(
        builder=Remedy(fix="Raise the budget, or shrink what is protected."),
        agent=Remedy(fix="$agent cannot work in so small a window. Try a larger one."),
    ),
    "severed-pair": Advice(
        builder=Remedy(fix="Cut only between whole groups of calls and results."),
        agent=Remedy(fix="Nothing to do, unless calls now fail: then start afresh with $clear."),
    ),
    "system-evicted": builders_only("Protect the system rules; never trade them for space."),
    "task-evicted": Advice(
        builder=Remedy(fix="Protect this turn's task; never trade it for space."),
        agent=Remedy(fix="Tell $agent the task again."),
    ),
    "silent-eviction": builders_only("Report every eviction in the turn's `evicted` list."),
    "crowding-result": Advice(builder=_CAP_OUTPUT, agent=_ASK_FOR_LESS),
    "crowding-result/shell": Advice(
        builder=_CAP_OUTPUT,
        agent=_ASK_FOR_LESS,
        claude_code=Remedy(
            fix="To get a preview and a file in place of long shell output, add this to $settings.",
            paste=settings.SHELL_OUTPUT_LIMIT,
        ),
        gemini_cli=Remedy(fix=_HAVE_IT_CUT, paste=settings.GEMINI_OUTPUT_LIMIT),
        opencode=Remedy(fix=_HAVE_IT_CUT, paste=settings.OPENCODE_OUTPUT_LIMIT),
        codex=_LIMIT_CODEX,
    ),
    "crowding-result/mcp": Advice(
        builder=_CAP_OUTPUT,
        agent=_ASK_FOR_LESS,
        claude_code=Remedy(
            fix="To get a preview and a file in place of a long MCP result, add this to $settings.",
            paste=settings.MCP_OUTPUT_LIMIT,
        ),
        codex=_LIMIT_CODEX,
    ),
    "duplicate-content": Advice(
        builder=_SEND_ONCE,
        agent=Remedy(fix="Refer to text or a skill that $agent already has, instead of repeating it."),
    ),
    "duplicate-content/slight": Advice(builder=_SEND_ONCE, agent=Remedy(fix="Nothing to do: it takes little room.")),
    "duplicate-content/result": Advice(
        builder=_SEND_ONCE,
        agent=Remedy(fix=_ADD_LINE, paste="Do not read a file again while you still have it and it has not changed."),
    ),
    "buried": builders_only("Put it first or last; models attend least to the middle."),
    "question-not-last": builders_only("Put the question after the material that it is about."),
    "invalid-breakpoints": Advice(
        builder=Remedy(fix="Count the markers on the wire, after adapters have copied them."),
        agent=Remedy(fix="If $agent goes through a gateway, turn off the gateway's own prompt caching."),
    ),
    "unstable-first": builders_only("Put stable content strictly first and changing content last."),
    "unused-tools": Advice(builder=_DROP_TOOLS, agent=Remedy(fix="Nothing to do: $agent always sends its own tools.")),
    "unused-tools/mcp": Advice(
        builder=_DROP_TOOLS,
        agent=Remedy(fix="MCP servers bring $from_mcp of them. Turn off those that you do not use here."),
    ),
}
