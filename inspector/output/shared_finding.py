"""A finding as it leaves the machine: short excerpts only, with credentials masked."""

from __future__ import annotations

import re
from typing import NamedTuple

from inspector.analysis.finding import Finding
from inspector.model.textdiff import differing_span
from inspector.output.secrets import masked
from inspector.text import visible

_AROUND = 80
_CHANGED = 300


class Excerpt(NamedTuple):
    lead: str
    changed: str
    rest: str


class SharedFinding(NamedTuple):
    heading: str
    severity: str
    message: str
    fix: str
    diff: tuple[Excerpt, Excerpt] | None


def _excerpt(text: str, start: int, end: int) -> Excerpt:
    stop = len(text) - end
    left = max(start - _AROUND, text.rfind("\n", 0, start) + 1)
    lead, changed = "…" * (left == start - _AROUND > 0) + text[left:start], text[start:stop]
    rest = text[stop : stop + _AROUND].partition("\n")[0] if len(changed) <= _CHANGED else "…"
    return Excerpt(visible(lead), visible(changed[:_CHANGED]), visible(rest))


def shared(finding: Finding) -> SharedFinding:
    origins = [*(finding.diff or ()), *([finding.block.text] if finding.block else [])]
    diff = None
    if finding.diff:
        before, after = map(masked, finding.diff)
        span = differing_span(before, after)
        diff = (_excerpt(before, *span), _excerpt(after, *span)) if before != after else None
    heading = f"{finding.runbook} {finding.code}, {finding.turn_range}"
    return SharedFinding(heading, finding.severity, visible(masked(finding.message, origins)), finding.fix, diff)


def as_markdown(finding: Finding) -> str:
    """Trace text stays inside a fence, where it cannot become a link, an image or a mention."""
    told = shared(finding)
    quoted = [told.message]
    for sign, excerpt in zip("-+", told.diff or (), strict=False):
        quoted += [f"{sign} {line}" for line in "".join(excerpt).split("\n")]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(quoted)))])
    return "\n".join(
        [f"### {told.heading} ({told.severity})", "", f"{fence}diff", *quoted, fence, "", f"**Fix:** {told.fix}", ""]
    )
