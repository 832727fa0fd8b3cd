"""The lines that frame every view: header, tabs, headline and footer."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from inspector.output import tables
from inspector.text import one_line, plural, short
from inspector.tui.actions import ACTIONS, VIEW_NAMES
from inspector.tui.ink import Ink, Part, line, spread
from inspector.tui.scene import Scene


def progress_bar(share: float, ink: Ink) -> list[Part]:
    done = round(share * 10)
    return [("━" * done, ink.accent), ("─" * (10 - done), ink.faint), (f" {share:.0%}", ink.accent)]


def header(name: str, scene: Scene, status: Sequence[Part], width: int) -> Text:
    report, turn = scene.shown
    ink, summary, budget = scene.ink, scene.report.summary, report.budget_of(turn)
    recorded = scene.recording.timeline[-1].thread
    last = (
        scene.turns[-1].number
        if recorded.own_file
        else sum(len(each.turns) for each in list(scene.recording.trace.threads.values()) if not each.own_file)
    )
    figures = [
        tables.size_of(turn) + (f" of {short(budget)}" if budget else ""),
        f"cache {tables.hit_rate_of(summary)}",
    ]
    figures.append("cost unknown" if summary.cost_usd is None else tables.cost_of(summary))
    right = line(*status, "  ", (f"turn {turn.number}/{last}", "bold"))
    for figure in figures:
        if right.cell_len + len(figure) + 15 <= width:
            right.append(" · ", ink.quiet).append(figure)
    about = [turn.model, turn.thread.name if len(scene.recording.trace.threads) > 1 else None]
    left = line((name, "bold"))
    for part in filter(None, about):
        if left.cell_len + len(part) + right.cell_len + 4 <= width:
            left.append_text(line((f" · {part}", ink.quiet)))
    return spread(left, right, width)


def tab_at(column: int) -> int | None:
    for at, name in enumerate(VIEW_NAMES):
        column -= len(name) + 4
        if column < 0:
            return at
    return None


def tabs(current: int, ink: Ink, skipped: int, width: int) -> Text:
    parts: list[Part] = []
    for at, name in enumerate(VIEW_NAMES):
        chosen = f"bold reverse {ink.accent}"
        parts += (
            [(f" {at + 1} {name} ", chosen)]
            if at == current
            else [(f" {at + 1}", ink.accent), (f" {name} ", ink.quiet)]
        )
    left, told = line(*parts), f"{plural(skipped, 'line')} skipped"
    told = told if left.cell_len + len(told) < width else f"{skipped} skipped"
    return spread(left, line((told, ink.warn)), width) if skipped else left


def headline(scene: Scene) -> Text:
    ink, report = scene.ink, scene.report
    mark, colour = ink.severity(report.worst.severity) if report.worst else ("✓", ink.good)
    told = line((f"{mark} ", f"bold {colour}"), (one_line(report.headline, 600), "" if report.worst else colour))
    if not scene.what_if.changes_anything:
        return told
    label = line((" WHAT-IF ", f"bold reverse {ink.what_if}"), (f" {scene.what_if.describe()} ", ink.what_if))
    return label.append_text(line(("working…", ink.quiet)) if scene.working else told)


def footer(names: Sequence[str], ink: Ink, width: int) -> Text:
    """As many of the named actions as fit. Help and quit always do."""

    def entry(name: str) -> Text:
        key, label = ACTIONS[name].footer or ("", "")
        return line((key, f"bold {ink.accent}"), f" {label}  ")

    left, right = line(), entry("help").append_text(entry("app.quit"))
    right.rstrip()
    for name in dict.fromkeys(names):
        if left.cell_len + entry(name).cell_len + right.cell_len <= width + 1:
            left.append_text(entry(name))
    left.rstrip()
    return spread(left, right, width)
