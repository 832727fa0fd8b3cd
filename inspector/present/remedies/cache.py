"""R1's remedies. A key is a cause, or "cause/case" where the evidence calls for other advice."""

from inspector.present.remedies import settings
from inspector.present.remedies.advice import Advice, Remedy, builders_only, for_anyone

_ADD_ON = Remedy(
    fix="If a hook, plugin or gateway of yours makes this change, turn it off; otherwise it is $agent's own doing."
)
_SWITCH_EARLY = Remedy(
    fix="Each switch pays for the whole window again. Choose before your first message, or just after /compact."
)
_COMPACT_BEFORE_A_BREAK = (
    "Compact before a break, while the cache is still warm; after one, start new work with $clear."
)
_GATEWAY = Remedy(fix="If $agent goes through a gateway, have that pass requests on unchanged.")
_ONE_HOST = "Each host has its own cache. Pin one; on OpenRouter, send a session_id or set provider.only."
_ONE_SWITCH = Remedy(
    fix="Each model, host and setting has its own cache, so a switch costs one miss. It is cheapest in a short window."
)
_DIAGNOSTICS = Remedy(fix="Turn on the provider's cache diagnostics, and check what any gateway does to the request.")
_RESTARTED = "Nothing to do: a restarted client builds its prompt anew, which costs one miss."
_RECORD = "The file lacks part of each request. To see what changes, start your next session with this."

REMEDIES: dict[str, Advice] = {
    "volatile-text": Advice(builder=Remedy(fix="Move it to the end of the newest message."), agent=_ADD_ON),
    "volatile-text/billing-header": Advice(
        builder=Remedy(fix="Set CLAUDE_CODE_ATTRIBUTION_HEADER=0; only Anthropic's own endpoint ignores this block."),
        agent=_GATEWAY,
        claude_code=Remedy(
            fix="Only Anthropic's own endpoint ignores this block. To turn it off, add this to $settings.",
            paste=settings.NO_BILLING_HEADER,
        ),
    ),
    "system-changed": Advice(
        builder=Remedy(fix="Freeze it for the session, and append what changes."),
        agent=Remedy(
            fix="Change $instructions, skills and settings between sessions, not in the middle of a long one."
        ),
    ),
    "source-changed": Advice(builder=Remedy(fix="Put stable content first and changing content last."), agent=_ADD_ON),
    "tools-changed": Advice(
        builder=Remedy(fix="Keep them fixed; load extra tools deferred, or announce them in a message."),
        agent=Remedy(fix="Connect MCP servers and plugins before your first message, and leave them as they are."),
    ),
    "tools-changed/loaded": for_anyone("Nothing to do: tools are loaded when first needed, which can cost one miss."),
    "tools-changed/loaded-often": Advice(
        builder=Remedy(fix="Define the tools that are always needed from the start."),
        agent=Remedy(fix="Name the tools that the task needs in your first message, so that they load together."),
        claude_code=Remedy(
            fix="To load all tools at the start, at the price of a larger window, add this to $settings.",
            paste=settings.NO_TOOL_SEARCH,
        ),
    ),
    "tool-order": Advice(builder=Remedy(fix="Sort them by name once, after merging all sources."), agent=_ADD_ON),
    "key-order": Advice(builder=Remedy(fix="Serialise it the same way each time."), agent=_ADD_ON),
    "history-rewritten": Advice(
        builder=Remedy(fix="Send history back as it was sent; prune seldom and in bulk."), agent=_ADD_ON
    ),
    "history-trimmed": Advice(
        builder=Remedy(fix="Trim in large steps, between a high and a low mark."),
        agent=Remedy(fix="Compact before the window is full, so that nothing has to be trimmed.", paste="/compact"),
    ),
    "compaction": Advice(
        builder=Remedy(fix="One miss is expected. Keep tools and system text unchanged across it."),
        agent=Remedy(fix="Nothing to do: one miss follows each compaction."),
    ),
    "model-changed": Advice(builder=_ONE_SWITCH, agent=_SWITCH_EARLY),
    "model-changed/often": Advice(
        builder=Remedy(fix="It changed $times times in $calls calls. Caches are per model; keep routing sticky."),
        agent=Remedy(fix="It changed $times times in $calls calls. Stay with one model until the task is done."),
    ),
    "setting-changed": Advice(builder=Remedy(fix="Keep it fixed for the conversation."), agent=_ADD_ON),
    "setting-changed/chosen": Advice(builder=_ONE_SWITCH, agent=_SWITCH_EARLY),
    "setting-changed/often": Advice(
        builder=Remedy(fix="It changed $times times in $calls calls. Keep it fixed for the conversation."),
        agent=Remedy(fix="It changed $times times in $calls calls. Leave it as it is until the task is done."),
    ),
    "setting-changed/by-old-client": Advice(
        builder=_ONE_SWITCH,
        agent=_SWITCH_EARLY,
        claude_code=Remedy(
            fix="Claude Code up to 2.1.37 switches thinking by itself, as when a skill starts. Update it.",
            paste="claude update",
        ),
    ),
    "setting-changed/new-key": builders_only("Use one prompt_cache_key for all calls that share a prefix."),
    "host-changed": Advice(builder=_ONE_SWITCH, agent=Remedy(fix="Nothing to do: one change of host costs one miss.")),
    "host-changed/often": Advice(
        builder=Remedy(fix=_ONE_HOST),
        agent=Remedy(
            fix="Each host has its own cache. Choose a single host for this model in your gateway's settings."
        ),
    ),
    "resumed": Advice(
        builder=Remedy(fix=_RESTARTED),
        agent=Remedy(fix="A restart pays for the whole window again. Compact before you quit.", paste="/compact"),
    ),
    "resumed/small-window": for_anyone(_RESTARTED),
    "resumed/often": for_anyone("Keep one client running for the conversation, instead of resuming for each message."),
    "retried": for_anyone("Nothing to do: the fault was the provider's."),
    "thinking-dropped": for_anyone("Nothing to do: this is how the model works."),
    "content-cleared": Advice(
        builder=Remedy(fix="Each clearing costs one miss, so clear seldom and in bulk."),
        agent=Remedy(fix="Nothing to do: this happens by itself as the window fills, and costs one miss each time."),
    ),
    "prompt-cut": for_anyone(
        "The model did not see the rest. Raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama),"
        " or send less."
    ),
    "per-thread-text": builders_only("Put the shared text first, and what differs by user or thread after it."),
    "cold-fan-out": builders_only(
        "An entry can be read only once its response begins. Send one call first, and the rest after that."
    ),
    "expired": Advice(
        builder=Remedy(fix="The prompt is not at fault. To pay less after a pause, summarise the history before it."),
        agent=Remedy(fix=_COMPACT_BEFORE_A_BREAK, paste="/compact"),
    ),
    "expired/small-window": for_anyone("Nothing to do: the first call after a pause pays for the window again."),
    "expired/hour-pays": Advice(
        builder=Remedy(
            fix="$bridged under an hour. Ask for the one-hour lifetime on each breakpoint.",
            paste=settings.HOUR_BREAKPOINT,
        ),
        agent=Remedy(fix=_COMPACT_BEFORE_A_BREAK, paste="/compact"),
        claude_code=Remedy(
            fix="$bridged under an hour. To save about $saving, add this to $settings.", paste=settings.HOUR_CACHE
        ),
        pi=Remedy(
            fix="$bridged under an hour. To save about $saving, run this before you start pi.",
            paste=settings.PI_HOUR_CACHE,
        ),
    ),
    "no-breakpoint": Advice(
        builder=Remedy(
            fix="Add this to the request, and check that no adapter strips it.",
            paste=settings.BREAKPOINT,
        ),
        agent=_GATEWAY,
    ),
    "no-breakpoint/other-api": Advice(
        builder=Remedy(fix="Mark the end of the stable part for caching, and check that no adapter strips the mark."),
        agent=_GATEWAY,
    ),
    "breakpoint-misplaced": builders_only("Mark the end of the stable part, and move a second mark forward each turn."),
    "below-minimum": for_anyone("Nothing to do: only a longer prompt can be cached."),
    "look-back": builders_only("Add a breakpoint where the previous request ended."),
    "unexplained": Advice(builder=_DIAGNOSTICS, agent=_GATEWAY),
    "unexplained/best-effort": for_anyone("Nothing to do: this provider's cache misses now and then on its own."),
    "unexplained/slight": for_anyone("Nothing to do: the loss is too small to chase."),
    "unexplained/unrecorded": Advice(
        builder=Remedy(fix="Record the requests themselves.", paste="inspector record -o trace.jsonl -- COMMAND"),
        agent=Remedy(fix="The file lacks part of each request. `inspector record` captures them whole."),
        claude_code=Remedy(fix=_RECORD, paste="inspector record -o trace.jsonl -- claude"),
        codex=Remedy(fix=_RECORD, paste="inspector record -o trace.jsonl -- codex"),
        gemini_cli=Remedy(
            fix="Gemini's cache often misses on its own. To rule out a changing prompt, start a session with this.",
            paste="inspector record -o trace.jsonl -- gemini",
        ),
    ),
}
