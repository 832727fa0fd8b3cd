"""Where the money went: an icicle over a table of what is zoomed in on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from operator import attrgetter
from typing import Any

from rich.cells import set_cell_size
from rich.text import Text

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.profile_tree import Node
from inspector.analysis.finding import Finding
from inspector.present.catalogue.cost import gap_sentences, split_within, told_parts
from inspector.present.figures import percent, place, short
from inspector.present.lanes import COLOURS
from inspector.present.layout import bar
from inspector.present.profile import NO_PRICE, amount, counted, dearest, described, name_of_node, shortened
from inspector.present.savings import NO_SAVING, STILL_REPLAYING, leading_saving, word_saving, worded_savings
from inspector.tui import icicle
from inspector.tui.block_text import block_lines
from inspector.tui.cost_explorer import Order
from inspector.tui.details import divider, hanging
from inspector.tui.text import Part, line, spread
from inspector.tui.view_state import ViewState
from inspector.tui.views.view import Place, View

# The table's columns after the name, in cells.
_COST = 10
_SHARE = 5
_BAR = 9
_TOKENS = 8
_COUNT = 13
_FIGURES = _COST + _SHARE + _BAR + _TOKENS + _COUNT
_SWATCH = 2
# In a narrower terminal the table needs the whole width, and `z` shows the detail.
_ROOM_FOR_DETAIL = 110
_TABLE_PERCENT = 66
_LABEL_WIDTH = 19
_TO_SAVE = "To save it: "
_LEAVES_LISTED = 5
_FEWEST_LINES_BELOW = 3


class CostView(View):
    """Rows are the children of the node that is zoomed in on."""

    name = "Cost"
    keys = ("try_saving", "copy_paste", "zoom_out", "open_evidence", "regroup", "sort", "next_row")
    steps_through_turns = False
    tells_of_money = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.explorer = state.cost
        self._boxes: list[list[icicle.Box]] = []
        self._lines_a_row = 1
        self.was_leaf_clicked = False

    def chart(self, width: int, tall: bool, selected: int) -> list[Text]:
        trail = self.explorer.trail
        self._boxes = icicle.rows_of(trail, width) if trail else [[] for _ in range(icicle.ROWS)]
        self._lines_a_row = 2 if tall else 1
        return icicle.icicle_lines(self._boxes, self._node(selected), self.palette, tall=tall)

    def click_chart(self, x: int, y: int) -> int | None:
        """Zooms in on the frame there, or selects it if it is a leaf. Returns the row to select, if a frame was hit."""
        row = y // self._lines_a_row
        boxes = self._boxes[row] if row < len(self._boxes) else []
        box = next((box for box in boxes if box.frame.start <= x < box.frame.end), None)
        self.was_leaf_clicked = False
        if box is None:
            return None
        if box.frame.is_rest or box.frame.node.children:
            return self.explorer.zoom_to(box.path)
        self.was_leaf_clicked = True
        return self.explorer.zoom_to(box.path[:-1], box.frame.node.name)

    def lead(self, width: int, tall: bool) -> list[Text]:
        shown = self.explorer.shown
        if shown is None:
            return [line()]
        if shown.profile.total_usd is None:
            return [line((NO_PRICE, self.palette.warn))]
        split = split_within(shown.profile.parts, width - len(f"{shown.total}: "))
        return [line((shown.total, "bold"), f": {split}" if split else ""), *self._saving_lines(width)]

    def _saving_lines(self, width: int) -> list[Text]:
        """The saving at hand, with how to make it. The others are in the detail."""
        palette = self.palette
        saving = self.state.saving_at_hand
        if saving is None:
            return [line((STILL_REPLAYING if self.state.savings is None else NO_SAVING, palette.quiet))]
        worded = word_saving(saving, self.quoter.reader)
        is_headline = not self.state.what_if.changes_anything and leading_saving([saving], self.report)
        lines = [] if is_headline else [line((worded.summary, f"bold {palette.good}"))]
        fix = line((_TO_SAVE, f"bold {palette.good}"), worded.fix)
        paste = line((worded.paste or "", palette.accent))
        if fix.cell_len + paste.cell_len < width:
            lines.append(fix.append(" ").append_text(paste))
        else:
            lines += filter(None, [*hanging(fix, width, indent=len(_TO_SAVE)), paste])
        return [*lines, line(worded.forgets, (f" {worded.assumes}", palette.quiet))]

    def paste(self, index: int) -> str | None:
        saving = self.state.saving_at_hand
        return word_saving(saving, self.quoter.reader).paste if saving else None

    def list_percent(self, width: int) -> int:
        return _TABLE_PERCENT if width >= _ROOM_FOR_DETAIL else 100

    @property
    def rows_title(self) -> str:
        shown = self.explorer.shown
        by = f"By {', '.join(shown.levels)}" if shown else ""
        return " › ".join([by, *map(name_of_node, self.explorer.trail[1:])])

    @property
    def row_count(self) -> int:
        return len(self.explorer.rows)

    def heading(self, width: int) -> Text:
        is_priced = bool(self.explorer.trail) and self.explorer.trail[0].is_priced
        return line(
            self._column("name", "Name", " " * _SWATCH + "{}", _name_width(width) + _SWATCH),
            self._column("cost", "Cost" if is_priced else "Carried", f"{{:>{_COST}}}", _COST),
            (" Share".ljust(_SHARE + _BAR), self.palette.quiet),
            self._column("tokens", "Tokens", f"{{:>{_TOKENS}}}", _TOKENS),
            self._column("count", "Count", "  {}", _COUNT),
        )

    def _column(self, order: Order, label: str, layout: str, width: int) -> Part:
        if order == self.explorer.order:
            return layout.format(f"▾{label}").ljust(width), f"bold {self.palette.accent}"
        return layout.format(label).ljust(width), self.palette.quiet

    @staticmethod
    def order_at(x: int, width: int) -> Order:
        """That of the heading there."""
        past_name = x - _SWATCH - _name_width(width)
        if past_name < 0:
            return "name"
        if past_name < _COST + _SHARE + _BAR:
            return "cost"
        return "tokens" if past_name < _FIGURES - _COUNT else "count"

    def row(self, index: int, width: int) -> Text:
        node = self._node(index)
        return self._node_line(node, width, " ›" if node.children else "") if node else line()

    def below_rows(self, width: int, lines: int) -> list[Text]:
        """The dearest files and commands lie levels down, and are what can be done something about."""
        if lines < _FEWEST_LINES_BELOW or not any(row.children and not row.charges for row in self.explorer.rows):
            return []
        title = "The dearest of all these" if self.explorer.trail[0].is_priced else "The largest of all these"
        rows = [self._node_line(leaf, width) for leaf in _dearest_leaves(self.explorer.trail[-1], lines - 1)]
        return [line((f"── {title} ".ljust(width, "─"), self.palette.quiet)), *rows]

    def _node_line(self, node: Node, width: int, opens: str = "") -> Text:
        shown = self.explorer.shown
        assert shown, "a node belongs to a profile"
        room = _name_width(width)
        name = shortened(name_of_node(node), room - len(opens)) + opens
        widest = self.explorer.trail[-1].children[0].weight
        quiet = self.palette.quiet
        return line(
            self.palette.swatch(node.lane) if node.lane else " ",
            f" {set_cell_size(name, room)}",
            (f"{amount(node):>{_COST}}", "bold"),
            (f"{percent(shown.share(node)):>{_SHARE}} ", quiet),
            (bar(node.weight / widest if widest else 0, _BAR - 1), COLOURS[node.lane] if node.lane else quiet),
            f"{short(node.tokens) if node.tokens else '':>{_TOKENS}}",
            (f"  {counted(node)}", quiet),
        )

    def detail_title(self, index: int) -> str:
        return "Selected" if self._node(index) else self.name

    def detail(self, index: int, width: int) -> Iterator[Text]:
        node = self._node(index)
        if node is None:
            yield line("Nothing was sent or paid for." if self.explorer.shown else "Working out where the money went…")
            return
        yield line(described(node))
        yield line()
        yield from self._figures(node)
        if node.charges and (charge := dearest(node)).block:
            which = "From" if len(node.charges) == 1 else "The dearest, from"
            yield divider(width, self.palette)
            yield line(f"{which} {place(charge.turn)}; ", self.palette.key("enter"), " goes to it.")
            yield line()
            yield from block_lines(charge.block, self.palette)
        elif node.children:
            yield from self._dearest_within(node, width)
        if not node.charges and not self.explorer.path:
            others = [saving for saving in self.state.savings or () if saving is not self.state.saving_at_hand]
            for saving in worded_savings(others, self.report):
                yield line()
                yield line((saving.summary, self.palette.good), f" {saving.forgets} {saving.assumes}")
            for gap in gap_sentences(self.report.summary, self.quoter):
                yield line()
                yield line((gap, self.palette.quiet))

    def _dearest_within(self, node: Node, width: int) -> Iterator[Text]:
        yield line()
        yield line(("The dearest in it", "bold"))
        for leaf in _dearest_leaves(node, _LEAVES_LISTED):
            figures = line((f"{counted(leaf)} ", self.palette.quiet), amount(leaf).rjust(_COST - _SWATCH))
            yield spread(line(shortened(name_of_node(leaf), max(width - figures.cell_len - 1, _COUNT))), figures, width)

    def _figures(self, node: Node) -> Iterator[Text]:
        shown = self.explorer.shown
        figures = {}
        if shown and shown.profile.parts:
            parts = Parts(read=node.read, write=node.write, input=node.input, output=node.output)
            figures = {label.capitalize(): usd for label, usd in told_parts(parts).items()}
        if node.tokens:
            figures["Tokens carried"] = short(node.carried)
            figures["Mean turns held"] = f"{node.carried / node.tokens:,.0f}"
        for label, figure in figures.items():
            yield line((label.ljust(_LABEL_WIDTH), self.palette.quiet), figure)

    def finding(self, index: int) -> Finding[Any] | None:
        return None

    def evidence(self, index: int) -> Place | None:
        """A leaf's dearest block."""
        node = self._node(index)
        if node is None or not node.charges:
            return None
        charge = dearest(node)
        return Place(turn=self.report.trace.turns[charge.turn.index], block=charge.block)

    def _node(self, index: int) -> Node | None:
        rows = self.explorer.rows
        return rows[index] if index < len(rows) else None


# Every key draws two such lists, and a long session has thousands of leaves.
@lru_cache(maxsize=2)
def _dearest_leaves(node: Node, count: int) -> list[Node]:
    return nlargest(count, _leaves(node), key=attrgetter("weight"))


def _leaves(node: Node) -> Iterator[Node]:
    """Files and commands, and not each of their blocks."""
    if node.charges:
        yield node
        return
    for child in node.children:
        yield from _leaves(child)


def _name_width(width: int) -> int:
    """Where the figures do not all fit, the last are cut off."""
    return max(width - _FIGURES - _SWATCH, _COUNT)
