"""The lines that frame every view: header, tabs, headline and footer."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache

from rich.text import Text

from inspector.analysis.cost.bill import Parts
from inspector.analysis.finding import Runbook
from inspector.analysis.report import Report
from inspector.ingest.discovery import LIVE_FOR
from inspector.model.agents import agent_of
from inspector.model.names import one_line
from inspector.present import tables
from inspector.present.catalogue.cost import NOTABLE_BILL, split_within
from inspector.present.figures import about, ago, dollars, plural, short
from inspector.present.headline import headline
from inspector.present.savings import leading_saving, summary_of, word_saving
from inspector.present.title import Title, title_for
from inspector.present.wording import Quoter
from inspector.simulation.savings import Saving
from inspector.tui.actions import ACTIONS, VIEW_NAMES, Action
from inspector.tui.palette import Palette
from inspector.tui.playback import Playback
from inspector.tui.text import Part, line, spread
from inspector.tui.trace_worker import TraceUpdate
from inspector.tui.view_state import ViewState

_PROGRESS_CELLS = 10
# In cells. The header leaves out figures before it cuts the file's name or the first prompt below these.
_ROOM_FOR_NAME = 12
_ROOM_FOR_BUDGET = 90
_ROOM_FOR_PROMPT = 21
_SHORTEST_PROMPT = 8
_BETWEEN_ENDS = 2
# More than two lines of any terminal.
_HEADLINE_WIDTH = 600
_DOT = " · "
_RUNBOOKS: dict[str, Runbook] = {"Cache": "R1", "Stale": "R2", "Evictions": "R3"}


def progress_bar(progress: float, palette: Palette) -> list[Part]:
    done = round(progress * _PROGRESS_CELLS)
    bar = [("━" * done, palette.accent), ("─" * (_PROGRESS_CELLS - done), palette.faint)]
    return [*bar, (f" {progress:.0%}", palette.accent)]


def status(state: ViewState, update: TraceUpdate, playback: Playback) -> list[Part]:
    """Loading, playing, live, paused, or how long ago the file came to rest."""
    palette = state.palette
    if update.progress is not None:
        return progress_bar(update.progress, palette)
    if playback.is_playing:
        return [(f"▶ {playback.speed:g}/s", palette.accent)]
    quiet_for = time.time() - update.active_at
    if quiet_for >= LIVE_FOR:
        return [(f"○ {ago(quiet_for)}" if update.active_at else "○ ended", palette.quiet)]
    if state.is_on_newest:
        return [("● live", palette.good)]
    return [("‖ paused", palette.quiet)]


def header(file_name: str, state: ViewState, status: Sequence[Part], width: int) -> Text:
    """The session on the left and the turn on the right, each with as much about it as fits."""
    _, turn = state.shown
    quiet = state.palette.quiet
    right = line(*status, "  ", (f"turn {turn.number}/{_last_number(state)}", "bold"))
    title = _title(file_name, state.recording)
    left = line((title.name, "bold"))
    needed = min(left.cell_len, _ROOM_FOR_NAME)
    if title.prompt:
        needed = left.cell_len + min(len(_DOT + title.prompt), _ROOM_FOR_PROMPT)
    for figure in _figures(state, width - right.cell_len - needed - _BETWEEN_ENDS, width >= _ROOM_FOR_BUDGET):
        right.append_text(line((_DOT, quiet), figure))

    room = width - right.cell_len - _BETWEEN_ENDS
    day = line((_DOT + title.day, quiet)) if title.day and needed + len(_DOT + title.day) <= room else line()
    room_for_prompt = room - left.cell_len - day.cell_len - len(_DOT)
    if title.prompt and room_for_prompt >= min(len(title.prompt), _SHORTEST_PROMPT):
        prompt = line(title.prompt)
        prompt.truncate(room_for_prompt, overflow="ellipsis")
        left.append(_DOT, quiet).append_text(prompt)
    return spread(left.append_text(day), right, width)


@lru_cache(maxsize=1)
def _title(file_name: str, recording: Report) -> Title:
    return title_for(file_name, recording, Quoter.of(recording))


def _last_number(state: ViewState) -> int:
    """The threads of the main file share their numbers, so the last may be that of a thread out of sight."""
    if state.turns[-1].thread.own_file:
        return state.turns[-1].number
    threads = state.recording.trace.threads
    return sum(len(history.turns) for thread, history in threads.items() if not thread.own_file)


def _figures(state: ViewState, room: int, with_budget: bool) -> list[str]:
    """The hit rate is the first to go, since the Cache view and its dot tell of it, and the size is the last."""
    report, turn = state.shown
    summary = state.report.summary
    size = tables.size_of(turn)
    if with_budget and (budget := report.budgets.of(turn)):
        size += f" of {short(budget)}"
    cost = "cost unknown" if summary.cost_usd is None else tables.cost_of(summary)
    choices = ([size, f"cache {tables.hit_rate_of(summary)}", cost], [size, cost], [size])
    return next((figures for figures in choices if len(_DOT + _DOT.join(figures)) <= room), [])


def tab_at(x: int, state: ViewState, width: int) -> str | None:
    """The name of the view whose tab is there."""
    gap = _tab_gap(state, width)
    end = 0
    for number, name in enumerate(VIEW_NAMES, 1):
        end += len(f"{gap}{number} {name} ")
        if x < end:
            return name
    return None


def _tab_gap(state: ViewState, width: int) -> str:
    """The tabs close up where they would not fit, or would leave no room to say that lines were skipped."""
    needed = sum(len(f" {number} {name} ") for number, name in enumerate(VIEW_NAMES, 1))
    if skipped := len(state.recording.trace.skipped):
        needed += len(f" {skipped} skipped")
    return " " if needed <= width else ""


def tabs(current: str, state: ViewState, width: int) -> Text:
    palette = state.palette
    gap = _tab_gap(state, width)
    parts: list[Part] = []
    for number, name in enumerate(VIEW_NAMES, 1):
        if name == current:
            parts.append((f"{gap}{number} {name} ", f"bold reverse {palette.accent}"))
        else:
            has_problem = name in _RUNBOOKS and state.report.runbooks[_RUNBOOKS[name]].status == "problem"
            mark = ("•", palette.bad) if has_problem else " "
            parts += [(f"{gap}{number}", palette.accent), (f" {name}", palette.quiet), mark]
    left = line(*parts)
    skipped = len(state.recording.trace.skipped)
    if not skipped:
        return _with_model(left, state, width)
    warning = f"{plural(skipped, 'line')} skipped"
    if left.cell_len + len(warning) >= width:
        warning = f"{skipped} skipped"
    return spread(left, line((warning, palette.warn)), width)


def _with_model(tabs: Text, state: ViewState, width: int) -> Text:
    _, turn = state.shown
    thread_name = turn.thread.name if state.has_threads else None
    for details in ((turn.model, thread_name), (thread_name,)):
        right = line((_DOT.join(filter(None, details)), state.palette.quiet))
        if tabs.cell_len + right.cell_len < width:
            return spread(tabs, right, width)
    return tabs


def headline_line(state: ViewState, width: int, *, is_on_cost: bool) -> Text:
    palette = state.palette
    if not state.what_if.changes_anything:
        saving = leading_saving(state.savings or (), state.report)
        return _offer(saving, state, width, is_on_cost=is_on_cost) if saving else _worst(state.report, palette)
    badge = (" WHAT-IF ", f"bold reverse {palette.what_if}")
    label = line(badge, (f" {tables.describe_what_if(state.what_if)} ", palette.what_if))
    if state.working:
        return label.append_text(line(("working…", palette.quiet)))
    if saving := state.tried_saving:
        return label.append_text(_outcome(saving, state))
    return label.append_text(_worst(state.report, palette))


def leads_with_money(state: ViewState) -> bool:
    """Whether the headline is about a saving, and not about the worst finding."""
    if state.what_if.changes_anything:
        return state.tried_saving is not None
    return leading_saving(state.savings or (), state.report) is not None


def _offer(saving: Saving, state: ViewState, width: int, *, is_on_cost: bool) -> Text:
    """With the setting itself, if there is room. The Cost view has that and the keys below."""
    palette = state.palette
    offer = line(("↓ ", f"bold {palette.good}"), (summary_of(saving), "bold"))
    if is_on_cost:
        return offer
    keys = line("  ", palette.key("$"), (" tries it  ", palette.quiet), palette.key("7"), (" says how", palette.quiet))
    paste = word_saving(saving, agent_of(state.recording.trace)).paste
    if paste and offer.cell_len + len(f"  {paste}") + keys.cell_len <= width:
        offer.append_text(line((f"  {paste}", palette.accent)))
    return offer.append_text(keys)


def _outcome(saving: Saving, state: ViewState) -> Text:
    """From the figures on screen, which are newer than the saving's while the file grows."""
    saved = (state.recording.summary.cost_usd or 0) - (state.report.summary.cost_usd or 0)
    worded = word_saving(saving, agent_of(state.recording.trace))
    return line((f"saves {about(dollars(saved))}. ", f"bold {state.palette.good}"), worded.forgets)


def money_lines(state: ViewState, width: int) -> list[Text]:
    """Under the headline of a bill that is worth it: where the money went, and the saving if a fault stands above."""
    if (state.recording.summary.cost_usd or 0) < NOTABLE_BILL:
        return []
    palette = state.palette
    parts = _cost_parts(state.report)
    saving = state.saving_at_hand
    if saving is None or state.what_if.changes_anything or leading_saving([saving], state.report):
        total = tables.cost_of(state.report.summary)
        split = split_within(parts, width - len(f"  {total}: "))
        return [line("  ", (total, "bold"), (f": {split}" if split else "", palette.quiet))]
    offer = summary_of(saving)
    split = split_within(parts, width - len(f"  . {offer}"))
    return [line("  ", (f"{split.capitalize()}. " if split else "", palette.quiet), (offer, palette.good))]


def fault_lines(state: ViewState, *, tall: bool) -> list[Text]:
    """The worst finding, where a saving has the headline. A low screen spares the line only for an error."""
    worst = state.report.worst
    if worst is None or state.what_if.changes_anything or not leading_saving(state.savings or (), state.report):
        return []
    return [_worst(state.report, state.palette)] if tall or worst.severity == "error" else []


@lru_cache(maxsize=2)
def _cost_parts(report: Report) -> Parts | None:
    return report.cost_parts()


@lru_cache(maxsize=2)
def _worst(report: Report, palette: Palette) -> Text:
    """Kept, because every key draws it and wording a finding can mean comparing long texts."""
    tone, sentence = headline(report, Quoter.of(report))
    sentence = one_line(sentence, _HEADLINE_WIDTH)
    if tone == "ok":
        return line(("✓ ", f"bold {palette.good}"), (sentence, palette.good))
    if tone == "unknown":
        return line(("? ", f"bold {palette.warn}"), sentence)
    symbol, colour = palette.severity_mark(tone)
    return line((f"{symbol} ", f"bold {colour}"), sentence)


def footer(names: Sequence[str], palette: Palette, width: int, actions: Mapping[str, Action] = ACTIONS) -> Text:
    """As many of the named actions as fit. Help and quit always do."""
    right = _hint(actions["help"], palette).append_text(_hint(actions["quit"], palette))
    right.rstrip()
    left = line()
    for name in dict.fromkeys(names):
        hint = _hint(actions[name], palette)
        # Of the two spaces that end a hint, the last one needs only one.
        if left.cell_len + hint.cell_len - 1 + right.cell_len <= width:
            left.append_text(hint)
    left.rstrip()
    return spread(left, right, width)


def _hint(action: Action, palette: Palette) -> Text:
    hint = action.hint
    assert hint, f"the footer has no words for {action.name}"
    return line(palette.key(hint.keys), f" {hint.label}  ")
