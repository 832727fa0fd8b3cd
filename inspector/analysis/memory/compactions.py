"""The audit of each compaction, the growth of the window, and R3's findings about what was forgotten."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.analysis.finding import Finding
from inspector.analysis.memory.decisions import Departure
from inspector.analysis.stale.copies import Copy
from inspector.model.blocks import Block
from inspector.model.names import name_of
from inspector.model.trace import Thread, Turn
from inspector.text import one_line, plural, short

KEEP_ACTION = "Pin decisions word for word, or keep them in a note that stays."
_SOON = 10
_GROWTH_TURNS = 20


class Compaction(NamedTuple):
    turn: Turn
    before: int
    summary: Block | None
    summary_tokens: int
    replaced: int
    decisions: list[Departure]
    of_a_summary: bool
    read_again: list[Copy]
    """Files that were in what it replaced and were read again within ten turns."""

    @property
    def summary_size(self) -> int | None:
        """Unknown for an encrypted summary that reported usage left no tokens for."""
        return None if self.summary and self.summary.opaque and not self.summary_tokens else self.summary_tokens

    @property
    def near_empty(self) -> bool:
        readable = self.summary is not None and not self.summary.opaque
        return readable and self.replaced >= 5000 and self.summary_tokens < min(200, self.replaced / 200)


class Growth(NamedTuple):
    per_turn: float
    turns_left: int | None


def growth_at(turn: Turn, budget: int | None) -> Growth:
    """The mean over the last twenty turns, back to the last compaction at most."""
    start, steps = turn, 0
    while start.parent and not start.compacted and steps < _GROWTH_TURNS:
        start, steps = start.parent, steps + 1
    rate = (turn.tokens - start.tokens) / steps if steps else 0.0
    return Growth(rate, max(int((budget - turn.reserve - turn.tokens) / rate), 0) if budget and rate > 0 else None)


def audit(turns: Sequence[Turn], departures: Sequence[Departure], copies: Sequence[Copy]) -> list[Compaction]:
    compacted = [turn for turn in turns if turn.compacted]
    decisions: dict[Turn, list[Departure]] = {}
    evicted_reads: dict[Turn, set[str]] = {}
    reads: dict[Thread, list[Copy]] = {}
    for departure in departures if compacted else ():
        decisions.setdefault(departure.turn, []).append(departure)
    for copy in copies if compacted else ():
        if copy.read and copy.block.call:
            reads.setdefault(copy.first.thread, []).append(copy)
            if copy.left_at:
                evicted_reads.setdefault(copy.left_at, set()).add(copy.name)
    audits = []
    for turn in compacted:
        summary = turn.summary
        gone = [eviction for eviction in turn.evicted if eviction.how == "compacted"]
        replaced, own = sum(eviction.tokens for eviction in gone), reads.get(turn.thread, [])
        start, end = (
            bisect_left(own, index, key=lambda copy: copy.first.index) for index in (turn.index, turn.index + _SOON + 1)
        )
        audits.append(
            Compaction(
                turn,
                turn.parent.tokens if turn.parent else turn.tokens + replaced,
                summary.block if summary else None,
                summary.tokens if summary else 0,
                replaced,
                decisions.get(turn, []),
                any(placed.block.kind == "summary" for placed in turn.change.removed),
                [copy for copy in own[start:end] if copy.name in evicted_reads.get(turn, ())],
            )
        )
    return audits


def decision_findings(departures: Sequence[Departure], cwd: str | None) -> Iterator[Finding]:
    for departure in departures:
        if departure.is_lost:
            turn, eviction = departure.turn, departure.eviction
            message = f'Lost at turn {turn.number}: "{departure.text}" Its message was {eviction.how}'
            if departure.fate == "weakened":
                message += f', and the summary no longer forbids it: "{one_line(departure.passage, 120)}".'
            else:
                message += (
                    ", and the summary lacks it." if turn.compacted else ", and nothing in the window repeats it."
                )
            before = turn.parent or turn
            largest = max(
                before.window if turn.compacted else turn.change.added or before.window,
                key=lambda placed: (
                    placed.block.kind != "missing" and placed.block.lane not in ("system", "tools"),
                    placed.tokens,
                ),
                default=None,
            )
            if largest and largest.tokens * 10 > before.tokens and largest.block is not eviction.block:
                message += f" The most room went to {name_of(largest.block, cwd)} ({short(largest.tokens)} tokens)."
            block = turn.summary.block if turn.summary else eviction.block
            yield Finding("decision-lost", "R3", "error", [turn], message, KEEP_ACTION, block=block)


def compaction_findings(audits: Sequence[Compaction]) -> Iterator[Finding]:
    if empty := [each for each in audits if each.near_empty]:
        message = (
            f"A summary of {short(empty[0].summary_tokens)} tokens replaced {short(empty[0].replaced)}; "
            "the summary call may have failed."
        )
        fix = "Check the summariser's result, and keep the history when it fails."
        yield Finding(
            "empty-summary",
            "R3",
            "warning",
            [each.turn for each in empty],
            message,
            fix,
            empty[0].replaced,
            block=empty[0].summary,
        )
    if nested := [each for each in audits if each.of_a_summary and each.turn.origin is None]:
        message = (
            f"{plural(len(nested), 'compaction')} summarised an earlier summary, so early detail is now second-hand."
        )
        fix = "Carry decisions over word for word instead of summarising them again."
        yield Finding(
            "summary-of-summary", "R3", "info", [each.turn for each in nested], message, fix, block=nested[0].summary
        )
    if again := [each for each in audits if each.read_again]:
        copies = [copy for each in again for copy in each.read_again]
        tokens = sum(copy.tokens for copy in copies)
        message = (
            f"{plural(len({copy.name for copy in copies}), 'file')} had to be read again soon after a "
            f"compaction: {short(tokens)} tokens."
        )
        fix = "Keep the files in use through a compaction, or note what matters in them."
        yield Finding("read-again", "R3", "info", [each.turn for each in again], message, fix, tokens)
