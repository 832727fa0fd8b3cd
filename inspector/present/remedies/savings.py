"""How to make each saving. A key is a lever, or "lever/case"."""

from inspector.present.remedies import settings
from inspector.present.remedies.advice import Advice, Remedy, builders_only

_ADD = "Add this to $settings."
_BEFORE_PI = "Run this before you start pi."
_NO_SETTING = Remedy(fix="We know of no setting for this in $agent.")
_CUT_RESULTS = Remedy(fix="Cut each result to $limit tokens, and let the model ask for the rest.")
_LIMIT_CODEX = Remedy(fix=_ADD, paste=settings.TOOL_OUTPUT_LIMIT)

REMEDIES: dict[str, Advice] = {
    "compaction": Advice(
        builder=Remedy(fix="Summarise the history when the prompt reaches $size tokens."),
        agent=Remedy(fix="Run this whenever the window reaches $size tokens.", paste="/compact"),
        claude_code=Remedy(
            fix="Add this to $settings. Compaction starts 33k below it.", paste=settings.COMPACTION_WINDOW
        ),
        codex=Remedy(fix=_ADD, paste=settings.COMPACTION_LIMIT),
        gemini_cli=Remedy(fix=_ADD, paste=settings.COMPRESSION_THRESHOLD),
    ),
    "lifetime/ttl-1h": Advice(
        builder=Remedy(fix="Put this on each breakpoint.", paste=settings.HOUR_BREAKPOINT),
        agent=_NO_SETTING,
        claude_code=Remedy(fix=_ADD, paste=settings.HOUR_CACHE),
        pi=Remedy(fix=_BEFORE_PI, paste=settings.PI_HOUR_CACHE),
    ),
    "lifetime/ttl-5m": Advice(
        builder=Remedy(fix="Put this on each breakpoint, with no ttl.", paste=settings.BREAKPOINT),
        agent=_NO_SETTING,
        claude_code=Remedy(fix=_ADD, paste=settings.FIVE_MINUTE_CACHE),
        pi=Remedy(fix=_BEFORE_PI, paste=settings.PI_FIVE_MINUTE_CACHE),
    ),
    "cache-fix": builders_only("In each request, $fixes."),
    "budget": builders_only("Keep each request within $budget tokens, in the way that you make room now."),
    "budget/clear": builders_only("When a request nears $budget tokens, clear old tool calls and results in bulk."),
    "result-cap": Advice(
        builder=_CUT_RESULTS,
        agent=_NO_SETTING,
        claude_code=Remedy(fix=_ADD, paste=settings.SHELL_OUTPUT_LIMIT),
        gemini_cli=Remedy(fix=_ADD, paste=settings.GEMINI_OUTPUT_LIMIT),
        opencode=Remedy(fix=_ADD, paste=settings.OPENCODE_OUTPUT_LIMIT),
        codex=_LIMIT_CODEX,
    ),
    "result-cap/mcp": Advice(
        builder=_CUT_RESULTS,
        agent=_NO_SETTING,
        claude_code=Remedy(fix=_ADD, paste=settings.MCP_OUTPUT_LIMIT),
        codex=_LIMIT_CODEX,
    ),
}
