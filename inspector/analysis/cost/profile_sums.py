"""What each block paid for being in windows, in time that grows with the turns plus the blocks.

A window is a few runs over shared tapes. A turn only notes where on those tapes each of its prices starts and stops,
and one pass along each tape then settles every block. Prices are whole numbers, so that nothing is left over when a
price that was added is taken away again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from inspector.analysis.cost.bill import Bill
from inspector.model.blocks import Block
from inspector.model.window import Tape, Window

# Rounding a token's price to this many parts of a dollar changes no total by more than a float's own error would.
_UNITS = 1e21
# What a token is counted for: the three prices, and each turn that carries it.
_READ, _WRITE, _INPUT, _CARRIED = range(4)

_Steps = dict[int, list[int]]
"""For some tokens of a tape, by how much each counter changes from there on."""
Settled = tuple[Block, int, int, float, float, float]
"""A block, its size, its tokens carried, and its dollars for reads, writes and plain input."""


class PriceSums:
    def __init__(self) -> None:
        self._steps: dict[Tape, _Steps] = defaultdict(lambda: defaultdict(lambda: [0, 0, 0, 0]))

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
                    steps[(start if start > run_start else run_start) + shift][counter] += amount
                    steps[(end if end < run_end else run_end) + shift][counter] -= amount
            run_start = run_end

    def settled(self) -> Iterator[Settled]:
        """A block comes once for each tape that holds it. One of no size does not come."""
        for tape, steps in self._steps.items():
            yield from _along(tape, steps)


def _along(tape: Tape, steps: _Steps) -> Iterator[Settled]:
    """The tape may be growing on another thread of the program, so the last step decides where this ends."""
    read_rate = write_rate = input_rate = turns = 0
    read = write = plain = carried = 0
    index = start = reached = 0
    end = tape.tokens_before(1) if steps else 0
    for at in sorted(steps):
        while reached < at:
            while end == reached:
                index += 1
                start = end
                end = tape.tokens_before(index + 1)
            length = (end if end < at else at) - reached
            reached += length
            read += read_rate * length
            write += write_rate * length
            plain += input_rate * length
            carried += turns * length
            if reached == end and carried:
                yield tape.blocks[index], end - start, carried, read / _UNITS, write / _UNITS, plain / _UNITS
                read = write = plain = carried = 0
        changes = steps[at]
        read_rate += changes[_READ]
        write_rate += changes[_WRITE]
        input_rate += changes[_INPUT]
        turns += changes[_CARRIED]
