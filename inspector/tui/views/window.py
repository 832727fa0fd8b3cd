"""The window of one turn, block by block."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from rich.text import Text

from inspector.analysis.cache.findings import action_for, describe, what_happened
from inspector.analysis.finding import Finding
from inspector.model.blocks import Block, Lane
from inspector.model.textdiff import common_prefix
from inspector.output.lanes import SHORT
from inspector.output.tables import found_lines
from inspector.text import plural, short
from inspector.tui.bars import legend, window_bars
from inspector.tui.details import block_lines, diff_lines
from inspector.tui.ink import line, spread
from inspector.tui.scene import Scene
from inspector.tui.views.view import View


class WindowView(View):
    """Rows are the window's blocks, then what was evicted, then the reply."""

    name = "Window"
    keys: ClassVar[tuple[str, ...]] = ("next_turn", "play", "next_problem", "find", "lower_budget")
    follows_turn = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.report, self.turn = scene.shown
        turn = self.turn
        self._verdict = self.report.verdict(turn)
        self._stale = self.report.stale_in(turn)
        self._added = {placed.position for placed in turn.change.added} if turn.parent else set()
        self._earlier = {new.position: old.block for old, new in turn.change.edits}
        if (where := self._verdict.where) and where.earlier:
            self._earlier[where.position] = where.earlier
        self._reply = list(turn.reply)

    def lead(self, width: int, tall: bool) -> list[Text]:
        return [*window_bars(self.report, self.turn, self.ink, width, tall), legend(self.turn.lanes, self.ink, width)]

    def rows(self) -> tuple[str, int]:
        turn = self.turn
        title = plural(len(turn.window), "block") + f", {len(turn.evicted):,} evicted" * bool(turn.evicted)
        return title, len(turn.window) + len(turn.evicted) + len(self._reply)

    def _entry(self, index: int) -> tuple[Block, Lane | None, int | None, str]:
        """A row's block, lane, size, and what became of it."""
        turn = self.turn
        if index < len(turn.window):
            placed = turn.window[index]
            return placed.block, turn.lane_of(placed), placed.tokens, ""
        index -= len(turn.window)
        if index < len(turn.evicted):
            eviction = turn.evicted[index]
            return eviction.block, eviction.lane, eviction.tokens, eviction.how
        return self._reply[index - len(turn.evicted)], None, None, "reply"

    def block(self, index: int) -> Block:
        return self._entry(index)[0]

    def _is_break(self, index: int) -> bool:
        where = self._verdict.where
        return (
            where is not None
            and self.block(index) is where.block
            and (index == where.position or index >= len(self.turn.window) or where.offset is None)
        )

    def row(self, index: int, width: int) -> Text:
        block, lane, tokens, fate = self._entry(index)
        ink, state = self.ink, None if fate else self._stale.get(block.key)
        mark = (
            ("←", ink.quiet)
            if fate == "reply"
            else ("▼", ink.accent)
            if fate
            else ("+", ink.good)
            if index in self._added
            else (" ", "")
        )
        if self._is_break(index):
            mark = "✗", f"bold {ink.bad}"
        elif state:
            mark = "!", f"bold {ink.warn}" if state.fails else ink.quiet
        elif not fate and index in self._earlier:
            mark = "~", ink.warn
        kind = (lane if width > 46 else SHORT[lane]) if lane else "said"
        left = line(
            mark,
            ink.swatch(lane) if lane else " ",
            (f" {kind:<{11 if width > 46 else 4}} ", ink.quiet),
            (self.report.name(block), ink.quiet if fate else ""),
        )
        pinned = block.pinned or self.report.name(block) in self.scene.what_if.resolved().pin
        note = (
            (state.reason or "", ink.warn if state.fails else ink.quiet)
            if state
            else (fate if lane else "", ink.accent)
            if fate
            else ("pinned" * pinned, ink.what_if)
        )
        return spread(left, line(note, f" {short(tokens):>5}" if tokens is not None else ""), width)

    def row_for_turn(self) -> int:
        turn, where, target = self.turn, self._verdict.where, self.scene.target
        if not target and self.scene.search:
            found = self.scene.followed()[-1]
            target = next(
                (
                    block
                    for each in (*found.present, *found.near)
                    for block in each.blocks
                    if each.first.index <= turn.index <= (each.left_at or each.last).index
                ),
                None,
            )
        failing = next((state.copy.block for state in self._stale.values() if state.fails), None)
        wanted = [block for block in (target, where and where.block, failing) if block]
        blocks = [*turn.window.blocks(), *(eviction.block for eviction in turn.evicted)] if wanted else []
        for block in wanted:
            if block in blocks:
                return blocks.index(block)
            if (same := next((at for at, other in enumerate(blocks) if other.key == block.key), None)) is not None:
                return same
        if turn.evicted:
            return len(turn.window)
        return min(self._earlier, default=max(len(turn.window) - 1, 0))

    def detail_title(self, index: int) -> str:
        if not self.rows()[1]:
            return self.name
        block, lane, tokens, fate = self._entry(index)
        earlier = None if fate else self._earlier.get(index)
        size = (
            f"character {common_prefix(earlier.text, block.text)}"
            if earlier
            else ""
            if tokens is None
            else f"~{tokens:,} tokens"
            if block.tokens is None
            else f"{tokens:,} tokens"
        )
        return " · ".join(filter(None, (lane, fate, size, self.report.name(block))))

    def detail(self, index: int, width: int) -> Iterator[Text]:
        ink, turn, verdict = self.ink, self.turn, self._verdict
        if not self.rows()[1]:
            yield line(("This turn's window is empty.", ink.quiet))
            return
        block, _, _, fate = self._entry(index)
        notes: list[Text] = []
        if self.scene.search:
            notes += [line((text, ink.good)) for text in found_lines(self.scene.report, self.scene.followed()[-1])[:4]]
        if not fate and (earlier := self._earlier.get(index)):
            notes += islice(diff_lines(earlier.text, block.text, ink), 400)
        if verdict.cause and (self._is_break(index) or (verdict.where is None and index == len(turn.window) - 1)):
            finding = self._cause_finding()
            told = f"{what_happened(verdict)}." if index in self._earlier else describe(verdict, self.report.cwd)
            notes.append(
                line(
                    (f"{told} ", f"bold {ink.bad if verdict.lost else ink.quiet}"),
                    finding.fix if finding else action_for(verdict),
                )
            )
        if state := None if fate else self._stale.get(block.key):
            notes.append(line((f"Stale ({state.reason}): {state.note}.", ink.warn if state.fails else ink.quiet)))
        notes += [
            line((each.message, ink.severity(each.severity)[1]))
            for each in self.report.findings
            if each.block is block
            and each.runbook != "R1"
            and each.code not in ("stale-source", "own-edit")
            and turn in each.turns
        ]
        yield from notes
        if notes:
            yield line(("─" * width, ink.faint))
        yield from block_lines(block, ink, self.scene.search)

    def _cause_finding(self) -> Finding | None:
        return next(
            (each for each in self.report.findings if each.code == self._verdict.cause and self.turn in each.turns),
            None,
        )

    def finding(self, index: int) -> Finding | None:
        if self.rows()[1] and self._is_break(index):
            return self._cause_finding()
        return self.finding_at(self.turn, block=self.block(index) if self.rows()[1] else None)
