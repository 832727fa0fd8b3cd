"""The window of one turn, block by block."""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

from rich.text import Text

from inspector.analysis.finding import Finding
from inspector.analysis.stale.states import SourceState
from inspector.model.blocks import Block
from inspector.model.names import is_named
from inspector.model.textdiff import common_prefix
from inspector.model.turns import How
from inspector.present.catalogue.cache import describe, what_happened
from inspector.present.catalogue.stale import note_of, reason_of
from inspector.present.figures import about, plural
from inspector.present.lanes import COLOURS, LABELS
from inspector.present.layout import bar
from inspector.present.tables import found_lines
from inspector.tui.bars import legend, window_bars
from inspector.tui.block_text import block_lines
from inspector.tui.details import diff_lines, divider
from inspector.tui.text import Part, Styled, line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import WIDE_ROW, OutlineView, is_about
from inspector.tui.window_rows import Row, WindowRows

# The notes stand above the block's own text, which must stay within reach.
_MOST_SEARCH_LINES = 4
_MOST_DIFF_LINES = 400
_MOST_CALL_LINES = 2000
_LARGEST_LISTED = 5
# In cells.
_SHARE_CELLS = 5
_LANE_LINE_WORDS = 29
# No name needs more.
_WIDEST_LIST = 88


class WindowView(OutlineView[Row]):
    """Rows are the window's blocks, then what was evicted, then the reply."""

    name = "Window"
    keys: ClassVar[tuple[str, ...]] = (
        "next_turn",
        "open_evidence",
        "regroup",
        "next_problem",
        "find",
        "zoom_timeline",
        "lower_budget",
        "play",
    )
    follows_turn = True
    names_lanes = True
    unit = "tokens"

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
        self._rows = WindowRows(turn, self.quoter)
        self._blocks = self._rows.blocks
        self._drawn: dict[tuple[Row, int], Text] = {}
        self._roots = self._rows.arranged(state.arrangement)
        self.lay_out(self._roots)

    @cached_property
    def _largest_row(self) -> int:
        return max(max(root.item.tokens for root in self._roots), 1)

    def lead(self, width: int, tall: bool) -> list[Text]:
        bars = window_bars(self.report, self.turn, self.palette, width, tall)
        return [*bars, legend(self.turn.lanes, self.palette, width)]

    @property
    def rows_title(self) -> str:
        title = f"{plural(len(self.turn.window), 'block')} by {self.state.arrangement}"
        if self.turn.evicted:
            title += f", {len(self.turn.evicted):,} evicted"
        return title

    def list_percent(self, width: int) -> int:
        return min(super().list_percent(width), _WIDEST_LIST * 100 // width)

    def block(self, index: int) -> Block | None:
        """None for a group that stands for no one block."""
        own = self.outline[index].own if self.row_count else None
        return None if own is None else self._blocks[own]

    def row_of(self, at: int) -> int:
        """That of the block at this position, with the groups around it opened."""
        return self.outline.reveal(lambda row: at in row.members) or 0

    def _stale(self, at: int) -> SourceState | None:
        return self._stale_by_key.get(self._blocks[at].key) if at in self._rows.in_window else None

    def _evicted(self, at: int) -> How | None:
        evicted = self._rows.evicted
        return self.turn.evicted[at - evicted.start].how if at in evicted else None

    def _places_of(self, keys: Set[int]) -> list[int]:
        return [at for at, block in enumerate(self._blocks) if block.content.key in keys] if keys else []

    @cached_property
    def _failing(self) -> set[int]:
        """The places of the stale sources that raise an alarm."""
        keys = {key for key, source in self._stale_by_key.items() if source.fails}
        return {at for at in self._places_of(keys) if at in self._rows.in_window}

    @cached_property
    def _breaks(self) -> set[int]:
        """The places of the block at which the cached prefix broke."""
        where = self._verdict.where
        if where is None:
            return set()
        places = self._places_of({where.block.key})
        # A block that was removed or moved has no offset, and need not be at the position of the break.
        return {at for at in places if at == where.position or at not in self._rows.in_window or where.offset is None}

    def row(self, index: int, width: int) -> Text:
        row = self.outline[index]
        indent = line(self.indent(index))
        room = width - indent.cell_len
        # A group's line takes a walk over its blocks, and every key draws the list again.
        if (row, room) not in self._drawn:
            self._drawn[row, room] = self._row_line(row, room, is_wide=width >= WIDE_ROW)
        return indent.append_text(self._drawn[row, room])

    def _row_line(self, row: Row, width: int, *, is_wide: bool) -> Text:
        palette = self.palette
        first = row.members[0]
        name = self._rows.name(row)
        if first in self._rows.reply:
            return line(("←  ", palette.quiet), (name, palette.quiet))
        lane = next(iter(self._rows.lanes(row)))
        is_prompt = row.own is not None and self._blocks[row.own].kind == "prompt"
        style = palette.quiet if first in self._rows.evicted else ""
        left = line(self._mark(row), palette.swatch(lane), " ", (name, "bold" if is_prompt and not style else style))
        right = line(self._remark(row, name), f" {row.tokens:>7,}")
        if is_wide:
            share = min(row.tokens / self._largest_row, 1)
            right.append_text(line(" ", (bar(share, _SHARE_CELLS), COLOURS[lane])))
        return spread(left, right, width)

    def _mark(self, row: Row) -> Part:
        """The most telling one of its blocks'."""
        palette = self.palette
        members = row.members
        if not self._breaks.isdisjoint(members):
            return "✗", f"bold {palette.bad}"
        if not self._failing.isdisjoint(members):
            return "!", f"bold {palette.warn}"
        if not self._earlier_by_position.keys().isdisjoint(members):
            return "~", palette.warn
        if members[0] in self._rows.evicted:
            return "▼", palette.accent
        if not self._added.isdisjoint(members):
            return "+", palette.good
        return " "

    def _remark(self, row: Row, name: str) -> Part:
        if row.own is None:
            return ""
        if stale := self._stale(row.own):
            return self._about_stale(reason_of(stale), stale)
        if how := self._evicted(row.own):
            return how, self.palette.accent
        if self._blocks[row.own].pinned or is_named(name, self.state.what_if.resolved().pin):
            return "pinned", self.palette.what_if
        return ("failed", self.palette.quiet) if self._blocks[row.own].failed else ""

    def _about_stale(self, text: str, source: SourceState) -> Styled:
        return text, self.palette.warn if source.fails else self.palette.quiet

    def row_for_turn(self) -> int:
        """The first that there is of: what was asked for, the break, a new alarm, an eviction, an edit, the end."""
        asked = self.state.target or self._holder_of_phrase()
        if asked and (at := self._place_of(asked)) is not None:
            return self.row_of(at)
        if self.state.arrangement != "prompt":
            return 0  # The largest comes first, and is what the user came for.
        where = self._verdict.where
        alarms = (source for source in self._stale_by_key.values() if source.fails)
        stale = next((source.block for source in alarms if source.first_turn is self.turn), None)
        for block in (where.block if where else None, stale):
            if block and (at := self._place_of(block)) is not None:
                return self.row_of(at)
        if self.turn.evicted:
            return self.row_of(self._rows.evicted.start)
        return self.row_of(min(self._earlier_by_position, default=len(self.turn.window) - 1))

    def _holder_of_phrase(self) -> Block | None:
        """A block that holds the search's phrase in this turn, or took it out of the window in this turn."""
        found = self.state.phrases.searched()
        if found is None:
            return None
        turn = self.state.turn
        for presence in (*found.present, *found.near):
            end = presence.left_at or presence.last
            is_of_thread = presence.first.thread is turn.thread
            if presence.blocks and is_of_thread and presence.first.index <= turn.index <= end.index:
                return presence.blocks[0]
        return None

    def _place_of(self, wanted: Block) -> int | None:
        """Of this very occurrence, or else of the first with its content."""
        blocks = self._blocks[: self._rows.reply.start]
        if wanted in blocks:
            return blocks.index(wanted)
        key = wanted.key
        return next((at for at, block in enumerate(blocks) if block.content.key == key), None)

    def detail_title(self, index: int) -> str:
        if not self.row_count:
            return self.name
        row = self.outline[index]
        tokens = f"{row.tokens:,} tokens"
        if row.own is None or row.is_group:
            return f"{plural(len(row.members), 'block')} · {about(tokens)} · {self._rows.name(row)}"
        block = self._blocks[row.own]
        if row.own in self._rows.reply:
            return f"this turn's reply · {self._rows.name(row)}"
        parts = [LABELS[self._rows.lane(row.own)], self._evicted(row.own)]
        if earlier := self._earlier_by_position.get(row.own):
            parts.append(f"character {common_prefix(earlier.text, block.text)}")
        else:
            parts.append(about(tokens, estimated=block.tokens is None))
        return " · ".join([*filter(None, parts), self._rows.name(row)])

    def detail(self, index: int, width: int) -> Iterator[Text]:
        if not self.row_count:
            yield line(("This turn's window is empty.", self.palette.quiet))
            return
        row = self.outline[index]
        search = self.state.phrases.search
        if notes := list(self._notes(row)):
            yield from notes
            yield divider(width, self.palette)
        if row.is_group:
            yield from self._group_lines(row, width)
        elif row.call is not None:
            yield from islice(block_lines(self._blocks[row.call], self.palette, search), _MOST_CALL_LINES)
        if row.own is not None:
            if len(row.members) > 1:
                yield divider(width, self.palette)
            yield from block_lines(self._blocks[row.own], self.palette, search)
        if not row.is_group and self._rows.in_window.stop - 1 in row.members:
            yield from self._reply_lines(width)

    def _reply_lines(self, width: int) -> Iterator[Text]:
        """Under the window's last block, which it answers."""
        for block in self.turn.reply:
            if block.text:
                title = {"call": f"calls {block.tool}", "thinking": "thinks"}.get(block.kind, "answers")
                yield line()
                yield line((f"── the model {title} ".ljust(width, "─"), self.palette.quiet))
                yield from block_lines(block, self.palette, self.state.phrases.search)

    def _group_lines(self, row: Row, width: int) -> Iterator[Text]:
        """What fills it: its lanes, and its largest blocks."""
        palette = self.palette
        lanes = self._rows.lanes(row)
        total = max(sum(lanes.values()), 1)
        for lane, tokens in lanes.items():
            share = (bar(tokens / total, max(width - _LANE_LINE_WORDS, 0)), COLOURS[lane])
            yield line(palette.swatch(lane), f" {LABELS[lane]:<16} {tokens:>9,} ", share)
        yield line()
        for member in self._rows.largest_in(row.members)[:_LARGEST_LISTED]:
            swatch = palette.swatch(self._rows.lane(member.members[-1]))
            yield spread(line(swatch, " ", self._rows.name(member)), line(f"{member.tokens:,}"), width)

    def _notes(self, row: Row) -> Iterator[Text]:
        """All that there is to say about a row before its text."""
        if found := self.state.phrases.searched():
            for text in found_lines(self.state.report, found)[:_MOST_SEARCH_LINES]:
                yield line((text, self.palette.good))
        for at in (row.call, row.own):
            if at is not None:
                yield from self._notes_on_block(at)

    def _notes_on_block(self, at: int) -> Iterator[Text]:
        palette = self.palette
        block = self._blocks[at]
        if earlier := self._earlier_by_position.get(at):
            yield from islice(diff_lines(earlier.text, block.text, palette), _MOST_DIFF_LINES)
        if self._tells_of_miss(at):
            yield self._miss_note(below_diff=earlier is not None)
        if stale := self._stale(at):
            yield line(self._about_stale(f"Stale ({reason_of(stale)}): {note_of(stale, self.quoter)}.", stale))
        for finding in self.report.findings:
            is_told_above = finding.runbook == "R1" or finding.code == "stale-source"
            if not is_told_above and is_about(finding, block) and self.turn in finding.turns:
                yield line((self.wording(finding).message, palette.severity_colour(finding.severity)))

    def _tells_of_miss(self, at: int) -> bool:
        """A miss that no block is to blame for, such as an expiry, is told on the window's last."""
        if not self._verdict.cause:
            return False
        if self._verdict.where is None:
            return at == len(self.turn.window) - 1
        return at in self._breaks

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
        if self.row_count and not self._breaks.isdisjoint(self.outline[index].members):
            return self._finding_of_miss()
        return self.finding_at(self.turn, block=self.block(index))
