"""Which of R1's remedies fits a group of misses. Their own evidence decides, so that none is given that cannot help."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from inspector.analysis.cache.causes import Cause, Idle, SettingsSwitch
from inspector.analysis.cache.findings import Misses
from inspector.analysis.cache.rules import LONG_TTL
from inspector.analysis.cache.severity import nature_of
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding
from inspector.analysis.gain import Gain
from inspector.model.agents import Agent
from inspector.present.figures import dollars, short
from inspector.present.remedies.advice import Remedy
from inspector.present.remedies.cache import REMEDIES

# A compaction leaves a window of some tens of thousands of tokens, and costs a call. A smaller loss cannot repay it.
_WORTH_COMPACTING = 60_000


def remedy_for_misses(finding: Finding[Misses], reader: Agent | None) -> Remedy:
    misses = finding.evidence
    pick_case = _CASES.get(misses.first.cause)
    case = pick_case(finding) if pick_case else None
    advice = REMEDIES[f"{finding.code}/{case}" if case else finding.code]
    extent = misses.extent
    return advice.remedy_for(
        reader,
        times=f"{extent.times:,}",
        calls=f"{extent.calls:,}",
        bridged=_bridged(misses),
        saving=saved_by(finding.gain) if finding.gain else "",
    )


def builders_gain(finding: Finding[Misses]) -> Gain | None:
    """The measured gain, unless it is a longer lifetime's and was won on other pauses than these."""
    return None if finding.code == "expired" and not _hour_pays(finding) else finding.gain


def saved_by(gain: Gain) -> str:
    return f"{short(gain.tokens)} uncached tokens" if gain.saved is None else dollars(gain.saved)


def pauses_of(verdicts: Sequence[Verdict]) -> list[Idle]:
    return [verdict.detail for verdict in verdicts if isinstance(verdict.detail, Idle)]


def _bridged_by_an_hour(misses: Misses) -> int:
    return sum(pause.ttl < pause.seconds <= LONG_TTL for pause in pauses_of(misses.verdicts))


def _bridged(misses: Misses) -> str:
    count = _bridged_by_an_hour(misses)
    if count == len(misses.verdicts):
        return "The pause was" if count == 1 else "Every pause was"
    return "One of the pauses was" if count == 1 else f"{count:,} of the pauses were"


def _hour_pays(finding: Finding[Misses]) -> bool:
    return finding.gain is not None and _bridged_by_an_hour(finding.evidence) > 0


def _is_small(misses: Misses) -> bool:
    return max(verdict.lost for verdict in misses.verdicts) < _WORTH_COMPACTING


def _expired(finding: Finding[Misses]) -> str | None:
    if _hour_pays(finding):
        return "hour-pays"
    # Nobody can run a command in a sub-agent.
    in_sub_agent = finding.turns[0].thread.own_file
    return "small-window" if in_sub_agent or _is_small(finding.evidence) else None


def _volatile_text(finding: Finding[Misses]) -> str | None:
    return "billing-header" if finding.evidence.first.detail == "billing-header" else None


def _tools_changed(finding: Finding[Misses]) -> str | None:
    if finding.evidence.first.detail != "tools-loaded":
        return None
    return "loaded-often" if finding.evidence.extent.is_habit else "loaded"


def _often(finding: Finding[Misses]) -> str | None:
    return "often" if finding.evidence.extent.is_habit else None


def _resumed(finding: Finding[Misses]) -> str | None:
    return _often(finding) or ("small-window" if _is_small(finding.evidence) else None)


def _host_changed(finding: Finding[Misses]) -> str | None:
    return "often" if finding.evidence.extent.times > 1 else None


def _setting_changed(finding: Finding[Misses]) -> str | None:
    first = finding.evidence.first
    if first.detail == "new-key":
        return "new-key"
    if nature_of(first) != "switch":
        return None
    if isinstance(first.detail, SettingsSwitch) and first.likely and _is_thinking_toggle(first.detail):
        return "by-old-client"
    return _often(finding) or "chosen"


def _is_thinking_toggle(switch: SettingsSwitch) -> bool:
    """Later versions of Claude Code name a level, where the early ones only imply on or off."""
    return all(change.name == "thinking level" and "on" in (change.before, change.after) for change in switch.changes)


def _no_breakpoint(finding: Finding[Misses]) -> str | None:
    return None if finding.turns[0].api == "anthropic" else "other-api"


def _unexplained(finding: Finding[Misses]) -> str | None:
    first = finding.evidence.first
    if first.prediction.scope.rule.best_effort and not finding.evidence.extent.is_habit:
        return "best-effort"
    if finding.severity == "info":
        return "slight"
    return "unrecorded" if first.turn.rebuilt else None


_CASES: dict[Cause | None, Callable[[Finding[Misses]], str | None]] = {
    "volatile-text": _volatile_text,
    "tools-changed": _tools_changed,
    "model-changed": _often,
    "setting-changed": _setting_changed,
    "host-changed": _host_changed,
    "resumed": _resumed,
    "expired": _expired,
    "no-breakpoint": _no_breakpoint,
    "unexplained": _unexplained,
}
