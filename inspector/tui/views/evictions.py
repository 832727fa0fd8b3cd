"""Runbook R3: the growth of the window, the ledger of what left it, and each compaction's audit."""

from __future__ import annotations

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from rich.text import Text

from inspector.analysis.checks import decisions_survive
from inspector.analysis.finding import Finding
from inspector.analysis.memory.compactions import KEEP_ACTION, Compaction, growth_at
from inspector.analysis.memory.decisions import Departure
from inspector.model.names import relative
from inspector.model.trace import INDEX, Eviction, Stay, Turn
from inspector.output.lanes import COLOURS
from inspector.output.tables import size_of
from inspector.text import plural, short
from inspector.tui.details import block_lines, done_when, hanging, labelled
from inspector.tui.ink import line, spread
from inspector.tui.scene import Scene
from inspector.tui.views.view import Evidence, View

_LARGEST = 25


class EvictionsView(View):
    """Row 0 is the lifetime chart. Then each turn that evicted has a heading and a row for each block."""

    name = "Evictions"
    keys = ("next_row", "open_evidence", "next_problem", "find", "scroll_down")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._turns = [turn for turn in self.report.timeline if turn.evicted]
        self._starts = list(accumulate((len(turn.evicted) + 1 for turn in self._turns), initial=1))
        self._audits = {audit.turn: audit for audit in self.report.compactions}
        self._decisions: dict[Turn, list[Departure]] = {}
        for departure in self.report.departures:
            self._decisions.setdefault(departure.turn, []).append(departure)
        self._check = decisions_survive(self.report)

    def lead(self, width: int, tall: bool) -> list[Text]:
        turn, ink = self.scene.turn, self.ink
        budget = self.report.budget_of(turn)
        growth = growth_at(turn, budget)
        curve = f"{size_of(turn)} of {short(budget) if budget else 'an unknown window'}, "
        curve += (
            f"growing {short(growth.per_turn)} a turn"
            if growth.per_turn >= 1
            else "just compacted"
            if turn.compacted
            else "not growing"
        )
        curve += "" if growth.turns_left is None else f"; full in ~{plural(growth.turns_left, 'turn')}"
        action = "None needed." if self._check.status == "pass" else KEEP_ACTION
        return [
            labelled(f"Turn {turn.number}", curve, ink),
            labelled("Action", action, ink),
            *hanging(done_when(self._check, ink), width),
        ]

    def rows(self) -> tuple[str, int]:
        return f"Ledger: {plural(self._starts[-1] - 1 - len(self._turns), 'eviction')}", self._starts[-1]

    @property
    def needs_full_width(self) -> bool:
        return not self._turns

    def _entry(self, index: int) -> tuple[Turn, Eviction | None]:
        at = bisect_right(self._starts, index) - 1
        offset = index - self._starts[at]
        return self._turns[at], self._turns[at].evicted[offset - 1] if offset else None

    def row_for_turn(self) -> int:
        at = bisect_right(self._turns, self.scene.turn.index, key=INDEX) - 1
        return self._starts[at] if at >= 0 else 0

    def row(self, index: int, width: int) -> Text:
        ink = self.ink
        if not index:
            return line(("≡ Lifetimes of the largest blocks", ink.accent))
        turn, eviction = self._entry(index)
        lost = [each for each in self._decisions.get(turn, ()) if each.is_lost and eviction in (None, each.eviction)]
        if eviction:
            left = line(
                ("✗" if lost else " ", f"bold {ink.bad}"),
                " ",
                ink.swatch(eviction.lane),
                " ",
                self.report.name(eviction.block),
            )
            return spread(
                left, line((eviction.how if width > 46 else "", ink.quiet), f" {short(eviction.tokens):>5}"), width
            )
        mark = ("◆", ink.what_if) if turn.compacted else ("▼", ink.accent)
        left = line(mark, (f" turn {turn.number}", "bold"), (f"  {len(lost)} lost" * bool(lost), ink.bad))
        return spread(
            left,
            line(
                (turn.evicted[0].how * (width > 46 or not lost), ink.quiet),
                f" {short(sum(each.tokens for each in turn.evicted)):>5}",
            ),
            width,
        )

    def detail_title(self, index: int) -> str:
        if not index:
            return "Lifetimes of the largest blocks"
        turn, eviction = self._entry(index)
        if eviction:
            return f"{eviction.lane} · {eviction.how} at turn {turn.number} · {self.report.name(eviction.block)}"
        return f"{'Compaction' if turn.compacted else 'Evictions'} at turn {turn.number}"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if not index:
            yield from self._lifetimes(width)
            return
        turn, eviction = self._entry(index)
        for departure in sorted(self._decisions.get(turn, ()), key=lambda each: not each.is_lost):
            if eviction in (None, departure.eviction):
                colour = (
                    self.ink.bad
                    if departure.is_lost
                    else self.ink.warn
                    if departure.fate == "unknown"
                    else self.ink.good
                )
                now = f'  → "{departure.passage}"' if departure.fate in ("reworded", "weakened") else ""
                yield line(
                    (f"{departure.fate.replace('unknown', 'cannot tell')} ", f"bold {colour}"),
                    f'"{departure.text}"',
                    (now, self.ink.quiet),
                )
        if eviction:
            yield from [labelled("Reason", eviction.reason, self.ink)] * bool(eviction.reason)
            yield from block_lines(eviction.block, self.ink, self.scene.search)
        else:
            yield from self._turn_lines(turn, self._audits.get(turn), width)

    def _turn_lines(self, turn: Turn, audit: Compaction | None, width: int) -> Iterator[Text]:
        ink = self.ink
        before = audit.before if audit else (turn.parent or turn).tokens
        yield labelled("Window", f"{short(before)} → {size_of(turn)} tokens", ink)
        lanes = dict.fromkeys(eviction.lane for eviction in turn.evicted)
        yield labelled(
            "Left",
            ", ".join(
                f"{lane} {short(sum(each.tokens for each in turn.evicted if each.lane == lane))}" for lane in lanes
            ),
            ink,
        )
        if audit is None:
            return
        remarks = ["near empty"] * audit.near_empty + ["a summary of a summary"] * audit.of_a_summary
        yield labelled(
            "Summary",
            ", ".join([f"{short(audit.summary_size)} tokens for {short(audit.replaced)}", *remarks]),
            ink,
            ink.warn * bool(remarks),
        )
        if not audit.decisions:
            yield labelled("Decisions", "none found in what left; / follows any phrase", ink)
        if audit.read_again:
            yield labelled(
                "Re-read",
                ", ".join(dict.fromkeys(relative(copy.name, self.report.cwd) for copy in audit.read_again)),
                ink,
            )
        if audit.summary:
            yield line(("─" * width, ink.faint))
            yield from block_lines(audit.summary, ink, self.scene.search)

    def _lifetimes(self, width: int) -> Iterator[Text]:
        turns, ink = self.report.timeline, self.ink
        if not self._turns:
            yield line(("Nothing was evicted. ", ink.good), "Press - to see what a smaller budget would push out.")
        stays = (stay for thread in {turn.thread for turn in turns} for stay in thread.stays)
        label = min(max(width // 3, 12), 44)
        span = max(width - label - 9, 4)
        # The versions of one block, and the reads of one file, share a row.
        rows: dict[str, list[Stay]] = {}
        for stay in heapq.nlargest(_LARGEST * 20, stays, key=lambda stay: stay.tokens):
            rows.setdefault(self.report.name(stay.block), []).append(stay)
        for name, group in list(rows.items())[:_LARGEST]:
            lane, cells = group[0].block.lane, [" "] * (span + 1)
            for stay in sorted(group, key=lambda stay: stay.first.index):
                first = min(bisect_left(turns, stay.first.index, key=INDEX) * span // len(turns), span - 1)
                end = max(bisect_right(turns, stay.last.index, key=INDEX) * span // len(turns), first + 1)
                cells[first:end] = "━" * (end - first)
                cells[end] = "▼" if stay.left_at and cells[end] == " " else cells[end]
            left = spread(line(ink.swatch(lane), " ", name), line(f"{short(group[0].tokens):>5}"), label + 6)
            yield left.append_text(line(" ", ("".join(cells), COLOURS[lane])))

    def evidence(self, index: int) -> Evidence | None:
        if not index:
            return None
        turn, eviction = self._entry(index)
        return Evidence(turn, eviction.block if eviction else None)

    def finding(self, index: int) -> Finding | None:
        return self.finding_at(self._entry(index)[0], "R3") if index else None
