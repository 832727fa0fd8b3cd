"""The ledger on screen: what the person said, beside the nearest passage that is still in the window."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Entry, Fate, by_concern
from inspector.model.names import one_line
from inspector.model.said import HowSaid
from inspector.present.figures import plural
from inspector.present.said import in_one_line
from inspector.tui.details import divider
from inspector.tui.palette import Palette
from inspector.tui.text import Part, Styled, line

HOW_SAID: dict[HowSaid, str] = {
    "prompt": "Said",
    "queued": "Queued",
    "answer": "Answered",
    "rejection": "Refused a tool call",
    "command": "Commanded",
}
_MARKS: dict[Fate, str] = {"missing": "✗", "unknown": "?", "reworded": "≈", "quoted": "✓"}
# In the whole ledger, a message or a passage takes about this many lines at most.
_LINES_EACH = 2
_LONGEST_MESSAGE = 2000


def colour_of(fate: Fate, palette: Palette) -> str:
    return {"missing": palette.bad, "unknown": palette.warn, "reworded": palette.accent, "quoted": palette.good}[fate]


def mark_of(entry: Entry, palette: Palette) -> Styled:
    colour = palette.quiet if entry.weight == Weight.CHATTER else colour_of(entry.fate, palette)
    return _MARKS[entry.fate], f"bold {colour}"


def words_of(entry: Entry, width: int) -> str:
    return one_line(in_one_line(entry.said, _LONGEST_MESSAGE), width)


def ledger_lines(entries: Sequence[Entry], palette: Palette, width: int) -> Iterator[Text]:
    """A tally, and then each entry, with what is gone and sounds like a rule first."""
    fates = Counter(entry.fate for entry in entries)
    tally = line()
    for fate in filter(fates.__contains__, _MARKS):
        tally.append(f"{_MARKS[fate]} {fates[fate]:,} {fate}  ", colour_of(fate, palette))
    tally.rstrip()
    yield tally
    room = width * _LINES_EACH
    for entry in by_concern(entries):
        mark: Part = mark_of(entry, palette)
        if entry.said.question:
            yield line(mark, " ", (one_line(entry.said.question, width - 2), f"italic {palette.quiet}"))
            mark = " "
        for piece in textwrap.wrap(words_of(entry, room), width - 2, max_lines=_LINES_EACH, placeholder="…"):
            yield line(mark, " ", piece)
            mark = " "
        if entry.match and entry.fate != "quoted" and entry.weight != Weight.CHATTER:
            yield line("  ", (one_line(f"↳ {entry.match}", width - 2), palette.quiet))


def entry_lines(entry: Entry, palette: Palette, width: int) -> Iterator[Text]:
    """One entry in full."""
    said = entry.said
    if said.question:
        yield line(("Asked: ", palette.quiet), (said.question, f"italic {palette.quiet}"))
    if said.is_plan:
        yield line(in_one_line(said))
    else:
        yield from map(line, said.text[:_LONGEST_MESSAGE].splitlines())
    if not said.is_plan and len(said.text) > _LONGEST_MESSAGE:
        yield line((f"… and {plural(len(said.text) - _LONGEST_MESSAGE, 'character')} more", palette.quiet))
    yield divider(width, palette)
    yield line(mark_of(entry, palette), (f" {entry.fate}", f"bold {colour_of(entry.fate, palette)}"), _why(entry))
    if entry.match and entry.fate != "quoted":
        yield line(("Nearest: ", palette.quiet), entry.match)


def _why(entry: Entry) -> str:
    if entry.fate == "unknown":
        return ": the summary cannot be read"
    if entry.fate == "missing" and entry.was_in_summary:
        return ", though the last summary had it"
    return ""
