"""How to get the evidence that an unknown verdict lacks. Each is a clause, and a key is a judgement's ground."""

from inspector.analysis.judgement import Ground
from inspector.present.remedies.advice import Advice, Remedy

_USAGE_FROM_PROVIDER = Remedy(fix="the provider or gateway sent none to $agent")

_RECORD = Advice(
    builder=Remedy(fix="`inspector record` captures the requests themselves"),
    agent=Remedy(fix="`inspector record` captures the requests themselves"),
    claude_code=Remedy(fix="`inspector record -o trace.jsonl -- claude` captures whole requests"),
    codex=Remedy(fix="`inspector record -o trace.jsonl -- codex` captures whole requests"),
    gemini_cli=Remedy(fix="`inspector record -o trace.jsonl -- gemini` captures whole requests"),
)

UNCHECKED_SOURCES = Advice(
    builder=Remedy(fix="give each source a ttl, version or hash"),
    agent=Remedy(fix="have $agent fetch again what may have changed"),
)
REMEDIES: dict[Ground, Advice] = {
    "nothing-read": _RECORD,
    "unseen-loss": _RECORD,
    "prefix-unproved": _RECORD,
    "no-cache-usage": Advice(
        builder=Remedy(fix="log each response's usage (OpenAI streams need stream_options.include_usage)"),
        agent=_USAGE_FROM_PROVIDER,
    ),
    "partial-cache-usage": Advice(builder=Remedy(fix="log it for all"), agent=_USAGE_FROM_PROVIDER),
    "size-unknown": Advice(builder=Remedy(fix="log each response's usage"), agent=_USAGE_FROM_PROVIDER),
    "nothing-to-compare": Advice(
        builder=Remedy(fix="record a longer conversation"), agent=Remedy(fix="look again after the next reply")
    ),
    "no-sources": Advice(
        builder=Remedy(fix="it shows no chunk or file read (`[[split]]` in the config, or `Recorder`, can name them)"),
        agent=Remedy(fix="it shows no file that $agent read"),
    ),
    "skipped-lines": Advice(
        builder=Remedy(fix="mend or record the file again"), agent=Remedy(fix="a newer inspector may read them")
    ),
    "failed-calls": Advice(
        builder=Remedy(fix="record a run that completes"), agent=Remedy(fix="look again once $agent has an answer")
    ),
    "doubtful-link": Advice(
        builder=Remedy(fix="send a conversation id with each request, or a `user` where the users differ"),
        agent=Remedy(fix="open $agent's own session file instead"),
    ),
}
