"""Replaying recorded turns with a cache fix applied."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import overload

import orjson

from inspector.assembly.budgeted import simulated
from inspector.model.blocks import Block
from inspector.model.builder import Builder
from inspector.model.textdiff import differing_span, volatile_kind, without_volatile
from inspector.model.trace import Mark, Turn

_PIECES = re.compile(r"(?<=\n)|(?<=[.!?] )")
_LONG_LINE = 200


def _chains(turns: Sequence[Turn]) -> Iterable[list[Block]]:
    """The versions of each block that keeps changing."""
    chain_of: dict[Block, list[Block]] = {}
    chains: list[list[Block]] = []
    openings: dict[str, dict[Block, None]] = {}
    for turn in turns:
        if turn.parent is None:
            for block in turn.window.blocks(turn.tools_end, turn.head_end):
                openings.setdefault(without_volatile(block.text[:2000]), {})[block] = None
        for old, new in turn.change.edits:
            if not new.block.call_id and new.block.lane != "task":
                if old.block not in chain_of:
                    chain_of[old.block] = [old.block]
                    chains.append(chain_of[old.block])
                chain_of[new.block] = chain_of[old.block]
                chain_of[new.block].append(new.block)
    for chain in chains:
        if volatile_kind(chain[0].text, chain[1].text) or chain[0].lane in ("system", "memory"):
            yield chain
    for versions in openings.values():
        chain = [block for block in versions if block not in chain_of]
        if len(chain) > 1 and volatile_kind(chain[0].text, chain[1].text):
            yield chain


def _split(chain: list[Block]) -> dict[Block, tuple[str, str]]:
    """Each version's text as what all versions share and what changes, in whole lines or sentences."""
    first = chain[0].text
    spans = [differing_span(first, block.text) for block in chain[1:] if block.text != first] or [(len(first), 0)]
    start, end = min(span[0] for span in spans), min(span[1] for span in spans)
    line_start, line_end = first.rfind("\n", 0, start) + 1, first.find("\n", len(first) - end) + 1 or len(first)
    start = line_start if start - line_start < _LONG_LINE else first.rfind(" ", 0, start) + 1
    tail = first[len(first) - end :]
    end = len(first) - line_end if line_end - (len(first) - end) < _LONG_LINE else len(tail.partition(" ")[2])
    middles = {block: _PIECES.split(block.text[start : len(block.text) - end]) for block in chain}
    common = set.intersection(*map(set, middles.values()))
    stable = (
        first[:start] + "".join(piece for piece in middles[chain[0]] if piece in common) + first[len(first) - end :]
    )
    return {
        block: (stable, "".join(piece for piece in pieces if piece not in common)) for block, pieces in middles.items()
    }


def _unstable(turns: Sequence[Turn]) -> set[int]:
    """Memory, retrieval and added system text that some turn put in or took out ahead of content that stayed."""
    keys = set()
    for turn in turns:
        change = turn.change
        if turn.parent and change.shared < len(turn.parent.window) and not turn.compacted:
            keys |= {
                block.key
                for position, block, _ in (*change.removed, *change.added)
                if block.lane in ("memory", "retrieval") or (block.lane == "system" and position > turn.tools_end)
            }
    return keys


def with_long_ttl(settings: Mapping[str, str]) -> Mapping[str, str]:
    return {**settings, "ttl": "1h"}


def _sorted_keys(block: Block) -> Block:
    try:
        return block.with_text(orjson.dumps(orjson.loads(block.text), option=orjson.OPT_SORT_KEYS).decode())
    except (orjson.JSONDecodeError, TypeError):
        return block


class _Sizes(Sequence[int]):
    """Sizes by position, looked up only for the few blocks that are new."""

    def __init__(self, blocks: list[Block], by_block: dict[Block, int]) -> None:
        self._blocks, self._by_block = blocks, by_block

    def __len__(self) -> int:
        return len(self._blocks)

    @overload
    def __getitem__(self, at: int) -> int: ...
    @overload
    def __getitem__(self, at: slice) -> list[int]: ...
    def __getitem__(self, at: int | slice) -> int | list[int]:
        return (
            self._by_block[self._blocks[at]]
            if isinstance(at, int)
            else [self._by_block[block] for block in self._blocks[at]]
        )


class FixedReplay:
    """Which text changes is learnt from all of `turns`, as the person making the fix would know it."""

    def __init__(self, builder: Builder, fixes: Sequence[str], turns: Sequence[Turn]) -> None:
        self._builder = builder
        self._fixes = fixes
        self._parts = (
            {block: parts for chain in _chains(turns) for block, parts in _split(chain).items()}
            if "move-volatile" in fixes
            else {}
        )
        self._late = _unstable(turns) if "stable-first" in fixes else set()
        self._rewrites = bool(self._parts or self._late or "sort-tools" in fixes)
        self._sizes: dict[Block, int] = {}
        self._stand_ins: dict[Block, Block] = {}
        self._moved: dict[Block, Block] = {}
        self._by_key: dict[int, Block] = {}

    def add(self, turn: Turn) -> None:
        twin, change = simulated(turn), turn.change
        twin.evicted, twin.compacted = turn.evicted, turn.compacted
        self._builder.open_thread(turn.thread.name, turn.thread.own_file)
        for _, block, tokens in (*change.added, *(turn.window[at] for _, at in change.moved)):
            self._sizes[block] = tokens
            if self._rewrites:
                self._prepare(block, tokens)
        appended = (
            not self._rewrites
            and not change.moved
            and turn.parent is not None
            and change.shared == len(turn.parent.window)
        )
        blocks = turn.window.blocks(change.shared if appended else 0)
        stable_end = len(turn.window)
        if self._rewrites:
            blocks, stable_end = self._rewritten(turn, twin, blocks)
        self._builder.add(
            twin, turn.thread.name, blocks, appended=appended, sizes=_Sizes(blocks, self._sizes), total=turn.tokens
        )
        if "add-breakpoints" in self._fixes and twin.marks is not None:
            # The last request's end is marked again, so that it is within look-back however much was added.
            before_task = twin.task[-1] if twin.task and twin.task[-1] == stable_end - 1 else 0
            ends = {min(end, stable_end) for end in (twin.head_end, twin.change.shared, before_task, stable_end)}
            twin.marks = [Mark(end, twin.marks[-1].ttl if twin.marks else None) for end in sorted(ends) if end]
        if "ttl-1h" in self._fixes:
            twin.settings = with_long_ttl(twin.settings)

    def _prepare(self, block: Block, tokens: int) -> None:
        stand_in = block
        if block in self._parts:
            stable, changing = self._parts[block]
            stand_in = block.with_text(stable)
            if changing:
                lane = "system" if block.lane == "tools" else block.lane
                moved = self._moved[block] = Block(
                    lane, changing, "note", "user", name="Changing text, moved to the end"
                )
                self._sizes[moved] = tokens * len(changing) // len(block.text)
                tokens -= self._sizes[moved]
        elif (
            "sort-tools" in self._fixes
            and block.kind in ("tool", "call", "result")
            and block.text.startswith(("{", "["))
        ):
            stand_in = _sorted_keys(block)
        if stand_in is not block:
            stand_in = self._stand_ins[block] = self._by_key.setdefault(stand_in.key, stand_in)
            self._sizes.setdefault(stand_in, tokens)
        elif block.key in self._late:
            self._moved[block] = self._moved.get(block) or replace(block)
            self._sizes[self._moved[block]] = tokens

    def _rewritten(self, turn: Turn, twin: Turn, recorded: list[Block]) -> tuple[list[Block], int]:
        """The window with the fixes applied, and where its stable part ends."""
        blocks = list(map(self._stand_ins.get, recorded, recorded))
        if "sort-tools" in self._fixes:
            blocks[: turn.tools_end] = sorted(blocks[: turn.tools_end], key=lambda block: block.tool or block.text)
        affected = sorted(map(recorded.index, self._moved.keys() & recorded))
        if not affected:
            return blocks, len(blocks)
        whole = [at for at in affected if recorded[at] not in self._stand_ins]
        gone = [at for at in affected if at in whole or not blocks[at].text]
        for at in reversed(gone):
            del blocks[at]
        last = turn.window[len(recorded) - 1]
        ends_with_task = bool(whole) and turn.lane_of(last) == "task" and last.position not in gone
        stable_end = len(blocks) - ends_with_task
        blocks[stable_end:stable_end] = [self._moved[recorded[at]] for at in whole]
        blocks += [self._moved[recorded[at]] for at in affected if at not in whole]
        if turn.marks is not None or turn.rebuilt:
            marks = [Mark(turn.head_end), Mark(len(recorded))] if turn.marks is None else turn.marks
            twin.marks = [Mark(min(end - sum(at < end for at in gone), stable_end), ttl) for end, ttl in marks]
        return blocks, stable_end
