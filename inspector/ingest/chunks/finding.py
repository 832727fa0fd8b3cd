"""Trying the styles on a text, the surest first. A false split is worse than a missed one."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from inspector.ingest.chunks.announced import announced
from inspector.ingest.chunks.found import CodeFences, Found, score_in, source_in
from inspector.ingest.chunks.likeness import is_in_program
from inspector.ingest.chunks.memory import memory_under_headings
from inspector.ingest.chunks.tags import tagged_chunks, tagged_memory
from inspector.ingest.chunks.unannounced import unannounced
from inspector.model.split_rule import SplitRule

# A tool that says more than this ahead of its chunks has written a report, which only speaks of them.
_PREFACE = 200


def find_certain(text: str, rules: Sequence[SplitRule], known: Sequence[Found] = ()) -> list[Found]:
    """What takes no guess. `known` chunks outrank rules."""
    found = list(known)
    for rule in rules:
        found = _with(found, _by_rule(text, rule))
    return found


def find_pasted(text: str, rules: Sequence[SplitRule] = (), known: Sequence[Found] = ()) -> list[Found]:
    """The chunks and memory in a text, in order and apart."""
    certain = find_certain(text, rules, known)
    if "\n" not in text and "</" not in text and "[" not in text:
        return certain
    found = certain
    fences = CodeFences(text)
    if not any(each.lane == "retrieval" for each in found):
        found = _with(found, tagged_chunks(text, fences) or announced(text, fences) or unannounced(text, fences))
    found = _with(found, tagged_memory(text, fences))
    found = _with(found, memory_under_headings(text, fences, found))
    return certain if found != certain and is_in_program(text, found[0].start, fences) else found


def find_returned(text: str) -> list[Found]:
    """The chunks in a search tool's result."""
    fences = CodeFences(text)
    found = tagged_chunks(text, fences) or unannounced(text, fences, is_whole=True)
    return found if found and found[0].start <= _PREFACE else []


def _by_rule(text: str, rule: SplitRule) -> list[Found]:
    found = []
    for match in re.finditer(rule.pattern, text, re.MULTILINE | re.DOTALL):
        groups = match.groupdict()
        if match[0]:
            found.append(
                Found(
                    start=match.start(),
                    end=match.end(),
                    body=(groups.get("text") or match[0]).strip(),
                    lane=rule.lane,
                    source=source_in(groups),
                    score=score_in(groups),
                )
            )
    return found


def _with(kept: list[Found], more: list[Found]) -> list[Found]:
    """All of `kept`, and those of `more` that overlap none of them."""
    if not kept or not more:
        return kept or more
    starts = [each.start for each in kept]
    apart = []
    for each in more:
        before = bisect_left(starts, each.end) - 1
        if before < 0 or kept[before].end <= each.start:
            apart.append(each)
    return sorted(kept + apart, key=attrgetter("start"))
