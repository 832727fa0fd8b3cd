"""Finding what keeps changing in a recording. A fix learns from all of it, as the person making the fix would."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.model.blocks import Block
from inspector.model.content import Content
from inspector.model.patterns import lazy_pattern
from inspector.model.textdiff import differing_span, volatile_kind, without_volatile
from inspector.model.turns import Turn

_AFTER_LINE_OR_SENTENCE = lazy_pattern(r"(?<=\n)|(?<=[.!?] )")
# A change takes the rest of its line with it, unless that is this long. Then it takes only its word.
_LONG_LINE = 200
# Two threads' opening blocks are taken for versions of one text if this much is alike.
_OPENING_LENGTH = 2000

_Versions = list[Block]


class SplitText(NamedTuple):
    stable: str
    """What all versions of the text share."""
    changing: str


def split_volatile(turns: Sequence[Turn]) -> dict[Content, SplitText]:
    """Every version of the texts that keep changing, split in whole lines or sentences."""
    edited = _edited_texts(turns)
    volatile = [
        versions for versions in edited if _differs_by_volatile(versions) or versions[0].lane in ("system", "memory")
    ]
    known = {block.content for versions in edited for block in versions}
    for alike in _alike_openings(turns):
        versions = [block for block in alike if block.content not in known]
        if len(versions) > 1 and _differs_by_volatile(versions):
            volatile.append(versions)
    split: dict[Content, SplitText] = {}
    for versions in volatile:
        split.update(_split(versions))
    return split


def unstable_keys(turns: Sequence[Turn]) -> set[int]:
    """Memory, retrieval and added system text that some turn put in or took out ahead of content that stayed."""
    keys = set()
    for turn in turns:
        change = turn.change
        if turn.parent is None or change.shared >= len(turn.parent.window) or turn.compacted:
            continue
        for placed in (*change.removed, *change.added):
            block = placed.block
            is_added_system_text = block.lane == "system" and placed.position > turn.tools_end
            if block.lane in ("memory", "retrieval") or is_added_system_text:
                keys.add(block.key)
    return keys


def _differs_by_volatile(versions: _Versions) -> bool:
    return volatile_kind(versions[0].text, versions[1].text) is not None


def _edited_texts(turns: Sequence[Turn]) -> list[_Versions]:
    """The texts that were edited from turn to turn."""
    found: list[_Versions] = []
    versions_of: dict[Content, _Versions] = {}
    for turn in turns:
        for old, new in turn.change.edits:
            if new.block.call_id or new.block.chunk or new.block.lane == "task":
                continue
            versions = versions_of.get(old.block.content)
            if versions is None:
                versions = versions_of[old.block.content] = [old.block]
                found.append(versions)
            versions.append(new.block)
            versions_of[new.block.content] = versions
    return found


def _alike_openings(turns: Sequence[Turn]) -> Iterator[_Versions]:
    """The system texts that threads open with, grouped where only clocks, ids and counters set them apart."""
    groups: dict[str, dict[Content, Block]] = {}
    for turn in turns:
        if turn.parent is None:
            for block in turn.window.blocks(turn.tools_end, turn.head_end):
                pattern = without_volatile(block.text[:_OPENING_LENGTH])
                groups.setdefault(pattern, {})[block.content] = block
    return (list(group.values()) for group in groups.values())


def _split(versions: _Versions) -> dict[Content, SplitText]:
    first = versions[0]
    start, end = _shared_ends(versions)
    middles = {}
    for block in versions:
        middles[block.content] = _AFTER_LINE_OR_SENTENCE.split(block.text[start : len(block.text) - end])
    common = set.intersection(*map(set, middles.values()))
    stable_middle = "".join(piece for piece in middles[first.content] if piece in common)
    stable = first.text[:start] + stable_middle + first.text[len(first.text) - end :]
    return {
        content: SplitText(stable, "".join(piece for piece in pieces if piece not in common))
        for content, pieces in middles.items()
    }


def _shared_ends(versions: _Versions) -> tuple[int, int]:
    """The lengths of the start and of the end that all versions share, in whole lines or else whole words."""
    text = versions[0].text
    spans = [differing_span(text, block.text) for block in versions[1:] if block.text != text]
    change_start = min((start for start, _ in spans), default=len(text))
    change_stop = len(text) - min((end for _, end in spans), default=0)

    start = text.rfind("\n", 0, change_start) + 1
    if change_start - start >= _LONG_LINE:
        start = text.rfind(" ", 0, change_start) + 1
    stop = _after_next("\n", text, change_stop)
    if stop - change_stop >= _LONG_LINE:
        stop = _after_next(" ", text, change_stop)
    return start, len(text) - stop


def _after_next(separator: str, text: str, start: int) -> int:
    found = text.find(separator, start)
    return len(text) if found < 0 else found + 1
