"""Trying the styles on a text, the surest first. A false split is worse than a missed one."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from inspector.ingest.chunks.announced import announced
from inspector.ingest.chunks.found import CodeFences, Found, lines_with, score_in
from inspector.ingest.chunks.headers import unannounced_chunks
from inspector.ingest.chunks.records import json_chunks, printed_documents
from inspector.ingest.chunks.tags import tagged_chunks, tagged_memory
from inspector.model.patterns import lazy_pattern
from inspector.model.split_rule import SplitRule

# A text with headers that need no announcement holds one of these.
_HEADING_A_CHUNK = ("source:", "file_path:", "file_name:", "[1]", "document 1")
_MEMORY_HEADING = lazy_pattern(
    r"^(?:#{1,4} )?(?:((?:relevant|user|saved|retrieved|long-term) memor(?:y|ies)|memories"
    r"|(?:what you (?:know|remember)|known facts) about (?:the|this) \w+)|memory|user profile):?[ \t\r]*\n"
    r"((?:[-*] [^\n]+\n?)+|(?:[^\n]+\n?)+)",
    re.MULTILINE | re.IGNORECASE,
)
_QUESTION = lazy_pattern(r"^(?:User )?(?:Question|Query)\b[^\n:]{0,30}:", re.MULTILINE | re.IGNORECASE)
_CODE = lazy_pattern(r"```|[{;]$|^\s*(?:def|import|class) ", re.MULTILINE)
# With nothing to announce them, chunks must have this many words each. A list of references has fewer.
_FEWEST_WORDS = 8


def find_pasted(text: str, rules: Sequence[SplitRule] = (), known: Sequence[Found] = ()) -> list[Found]:
    """The chunks and memory in a text, in order and apart. `known` chunks outrank rules, and rules a guess."""
    found = list(known)
    for rule in rules:
        found = _with(found, _by_rule(text, rule))
    if "\n" not in text and "</" not in text and "[" not in text:
        return found
    lowered = text.lower()
    fences = CodeFences(text)
    if not any(each.lane == "retrieval" for each in found):
        found = _with(found, _guessed_chunks(text, lowered, fences))
    if "</" in text and ("memor" in text or "user_profile" in text):
        found = _with(found, tagged_memory(text, fences))
    return _with(found, _memory_under_headings(text, fences, found))


def _guessed_chunks(text: str, lowered: str, fences: CodeFences) -> list[Found]:
    if "</" in text and (found := tagged_chunks(text, fences)):
        return found
    if found := printed_documents(text, fences):
        return found
    if found := announced(text, fences):
        return found
    if '":' in text and (found := json_chunks(text, 0, len(text), fences)):
        return found
    return _under_headers(text, fences) if any(word in lowered for word in _HEADING_A_CHUNK) else []


def _under_headers(text: str, fences: CodeFences) -> list[Found]:
    questions = [each.start() for each in _QUESTION.finditer(text)]
    found = unannounced_chunks(text[: questions[-1]], is_closed=True) if questions else []
    is_asked_about = bool(found)
    found = found or unannounced_chunks(text, is_closed=False)
    if len(found) == 1 and not is_asked_about and "\nContent: " not in text:
        return []
    for each in found:
        if fences.hold(each.start) or len(each.body.split()) < _FEWEST_WORDS or _CODE.search(each.body):
            return []
    return found


def _memory_under_headings(text: str, fences: CodeFences, others: Sequence[Found]) -> list[Found]:
    """A plain "Memory" also heads instructions about memory. It counts only in a text that has chunks."""
    found = []
    done = 0
    for start, _ in lines_with(text, ("memor", "profile", " about th")):
        heading = _MEMORY_HEADING.match(text, start) if start >= done else None
        if heading is None:
            continue
        done = heading.end()
        is_sure = heading[1] is not None and heading[2].startswith(("- ", "* "))
        if (is_sure or others) and not fences.hold(heading.start()):
            end = min(
                (each.start for each in others if heading.start() < each.start < heading.end()), default=heading.end()
            )
            found.append(Found(start=heading.start(), end=end, body=heading[2], lane="memory"))
    return found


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
                    source=groups.get("source"),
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
