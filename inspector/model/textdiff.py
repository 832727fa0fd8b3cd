"""Where two versions of a text part, and what kind of text differs."""

import re
from functools import cache, lru_cache
from types import ModuleType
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
# Characters read on each side of a change, so that the words around it are whole.
_CONTEXT = 48
# A clock, id or counter changes a text's length by less than this, and a counter changes few words.
_MAX_LENGTH_CHANGE = 64
_MAX_COUNTER_WORDS = 3
# How far from a change a month's name, or a word such as "turn", still speaks of it.
_CALENDAR_REACH = 12
_LABEL_BEFORE = 30
_LABEL_AFTER = 24
_MAX_DIGITS = 18


@cache
def _distances() -> ModuleType:
    """Imported late because most runs need none, and once because an import costs more than a comparison."""
    from rapidfuzz import distance

    return distance


def common_prefix(before: str, after: str) -> int:
    return int(_distances().Prefix.similarity(before, after))


def differing_span(before: str, after: str) -> tuple[int, int]:
    """The lengths of the common start and of the common end that does not overlap it."""
    start = common_prefix(before, after)
    end = int(_distances().Postfix.similarity(before, after))
    return start, min(end, len(before) - start, len(after) - start)


def without_volatile(text: str) -> str:
    """The text with a # for everything that could be a clock, an id or a counter."""
    return " ".join(map(_word_without_volatile, text.split(" ")))


@lru_cache(maxsize=1 << 14)
def _word_without_volatile(word: str) -> str:
    """The pattern is slow, and texts that are compared have most of their words in common."""
    return re.sub(_CHANGING, "#", word)


def has_clock(text: str) -> bool:
    return re.search(r"\d\d?:\d\d|\d{4}-\d\d-\d\d", text) is not None


def volatile_kind(before: str, after: str) -> Volatile | None:
    """What differs, if the texts are the same apart from clocks, ids and counters."""
    if before == after or abs(len(before) - len(after)) > _MAX_LENGTH_CHANGE:
        return None
    start, end = differing_span(before, after)
    left = max(start - _CONTEXT, 0)
    old_words = before[left : len(before) - end + _CONTEXT].split()
    new_words = after[left : len(after) - end + _CONTEXT].split()
    if len(old_words) != len(new_words):
        return None
    changed = [(old, new) for old, new in zip(old_words, new_words, strict=True) if old != new]
    if not changed or any(without_volatile(old) != without_volatile(new) for old, new in changed):
        return None
    old_word, new_word = changed[0]
    nearby = after[max(start - _CALENDAR_REACH, 0) : start + _CALENDAR_REACH]
    if re.search(_CLOCK, new_word) or re.search(_CALENDAR, nearby):
        return "clock"
    if re.search(_ID, new_word):
        return "id"
    label = after[max(start - _LABEL_BEFORE, 0) : start + _LABEL_AFTER]
    if len(changed) <= _MAX_COUNTER_WORDS and _counts(old_word, new_word, label):
        return "counter"
    return None


def _counts(old_word: str, new_word: str, label: str) -> bool:
    """A changed number is an edit, unless it went up by one or the words around it count something."""
    if re.search(_COUNTED, label, re.IGNORECASE):
        return True
    return _number_in(new_word) - _number_in(old_word) == 1 and "version" not in label.lower()


def _number_in(word: str) -> int:
    return int(re.sub(r"\D", "", word)[:_MAX_DIGITS] or "0")
