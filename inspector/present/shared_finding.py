"""A finding as it leaves the machine. Its quoter decides how much of the trace's text goes with it."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from msgspec import Struct

from inspector.analysis.finding import Finding
from inspector.model.textdiff import differing_span
from inspector.present.catalogue.findings import word
from inspector.present.figures import turn_ranges
from inspector.present.safe_text import visible
from inspector.present.wording import Quoter

# Characters shown on each side of a change, and of the change itself.
_AROUND = 80
_CHANGED = 300
_SHORTEST_FENCE = 3


class Excerpt(NamedTuple):
    lead: str
    changed: str
    rest: str


class SharedFinding(Struct, frozen=True, kw_only=True):
    heading: str
    severity: str
    message: str
    fix: str
    paste: str | None
    diff: tuple[Excerpt, Excerpt] | None


def _excerpt(text: str, start: int, end: int) -> Excerpt:
    """`start` and `end` are the lengths of what both versions share at each end."""
    stop = len(text) - end
    left = max(start - _AROUND, text.rfind("\n", 0, start) + 1)
    lead = text[left:start]
    if left == start - _AROUND > 0:
        lead = f"…{lead}"
    changed = text[start:stop]
    rest = text[stop : stop + _AROUND].partition("\n")[0] if len(changed) <= _CHANGED else "…"
    return Excerpt(lead=visible(lead), changed=visible(changed[:_CHANGED]), rest=visible(rest))


def _diff(finding: Finding[Any], quoter: Quoter) -> tuple[Excerpt, Excerpt] | None:
    versions = quoter.versions(*finding.diff) if finding.diff else None
    if versions is None:
        return None
    before, after = versions
    start, end = differing_span(before, after)
    return _excerpt(before, start, end), _excerpt(after, start, end)


def shared(finding: Finding[Any], quoter: Quoter) -> SharedFinding:
    wording = word(finding, quoter)
    turns = turn_ranges(turn.number for turn in finding.turns)
    if finding.turns[0].thread.own_file:
        turns += " of a sub-agent"  # It has its own numbering. Its name would be trace text outside a fence.
    return SharedFinding(
        heading=f"{finding.code}, {turns}",
        severity=finding.severity,
        message=visible(wording.message),
        fix=visible(wording.fix),
        paste=visible(wording.paste) if wording.paste else None,
        diff=_diff(finding, quoter),
    )


def as_markdown(finding: Finding[Any], quoter: Quoter) -> str:
    """Trace text stays inside a fence, where it cannot become a link, an image or a mention."""
    told = shared(finding, quoter)
    quoted = [told.message]
    for sign, excerpt in zip("-+", told.diff or (), strict=False):
        quoted += [f"{sign} {line}" for line in "".join(excerpt).split("\n")]
    lines = [f"### {told.heading} ({told.severity})", "", *_fenced(quoted, "diff"), "", f"**Fix:** {told.fix}", ""]
    if told.paste:
        lines += [*_fenced([told.paste], "text"), ""]
    return "\n".join(lines)


def _fenced(lines: list[str], language: str) -> list[str]:
    longest_run = max(map(len, re.findall("`+", "".join(lines))), default=0)
    fence = "`" * max(_SHORTEST_FENCE, longest_run + 1)
    return [fence + language, *lines, fence]
