"""What a turn's dollars were paid for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace


class Parts(Struct, frozen=True, kw_only=True, gc=False):
    """Dollars for reading the cache, for writing it, for plain input and for output."""

    read: float = 0.0
    write: float = 0.0
    input: float = 0.0
    output: float = 0.0

    @property
    def total(self) -> float:
        return self.input + self.read + self.write + self.output

    def times(self, factor: float) -> Parts:
        return Parts(
            read=self.read * factor, write=self.write * factor, input=self.input * factor, output=self.output * factor
        )

    def moved(self, before: Parts, after: Parts) -> Parts:
        """Each part changed as it did from `before` to `after`, but not below zero."""
        return Parts(
            read=max(self.read + (after.read - before.read), 0.0),
            write=max(self.write + (after.write - before.write), 0.0),
            input=max(self.input + (after.input - before.input), 0.0),
            output=max(self.output + (after.output - before.output), 0.0),
        )


NOTHING = Parts()


def added_up(all_parts: Iterable[Parts]) -> Parts:
    read = write = plain = output = 0.0
    for parts in all_parts:
        read += parts.read
        write += parts.write
        plain += parts.input
        output += parts.output
    return Parts(read=read, write=write, input=plain, output=output)


class Bill(Struct, frozen=True, kw_only=True, gc=False):
    own: Parts
    """For the turn's window and its reply."""
    read_tokens: int = 0
    """The start of the window."""
    write_tokens: int = 0
    """The stretch after that."""
    other_calls: Parts = NOTHING
    """For calls that were billed with the turn and whose prompts no window shows, such as an advisor's."""
    summary_call: Parts = NOTHING
    """For the summary of a compaction that a what-if adds."""
    is_split: bool = True
    """False where only the total is known, and every token was given an even share of it."""

    @property
    def parts(self) -> Parts:
        if self.other_calls is NOTHING and self.summary_call is NOTHING:
            return self.own
        return added_up((self.own, self.other_calls, self.summary_call))

    def times(self, factor: float) -> Bill:
        return replace(
            self,
            own=self.own.times(factor),
            other_calls=self.other_calls.times(factor),
            summary_call=self.summary_call.times(factor),
        )

    def moved(self, before: Bill, after: Bill) -> Bill:
        """This recorded bill, changed as a what-if changes the predicted one."""
        return replace(
            self,
            own=self.own.moved(before.own, after.own),
            read_tokens=max(self.read_tokens + after.read_tokens - before.read_tokens, 0),
            write_tokens=max(self.write_tokens + after.write_tokens - before.write_tokens, 0),
        )


FREE = Bill(own=NOTHING)


def split_of(bills: Sequence[Bill]) -> Parts | None:
    """None where only totals are known."""
    if not all(bill.is_split for bill in bills):
        return None
    return added_up(bill.parts for bill in bills)
