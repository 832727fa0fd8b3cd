"""Working out a call's window from the rows, going back no further than the last window has changed."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.trees import path_to
from inspector.model.blocks import Block

if TYPE_CHECKING:
    from inspector.ingest.formats.claude_code.rows import Call, Row

_ALL = sys.maxsize
_NOTHING = -1


class _Start(Struct, frozen=True, kw_only=True):
    """Where a call's blocks begin in the window."""

    position: int
    row: Row | None
    """The row that brought them. None for one that a compaction preserved, since that stands apart from its parent."""


class LastWindow:
    """How a conversation's last window was put together."""

    def __init__(self) -> None:
        self._length = 0
        self._starts: dict[Call, _Start] = {}
        """In the window's order."""
        self._result_positions: dict[str | None, int] = {}
        """By call id, the first position that such a result has had."""
        self._current_up_to = _NOTHING
        """Up to this position, the rows would still give the same blocks."""
        self._cleared: dict[str | None, int | None] = {}
        """The ids of the tool results that the client has emptied, each with the line that says so."""
        self._placeholders: dict[Block, Block] = {}
        """What stands in for each of those results."""

    def outdate(self) -> None:
        """The next window that does more than append must be worked out from the root."""
        self._current_up_to = _NOTHING

    def clear_results(self, call_ids: Iterable[str], line: int | None) -> None:
        for call_id in call_ids:
            self._cleared[call_id] = line
            self._current_up_to = min(self._current_up_to, self._result_positions.get(call_id, _ALL))

    def rows_since(self, first: Row | None, last: Row | None) -> list[Row]:
        """The rows from the last call's `first` down to `last`. Empty if `last` is on another branch."""
        row = last
        while row and row is not first and not self._starts_at(row, _ALL):
            row = row.parent
        return path_to(last, start=first) if first and row is first else []

    def extend(self, rows: Sequence[Row]) -> list[Block]:
        """Returns the blocks that these rows add."""
        starts: dict[Call, _Start] = {}
        blocks = self._lay_out(rows, starts)
        self._starts |= starts
        if self._cleared and any(map(self._is_cleared, blocks)):
            self.outdate()
        return blocks

    def rebuild(self, head: Sequence[Block], last: Row | None, factory: BlockFactory) -> tuple[int, list[Block]]:
        """The window that ends with this row: how many leading blocks it keeps of the last, and the others."""
        first = last
        while first and not self._starts_at(first, self._current_up_to):
            first = first.parent
        if first and first.call:
            head = ()
            unchanged = self._starts[first.call].position
            while first.call in self._starts:
                self._starts.popitem()
        else:
            unchanged = 0
            self._starts = {}
        self._length = unchanged + len(head)
        self._current_up_to = _ALL
        blocks = self._lay_out(path_to(last, start=first), self._starts)
        shown = [self._placeholder(block, factory) if self._is_cleared(block) else block for block in blocks]
        return unchanged, [*head, *shown]

    def _starts_at(self, row: Row, up_to: int) -> bool:
        start = self._starts.get(row.call) if row.call else None
        return start is not None and start.row is row and start.position <= up_to

    def _lay_out(self, rows: Sequence[Row], starts: dict[Call, _Start]) -> list[Block]:
        """What these rows put at the end. A call gives its whole reply and all its results at its first row."""
        blocks: list[Block] = []
        for on_path in rows:
            to_do = [on_path]
            while to_do:
                row = to_do.pop()
                call = row.call
                if call and call not in starts:
                    starts[call] = _Start(position=self._length + len(blocks), row=row if row is on_path else None)
                    blocks += call.reply
                    blocks += call.results.values()
                blocks += row.blocks
                if row.preserved:
                    to_do += reversed(row.preserved)
        for position, block in enumerate(blocks, self._length):
            if block.kind == "result" and position < self._result_positions.get(block.call_id, _ALL):
                self._result_positions[block.call_id] = position
        self._length += len(blocks)
        return blocks

    def _is_cleared(self, block: Block) -> bool:
        return block.kind == "result" and block.call_id in self._cleared

    def _placeholder(self, result: Block, factory: BlockFactory) -> Block:
        if result not in self._placeholders:
            self._placeholders[result] = replace(factory.cleared(result), line=self._cleared[result.call_id])
        return self._placeholders[result]
