"""A block's text and its diffs, as lines for the detail pane."""

from __future__ import annotations

import re
from collections.abc import Iterator

import orjson
from rich.text import Text

from inspector.analysis.checks import Check
from inspector.analysis.memory.search import phrase_pattern
from inspector.model.blocks import Block
from inspector.model.textdiff import differing_span
from inspector.tui.ink import Ink, Part, line

_LABEL = 11
_CHUNK = 2000
_PRETTY_LIMIT = 2 << 20
_DIFF_LINES = 4000
_AROUND = 120
_JSON_KEY = re.compile(r'^\s*"[^"\\]*":')


def labelled(label: str, text: str, ink: Ink, style: str = "") -> Text:
    return line((f"{label:<{_LABEL}}", ink.quiet), (text, style))


def hanging(text: Text, width: int) -> list[Text]:
    """A labelled line on two lines if it needs them, the second under the text and not the label."""
    cut = text.plain.rfind(" ", _LABEL, width + 1) if text.cell_len > width else -1
    return [text] if cut < 0 else [text[:cut], line(" " * _LABEL).append_text(text[cut + 1 :])]


def done_when(check: Check, ink: Ink) -> Text:
    mark, colour = {"pass": ("✓ PASS", ink.good), "fail": ("✗ FAIL", ink.bad)}.get(
        check.status, ("? UNKNOWN", ink.warn)
    )
    return line(
        (f"{'Done when':<{_LABEL}}", ink.quiet),
        (mark, f"bold {colour}"),
        f" {check.name}: ",
        (check.evidence, ink.quiet),
    )


def _pretty(text: str) -> str | None:
    if text[:1] not in ("{", "[") or len(text) > _PRETTY_LIMIT:
        return None
    try:
        return orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2).decode()
    except (orjson.JSONDecodeError, TypeError):
        return None


def text_lines(text: str, ink: Ink, phrase: str | None = None) -> Iterator[Text]:
    pretty = _pretty(text)
    pattern = re.compile(phrase_pattern(phrase).pattern, re.IGNORECASE) if phrase else None
    for found in re.finditer(rf"[^\n]{{1,{_CHUNK}}}\n?|\n", pretty or text):
        shown = line(found[0].rstrip("\r\n"))
        if pretty:
            shown.highlight_regex(_JSON_KEY, ink.accent)
        if pattern:
            shown.highlight_regex(pattern, f"bold reverse {ink.good}")
        yield shown


def block_lines(block: Block, ink: Ink, phrase: str | None = None) -> Iterator[Text]:
    if block.kind == "missing":
        yield line(
            (
                "The provider counted this, but the file does not hold it. Its size is what is left "
                "of the reported total.",
                ink.quiet,
            )
        )
        yield line(("To see it, record the requests: inspector record -o trace.jsonl -- COMMAND", ink.quiet))
    elif not block.text:
        yield line(
            ("It is encrypted or withheld, so it cannot be read." if block.opaque else "It has no text.", ink.quiet)
        )
    yield from text_lines(block.text, ink, phrase)


def _changed_line(sign: str, text: str, other: str | None, colour: str, highlight: str) -> Text:
    """With the characters that differ from `other` picked out, and far context cut."""
    if other is None:
        return line((f"{sign} {text[:_CHUNK]}", colour))
    start, end = differing_span(text, other)
    stop = len(text) - end
    parts: list[Part] = [(f"{sign} {'…' * (start > _AROUND)}{text[max(start - _AROUND, 0) : start]}", colour)]
    parts.append((text[start : min(stop, start + _CHUNK)], f"bold {highlight}"))
    return line(*parts, (text[stop : stop + _AROUND] + "…" * (end > _AROUND), colour))


def diff_lines(before: str, after: str, ink: Ink) -> Iterator[Text]:
    from rapidfuzz.distance import Levenshtein

    pretty = _pretty(before), _pretty(after)
    if pretty[0] and pretty[1] and pretty[0] != pretty[1]:
        before, after = pretty[0], pretty[1]
    start = before.rfind("\n", 0, differing_span(before, after)[0]) + 1
    old, new = (text[start:].split("\n", _DIFF_LINES)[:_DIFF_LINES] for text in (before, after))
    for step in Levenshtein.opcodes(old, new):
        old_start, old_end, new_start, new_end = step.src_start, step.src_end, step.dest_start, step.dest_end
        if step.tag == "equal":
            count = old_end - old_start
            yield line((f"  {old[old_start][:_AROUND]}" if count == 1 else f"  … {count:,} lines unchanged", ink.quiet))
            continue
        for at in range(max(old_end - old_start, new_end - new_start)):
            gone = old[old_start + at] if old_start + at < old_end else None
            come = new[new_start + at] if new_start + at < new_end else None
            if gone is not None:
                yield _changed_line("-", gone, come, ink.bad, ink.removed)
            if come is not None:
                yield _changed_line("+", come, gone, ink.good, ink.added)
