"""One window as lane blocks drawn to scale, under its parent's, with the break and what spilled out."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import accumulate, groupby

from rich.text import Text

from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.report import Report
from inspector.model.blocks import Lane
from inspector.model.turns import Turn
from inspector.model.window import Window
from inspector.present.figures import about, dollars, short
from inspector.present.lanes import COLOURS, LABELS, LETTERS, SHORT_LABELS
from inspector.tui.palette import ON_LANE, Palette
from inspector.tui.text import GUTTER, Part, Styled, in_gutter, joined, line

# How fast the search for the next cell's block widens. That block is mostly near, and a window can hold thousands.
_REACH_GROWTH = 4
# The cells that must show on each side of the label on what spilled out.
_SPILL_MARGIN = 2
_SLIVER = 0.005


def block_at(turn: Turn, x: int, width: int) -> int:
    """The position of the block that a click on the bar means."""
    return _position_at(turn.window, (x - GUTTER + 0.5) * _tokens_a_cell(turn, width), 0)


@lru_cache(maxsize=2)
def window_bars(report: Report, turn: Turn, palette: Palette, width: int, tall: bool) -> list[Text]:
    """The earlier window, this one, and what the cache did with it."""
    scale = _tokens_a_cell(turn, width)
    failing = {key for key, source in report.stale_in(turn).items() if source.fails}

    def this_window(title: str, labelled: bool) -> Text:
        cells = _cells(turn, scale, palette, failing, labelled) + _spill(turn, scale, labelled)
        return line((in_gutter(title), "bold"), *joined(cells[: width - GUTTER]))

    earlier = _earlier_window(turn, scale, palette)
    cache = _cache_line(report.verdict(turn), scale, palette, width)
    if tall:
        return [earlier, this_window("now", labelled=True), this_window("", labelled=False), cache]
    return [earlier, this_window("now", labelled=True), cache]


def legend(lanes: dict[Lane, int], palette: Palette, width: int) -> Text:
    """The largest lane first. It takes one line, so that the panes stay put, and gets terser until it fits."""
    largest_first = sorted((lane for lane in lanes if lanes[lane]), key=lambda lane: -lanes[lane])

    def written(labels: dict[Lane, str], indent: int) -> Text:
        entries = [
            line(palette.swatch(lane), f" {labels[lane]} ", (short(lanes[lane]), palette.quiet))
            for lane in largest_first
        ]
        return line(" " * indent).append_text(line("  ").join(entries))

    # Whole words for the lanes that matter come before a figure for one that is too thin to see.
    while written(LABELS, 0).cell_len > width and lanes[largest_first[-1]] < sum(lanes.values()) * _SLIVER:
        largest_first.pop()
    for text in (written(LABELS, GUTTER), written(LABELS, 0), written(SHORT_LABELS, GUTTER)):
        if text.cell_len <= width:
            return text
    return written(SHORT_LABELS, 0)


def _tokens_a_cell(turn: Turn, width: int) -> float:
    """A scale at which both windows fit, and what spilled out."""
    earlier = turn.parent or turn.origin
    spilled = sum(eviction.tokens for eviction in turn.evicted)
    widest = max(turn.tokens + spilled, earlier.tokens if earlier else 0, 1)
    return widest / max(width - GUTTER - 1, 1)


def _position_at(window: Window, tokens: float, start: int) -> int:
    """The block that lies this many tokens into the window. It is known to be at `start` or after it."""
    if window.tokens_before(start + 1) > tokens:
        return start
    reach = _REACH_GROWTH
    while start + reach < len(window) and window.tokens_before(start + reach) <= tokens:
        reach *= _REACH_GROWTH
    stop = min(start + reach, len(window))
    return bisect_right(range(len(window)), tokens, start, stop, key=window.tokens_before) - 1


def _earlier_window(turn: Turn, scale: float, palette: Palette) -> Text:
    """The thread's previous turn. A simulated turn with none is set against what was recorded."""
    earlier = turn.parent or turn.origin
    if earlier is None:
        return line((in_gutter("before"), palette.quiet), ("no earlier turn in this thread", palette.faint))
    title = "before" if turn.parent else "was"
    lanes = [earlier.lane_of(earlier.window[position]) for position in _positions(earlier, scale)]
    # Half a cell high, which sets it apart from the bar below.
    cells = [(LETTERS[lane] if palette.plain else "▀", COLOURS[lane]) for lane in lanes]
    return line((in_gutter(title), palette.quiet), *joined(cells))


def _positions(turn: Turn, scale: float) -> list[int]:
    """Each cell shows the block at its middle."""
    positions = []
    position = 0
    for cell in range(round(turn.tokens / scale)):
        position = _position_at(turn.window, (cell + 0.5) * scale, position)
        positions.append(position)
    return positions


def _cells(turn: Turn, scale: float, palette: Palette, stale_keys: Container[int], labelled: bool) -> list[Styled]:
    positions = _positions(turn, scale)
    placed = {position: turn.window[position] for position in set(positions)}
    stale = {position for position, each in placed.items() if each.block.key in stale_keys}

    cells: list[Styled] = []
    for lane, run in groupby(positions, key=lambda position: turn.lane_of(placed[position])):
        if palette.plain:
            cells += [(glyph, "") for glyph in _glyphs(list(run), stale, LETTERS[lane])]
            continue
        glyphs = _glyphs(list(run), stale, " ")
        if labelled:
            labels = (f" {LABELS[lane]} ", f" {SHORT_LABELS[lane]} ")
            label = next((text for text in labels if len(text) <= len(glyphs)), "")
            glyphs[: len(label)] = label
        style = f"{ON_LANE} on {COLOURS[lane]}"
        cells += [(glyph, style) for glyph in glyphs]
    return cells


def _glyphs(positions: Sequence[int], stale: Container[int], fill: str) -> list[str]:
    """A stretch of one lane. A stale block is hatched, and a block of two cells or more starts with a hairline."""
    glyphs = []
    for cell, position in enumerate(positions):
        is_inside = 0 < cell < len(positions) - 1
        if position in stale:
            glyphs.append("╱")
        elif is_inside and positions[cell - 1] != position and positions[cell + 1] == position:
            glyphs.append("▏")
        else:
            glyphs.append(fill)
    return glyphs


def _spill(turn: Turn, scale: float, labelled: bool) -> list[Styled]:
    """What was evicted, to the right of the window."""
    if not turn.evicted:
        return []
    ends = list(accumulate(eviction.tokens for eviction in turn.evicted))
    cells = []
    for cell in range(max(round(ends[-1] / scale), 1)):
        index = min(bisect_right(ends, (cell + 0.5) * scale), len(ends) - 1)
        cells.append(("░", COLOURS[turn.evicted[index].lane]))
    label = f" {short(ends[-1])} {turn.evicted[0].how} "
    if labelled and len(label) + 2 * _SPILL_MARGIN <= len(cells):
        cells[_SPILL_MARGIN : _SPILL_MARGIN + len(label)] = [(letter, "") for letter in label]
    return [(" ", ""), *cells]


def _fits_bracket(text: str, width: int) -> bool:
    return len(f"└ {text} ┘") <= width


def _bracket(text: str, width: int) -> str:
    """A brace under `width` cells, with the text in it if there is room."""
    inside = width - len("└┘")
    if inside < 0:
        return "╵" * width
    label = f" {text} " if _fits_bracket(text, width) else ""
    return "└" + label.center(inside, "─") + "┘"


def _cache_line(verdict: Verdict, scale: float, palette: Palette, width: int) -> Text:
    """Under the bar: what was read from the cache, then what was new or the place where the prefix broke."""
    turn = verdict.turn
    end = round(turn.tokens / scale)
    read_end = round(min(verdict.read, turn.tokens) / scale)
    read = about(short(verdict.read), estimated=verdict.reported is None)
    start: list[Part] = [" " * GUTTER, (_bracket(f"{read} from cache", read_end), palette.good)]

    where = None
    if verdict.cause:
        where = verdict.where
    elif verdict.diff and verdict.diff.disturbs:
        where = verdict.diff
    if not verdict.cause and not where:
        return line(*start, (_bracket(_what_was_new(verdict, read_end), end - read_end), palette.quiet))

    broke_at = max(read_end, min(int(where.tokens / scale), end - 1)) if where else read_end
    told = _what_broke(verdict)
    colour = palette.bad if verdict.lost else palette.quiet
    up_to_break = " " * (broke_at - read_end)
    if _fits_bracket(told, end - broke_at - 1):
        return line(*start, up_to_break, ("✗", f"bold {colour}"), (_bracket(told, end - broke_at - 1), colour))
    if GUTTER + broke_at + len(f"✗ {told}") <= width:
        return line(*start, up_to_break, (f"✗ {told}", colour))
    return line(" " * (GUTTER + broke_at - len(told) - 1), (f"{told} ✗", colour))


def _what_was_new(verdict: Verdict, read_cells: int) -> str:
    turn = verdict.turn
    if turn.parent or read_cells:
        return f"{short(turn.tokens - verdict.read)} new"
    # A preview has no parent even in the middle of a thread.
    return "not cached" if turn.origin else "first turn: nothing cached yet"


def _what_broke(verdict: Verdict) -> str:
    if not verdict.lost:
        return verdict.cause or "changed here, at no cost"
    told = f"{verdict.cause}: {about(short(verdict.lost), estimated=verdict.reported is None)} paid again"
    if verdict.lost_usd:
        told += f", {dollars(verdict.lost_usd)}"
    return told
