"""The catalogue itself: one entry for each code that an analysis can find."""

from typing import Any

from inspector.analysis.finding import Finding
from inspector.present.catalogue import cache, decisions, stale, structure
from inspector.present.wording import Entry, Quoter, Wording

ENTRIES: dict[str, Entry] = cache.ENTRIES | stale.ENTRIES | decisions.ENTRIES | structure.ENTRIES


def word(finding: Finding[Any], quoter: Quoter) -> Wording:
    return ENTRIES[finding.code](finding, quoter)
