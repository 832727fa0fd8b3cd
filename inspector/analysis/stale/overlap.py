"""Setting some lines of a file beside lines that were read earlier, where either may have moved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from inspector.model.file_text import Excerpt

# A run of equal lines with this many characters shows where two excerpts meet. A shorter one may be anywhere.
_ANCHOR_LENGTH = 40
# It takes more to believe that lines have moved right out of their old place.
_FAR_ANCHOR_LENGTH = 160
_ONCE_IN_EACH = 2
# Each piece of a notice is set beside each read of its file, so the same few excerpts come again and again.
_EXCERPTS_REMEMBERED = 64


class Line(Struct, frozen=True, gc=False):
    number: int
    text: str


@lru_cache(maxsize=_EXCERPTS_REMEMBERED)
def lines_of(excerpt: Excerpt) -> Sequence[Line]:
    """Without blank lines and indentation, which clients change when they show a file."""
    stripped = map(str.strip, excerpt.text.split("\n"))
    return [Line(number, text) for number, text in enumerate(stripped, excerpt.first_line or 1) if text]


def line_set(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n"))) - {""}


def contains(shown: Excerpt, held: Excerpt) -> bool:
    return _joined(held) in _joined(shown)


@lru_cache(maxsize=_EXCERPTS_REMEMBERED)
def _joined(excerpt: Excerpt) -> str:
    return "".join([f"\n{line.text}\n" for line in lines_of(excerpt)])


def differing_lines(held: Excerpt, shown: Excerpt, *, shifted: bool) -> list[Line]:
    """The lines of `shown` that stand where `held` has others. `shifted`: the numbers of `held` are out of date."""
    if held.text == shown.text:
        return []
    old = lines_of(held)
    new = lines_of(shown)
    if not old or not new:
        return list(new) if held.whole else []
    if not held.whole and (contains(shown, held) or not (shifted or _numbers_meet(old, new))):
        return []
    starts = _anchor(old, new)
    if starts is None:
        if held.whole and not contains(held, shown):
            held_texts = {line.text for line in old}
            return [line for line in new if line.text not in held_texts] or [new[0]]
        if held.whole or shifted or held.first_line is None or shown.first_line is None:
            return []
        starts = _same_number(old, new)
    return _mismatches(old, new, starts, held_is_whole=held.whole, shown_from_top=shown.first_line == 1)


def _numbers_meet(old: Sequence[Line], new: Sequence[Line]) -> bool:
    return old[0].number <= new[-1].number and new[0].number <= old[-1].number


def _anchor(old: Sequence[Line], new: Sequence[Line]) -> tuple[int, int] | None:
    """The places in each of their longest common run, unless it could be boilerplate."""
    from difflib import SequenceMatcher

    old_texts = [line.text for line in old]
    new_texts = [line.text for line in new]
    if set(old_texts).isdisjoint(new_texts):
        return None
    run = SequenceMatcher(None, old_texts, new_texts).find_longest_match()
    counts = Counter(old_texts + new_texts)
    length = sum(len(text) for text in old_texts[run.a : run.a + run.size] if counts[text] == _ONCE_IN_EACH)
    needed = _ANCHOR_LENGTH if _numbers_meet(old, new) else _FAR_ANCHOR_LENGTH
    return (run.a, run.b) if length >= needed else None


def _same_number(old: Sequence[Line], new: Sequence[Line]) -> tuple[int, int]:
    first = max(old[0].number, new[0].number)
    return sum(line.number < first for line in old), sum(line.number < first for line in new)


def _mismatches(
    old: Sequence[Line], new: Sequence[Line], starts: tuple[int, int], *, held_is_whole: bool, shown_from_top: bool
) -> list[Line]:
    """`starts` are places in each that hold the same line of the file."""
    offset = starts[0] - starts[1]
    found = []
    for place, line in enumerate(new):
        if 0 <= place + offset < len(old):
            if old[place + offset].text != line.text:
                found.append(line)
        elif held_is_whole:
            found.append(line)
    lost_its_top = shown_from_top and offset > 0
    if not found and lost_its_top:
        return [new[0]]
    # One line more or less puts all the next ones out of step, and they are not what changed.
    held_texts = {line.text for line in old}
    gained = [line for line in found if line.text not in held_texts]
    if gained or not found:
        return gained
    meeting = new[min(starts[1], len(new) - 1)].number
    return [min(found, key=lambda line: abs(line.number - meeting))]
