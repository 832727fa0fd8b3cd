"""How much of a file's text the client sends. That differs between versions, and the file holds all of it."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt

from inspector.ingest.formats.cline.messages import LONGEST_FILE, LONGEST_RESULT, READ_TOOLS, usage_of
from inspector.ingest.json_values import Json, as_dict, as_list, as_text
from inspector.model.patterns import lazy_pattern

# Up to 3.0.65 a read was cut like any other result. The earliest versions do not name themselves.
_CUTS_READS_SHORT = lazy_pattern(r"\Z|[0-2]\.|3\.0\.(?:[0-5]?\d|6[0-5])\b")
_CHARACTERS_PER_TOKEN = 3.3
# An estimate from characters tells two sizes apart only if one is this many times the other.
_CLEARLY_LARGER = 2.5


def read_limit(document: Json, messages: Sequence[Json]) -> int:
    """In characters. What a long read added to the reported prompt outranks the version."""
    before = 0
    if_short = if_long = 0
    for message in messages:
        if message.get("role") == "assistant":
            usage = usage_of(message)
            grown = (usage.input - before) * _CHARACTERS_PER_TOKEN if usage and before else 0
            if grown > 0 and if_long > if_short * _CLEARLY_LARGER:
                return LONGEST_RESULT if grown < sqrt(if_short * if_long) else LONGEST_FILE
            before = usage.input + (usage.output or 0) if usage else 0
            if_short = if_long = 0
            continue
        for part in map(as_dict, as_list(message.get("content"))):
            for item in as_list(part.get("content")) or [part]:
                length = len(as_text(as_dict(item).get("result") or item))
                if_short += min(length, LONGEST_RESULT)
                if_long += min(length, LONGEST_FILE if part.get("name") in READ_TOOLS else LONGEST_RESULT)
    version = as_text(as_dict(document.get("origin")).get("version"))
    return LONGEST_RESULT if _CUTS_READS_SHORT.match(version) else LONGEST_FILE
