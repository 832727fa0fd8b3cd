"""Windows that share structure: each is a few ranges over append-only tapes of blocks."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from msgspec import Struct

from inspector.model.blocks import LANES, Block, Lane, Placed

# One integer holds the total and every lane's sum in 64-bit fields, so a running sum costs one addition.
_FIELD = 64
_LANE_FIELDS = struct.Struct(f"<8x{len(LANES)}Q")
_MASK = (1 << _FIELD) - 1
_SHIFTS = {lane: _FIELD * (index + 1) for index, lane in enumerate(LANES)}
_WEIGHTS = {lane: 1 | 1 << shift for lane, shift in _SHIFTS.items()}

# A polynomial hash, because the hash of any range follows from two running values.
_PRIME = (1 << 61) - 1
_BASE = 0x1F3D5B79A2C4E681

# Every look-up walks the runs, so a window with more than this is copied onto fewer tapes.
_MAX_RUNS = 12


@cache
def _power(exponent: int) -> int:
    return pow(_BASE, exponent, _PRIME)


class Tape(Struct, kw_only=True, eq=False, gc=False):
    """Blocks in a row, with the running sum of their sizes and the running hash of their keys."""

    blocks: list[Block]
    sums: list[int]
    hashes: list[int]
    """Both start with that of no blocks."""

    def extend(self, blocks: Sequence[Block], sizes: Sequence[int]) -> None:
        sums, hashes = self.sums, self.hashes
        total, digest = sums[-1], hashes[-1]
        for index, block in enumerate(blocks):
            total += sizes[index] * _WEIGHTS[block.lane]
            digest = (digest * _BASE + block.content.key) % _PRIME
            sums.append(total)
            hashes.append(digest)
        self.blocks += blocks

    def tokens_before(self, index: int) -> int:
        return self.sums[index] & _MASK

    def sizes(self, start: int, stop: int) -> list[int]:
        return [(after - before) & _MASK for before, after in pairwise(self.sums[start : stop + 1])]


Run = tuple[Tape, int, int]
"""A tape, and where a stretch of it starts and stops."""


class Window(Struct, eq=False, gc=False):
    """An immutable sequence of sized blocks. Give it only the runs, from which the rest follows."""

    runs: Sequence[Run] = ()
    length: int = 0
    tokens: int = 0
    _sums: int = 0

    def __post_init__(self) -> None:
        runs = self.runs
        self.runs = tuple(runs if len(runs) <= _MAX_RUNS else _defragment(runs))
        length = sums = 0
        for tape, start, stop in self.runs:
            length += stop - start
            sums += tape.sums[stop] - tape.sums[start]
        self.length = length
        self.tokens = sums & _MASK
        self._sums = sums

    def __repr__(self) -> str:
        return f"<Window of {self.length} blocks: {self.tokens} tokens>"

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Placed]:
        return self.placed(0, self.length)

    def __getitem__(self, position: int) -> Placed:
        # From the end, where most look-ups are.
        back = self.length - position
        for tape, start, stop in reversed(self.runs):
            if 0 < back <= stop - start:
                index = stop - back
                return Placed(position, tape.blocks[index], (tape.sums[index + 1] - tape.sums[index]) & _MASK)
            back -= stop - start
        raise IndexError(position)

    def placed(self, first: int, end: int) -> Iterator[Placed]:
        for tape, start, stop in self.cut(first, end):
            blocks, sums = tape.blocks, tape.sums
            for index in range(start, stop):
                yield Placed(first, blocks[index], (sums[index + 1] - sums[index]) & _MASK)
                first += 1

    def blocks(self, first: int = 0, end: int | None = None) -> list[Block]:
        found: list[Block] = []
        for tape, start, stop in self.cut(first, self.length if end is None else end):
            found += tape.blocks[start:stop]
        return found

    def sizes(self) -> list[int]:
        """Each block's tokens. Far quicker than placing them."""
        sizes: list[int] = []
        for tape, start, stop in self.runs:
            sizes += tape.sizes(start, stop)
        return sizes

    def cut(self, first: int, end: int) -> list[Run]:
        """The runs that hold the positions from `first` up to `end`."""
        runs = []
        for run in self.runs:
            tape, start, stop = run
            length = stop - start
            if first <= 0 and length <= end:
                runs.append(run)
            elif first < length and first < end and end > 0:
                runs.append((tape, start + first if first > 0 else start, start + end if end < length else stop))
            if end <= length:
                break
            first -= length
            end -= length
        return runs

    def lane_tokens(self, lane: Lane) -> int:
        return self._sums >> _SHIFTS[lane] & _MASK

    def lanes(self) -> dict[Lane, int]:
        fields = self._sums.to_bytes(_LANE_FIELDS.size, "little")
        return dict(zip(LANES, _LANE_FIELDS.unpack(fields), strict=True))

    def tokens_before(self, position: int) -> int:
        if position >= self.length:
            return self.tokens
        sums = 0
        for tape, start, stop in self.runs:
            if position <= stop - start:
                sums += tape.sums[start + position] - tape.sums[start]
                break
            sums += tape.sums[stop] - tape.sums[start]
            position -= stop - start
        return sums & _MASK

    def digest(self, count: int) -> int:
        """A hash of the content of the first `count` blocks."""
        digest = 0
        for tape, start, stop in self.runs:
            length = stop - start if stop - start < count else count
            carried = digest - tape.hashes[start]
            digest = tape.hashes[start + length]
            if carried:
                digest = (digest + carried * _power(length)) % _PRIME
            count -= length
            if not count:
                break
        return digest

    def same_content(self, other: Window) -> bool:
        if self.length != other.length:
            return False
        return self is other or self.digest(self.length) == other.digest(self.length)

    def shared_with(self, other: Window) -> int:
        """How many leading blocks have the same content in both."""
        low, high = 0, min(self.length, other.length)
        while low < high:
            middle = (low + high + 1) // 2
            if self.digest(middle) == other.digest(middle):
                low = middle
            else:
                high = middle - 1
        return low

    def resized(self, sizes: dict[int, int]) -> Window:
        """The same blocks, with other sizes at these positions."""
        runs: list[Run] = []
        done = 0
        for position in sorted(sizes):
            runs += self.cut(done, position)
            append(runs, [self[position].block], [sizes[position]])
            done = position + 1
        return Window(runs + self.cut(done, self.length))


def empty_tape() -> Tape:
    return Tape(blocks=[], sums=[0], hashes=[0])


def append(runs: list[Run], blocks: Sequence[Block], sizes: Sequence[int], spare: Tape | None = None) -> None:
    """Add blocks after the last run: on its own tape if nothing follows it there, else on `spare` or a new one."""
    if runs and runs[-1][2] == len(runs[-1][0].blocks):
        tape, start, _ = runs.pop()
    else:
        tape = spare or empty_tape()
        start = len(tape.blocks)
    tape.extend(blocks, sizes)
    runs.append((tape, start, len(tape.blocks)))


def started_earlier(run: Run, blocks: list[Block], sizes: list[int]) -> Run | None:
    """The run with these blocks ahead of it, if its tape has them there: they were trimmed, and have come back."""
    tape, start, stop = run
    first = start - len(blocks)
    if first >= 0 and tape.blocks[first:start] == blocks and tape.sizes(first, start) == sizes:
        return tape, first, stop
    return None


def _defragment(runs: Sequence[Run]) -> list[Run]:
    """Copy each stretch of short runs onto one tape. The longest runs stay shared."""
    by_length = sorted(range(len(runs)), key=lambda index: runs[index][1] - runs[index][2])
    kept = set(by_length[: _MAX_RUNS // 2 - 1])
    merged: list[Run] = []
    for is_kept, indices in groupby(range(len(runs)), key=kept.__contains__):
        stretch = [runs[index] for index in indices]
        if is_kept or len(stretch) == 1:
            merged += stretch
            continue
        blocks: list[Block] = []
        sizes: list[int] = []
        for tape, start, stop in stretch:
            blocks += tape.blocks[start:stop]
            sizes += tape.sizes(start, stop)
        append(merged, blocks, sizes)
    return merged
