"""What each block paid for being in windows, in time that grows with the turns plus the blocks.

A window is a few runs over shared tapes. A turn only notes where on those tapes each of its prices starts and stops,
and one pass along each tape then settles every block. Prices are whole numbers, so that nothing is left over when a
price that was added is taken away again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from inspector.analysis.cost.bill import Bill
from inspector.model.blocks import Block
from inspector.model.window import Tape, Window

# Rounding a token's price to this many parts of a dollar changes no total by more than a float's own error would.
_UNITS = 1e21
# What a token is counted for: the three prices, and each turn that carries it.
_READ, _WRITE, _INPUT, _CARRIED = range(4)

_Step = tuple[int, int, int]
"""From this token of a tape on, this counter changes by so much."""
Settled = tuple[Block, int, int, float, float, float]
"""A block, its size, its tokens carried, and its dollars for reads, writes and plain input."""


class PriceSums:
    def __init__(self) -> None:
        self._steps: dict[Tape, list[_Step]] = defaultdict(list)

    def add(self, window: Window, bill: Bill) -> None:
        """The read is spread over the start of the window, the write over the next stretch and input over the rest."""
        size = window.tokens
        read_end = min(bill.read_tokens, size)
        write_end = min(read_end + bill.write_tokens, size)
        stretches = [(0, size, _CARRIED, 1)]
        for start, end, counter, usd in (
            (0, read_end, _READ, bill.own.read),
            (read_end, write_end, _WRITE, bill.own.write),
            (write_end, size, _INPUT, bill.own.input),
        ):
            if usd and start < end:
                stretches.append((start, end, counter, int(usd * _UNITS / (end - start))))
            elif usd:
                # The counts that were billed do not fit this window, as when a server adds up several passes.
                stretches.append((0, size, counter, int(usd * _UNITS / size)))
        self._note(window, stretches)

    def _note(self, window: Window, stretches: list[tuple[int, int, int, int]]) -> None:
        run_start = 0
        for tape, first, stop in window.runs:
            steps = self._steps[tape]
            shift = tape.tokens_before(first) - run_start
            run_end = tape.tokens_before(stop) - shift
            for start, end, counter, amount in stretches:
                if start < run_end and end > run_start:
                    steps.append(((start if start > run_start else run_start) + shift, counter, amount))
                    steps.append(((end if end < run_end else run_end) + shift, counter, -amount))
            run_start = run_end

    def settled(self) -> Iterator[Settled]:
        """A block comes once for each tape that holds it. One of no size does not come."""
        for tape, steps in self._steps.items():
            yield from _along(tape, steps)


def _along(tape: Tape, steps: list[_Step]) -> Iterator[Settled]:
    # The tape may be growing on another thread of the program, so the steps decide where this ends.
    steps.sort(reverse=True)
    rates = [0, 0, 0, 0]
    next_step = steps[-1][0] if steps else inf
    index = end = 0
    while steps:
        start = end
        index += 1
        end = tape.tokens_before(index)
        size = end - start
        sums = [rate * size for rate in rates]
        while next_step <= end:
            at, counter, amount = steps.pop()
            rates[counter] += amount
            sums[counter] += amount * (end - at)
            next_step = steps[-1][0] if steps else inf
        read, write, plain, carried = sums
        if carried:
            yield tape.blocks[index - 1], size, carried, read / _UNITS, write / _UNITS, plain / _UNITS
