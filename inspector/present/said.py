"""The person's own words as a list that fits a limit. A hook imports this, so it imports next to nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from inspector.analysis.decisions.cues import Weight, sentences_of, sounds_like_a_rule, weight_of
from inspector.model.said import Said

# Long messages are cut to each of these lengths in turn, before any message is left out.
_LENGTHS = (4000, 1500, 600, 300)
_TITLE_LENGTH = 100
_HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)
_GAP = " […] "


class Listed(Struct, frozen=True, kw_only=True):
    text: str
    said: tuple[Said, ...]
    """Those that the text holds, in order."""
    left_out: int


def list_said(
    said: Sequence[Said], limit: int | None = None, *, size_of: Callable[[str], int] = len, dated: bool = False
) -> Listed:
    """One line for each, in order, with at most `limit` by `size_of`. What least sounds like a rule goes first."""
    unique = _without_repeats(said)
    weights = {each: weight_of(each) for each in unique}
    lines: dict[Said, str] = {}
    for length in (None,) if limit is None else _LENGTHS:
        lines = {each: _line(each, length, dated) for each in unique}
        needed = sum(size_of(line + "\n") for each, line in lines.items() if weights[each] > Weight.CHATTER)
        if limit is None or needed <= limit:
            break
    if limit is not None:
        # Among equals the newest stay, since later words override earlier ones.
        by_worth = sorted(unique, key=weights.__getitem__)
        for each in reversed(by_worth):
            size = size_of(lines[each] + "\n")
            if size <= limit:
                limit -= size
            else:
                del lines[each]
    return Listed(text="\n".join(lines.values()), said=tuple(lines), left_out=len(unique) - len(lines))


def in_one_line(said: Said, length: int | None = None) -> str:
    """The person's words alone. A plan is folded to its title."""
    if said.is_plan:
        heading = _HEADING.search(said.text)
        title = f": {heading[1][:_TITLE_LENGTH]}" if heading else ""
        return f"[a pasted plan of {len(said.text.splitlines())} lines{title}]"
    return " ".join(_shortened(said.text, length).split())


def _without_repeats(said: Sequence[Said]) -> list[Said]:
    """The last of equals stays, because it may have overridden what came in between."""
    last = {(each.text, each.question): each for each in said}
    return [each for each in said if last[each.text, each.question] is each]


def _line(said: Said, length: int | None, dated: bool) -> str:
    parts = ["-"]
    if dated and said.time is not None:
        parts.append(f"[{datetime.fromtimestamp(said.time, UTC).astimezone():%Y-%m-%d %H:%M}]")
    if said.question:
        parts.append(f'(asked "{" ".join(_shortened(said.question, length).split())}")')
    elif said.how == "rejection":
        parts.append("(refusing a tool call)")
    parts.append(in_one_line(said, length))
    return " ".join(parts)


def _shortened(text: str, length: int | None) -> str:
    """Both ends, where people put their own words around what they paste, and any rules from in between."""
    if length is None or len(text) <= length:
        return text
    room = length // 3
    rules = []
    for sentence in sentences_of(text):
        is_at_an_end = sentence in text[: length // 3] or sentence in text[-(length // 3) :]
        if len(sentence) <= room and not is_at_an_end and sounds_like_a_rule(sentence):
            rules.append(sentence)
            room -= len(sentence)
    return _GAP.join([text[: length // 3 + room], *rules, text[-(length // 3) :]])
