"""Runbook R3: the growth of the window, the ledger of what left it, and each compaction's audit."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from rich.text import Text

from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Entry, by_concern
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding
from inspector.analysis.forecast import Room
from inspector.analysis.forecasting import room_at
from inspector.model.blocks import Lane
from inspector.model.names import one_line
from inspector.model.said import Said
from inspector.model.turns import INDEX, Eviction, Turn
from inspector.present.figures import plural, short
from inspector.present.tables import size_of
from inspector.tui.details import block_lines, divider, done_when, labelled
from inspector.tui.ledger_lines import HOW_SAID, entry_lines, ledger_lines, mark_of, words_of
from inspector.tui.lifetimes import lifetime_lines
from inspector.tui.text import line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import WIDE_ROW, Place, View

# A folded turn shows this many lines, so that the next compaction stays in sight.
_GONE_SHOWN = 8
_ABOUT_WORDS = ("summary-forgot", "said-missing", "collapsed-summary", "instructions-left")
_LIFETIMES_ROW = 0
_LIFETIMES_TITLE = "Lifetimes of the largest blocks"


class _Fold(NamedTuple):
    """The row that stands for what a folded turn does not show."""

    hidden: int


_Row = Entry | Eviction | _Fold | None
"""None is a turn's heading."""


class EvictionsView(View):
    """The first row is the lifetime chart. Each turn that evicted has a heading, and under it what is gone."""

    name = "Evictions"
    runbook = "R3"
    keys = ("next_row", "open_evidence", "tick", "copy_for_compact", "copy_for_instructions", "next_problem", "find")
    row_moves_cursor = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._turns = [turn for turn in self.report.timeline if turn.evicted or turn.compacted]
        self._cuts = {cut.turn: cut for cut in self.report.ledger.cuts}
        self._compactions = {compaction.turn: compaction for compaction in self.report.compactions}
        self._decisions: dict[Turn, list[DecisionOutcome]] = {}
        for outcome in self.report.decisions:
            self._decisions.setdefault(outcome.turn, []).append(outcome)
        self._lay_out()

    def _lay_out(self) -> None:
        self._sections = [self._rows_under(turn) for turn in self._turns]
        self._heading_rows = list(accumulate((1 + len(rows) for rows in self._sections), initial=1))
        """One for each of `_turns`, and then the number of all rows."""

    def _rows_under(self, turn: Turn) -> Sequence[_Row]:
        if turn.index in self.state.unfolded:
            return [*by_concern(self._listing(turn)), *turn.evicted]
        gone = self._gone(turn)
        if not turn.compacted and len(gone) <= _GONE_SHOWN:
            return gone
        return [*gone[:_GONE_SHOWN], _Fold(hidden=max(len(gone) - _GONE_SHOWN, 0))]

    def _listing(self, turn: Turn) -> Sequence[Entry]:
        return self.report.ledger.listing(self._cuts[turn]) if turn in self._cuts else ()

    def _gone(self, turn: Turn) -> list[Entry]:
        """What this turn took of the person's words, nods aside."""
        if turn not in self._cuts:
            return []
        return by_concern(entry for entry in self._cuts[turn].judged if entry.is_gone and entry.weight > Weight.CHATTER)

    def lead(self, width: int, tall: bool) -> list[Text]:
        turn = self.state.turn
        finding = self.report.runbooks["R3"].subject
        lost = []
        if isinstance(finding, Finding) and finding.code in _ABOUT_WORDS:
            lost.append(labelled("Lost", self.wording(finding).message, self.palette, self.palette.warn))
        return [
            *lost,
            labelled(f"Turn {turn.number}", _growth(turn, room_at(self.report, turn)), self.palette),
            labelled("Action", self.action("R3"), self.palette),
            *done_when(self.report, "R3", self.palette, width),
        ]

    @property
    def rows_title(self) -> str:
        compactions = sum(turn.compacted for turn in self._turns)
        counts = {"compaction": compactions, "trim": len(self._turns) - compactions}
        return "Ledger: " + ", ".join(plural(count, noun) for noun, count in counts.items() if count)

    @property
    def row_count(self) -> int:
        return self._heading_rows[-1]

    @property
    def needs_full_width(self) -> bool:
        return not self._turns

    def _at(self, index: int) -> tuple[Turn, _Row]:
        section = bisect_right(self._heading_rows, index) - 1
        below_heading = index - self._heading_rows[section]
        if below_heading == 0:
            return self._turns[section], None
        return self._turns[section], self._sections[section][below_heading - 1]

    def row_for_turn(self) -> int:
        """The heading of the latest eviction so far. At the end of the trace, that of the last compaction."""
        so_far = bisect_right(self._turns, self.state.turn.index, key=INDEX)
        if self.state.is_on_newest:
            compactions = (count for count in range(so_far, 0, -1) if self._turns[count - 1].compacted)
            so_far = next(compactions, so_far)
        return self._heading_rows[so_far - 1] if so_far else _LIFETIMES_ROW

    def toggle_fold(self, index: int) -> bool:
        """False if the row is not one that folds."""
        if index == _LIFETIMES_ROW:
            return False
        turn, row = self._at(index)
        if isinstance(row, Entry | Eviction):
            return False
        self.state.unfolded ^= {turn.index}
        self._lay_out()
        return True

    def said_at(self, index: int) -> list[Said]:
        """A row's own words. Any other row stands for all that is gone at its turn."""
        if index == _LIFETIMES_ROW:
            return []
        turn, row = self._at(index)
        return [row.said] if isinstance(row, Entry) else [entry.said for entry in self._gone(turn)]

    def said_to_copy(self, index: int) -> list[Said]:
        """In the order that it was said: what is ticked, or else all that is gone at the row's turn."""
        chosen = self.state.ticked
        if not chosen and index != _LIFETIMES_ROW:
            chosen = {entry.said for entry in self._gone(self._at(index)[0])}
        return [said for turn in self.report.timeline for said in turn.said or () if said in chosen]

    def row(self, index: int, width: int) -> Text:
        if index == _LIFETIMES_ROW:
            return line((f"≡ {_LIFETIMES_TITLE}", self.palette.accent))
        turn, row = self._at(index)
        if isinstance(row, Entry):
            return self._entry_row(row, width)
        if isinstance(row, Eviction):
            return self._eviction_row(row, width)
        if row is None:
            return self._heading_row(turn, width)
        more = f"{row.hidden:,} more, " if row.hidden else ""
        return line((f"  ▸ {more}{plural(len(turn.evicted), 'block')}", self.palette.quiet))

    def _heading_row(self, turn: Turn, width: int) -> Text:
        palette = self.palette
        mark = ("◆", palette.what_if) if turn.compacted else ("▼", palette.accent)
        left = line(mark, (f" turn {turn.number}", "bold"))
        judged = self._cuts[turn].judged if turn in self._cuts else ()
        if missing := sum(entry.fate == "missing" for entry in judged):
            left.append(f"  {missing:,} missing", palette.bad if self._gone(turn) else palette.quiet)
        how = turn.evicted[0].how if turn.evicted and (width >= WIDE_ROW or not missing) else ""
        tokens = sum(eviction.tokens for eviction in turn.evicted)
        return spread(left, line((how, palette.quiet), f" {short(tokens):>5}"), width)

    def _entry_row(self, entry: Entry, width: int) -> Text:
        tick = ("●" if entry.said in self.state.ticked else " ", f"bold {self.palette.accent}")
        text = line(tick, " ", mark_of(entry, self.palette), " ", words_of(entry, width))
        if entry.said.question:
            text.append_text(line((f" ({one_line(entry.said.question, width)})", self.palette.quiet)))
        return text

    def _eviction_row(self, eviction: Eviction, width: int) -> Text:
        palette = self.palette
        left = line("  ", palette.swatch(eviction.lane), " ", self.quoter.name(eviction.block))
        how = eviction.how if width >= WIDE_ROW else ""
        return spread(left, line((how, palette.quiet), f" {short(eviction.tokens):>5}"), width)

    def detail_title(self, index: int) -> str:
        if index == _LIFETIMES_ROW:
            return _LIFETIMES_TITLE
        turn, row = self._at(index)
        if isinstance(row, Entry):
            return f"{HOW_SAID[row.said.how]} before turn {row.item.turn.number}"
        if isinstance(row, Eviction):
            return f"{row.lane} · {row.how} at turn {turn.number} · {self.quoter.name(row.block)}"
        event = f"Compaction {self._cuts[turn].number}" if turn.compacted else "Evictions"
        return f"{event} at turn {turn.number}"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        palette = self.palette
        if index == _LIFETIMES_ROW:
            if not self._turns:
                advice = "Press - to see what a smaller budget would push out."
                yield line(("Nothing was evicted. ", palette.good), advice)
            yield from lifetime_lines(self.report, palette, width)
            return
        turn, row = self._at(index)
        if isinstance(row, Entry):
            yield from entry_lines(row, palette, width)
        elif isinstance(row, Eviction):
            if row.reason:
                yield labelled("Reason", row.reason, palette)
            yield from block_lines(row.block, palette, self.state.search)
        else:
            yield from self._turn_lines(turn, width)

    def _turn_lines(self, turn: Turn, width: int) -> Iterator[Text]:
        palette = self.palette
        compaction = self._compactions.get(turn)
        before = compaction.before if compaction else (turn.parent or turn).tokens
        yield labelled("Window", f"{short(before)} → {size_of(turn)} tokens", palette)
        if compaction:
            yield self._summary_line(compaction)
        for outcome in self._decisions.get(turn, ()):
            if outcome.is_lost:
                yield line((f"{outcome.fate} ", f"bold {palette.bad}"), f'"{outcome.text}"')
        if entries := self._listing(turn):
            yield from ledger_lines(entries, palette, width)
            yield divider(width, palette)
        by_lane: Counter[Lane] = Counter()
        for eviction in turn.evicted:
            by_lane[eviction.lane] += eviction.tokens
        yield labelled("Left", ", ".join(f"{lane} {short(tokens)}" for lane, tokens in by_lane.items()), palette)
        if compaction and compaction.read_again:
            paths = dict.fromkeys(self.quoter.path(source.name) for source in compaction.read_again)
            yield labelled("Re-read", ", ".join(paths), palette)
        if compaction and compaction.summary:
            yield divider(width, palette)
            yield from block_lines(compaction.summary, palette, self.state.search)

    def _summary_line(self, compaction: Compaction) -> Text:
        sizes = f"{short(compaction.summary_size)} tokens for {short(compaction.replaced)}"
        if compaction.near_empty or compaction.collapsed:
            fault = "near empty" if compaction.near_empty else "collapsed"
            return labelled("Summary", f"{sizes}, {fault}", self.palette, self.palette.warn)
        return labelled("Summary", sizes, self.palette)

    def evidence(self, index: int) -> Place | None:
        if index == _LIFETIMES_ROW:
            return None
        turn, row = self._at(index)
        if isinstance(row, Entry):
            summary = turn.summary.block if turn.summary else None
            return Place(turn=turn, block=row.holder or summary)
        return Place(turn=turn, block=row.block if isinstance(row, Eviction) else None)

    def finding(self, index: int) -> Finding[Any] | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R3") if evidence else None


def _growth(turn: Turn, room: Room) -> str:
    if room.per_turn >= 1:
        trend = f"growing {short(room.per_turn)} a turn"
    elif turn.compacted:
        trend = "just compacted"
    else:
        trend = "not growing"
    limit = short(room.limit) if room.limit else "an unknown window"
    told = f"{size_of(turn)} of {limit}, {trend}"
    if room.turns_left is not None:
        event = "compacts" if room.compacts else "full"
        told += f"; {event} in ~{plural(room.turns_left, 'turn')}"
    return told
