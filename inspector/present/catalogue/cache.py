"""The words for R1: each cause of a cache miss, its evidence, and what a fix gains."""

from __future__ import annotations

from inspector.analysis.cache.causes import (
    Cause,
    Detail,
    Idle,
    Observation,
    OutOfReach,
    ProviderReason,
    SettingChange,
    SettingsSwitch,
    ShortRead,
    Shrink,
    Suspect,
    Switch,
    ThinkingDropped,
    TooShort,
)
from inspector.analysis.cache.findings import Misses
from inspector.analysis.cache.prefix import Break
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding
from inspector.analysis.gain import Gain
from inspector.model.blocks import Block
from inspector.present.figures import about, dollars, duration, percent, plural, short
from inspector.present.remedies.cache_cases import builders_gain, pauses_of, remedy_for_misses, saved_by
from inspector.present.wording import Entry, Quoter, Wording

# Characters quoted of a changed text, and of a setting's value.
_EXCERPT_WIDTH = 64
_SETTING_WIDTH = 30

_WHAT_HAPPENED: dict[Cause, str] = {
    "volatile-text": "Changing text in the prefix",
    "system-changed": "The system text changed",
    "source-changed": "Memory or retrieval changed ahead of unchanged content",
    "tools-changed": "The tool definitions changed",
    "tool-order": "The same tools came in another order",
    "key-order": "The same JSON came with its keys in another order",
    "history-rewritten": "An earlier message was changed",
    "history-trimmed": "The oldest history was trimmed",
    "compaction": "A compaction replaced the history",
    "model-changed": "The model changed",
    "setting-changed": "A request setting changed",
    "host-changed": "Another host served the call",
    "resumed": "The session was resumed",
    "retried": "A call was retried after an API error",
    "thinking-dropped": "The provider dropped earlier reasoning",
    "content-cleared": "Old content was cleared to make room",
    "prompt-cut": "The server cut the prompt",
    "per-thread-text": "Per-thread text stood ahead of a shared prefix",
    "cold-fan-out": "Parallel calls met a cold cache",
    "expired": "The cache expired",
    "no-breakpoint": "The request has no cache breakpoint",
    "breakpoint-misplaced": "A breakpoint is misplaced",
    "below-minimum": "The prompt is too short to cache",
    "look-back": "The last entry was beyond look-back",
    "unexplained": "A miss that the trace does not explain",
}
_VOLATILE = {"clock": "A clock in the prefix", "id": "An id in the prefix", "counter": "A counter in the prefix"}
_OBSERVATIONS: dict[Observation, str] = {
    "content-cleared": "The provider reports a context edit",
    "tools-loaded": "A tool search loaded more definitions",
    "new-key": "Each call has a new prompt_cache_key, so none can read the opening that they share",
    "billing-header": "billing header",
    "nothing-cached": "The provider neither read nor wrote",
    "on-changing-text": "The breakpoint sits on text that changes, so nothing was stored at the end of the stable part",
    "does-not-move": "The last breakpoint does not move, so what follows it is paid in full on every turn",
}
_SUSPECTS: dict[Suspect, str] = {
    "unrecorded-change": "a change in the system text, tools or settings, which the file does not hold",
    "expiry": "expiry",
    "first-image": "the new image, if it is the first",
    "stripped-breakpoints": "an adapter that strips breakpoints",
    "best-effort": "the provider, whose cache is best effort",
    "route": "another account or route, or a gateway or chat template that rewrites the request",
}


def what_happened(verdict: Verdict) -> str:
    """The cause in a few words, with no full stop."""
    happened = _what_happened(verdict.cause or "unexplained", verdict.where)
    return f"{happened} (the likely cause)" if verdict.likely else happened


def describe(verdict: Verdict, quoter: Quoter) -> str:
    """What happened, and the evidence for it."""
    return _sentences(f"{what_happened(verdict)}.", _evidence_of(verdict, quoter))


def describe_break(where: Break, quoter: Quoter) -> str:
    """The same for a prefix diff, whether or not it cost anything."""
    cause = where.cause or "history-rewritten"
    return _sentences(f"{_what_happened(cause, where)}.", _evidence(cause, where, None, quoter))


def detail_of(verdict: Verdict, quoter: Quoter) -> str | None:
    """The evidence that is not a place in the prompt, with no full stop."""
    return _word_detail(verdict.detail, quoter) if verdict.detail else None


def describe_gain(gain: Gain) -> str:
    flags = " ".join(f"--fix {fix}" for fix in gain.fixes)
    return (
        f"{flags}: hit rate {percent(gain.before.hit_rate)} to {percent(gain.after.hit_rate)}, saves {saved_by(gain)}"
    )


def _word_misses(finding: Finding[Misses], quoter: Quoter) -> Wording:
    first = finding.evidence.first
    opening = f"{_what_happened(first.cause or 'unexplained', first.where)} on {plural(len(finding.turns), 'turn')}"
    if first.likely:
        opening += ", the likely cause of a miss" if len(finding.turns) == 1 else ", the likely cause of their misses"
    if finding.tokens:
        opening += f": {_loss(finding)}"
    if first.cause == "unexplained" and finding.severity == "error":
        opening += f". That is {percent(finding.evidence.extent.share_of_reads)} of what the cache should have served"
    message = _sentences(f"{opening}.", _pauses(finding.evidence) or _evidence_of(first, quoter))
    remedy = remedy_for_misses(finding, quoter.reader)
    gain = builders_gain(finding) if quoter.reader is None else None
    fix = _sentences(remedy.fix, f"{describe_gain(gain)}." if gain else None)
    return Wording(message=message, fix=fix, paste=remedy.paste)


def _pauses(misses: Misses) -> str | None:
    """The first of several pauses may be nothing like the rest."""
    pauses = pauses_of(misses.verdicts)
    shortest = duration(min((pause.seconds for pause in pauses), default=0))
    longest = duration(max((pause.seconds for pause in pauses), default=0))
    if shortest == longest:
        return None
    lifetimes = " or ".join(map(duration, sorted({pause.ttl for pause in pauses})))
    return f"The thread was idle for {shortest} to {longest}; entries last {lifetimes}."


def _loss(finding: Finding[Misses]) -> str:
    estimated = not finding.evidence.all_reported
    tokens = f"{about(short(finding.tokens), estimated)} tokens paid again"
    return tokens if finding.usd is None else f"{tokens}, {about(dollars(finding.usd), estimated)}"


def _sentences(first: str, second: str | None) -> str:
    return f"{first} {second}" if second else first


def _what_happened(cause: Cause, where: Break | None) -> str:
    return _VOLATILE[where.volatile] if where and where.volatile else _WHAT_HAPPENED[cause]


def _evidence_of(verdict: Verdict, quoter: Quoter) -> str | None:
    return _evidence(verdict.cause, verdict.where, detail_of(verdict, quoter), quoter)


def _evidence(cause: Cause | None, where: Break | None, detail: str | None, quoter: Quoter) -> str | None:
    """One sentence: the text that changed, or else the detail, or else the place."""
    if where and where.earlier and where.offset is not None and where.earlier.text != where.block.text:
        at = f"At character {where.offset} of {block_in_words(where.block, quoter)}"
        change = quoter.change(where.earlier.text, where.block.text, _EXCERPT_WIDTH)
        return f'{at}, "{change[0]}" became "{change[1]}".' if change else f"{at}, the text differs."
    if detail:
        return f"{detail}."
    if where and cause != "compaction":
        return f"The prefix breaks at {block_in_words(where.block, quoter)}."
    return None


def block_in_words(block: Block, quoter: Quoter) -> str:
    if block.lane == "system" and not (block.id or block.name):
        return "the system text"
    name = quoter.name(block)
    return f"the tool {name}" if block.kind == "tool" else name


def _word_detail(detail: Detail, quoter: Quoter) -> str:
    match detail:
        case str():
            return _OBSERVATIONS[detail]
        case ProviderReason():
            return f"The provider reports {quoter.label(detail.reason)}"
        case Switch():
            return f"It went from {quoter.label(detail.before)} to {quoter.label(detail.after)}"
        case SettingsSwitch():
            return "; ".join(_word_setting(change, quoter) for change in detail.changes)
        case Shrink():
            return f"About {short(detail.expected)} tokens were expected, and the provider counted {detail.counted:,}"
        case TooShort():
            return f"It has {detail.tokens:,} tokens, where {_model(detail.model, quoter)} needs {detail.minimum:,}"
        case Idle():
            return f"The thread was idle for {duration(detail.seconds)}; entries last {duration(detail.ttl)}"
        case OutOfReach():
            return f"{detail.blocks_added} blocks were added, and a breakpoint looks back {detail.look_back}"
        case ThinkingDropped():
            return f"{_model(detail.model, quoter)} drops earlier thinking at each new user message"
        case ShortRead():
            suspects = "; ".join(_SUSPECTS[suspect] for suspect in detail.suspects)
            return f"The read stopped at {short(detail.read)} of {short(detail.expected)}. Suspects: {suspects}"


def _word_setting(change: SettingChange, quoter: Quoter) -> str:
    def value(given: str | None) -> str:
        return "default" if given is None else quoter.text(given, _SETTING_WIDTH)

    if change.name == "thinking level" and {change.before, change.after} in ({"on", None}, {"on", "off"}):
        return "Thinking was switched on" if change.after == "on" else "Thinking was switched off"
    return f"{change.name}: {value(change.before)} to {value(change.after)}"


def _model(name: str | None, quoter: Quoter) -> str:
    return "the model" if name is None else quoter.label(name)


ENTRIES: dict[str, Entry] = dict.fromkeys(_WHAT_HAPPENED, _word_misses)
