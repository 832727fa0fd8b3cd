"""Lines that several views share: labelled lines and diffs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

import orjson
from rich.text import Text

from inspector.analysis.finding import Runbook
from inspector.analysis.judgement import Status
from inspector.analysis.report import Report
from inspector.model.textdiff import differing_span
from inspector.present.catalogue.judgements import why
from inspector.present.wording import Quoter, Wording
from inspector.tui.palette import Palette
from inspector.tui.text import Styled, line

LABEL_WIDTH = 11
# Limits that keep a key press quick on any text.
LONGEST_LINE = 2000
_LONGEST_JSON = 2 << 20
_MOST_DIFF_LINES = 4000
# The characters that a diff shows on each side of a change.
_CONTEXT = 120


def labelled(label: str, text: str, palette: Palette, style: str = "") -> Text:
    return line((label.ljust(LABEL_WIDTH), palette.quiet), (text, style))


def hanging(text: Text, width: int, most_lines: int | None = 2, indent: int = LABEL_WIDTH) -> list[Text]:
    """A labelled line on the lines that it needs, each under the text and not the label."""
    lines: list[Text] = []
    while text.cell_len > width and len(lines) + 1 != most_lines:
        cut = text.plain.rfind(" ", indent + 1, width + 1)
        if cut < 0:
            break
        lines.append(text[:cut])
        text = line(" " * indent).append_text(text[cut + 1 :])
    return [*lines, text]


def fix_lines(wording: Wording, palette: Palette) -> Iterator[Text]:
    yield line()
    yield line(("Fix  ", f"bold {palette.good}"), wording.fix)
    if wording.paste:
        yield line()
        yield from (line((text, palette.accent)) for text in wording.paste.splitlines())
        yield line(palette.key("C"), (" copies it", palette.quiet))


def divider(width: int, palette: Palette) -> Text:
    return line(("─" * width, palette.faint))


def verdict_mark(status: Status, palette: Palette) -> Styled:
    marks = {
        "ok": ("✓ ok", palette.good),
        "problem": ("✗ problem", palette.bad),
        "unknown": ("? unknown", palette.warn),
    }
    words, colour = marks[status]
    return words, f"bold {colour}"


def done_when(report: Report, runbook: Runbook, palette: Palette, width: int) -> list[Text]:
    """A runbook's verdict, and what it rests on."""
    judged = report.runbooks[runbook]
    reason = f" · {why(judged, Quoter.of(report))}"
    text = labelled("Verdict", "", palette)
    text.append_text(line(verdict_mark(judged.status, palette), (reason, palette.quiet)))
    return hanging(text, width)


def diff_lines(before: str, after: str, palette: Palette) -> Iterator[Text]:
    """From the first line that differs to the last."""
    from rapidfuzz.distance import Levenshtein

    indented_before = indented_json(before)
    indented_after = indented_json(after)
    # Where only the spacing differs, indenting would hide the change.
    if indented_before and indented_after and indented_before != indented_after:
        before = indented_before
        after = indented_after
    first_change, _ = differing_span(before, after)
    start = before.rfind("\n", 0, first_change) + 1
    old = before[start:].split("\n", _MOST_DIFF_LINES)[:_MOST_DIFF_LINES]
    new = after[start:].split("\n", _MOST_DIFF_LINES)[:_MOST_DIFF_LINES]
    for step in Levenshtein.opcodes(old, new):
        old_lines = old[step.src_start : step.src_end]
        if step.tag == "equal" and (step.src_end, step.dest_end) == (len(old), len(new)):
            return
        if step.tag == "equal":
            same = old_lines[0][:_CONTEXT] if len(old_lines) == 1 else f"… {len(old_lines):,} lines unchanged"
            yield line((f"  {same}", palette.quiet))
            continue
        for removed, added in zip_longest(old_lines, new[step.dest_start : step.dest_end]):
            if removed is not None:
                yield _changed_line("-", removed, added, palette.bad, palette.removed)
            if added is not None:
                yield _changed_line("+", added, removed, palette.good, palette.added)


def indented_json(text: str) -> str | None:
    if not text.startswith(("{", "[")) or len(text) > _LONGEST_JSON:
        return None
    try:
        return orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2).decode()
    except (orjson.JSONDecodeError, TypeError):
        return None


def _changed_line(sign: str, text: str, other: str | None, colour: str, highlight: str) -> Text:
    """With the characters that differ from `other` picked out, and far context cut."""
    if other is None:
        return line((f"{sign} {text[:LONGEST_LINE]}", colour))
    same_start, same_end = differing_span(text, other)
    stop = len(text) - same_end
    lead = text[:same_start]
    if len(lead) > _CONTEXT:
        lead = "…" + lead[-_CONTEXT:]
    rest = text[stop:]
    if len(rest) > _CONTEXT:
        rest = rest[:_CONTEXT] + "…"
    changed = text[same_start:stop][:LONGEST_LINE]
    return line((f"{sign} {lead}", colour), (changed, f"bold {highlight}"), (rest, colour))
