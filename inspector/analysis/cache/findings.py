"""R1's findings: one for each cause. Its code is the cause, and its evidence is `Misses`."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.cache.causes import Cause
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.turn_costs import total
from inspector.analysis.finding import Finding, Severity
from inspector.model.turns import Thread

_EXPECTED: tuple[Cause, ...] = ("compaction", "below-minimum")
_NOT_THE_PROMPT: tuple[Cause, ...] = ("expired", "unexplained")
# A fault in the prompt is an error once it loses this share of all prompt tokens.
_ERROR_SHARE = 0.1
# A miss that no change to the prompt would mend is worth a warning only from this share, or this many dollars.
_WARNING_SHARE = 0.01
_WARNING_USD = 0.1


class Misses(Struct, frozen=True, kw_only=True):
    first: Verdict
    """The earliest of them, which stands for the rest."""
    all_reported: bool
    """Whether the provider reported every read. Otherwise the loss is partly a prediction."""


def cache_findings(verdicts: Sequence[Verdict]) -> tuple[Finding[Misses], ...]:
    """A sub-agent's file has findings of its own, because its turns are numbered by themselves."""
    groups: dict[tuple[Cause, Thread | None], list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.cause:
            thread = verdict.turn.thread
            groups.setdefault((verdict.cause, thread if thread.own_file else None), []).append(verdict)
    if not groups:
        return ()
    prompt_tokens = sum(verdict.turn.window.tokens for verdict in verdicts)
    return tuple(_finding(cause, misses, prompt_tokens) for (cause, _), misses in groups.items())


def severity_of(cause: Cause, *, share: float, usd: float | None) -> Severity:
    """`share` is the lost tokens' part of all prompt tokens."""
    if cause in _EXPECTED:
        return "info"
    if cause in _NOT_THE_PROMPT:
        return "warning" if share >= _WARNING_SHARE or (usd or 0) >= _WARNING_USD else "info"
    return "error" if share >= _ERROR_SHARE else "warning"


def _finding(cause: Cause, misses: Sequence[Verdict], prompt_tokens: int) -> Finding[Misses]:
    lost = sum(miss.lost for miss in misses)
    usd = total([miss.lost_usd for miss in misses])
    where = misses[0].where
    return Finding(
        code=cause,
        runbook="R1",
        severity=severity_of(cause, share=lost / max(prompt_tokens, 1), usd=usd),
        turns=tuple(miss.turn for miss in misses),
        evidence=Misses(first=misses[0], all_reported=all(miss.reported is not None for miss in misses)),
        tokens=lost,
        usd=usd,
        block=where.block if where else None,
        diff=(where.earlier.text, where.block.text) if where and where.earlier else None,
    )
