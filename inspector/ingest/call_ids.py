"""Tying results to their calls.

Ids do not always settle it: some clients give every call the id `call_0`, and Gemini's calls have only a place.
"""

from collections.abc import Mapping, Sequence

from inspector.ingest.alignment import align
from inspector.ingest.difference import Difference, compare
from inspector.model.blocks import Block
from inspector.model.window import Window


class CallIndex:
    """Finds the call that each of a thread's results answers."""

    def __init__(self) -> None:
        self._newest: dict[str, Block] = {}
        self._reused: set[str] = set()
        self._just_made: list[Block] = []
        """The calls since the last block of another kind."""

    def add(self, block: Block, window: Sequence[Block], position: int) -> Block | None:
        """Take a new block, and return its call if it is a result. `window` holds it at `position`, or is empty."""
        if block.kind == "call":
            self._add_call(block)
            return None
        just_made = self._just_made
        if just_made:
            self._just_made = []
        call_id = block.call_id
        if not call_id:
            return None
        # An old result may arrive in a new version, after its id has gone to a later call.
        if call_id in self._reused and (call := _nearest_call(window, position, call_id)):
            return call
        # Some instrumentations leave the id off the call. With only one call there is no doubt.
        if call_id not in self._newest and len(just_made) == 1 and not just_made[0].call_id:
            self._newest[call_id] = just_made[0]
        return self._newest.get(call_id)

    def may_confuse_results(self, difference: Difference, old: Sequence[Block], new: Sequence[Block]) -> bool:
        """Whether a result that was carried over for its content, such as "ok", may now stand after another call."""
        disturbed = (*difference.removed, *(placed for placed, _ in difference.moved))
        if not any(placed.block.kind == "call" for placed in disturbed):
            return False
        newest = next((block for block in reversed(new) if block.kind == "call" and block.call_id), None)
        namesake = self._newest.get(newest.call_id or "") if newest else None
        if not self._reused and not (newest and namesake and namesake.key != newest.key):
            return False  # No id has stood for two calls, so the window need not be searched.
        old_calls = _calls(old)
        by_id = {call.call_id: call for call in old_calls}
        if len(by_id) < len(old_calls):
            return True
        # An older call that comes back in other words was edited. The newest one is another call.
        return newest is not None and newest.call_id in by_id and by_id[newest.call_id].key != newest.key

    def _add_call(self, call: Block) -> None:
        self._just_made.append(call)
        if not call.call_id:
            return
        if call.call_id in self._newest:
            self._reused.add(call.call_id)
        self._newest[call.call_id] = call


def _nearest_call(window: Sequence[Block], before: int, call_id: str) -> Block | None:
    earlier = (window[position] for position in reversed(range(before)))
    return next((block for block in earlier if block.kind == "call" and block.call_id == call_id), None)


def compare_by_call(window: Window, old: Sequence[Block], new: Sequence[Block]) -> Difference:
    """The difference if equal results are the same only where they answer equal calls. `old` is the window's blocks."""
    old_calls = _call_keys(old)
    new_calls = _call_keys(new)
    pairs: dict[object, object] = {}
    alignment = align(_identities(old, old_calls, pairs), _identities(new, new_calls, pairs))
    return compare(window, new, alignment, old_calls=old_calls, new_calls=new_calls)


def _calls(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if block.kind == "call" and block.call_id]


def _call_keys(blocks: Sequence[Block]) -> dict[int, int]:
    """For the position of each result, the content key of the call that it answers."""
    newest: dict[str | None, int] = {}
    keys = {}
    for position, block in enumerate(blocks):
        if block.kind == "call":
            newest[block.call_id] = block.content.key
        elif block.call_id and block.call_id in newest:
            keys[position] = newest[block.call_id]
    return keys


def _identities(blocks: Sequence[Block], call_keys: Mapping[int, int], pairs: dict[object, object]) -> list[object]:
    """`align` goes by identity, so `pairs` keeps one object for each pair of a result and its call."""
    identities: list[object] = [block.content for block in blocks]
    for position, call_key in call_keys.items():
        pair = identities[position], call_key
        identities[position] = pairs.setdefault(pair, pair)
    return identities
