"""R1's findings: one for each cause. Its code is the cause, and its evidence is `Misses`."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.cache.causes import Cause, SettingsSwitch
from inspector.analysis.cache.rules import HOST
from inspector.analysis.cache.severity import Extent, Nature, nature_of, severity_of
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.cost.turn_costs import total
from inspector.analysis.finding import Finding
from inspector.model.turns import Thread


class Misses(Struct, frozen=True, kw_only=True):
    verdicts: tuple[Verdict, ...]
    all_reported: bool
    """Whether the provider reported every read. Otherwise the loss is partly a prediction."""
    extent: Extent

    @property
    def first(self) -> Verdict:
        """The earliest of them, which stands for the rest."""
        return self.verdicts[0]


class _Totals(Struct, frozen=True, kw_only=True):
    calls: int
    prompt: int
    read: int


def cache_findings(verdicts: Sequence[Verdict]) -> tuple[Finding[Misses], ...]:
    """A sub-agent's file has findings of its own, because its turns are numbered by themselves."""
    groups: dict[tuple[Cause, Nature, Thread | None], list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.cause:
            thread = verdict.turn.thread
            key = verdict.cause, nature_of(verdict), thread if thread.own_file else None
            groups.setdefault(key, []).append(verdict)
    if not groups:
        return ()
    answered = [verdict for verdict in verdicts if not verdict.turn.failed]
    totals = _Totals(
        calls=len(answered),
        prompt=sum(verdict.turn.window.tokens for verdict in answered),
        read=sum(verdict.read for verdict in answered),
    )
    findings = []
    for (cause, nature, _), misses in groups.items():
        times = _count_switches(misses, answered) if nature == "switch" else len(misses)
        findings.append(_finding(cause, misses, _extent(misses, times, totals)))
    return tuple(findings)


def _count_switches(misses: Sequence[Verdict], verdicts: Sequence[Verdict]) -> int:
    """How often the threads with these misses made this kind of switch. Going back may hit, and is one all the same."""
    names = {
        change.name for miss in misses if isinstance(miss.detail, SettingsSwitch) for change in miss.detail.changes
    }
    if misses[0].cause == "host-changed":
        names = {HOST}

    def choice(verdict: Verdict) -> list[str | None]:
        settings = verdict.prediction.scope.settings
        return [settings.get(name) for name in names] if names else [verdict.turn.model]

    threads = {miss.turn.thread for miss in misses}
    last: dict[Thread, list[str | None]] = {}
    count = 0
    for verdict in verdicts:
        thread = verdict.turn.thread
        if thread in threads:
            chosen = choice(verdict)
            count += last.get(thread, chosen) != chosen
            last[thread] = chosen
    # Where each of many conversations switches once, nothing goes back and forth.
    conversations = {miss.turn.thread for miss in misses if miss.turn.parent}
    return max(count, len(misses)) - max(len(conversations) - 1, 0)


def _extent(misses: Sequence[Verdict], times: int, totals: _Totals) -> Extent:
    lost = sum(miss.lost for miss in misses)
    return Extent(
        times=times,
        calls=totals.calls,
        share=lost / max(totals.prompt, 1),
        share_of_reads=lost / max(lost + totals.read, 1),
        usd=total([miss.lost_usd for miss in misses]),
    )


def _finding(cause: Cause, misses: Sequence[Verdict], extent: Extent) -> Finding[Misses]:
    first = misses[0]
    where = first.where
    severity = severity_of(nature_of(first), extent)
    if severity == "error" and cause == "unexplained" and first.turn.rebuilt and first.prediction.scope.rule.erratic:
        severity = "warning"
    return Finding(
        code=cause,
        runbook="R1",
        severity=severity,
        turns=tuple(miss.turn for miss in misses),
        evidence=Misses(
            verdicts=tuple(misses), all_reported=all(miss.reported is not None for miss in misses), extent=extent
        ),
        tokens=sum(miss.lost for miss in misses),
        usd=extent.usd,
        block=where.block if where else None,
        diff=(where.earlier.text, where.block.text) if where and where.earlier else None,
    )
