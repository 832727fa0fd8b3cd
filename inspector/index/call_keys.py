"""Telling that two files hold the same model call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from inspector.model.calls import SHORTEST_RANDOM_ID
from inspector.model.turns import Turn


def keys_of(turns: Sequence[Turn]) -> list[int]:
    """One for each turn, and no two alike.

    A call is known by its provider's id, or else by its time and content. With neither, two runs of one program can
    start alike, so such a call is taken for another only if the whole traces are alike.
    """
    times_used = Counter(turn.id for turn in turns)
    whole_trace = 0
    if any(turn.time is None for turn in turns):
        whole_trace = _digest([_content(turn) for turn in turns])
    keys = []
    times_seen: Counter[object] = Counter()
    for turn in turns:
        identity: object
        if turn.id and len(turn.id) >= SHORTEST_RANDOM_ID and times_used[turn.id] == 1:
            identity = (turn.id, turn.usage.input if turn.usage else None)
        elif turn.time is not None:
            identity = (turn.time, _content(turn))
        else:
            identity = whole_trace
        times_seen[identity] += 1
        keys.append(_digest((identity, times_seen[identity])))
    return keys


def _content(turn: Turn) -> tuple[object, ...]:
    """Without the reply, of which a copy may hold only the start."""
    window = turn.window
    newest = window[len(window) - 1].block.key if len(window) else None
    return turn.id, turn.model, turn.usage.input if turn.usage else None, newest


def _digest(value: object) -> int:
    return xxh3_64_intdigest(ascii(value).encode())
