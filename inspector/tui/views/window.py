"""The window of one turn, block by block."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

from msgspec import Struct
from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.analysis.stale.states import SourceState
from inspector.model.blocks import Block, Lane
from inspector.model.names import is_named
from inspector.model.textdiff import common_prefix
from inspector.model.turns import How
from inspector.present.catalogue.cache import describe, what_happened
from inspector.present.catalogue.stale import note_of
from inspector.present.figures import about, plural, short
from inspector.present.lanes import SHORT
from inspector.present.tables import found_lines
from inspector.tui.bars import legend, window_bars
from inspector.tui.details import block_lines, diff_lines, divider
from inspector.tui.text import Part, Styled, line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import WIDE_ROW, View, is_about

# The notes stand above the block's own text, which must stay within reach.
_MOST_SEARCH_LINES = 4
_MOST_DIFF_LINES = 400


class _Row(Struct, frozen=True, kw_only=True):
    block: Block
    lane: Lane | None = None
    """None for the reply, which is in no window yet and so has no size either."""
    tokens: int | None = None
    evicted: How | None = None
    earlier: Block | None = None
    """The version that the parent's window had."""
    stale: SourceState | None = None

    @property
    def is_reply(self) -> bool:
        return self.lane is None

    @property
    def is_in_window(self) -> bool:
        return not self.is_reply and not self.evicted


class WindowView(View):
    """Rows are the window's blocks, then what was evicted, then the reply."""

    name = "Window"
    keys: ClassVar[tuple[str, ...]] = ("next_turn", "play", "next_problem", "find", "lower_budget")
    follows_turn = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.report, self.turn = state.shown
        turn = self.turn
        self._verdict = self.report.verdict(turn)
        self._stale_by_key = self.report.stale_in(turn)
        self._added = {placed.position for placed in turn.change.added} if turn.parent else set()
        self._earlier_by_position = {new.position: old.block for old, new in turn.change.edits}
        if (where := self._verdict.where) and where.earlier:
            self._earlier_by_position[where.position] = where.earlier

    def lead(self, width: int, tall: bool) -> list[Text]:
        bars = window_bars(self.report, self.turn, self.palette, width, tall)
        return [*bars, legend(self.turn.lanes, self.palette, width)]

    @property
    def rows_title(self) -> str:
        title = plural(len(self.turn.window), "block")
        if self.turn.evicted:
            title += f", {len(self.turn.evicted):,} evicted"
        return title

    @property
    def row_count(self) -> int:
        return len(self.turn.window) + len(self.turn.evicted) + len(self.turn.reply)

    def block(self, index: int) -> Block:
        return self._row_at(index).block

    def _row_at(self, index: int) -> _Row:
        turn = self.turn
        if index < len(turn.window):
            placed = turn.window[index]
            return _Row(
                block=placed.block,
                lane=turn.lane_of(placed),
                tokens=placed.tokens,
                earlier=self._earlier_by_position.get(index),
                stale=self._stale_by_key.get(placed.block.key),
            )
        index -= len(turn.window)
        if index < len(turn.evicted):
            eviction = turn.evicted[index]
            return _Row(block=eviction.block, lane=eviction.lane, tokens=eviction.tokens, evicted=eviction.how)
        return _Row(block=turn.reply[index - len(turn.evicted)])

    def _is_break(self, index: int) -> bool:
        """Whether this is the block at which the cached prefix broke."""
        where = self._verdict.where
        if where is None or where.block is None or where.block.key != self.block(index).key:
            return False
        # A block that was removed or moved has no offset, and need not be at the position of the break.
        return index == where.position or index >= len(self.turn.window) or where.offset is None

    def row(self, index: int, width: int) -> Text:
        row = self._row_at(index)
        quiet = self.palette.quiet
        is_wide = width >= WIDE_ROW
        swatch: Part = " "
        lane_name = "said"
        if row.lane:
            swatch = self.palette.swatch(row.lane)
            lane_name = row.lane if is_wide else SHORT[row.lane]
        lane_name = lane_name.ljust(len("tool_output" if is_wide else "said"))
        name = self.quoter.name(row.block)
        left = line(
            self._mark(index, row), swatch, (f" {lane_name} ", quiet), (name, "" if row.is_in_window else quiet)
        )
        size = "" if row.tokens is None else f" {short(row.tokens):>5}"
        return spread(left, line(self._remark(row, name), size), width)

    def _mark(self, index: int, row: _Row) -> Part:
        palette = self.palette
        if self._is_break(index):
            return "✗", f"bold {palette.bad}"
        if row.stale:
            return "!", f"bold {palette.warn}" if row.stale.fails else palette.quiet
        if row.earlier:
            return "~", palette.warn
        if row.is_reply:
            return "←", palette.quiet
        if row.evicted:
            return "▼", palette.accent
        if index in self._added:
            return "+", palette.good
        return " "

    def _remark(self, row: _Row, name: str) -> Part:
        if row.stale:
            return self._about_stale(row.stale.reason or "", row.stale)
        if row.evicted:
            return row.evicted, self.palette.accent
        if row.is_in_window and (row.block.pinned or is_named(name, self.state.what_if.resolved().pin)):
            return "pinned", self.palette.what_if
        return ""

    def _about_stale(self, text: str, source: SourceState) -> Styled:
        return text, self.palette.warn if source.fails else self.palette.quiet

    def row_for_turn(self) -> int:
        """The first that there is of: what was asked for, the break, a stale block, an eviction, an edit, the end."""
        turn = self.turn
        where = self._verdict.where
        candidates = (
            self.state.target or self._holder_of_phrase(),
            where.block if where else None,
            next((source.block for source in self._stale_by_key.values() if source.fails), None),
        )
        for block in candidates:
            if block and (index := self._index_of(block)) is not None:
                return index
        if turn.evicted:
            return len(turn.window)
        return min(self._earlier_by_position, default=max(len(turn.window) - 1, 0))

    def _holder_of_phrase(self) -> Block | None:
        """A block that holds the search's phrase in this turn, or took it out of the window in this turn."""
        found = self.state.searched()
        if found is None:
            return None
        for presence in (*found.present, *found.near):
            end = presence.left_at or presence.last
            if presence.blocks and presence.first.index <= self.turn.index <= end.index:
                return presence.blocks[0]
        return None

    def _index_of(self, wanted: Block) -> int | None:
        """The row of this very occurrence, or else the first with its content."""
        blocks = self.turn.window.blocks() + [eviction.block for eviction in self.turn.evicted]
        if wanted in blocks:
            return blocks.index(wanted)
        key = wanted.key
        return next((index for index, block in enumerate(blocks) if block.content.key == key), None)

    def detail_title(self, index: int) -> str:
        if not self.row_count:
            return self.name
        row = self._row_at(index)
        parts: list[str] = [row.lane or "reply"]
        if row.evicted:
            parts.append(row.evicted)
        if row.earlier:
            parts.append(f"character {common_prefix(row.earlier.text, row.block.text)}")
        elif row.tokens is not None:
            parts.append(about(f"{row.tokens:,} tokens", estimated=row.block.tokens is None))
        return " · ".join([*parts, self.quoter.name(row.block)])

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if not self.row_count:
            yield line(("This turn's window is empty.", self.palette.quiet))
            return
        if notes := list(self._notes(index)):
            yield from notes
            yield divider(width, self.palette)
        yield from block_lines(self.block(index), self.palette, self.state.search)

    def _notes(self, index: int) -> Iterator[Text]:
        """All that there is to say about a block before its text."""
        palette = self.palette
        row = self._row_at(index)
        if found := self.state.searched():
            for text in found_lines(self.state.report, found)[:_MOST_SEARCH_LINES]:
                yield line((text, palette.good))
        if row.earlier:
            yield from islice(diff_lines(row.earlier.text, row.block.text, palette), _MOST_DIFF_LINES)
        if self._tells_of_miss(index):
            yield self._miss_note(below_diff=index in self._earlier_by_position)
        if row.stale:
            note = note_of(row.stale, self.quoter)
            yield line(self._about_stale(f"Stale ({row.stale.reason}): {note}.", row.stale))
        for finding in self.report.findings:
            is_told_above = finding.runbook == "R1" or finding.code == "stale-source"
            if not is_told_above and is_about(finding, row.block) and self.turn in finding.turns:
                yield line((self.wording(finding).message, palette.severity_colour(finding.severity)))

    def _tells_of_miss(self, index: int) -> bool:
        """A miss that no block is to blame for, such as an expiry, is told on the window's last."""
        if not self._verdict.cause:
            return False
        if self._verdict.where is None:
            return index == len(self.turn.window) - 1
        return self._is_break(index)

    def _miss_note(self, below_diff: bool) -> Text:
        verdict = self._verdict
        told = f"{what_happened(verdict)}." if below_diff else describe(verdict, self.quoter)
        colour = self.palette.bad if verdict.lost else self.palette.quiet
        finding = self._finding_of_miss()
        action = self.wording(finding).in_one_line if finding else ""
        return line((f"{told} ", f"bold {colour}"), action)

    def _finding_of_miss(self) -> Finding[Any] | None:
        cause = self._verdict.cause
        return next((each for each in self.report.findings if each.code == cause and self.turn in each.turns), None)

    def finding(self, index: int) -> Finding[Any] | None:
        if not self.row_count:
            return self.finding_at(self.turn)
        if self._is_break(index):
            return self._finding_of_miss()
        return self.finding_at(self.turn, block=self.block(index))
