"""Where two versions of a text part, and what kind of text differs."""

import re
from typing import Literal

Volatile = Literal["clock", "id", "counter"]

_CALENDAR = (
    r"\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?"
    r"|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AP]M)\b"
)
_CLOCK = rf"\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|\d\d?:\d\d|\b1[5-9]\d{{8}}(?:\d{{3}})?\b|{_CALENDAR}"
_CHANGING = rf"[A-Za-z]{{0,40}}\d[A-Za-z\d]*|\b[a-f]{{4,}}\b|{_CALENDAR}"
_ID = r"(?=[A-Za-z\d]{0,40}[A-Za-z])(?=[A-Za-z\d]{0,40}\d)[A-Za-z\d]{5,}"
_COUNTED = (
    r"#|\b(?:turn|step|iteration|round|attempt|request|call|message|token|count|counter|seq\w*|nonce|id|session"
    r"|remaining|left|used|elapsed|uptime|progress)s?\b"
)
_CONTEXT = 48


def common_prefix(before: str, after: str) -> int:
    from rapidfuzz.distance import Prefix

    return int(Prefix.similarity(before, after))


def differing_span(before: str, after: str) -> tuple[int, int]:
    """The lengths of the common start and of the common end that does not overlap it."""
    from rapidfuzz.distance import Postfix

    start = common_prefix(before, after)
    return start, min(int(Postfix.similarity(before, after)), min(len(before), len(after)) - start)


def without_volatile(text: str) -> str:
    return re.sub(_CHANGING, "#", text)


def has_clock(text: str) -> bool:
    return re.search(r"\d\d?:\d\d|\d{4}-\d\d-\d\d", text) is not None


def volatile_kind(before: str, after: str) -> Volatile | None:
    """What differs, if the texts are the same apart from clocks, ids and counters."""
    start, end = differing_span(before, after)
    if before == after or abs(len(before) - len(after)) > 64:
        return None
    left = max(start - _CONTEXT, 0)
    old, new = (text[left : len(text) - end + _CONTEXT].split() for text in (before, after))
    if len(old) != len(new):
        return None
    changed = [(one, other) for one, other in zip(old, new, strict=True) if one != other]
    if not changed or any(without_volatile(one) != without_volatile(other) for one, other in changed):
        return None
    word = changed[0][1]
    if re.search(_CLOCK, word) or re.search(_CALENDAR, after[max(start - 12, 0) : start + 12]):
        return "clock"
    if re.search(_ID, word):
        return "id"
    # A changed number is an edit, unless it went up by one or the words before it count something.
    was, now = (re.sub(r"\D", "", word)[:18] or "0" for word in changed[0])
    label = after[max(start - 30, 0) : start + 24]
    counts = re.search(_COUNTED, label, re.IGNORECASE) or (int(now) - int(was) == 1 and "version" not in label.lower())
    return "counter" if counts and len(changed) <= 3 else None


def excerpt(text: str, offset: int, width: int = 60) -> str:
    """The line around an offset, cut at spaces to about `width` characters."""
    line_start = text.rfind("\n", 0, offset) + 1
    line_end = found if (found := text.find("\n", offset + 1)) >= 0 else len(text)
    if line_end == offset or text[offset : offset + 1] == "\n":
        line_end = min(len(text), offset + width)  # The change starts on the next line.
    start, end = max(line_start, offset - width // 2), min(line_end, offset + width // 2)
    if start > line_start and (space := text.find(" ", start, offset)) >= 0:
        start = space + 1
    if end < line_end and (space := text.rfind(" ", offset + 1, end)) >= 0:
        end = space
    return "…" * (start > line_start) + " ".join(text[start:end].split()) + "…" * (end < line_end)
