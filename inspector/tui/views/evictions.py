"""Runbook R3: the growth of the window, the ledger of what left it, and each compaction's audit."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from rich.text import Text

from inspector.analysis.decisions.compactions import Compaction, growth_at
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding
from inspector.model.blocks import Lane
from inspector.model.turns import INDEX, Eviction, Turn
from inspector.present.catalogue.decisions import KEEP_ACTION
from inspector.present.figures import plural, short
from inspector.present.tables import size_of
from inspector.tui.details import block_lines, divider, done_when, labelled
from inspector.tui.lifetimes import lifetime_lines
from inspector.tui.text import line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import WIDE_ROW, Place, View

_LIFETIMES_ROW = 0
_LIFETIMES_TITLE = "Lifetimes of the largest blocks"


class EvictionsView(View):
    """The first row is the lifetime chart. Then each turn that evicted has a heading and a row for each block."""

    name = "Evictions"
    keys = ("next_row", "open_evidence", "next_problem", "find", "scroll_down")
    row_moves_cursor = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._turns = [turn for turn in self.report.timeline if turn.evicted]
        self._heading_rows = list(accumulate((1 + len(turn.evicted) for turn in self._turns), initial=1))
        """One for each of `_turns`, and then the number of all rows."""
        self._compactions = {compaction.turn: compaction for compaction in self.report.compactions}
        self._decisions: dict[Turn, list[DecisionOutcome]] = {}
        for outcome in self.report.decisions:
            self._decisions.setdefault(outcome.turn, []).append(outcome)

    def lead(self, width: int, tall: bool) -> list[Text]:
        turn = self.state.turn
        action = KEEP_ACTION if self.report.runbooks["R3"].status == "problem" else self.nothing_to_do("R3")
        return [
            labelled(f"Turn {turn.number}", _growth(turn, self.report.budgets.of(turn)), self.palette),
            labelled("Action", action, self.palette),
            *done_when(self.report, "R3", self.palette, width),
        ]

    @property
    def rows_title(self) -> str:
        evictions = self.row_count - len(self._turns) - 1
        return f"Ledger: {plural(evictions, 'eviction')}"

    @property
    def row_count(self) -> int:
        return self._heading_rows[-1]

    @property
    def needs_full_width(self) -> bool:
        return not self._turns

    def _entry(self, index: int) -> tuple[Turn, Eviction | None]:
        """A heading has no eviction."""
        section = bisect_right(self._heading_rows, index) - 1
        turn = self._turns[section]
        below_heading = index - self._heading_rows[section]
        if below_heading == 0:
            return turn, None
        return turn, turn.evicted[below_heading - 1]

    def _decisions_in(self, turn: Turn, eviction: Eviction | None) -> list[DecisionOutcome]:
        """Those that left with one block, or for a heading with any."""
        return [each for each in self._decisions.get(turn, ()) if eviction is None or each.eviction == eviction]

    def row_for_turn(self) -> int:
        """The heading of the latest eviction so far."""
        so_far = bisect_right(self._turns, self.state.turn.index, key=INDEX)
        return self._heading_rows[so_far - 1] if so_far else _LIFETIMES_ROW

    def row(self, index: int, width: int) -> Text:
        if index == _LIFETIMES_ROW:
            return line((f"≡ {_LIFETIMES_TITLE}", self.palette.accent))
        turn, eviction = self._entry(index)
        lost = sum(outcome.is_lost for outcome in self._decisions_in(turn, eviction))
        if eviction:
            return self._eviction_row(eviction, lost, width)
        return self._heading_row(turn, lost, width)

    def _heading_row(self, turn: Turn, lost: int, width: int) -> Text:
        palette = self.palette
        mark = ("◆", palette.what_if) if turn.compacted else ("▼", palette.accent)
        left = line(mark, (f" turn {turn.number}", "bold"))
        if lost:
            left.append(f"  {lost} lost", palette.bad)
        how = turn.evicted[0].how if width >= WIDE_ROW or not lost else ""
        tokens = sum(eviction.tokens for eviction in turn.evicted)
        return spread(left, line((how, palette.quiet), f" {short(tokens):>5}"), width)

    def _eviction_row(self, eviction: Eviction, lost: int, width: int) -> Text:
        palette = self.palette
        mark = ("✗" if lost else " ", f"bold {palette.bad}")
        left = line(mark, " ", palette.swatch(eviction.lane), " ", self.quoter.name(eviction.block))
        how = eviction.how if width >= WIDE_ROW else ""
        return spread(left, line((how, palette.quiet), f" {short(eviction.tokens):>5}"), width)

    def detail_title(self, index: int) -> str:
        if index == _LIFETIMES_ROW:
            return _LIFETIMES_TITLE
        turn, eviction = self._entry(index)
        if eviction:
            return f"{eviction.lane} · {eviction.how} at turn {turn.number} · {self.quoter.name(eviction.block)}"
        event = "Compaction" if turn.compacted else "Evictions"
        return f"{event} at turn {turn.number}"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        palette = self.palette
        if index == _LIFETIMES_ROW:
            if not self._turns:
                advice = "Press - to see what a smaller budget would push out."
                yield line(("Nothing was evicted. ", palette.good), advice)
            yield from lifetime_lines(self.report, palette, width)
            return
        turn, eviction = self._entry(index)
        lost_first = sorted(self._decisions_in(turn, eviction), key=lambda outcome: not outcome.is_lost)
        yield from map(self._decision_line, lost_first)
        if eviction is None:
            yield from self._turn_lines(turn, width)
            return
        if eviction.reason:
            yield labelled("Reason", eviction.reason, palette)
        yield from block_lines(eviction.block, palette, self.state.search)

    def _decision_line(self, outcome: DecisionOutcome) -> Text:
        palette = self.palette
        fate: str = outcome.fate
        colour = palette.bad if outcome.is_lost else palette.good
        if outcome.fate == "unknown":
            fate = "cannot tell"
            colour = palette.warn
        text = line((f"{fate} ", f"bold {colour}"), f'"{outcome.text}"')
        if outcome.fate in ("reworded", "weakened"):
            text.append_text(line((f'  → "{outcome.passage}"', palette.quiet)))
        return text

    def _turn_lines(self, turn: Turn, width: int) -> Iterator[Text]:
        compaction = self._compactions.get(turn)
        before = compaction.before if compaction else (turn.parent or turn).tokens
        yield labelled("Window", f"{short(before)} → {size_of(turn)} tokens", self.palette)
        by_lane: Counter[Lane] = Counter()
        for eviction in turn.evicted:
            by_lane[eviction.lane] += eviction.tokens
        yield labelled("Left", ", ".join(f"{lane} {short(tokens)}" for lane, tokens in by_lane.items()), self.palette)
        if compaction:
            yield from self._audit_lines(compaction, width)

    def _audit_lines(self, compaction: Compaction, width: int) -> Iterator[Text]:
        palette = self.palette
        sizes = f"{short(compaction.summary_size)} tokens for {short(compaction.replaced)}"
        warnings = []
        if compaction.near_empty:
            warnings.append("near empty")
        if compaction.of_a_summary:
            warnings.append("a summary of a summary")
        yield labelled("Summary", ", ".join([sizes, *warnings]), palette, palette.warn if warnings else "")
        if not compaction.decisions:
            yield labelled("Decisions", "none found in what left; / follows any phrase", palette)
        if compaction.read_again:
            paths = dict.fromkeys(self.quoter.path(source.name) for source in compaction.read_again)
            yield labelled("Re-read", ", ".join(paths), palette)
        if compaction.summary:
            yield divider(width, palette)
            yield from block_lines(compaction.summary, palette, self.state.search)

    def evidence(self, index: int) -> Place | None:
        if index == _LIFETIMES_ROW:
            return None
        turn, eviction = self._entry(index)
        return Place(turn=turn, block=eviction.block if eviction else None)

    def finding(self, index: int) -> Finding[Any] | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R3") if evidence else None


def _growth(turn: Turn, budget: int | None) -> str:
    growth = growth_at(turn, budget)
    if growth.per_turn >= 1:
        trend = f"growing {short(growth.per_turn)} a turn"
    elif turn.compacted:
        trend = "just compacted"
    else:
        trend = "not growing"
    limit = short(budget) if budget else "an unknown window"
    told = f"{size_of(turn)} of {limit}, {trend}"
    if growth.turns_left is not None:
        told += f"; full in ~{plural(growth.turns_left, 'turn')}"
    return told
