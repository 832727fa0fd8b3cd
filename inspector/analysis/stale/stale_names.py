"""Names that the model used although only a stale copy still has them. All of it is text matching."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec import Struct

from inspector.analysis.stale.chunk_text import document_of
from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.states import SourceState
from inspector.analysis.stale.words import has_word
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn

# Names as code has them: snake_case, camelCase, or anything that is called.
_NAME = lazy_pattern(r"\b(?:[A-Za-z][A-Za-z\d]*_\w+|[A-Za-z][a-z\d]+[A-Z]\w*|[A-Za-z]\w{3,}(?=\())")
_WORD = lazy_pattern(r"\w{4,}")
_KNOWS_IT_IS_GONE = lazy_pattern(r"renamed|removed|no longer|deprecated|replaced", re.IGNORECASE)
_SEARCHES = lazy_pattern(r"grep|\brg\b|search", re.IGNORECASE)

# Each copy costs a pass over its turns, and each name a pass over a window.
_NEWEST_COPIES = 100
_NAMES_PER_COPY = 3
# A call shows that it is a search within this many characters.
_CALL_OPENING = 200


class StaleUse(Struct, frozen=True, kw_only=True):
    state: SourceState
    name: str
    turns: tuple[Turn, ...]


def stale_uses(states: Mapping[Copy, SourceState], trace: TraceSnapshot) -> Iterator[StaleUse]:
    failing = [(copy, state) for copy, state in states.items() if state.raised_alarm]
    names = {state.name for _, state in failing}
    stale_keys = {state.block.key for state in states.values() if state.state == "stale" and state.name in names}
    words_used: dict[Turn, set[str]] = {}
    told: set[tuple[str, str]] = set()
    for copy, state in failing[-_NEWEST_COPIES:]:
        gone = _names_gone(copy, state)
        if not gone:
            continue
        uses = _uses(gone, trace.between(state.first_turn, state.last), words_used)
        for name in sorted(uses)[:_NAMES_PER_COPY]:
            turns = uses[name]
            if (state.name, name) not in told and not _has_another_source(name, turns[0], stale_keys):
                told.add((state.name, name))
                yield StaleUse(state=state, name=name, turns=tuple(turns))


def _names_gone(copy: Copy, state: SourceState) -> set[str]:
    current = _current_text(state)
    if current is None:
        return set()
    lines_gone = set(copy.text.split("\n")).difference(current.split("\n"))
    names = set(_NAME.findall("\n".join(lines_gone)))
    return {name for name in names if not has_word(current, name)}


def _current_text(state: SourceState) -> str | None:
    """All of the source as it is now, if that is known."""
    if state.on_disk is not None and not state.read_again_at:
        # A chunk's file may be UTF-16.
        return document_of(state.on_disk).text or state.on_disk.decode(errors="replace")
    if state.newer and (not state.is_read or state.newer.excerpt.whole):
        return state.newer.excerpt.text
    return "" if state.reason == "file-deleted" else None


def _uses(names: Set[str], turns: Sequence[Turn], words_used: dict[Turn, set[str]]) -> dict[str, list[Turn]]:
    """The turns whose reply uses each name. `words_used` is filled on the way, for the next copy."""
    uses: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn not in words_used:
            said = [block.text for block in turn.reply if _relies_on_names(block)]
            words_used[turn] = set(_WORD.findall("\n".join(said)))
        for name in names & words_used[turn]:
            uses.setdefault(name, []).append(turn)
    return uses


def _relies_on_names(block: Block) -> bool:
    """Not a search for leftovers, nor a remark that the name is gone."""
    if block.kind == "call":
        return not _SEARCHES.search(f"{block.tool} {block.text[:_CALL_OPENING]}")
    return block.kind == "reply" and not _KNOWS_IT_IS_GONE.search(block.text)


def _has_another_source(name: str, turn: Turn, stale_keys: Set[int]) -> bool:
    """Whether the user, or anything but the model's own words and the stale copies, has the name."""
    for block in turn.window.blocks():
        is_own_talk = block.lane in ("history", "scratchpad") and block.kind != "prompt"
        if not is_own_talk and block.key not in stale_keys and has_word(block.text, name):
            return True
    return False
