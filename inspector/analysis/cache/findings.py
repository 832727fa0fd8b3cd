"""R1's findings: one for each cause, with the fix that helps and what it gains."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from inspector.analysis.cache.costs import Gain, miss_cost, total
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding, Severity
from inspector.analysis.prices import Prices
from inspector.model.blocks import Block
from inspector.model.names import name_of
from inspector.model.textdiff import excerpt
from inspector.text import dollars, plural, short

# For each cause: what happened, what to do, and the replayable fixes that might help.
CAUSES: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "volatile-text": ("Changing text in the prefix", "Move it to the end of the newest message.", ("move-volatile",)),
    "system-changed": (
        "The system text changed",
        "Freeze it for the session, and append what changes.",
        ("move-volatile", "stable-first"),
    ),
    "source-changed": (
        "Memory or retrieval changed ahead of unchanged content",
        "Put stable content first and changing content last.",
        ("stable-first", "move-volatile"),
    ),
    "tools-changed": (
        "The tool definitions changed",
        "Keep them fixed; load extra tools deferred, or announce them in a message.",
        (),
    ),
    "tool-order": (
        "The same tools came in another order",
        "Sort them by name once, after merging all sources.",
        ("sort-tools",),
    ),
    "key-order": (
        "The same JSON came with its keys in another order",
        "Serialise it the same way each time.",
        ("sort-tools",),
    ),
    "history-rewritten": (
        "An earlier message was changed",
        "Send history back as it was sent; prune seldom and in bulk.",
        ("add-breakpoints",),
    ),
    "history-trimmed": ("The oldest history was trimmed", "Trim in large steps, between a high and a low mark.", ()),
    "compaction": (
        "A compaction replaced the history",
        "One miss is expected. Keep tools and system text unchanged across it.",
        (),
    ),
    "model-changed": ("The model changed", "Caches are per model; keep routing sticky.", ()),
    "setting-changed": ("A request setting changed", "Keep it fixed for the conversation.", ()),
    "expired": (
        "The cache expired",
        "The prompt is not at fault. A longer lifetime pays off for gaps of 5 to 60 minutes.",
        ("ttl-1h",),
    ),
    "no-breakpoint": (
        "The request has no cache breakpoint",
        "Add cache_control, and check that no adapter strips it.",
        ("add-breakpoints",),
    ),
    "breakpoint-misplaced": (
        "A breakpoint is misplaced",
        "Mark the end of the stable part, and move a second mark forward each turn.",
        ("add-breakpoints",),
    ),
    "below-minimum": (
        "The prompt is too short to cache",
        "Nothing is wrong with it; only a longer prefix can be cached.",
        (),
    ),
    "look-back": (
        "The last entry was beyond look-back",
        "Add a breakpoint where the previous request ended.",
        ("add-breakpoints",),
    ),
    "unexplained": (
        "A miss that the trace does not explain",
        "Record the requests themselves, or turn on the provider's cache diagnostics.",
        (),
    ),
}
_EXPECTED = ("compaction", "below-minimum")
_NOT_THE_PROMPT = ("expired", "unexplained")
_BILLING_ACTION = "Set CLAUDE_CODE_ATTRIBUTION_HEADER=0; only Anthropic's own endpoint ignores this block."


def action_for(verdict: Verdict) -> str:
    return _BILLING_ACTION if verdict.detail == "billing header" else CAUSES[verdict.cause or "unexplained"][1]


def what_happened(verdict: Verdict) -> str:
    volatile = verdict.where and verdict.where.volatile
    return (
        f"{'An' if volatile == 'id' else 'A'} {volatile} in the prefix"
        if volatile
        else CAUSES[verdict.cause or "unexplained"][0]
    )


def _place(block: Block, cwd: str | None) -> str:
    if block.lane == "system" and not (block.id or block.name):
        return "the system text"
    return f"the tool {name_of(block, cwd)}" if block.kind == "tool" else name_of(block, cwd)


def evidence_of(verdict: Verdict, cwd: str | None) -> str:
    """A sentence on where it happened, with a space before it, or nothing."""
    where = verdict.where
    if where and where.earlier and where.offset is not None and where.earlier.text != where.block.text:
        before, after = (excerpt(block.text, where.offset, 64) for block in (where.earlier, where.block))
        return f' At character {where.offset} of {_place(where.block, cwd)}, "{before}" became "{after}".'
    if verdict.detail:
        return f" {verdict.detail}."
    return f" The prefix breaks at {_place(where.block, cwd)}." if where and verdict.cause != "compaction" else ""


def describe(verdict: Verdict, cwd: str | None) -> str:
    return f"{what_happened(verdict)}.{evidence_of(verdict, cwd)}"


def cache_findings(
    verdicts: Sequence[Verdict], prices: Prices, cwd: str | None, gain_of: Callable[[tuple[str, ...]], Gain | None]
) -> Iterator[Finding]:
    groups: dict[tuple[str, object], list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.cause:
            thread = verdict.turn.thread
            groups.setdefault((verdict.cause, thread.own_file and thread), []).append(verdict)
    prompt = sum(verdict.turn.window.tokens for verdict in verdicts) if groups else 0
    for (cause, _), group in groups.items():
        lost, usd = sum(verdict.lost for verdict in group), total(miss_cost(verdict, prices) for verdict in group)
        first, share = group[0], lost / max(prompt, 1)
        severity: Severity = "error" if share >= 0.1 and cause not in _NOT_THE_PROMPT else "warning"
        if cause in _EXPECTED or (cause in _NOT_THE_PROMPT and share < 0.01 and (usd or 0) < 0.1):
            severity = "info"
        about = "" if all(verdict.reported is not None for verdict in group) else "~"
        price = "" if usd is None else f", {about}{dollars(usd)}"
        message = f"{what_happened(first)} on {plural(len(group), 'turn')}"
        message += f": {about}{short(lost)} tokens paid again{price}." if lost else "."
        message += evidence_of(first, cwd)
        gain = _best_gain(first, lost, gain_of)
        fix = action_for(first) + (f" {gain.describe()}." if gain else "")
        where = first.where
        diff = (where.earlier.text, where.block.text) if where and where.earlier else None
        turns = [verdict.turn for verdict in group]
        yield Finding(
            cause,
            "R1",
            severity,
            turns,
            message,
            fix,
            lost,
            usd,
            where.block if where else None,
            diff,
            gain.fixes if gain else (),
        )


def _best_gain(verdict: Verdict, lost: int, gain_of: Callable[[tuple[str, ...]], Gain | None]) -> Gain | None:
    rule, marked = verdict.prediction.scope.rule, verdict.turn.marks is not None
    can_mark = rule.by_breakpoint and marked
    for fix in CAUSES[verdict.cause or ""][2]:
        if (fix == "add-breakpoints" and not can_mark) or (fix == "ttl-1h" and rule.name != "anthropic"):
            continue
        gain = gain_of((fix,))
        # Moving text may only pay once a breakpoint stands where the stable part now ends.
        if (
            gain
            and can_mark
            and fix in ("move-volatile", "stable-first", "sort-tools")
            and (gain.after.hit_rate or 0) < 0.5
        ):
            both = gain_of((fix, "add-breakpoints"))
            gain = both if both and both.helps and both.after.read > gain.after.read * 1.1 else gain
        if gain and gain.helps and (gain.after.read - gain.before.read) * 10 >= lost:
            return gain
    return None
