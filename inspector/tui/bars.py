"""One window as lane blocks drawn to scale, under its parent's, with the break and what spilled out."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container
from functools import lru_cache
from itertools import accumulate, groupby

from rich.text import Text

from inspector.analysis.report import Report
from inspector.model.blocks import Lane
from inspector.model.trace import Turn
from inspector.output.lanes import COLOURS, LETTERS, SHORT
from inspector.text import dollars, short
from inspector.tui.ink import ON_LANE, Ink, Part, line
from inspector.tui.timeline import GUTTER, Cell, joined


def _scale(turn: Turn, width: int) -> float:
    """Tokens to a column."""
    before = turn.parent or turn.origin
    spill = sum(eviction.tokens for eviction in turn.evicted)
    return max(turn.tokens + spill, before.tokens if before else 0, 1) / max(width - GUTTER - 1, 1)


def block_at(turn: Turn, column: int, width: int) -> int:
    return _position(turn, (column - GUTTER + 0.5) * _scale(turn, width), 0)


def _position(turn: Turn, tokens: float, low: int) -> int:
    window = turn.window
    if window.tokens_before(low + 1) > tokens:
        return low
    reach = 4
    while low + reach < len(window) and window.tokens_before(low + reach) <= tokens:
        reach *= 4
    return bisect_right(range(len(window)), tokens, low, min(low + reach, len(window)), key=window.tokens_before) - 1


def _cells(turn: Turn, scale: float, ink: Ink, stale: Container[int], labelled: bool) -> list[Cell]:
    positions = [0]
    for column in range(round(turn.tokens / scale) if len(turn.window) else 0):
        positions.append(_position(turn, (column + 0.5) * scale, positions[-1]))
    placed = {position: turn.window[position] for position in set(positions[1:])}
    cells: list[Cell] = []
    for lane, run in groupby(positions[1:], key=lambda position: turn.lane_of(placed[position])):
        held = list(run)
        style = f"{ON_LANE} on {COLOURS[lane]}"
        fill = LETTERS[lane] if ink.plain else " "
        glyphs = [
            "╱"
            if placed[position].block.key in stale
            else "▏"
            if at and position != held[at - 1] and held[at + 1 : at + 2] == [position]
            else fill
            for at, position in enumerate(held)
        ]
        label = next((text for text in (f" {lane} ", f" {SHORT[lane]} ") if len(text) <= len(held)), "")
        if labelled and not ink.plain:
            glyphs[: len(label)] = label
        cells += [(glyph, "" if ink.plain else style) for glyph in glyphs]
    return cells


def _spill(turn: Turn, scale: float, labelled: bool) -> list[Cell]:
    ends = list(accumulate(eviction.tokens for eviction in turn.evicted))
    columns = max(round(ends[-1] / scale), 1) if ends else 0
    lanes = (
        turn.evicted[min(bisect_right(ends, (column + 0.5) * scale), len(ends) - 1)].lane for column in range(columns)
    )
    cells = [("░", COLOURS[lane]) for lane in lanes]
    if labelled and ends and len(label := f" {short(ends[-1])} {turn.evicted[0].how} ") + 4 <= columns:
        cells[2 : 2 + len(label)] = [(letter, "") for letter in label]
    return [(" ", ""), *cells] if cells else []


def _bracket(text: str, width: int) -> str:
    if width < 2:
        return "╵" * width
    return "└" + (f" {text} " if len(text) + 4 <= width else "").center(width - 2, "─") + "┘"


def _cache_line(report: Report, turn: Turn, scale: float, ink: Ink, width: int) -> Text:
    verdict = report.verdict(turn)
    diff = verdict.diff
    about = "~" * (verdict.reported is None)
    end, read = round(turn.tokens / scale), round(min(verdict.read, turn.tokens) / scale)
    parts: list[Part] = [" " * GUTTER, (_bracket(f"{about}{short(verdict.read)} from cache", read), ink.good)]
    where = verdict.where if verdict.cause else diff if diff and diff.disturbs else None
    at = max(read, min(int(where.tokens / scale), end - 1)) if where else read
    if verdict.cause or where:
        cost = report.miss_cost(turn)
        paid = f"{about}{short(verdict.lost)} paid again" + (f", {dollars(cost)}" if cost else "")
        told = f"{verdict.cause}: {paid}" if verdict.lost else verdict.cause or "changed here, at no cost"
        colour = ink.bad if verdict.lost else ink.quiet
        if len(told) + 5 <= end - at:
            parts += [" " * (at - read), ("✗", f"bold {colour}"), (_bracket(told, end - at - 1), colour)]
        elif GUTTER + at + len(told) + 2 <= width:
            parts += [" " * (at - read), (f"✗ {told}", colour)]
        else:
            parts = [" " * (GUTTER + at - len(told) - 1), (f"{told} ✗", colour)]
    elif turn.parent is None and not read:
        parts.append((_bracket("not cached" if turn.origin else "first turn: nothing cached yet", end), ink.quiet))
    else:
        parts.append((_bracket(f"{short(turn.tokens - verdict.read)} new", end - read), ink.quiet))
    return line(*parts)


def legend(lanes: dict[Lane, int], ink: Ink, width: int) -> Text:
    """On one line, so that the panes below stay put from turn to turn."""

    def written(indent: int, brief: bool, gap: str) -> Text:
        entries = (
            (ink.swatch(lane), f"{gap[1:]}{SHORT[lane] if brief else lane} ", (short(tokens), ink.quiet), gap)
            for lane, tokens in lanes.items()
            if tokens
        )
        return line(" " * indent, *[part for entry in entries for part in entry][:-1])

    forms = (written(GUTTER, False, "  "), written(0, False, "  "), written(0, True, "  "), written(0, True, " "))
    return next((form for form in forms if form.cell_len <= width), forms[-1])


@lru_cache(maxsize=2)
def window_bars(report: Report, turn: Turn, ink: Ink, width: int, tall: bool) -> list[Text]:
    scale, stale = _scale(turn, width), report.stale_in(turn)
    failing = {key for key, state in stale.items() if state.fails}
    before = turn.parent or turn.origin
    earlier = (
        joined(_cells(before, scale, ink, (), True)) if before else [("no earlier turn in this thread", ink.faint)]
    )
    lines = [line((f"{'before' if turn.parent or not before else 'was':>{GUTTER - 1}} ", ink.quiet), *earlier)]
    if tall:
        lines.append(line())
    for row in range(1 + tall):
        cells = _cells(turn, scale, ink, failing, not row) + _spill(turn, scale, not row)
        lines.append(line((f"{'' if row else 'now':>{GUTTER - 1}} ", "bold"), *joined(cells[: width - GUTTER])))
    return [*lines, _cache_line(report, turn, scale, ink, width)]
