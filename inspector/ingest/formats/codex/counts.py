"""Matching token counts with the model's output. No record stands for a call: a count and a run of output make one.

Most versions write the count somewhere after the output. Older ones, such as 0.40, write it just before.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct

from inspector.model.calls import Usage


class Output(Struct, frozen=True, kw_only=True):
    """A run of items that the model wrote. It may be empty."""

    position: int
    """Where it starts in the history."""
    line: int | None = None
    asked: object = None
    """The time stamp of the item before it."""
    answered: object = None


class Count(Struct, frozen=True, kw_only=True):
    usage: Usage
    response_id: str | None = None


class _Order(Enum):
    UNKNOWN = auto()
    COUNT_FIRST = auto()
    OUTPUT_FIRST = auto()


class CallMatcher:
    def __init__(self, add_call: Callable[[Output, Count | None], None]) -> None:
        self._add_call = add_call
        self._order = _Order.UNKNOWN
        self._uncounted: list[Output] = []
        self._is_in_output = False
        self._early: tuple[Output, Count] | None = None
        """A count whose output may be next, and the empty output that it gets otherwise."""
        self._has_counts = False
        self._is_request_counted = False
        self._last_prompt_tokens: int | None = None

    @property
    def is_output_counted(self) -> bool:
        """Whether the item that the model wrote last belongs to a call that has been added."""
        return not self._uncounted

    def see_count(self, count: Count, no_output: Output) -> None:
        self._has_counts = True
        self._settle_early_count()
        # One response with parallel calls can be written as several runs, of which only the first took the count.
        is_leftover = self._order is _Order.COUNT_FIRST and self._is_request_counted
        if self._uncounted and not is_leftover:
            self._order = _Order.OUTPUT_FIRST
            self._add(self._uncounted[0], count)
        else:
            self._early = (no_output, count)
            if self._order is _Order.OUTPUT_FIRST:
                self._settle_early_count()
        self._is_request_counted = True
        self._forget_output()

    def see_output(self, output: Output) -> None:
        """Call it for each item that the model wrote, once the item is in the history."""
        if self._early:
            _, count = self._early
            self._early = None
            self._order = _Order.COUNT_FIRST
            self._add(output, count)
        elif not self._is_in_output:
            self._uncounted.append(output)
        self._is_in_output = True

    def see_input(self, *, is_prompt: bool) -> None:
        self._settle_early_count()
        self._is_in_output = False
        if is_prompt and self._has_counts:
            self._forget_output()

    def see_request(self) -> None:
        """The versions that write the count first also write a turn context before every request."""
        self._settle_early_count()
        self._is_request_counted = False
        if self._order is _Order.COUNT_FIRST:
            self._forget_output()

    def see_task(self) -> None:
        """Only versions that write the output first keep the start of a task in the file."""
        self._settle_early_count()
        self._order = _Order.OUTPUT_FIRST

    def stop_waiting(self) -> None:
        """A call that was cut off has no count and is not a turn, unless the file has no counts at all."""
        self._settle_early_count()
        if not self._has_counts:
            for output in self._uncounted:
                self._add_call(output, None)
        self._forget_output()

    def finish(self) -> None:
        """The file may still grow, so output goes on waiting if counts are to be expected."""
        self._settle_early_count()
        if not self._has_counts:
            self.stop_waiting()

    def _settle_early_count(self) -> None:
        """A count with no output on either side is a call only if it does not repeat the last one."""
        if self._early is None:
            return
        no_output, count = self._early
        self._early = None
        if self._last_prompt_tokens not in (None, count.usage.input):
            self._add(no_output, count)

    def _add(self, output: Output, count: Count) -> None:
        self._last_prompt_tokens = count.usage.input
        self._add_call(output, count)

    def _forget_output(self) -> None:
        self._uncounted = []
        self._is_in_output = False
