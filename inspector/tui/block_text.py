"""A block's text as the detail pane shows it: code and diffs in colour, JSON indented, a phrase picked out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import orjson
from rich.text import Text

from inspector.analysis.search import phrase_pattern
from inspector.model.blocks import Block
from inspector.model.file_events import FileRead, PastedFile
from inspector.model.names import arguments, path_argument
from inspector.tui.details import LONGEST_LINE, diff_lines, indented_json
from inspector.tui.highlight import coloured_code, coloured_diff, coloured_prose, is_diff, language_of
from inspector.tui.palette import Palette
from inspector.tui.text import line

# A longer line is cut into pieces, because a piece is wrapped whole.
_LINE = re.compile(rf"[^\n]{{1,{LONGEST_LINE}}}\n?|\n")
# Splitting more than this many characters at once would hold a key up.
_PIECE = 200_000
_MISSING = (
    "The provider counted this, but the file does not hold it. Its size is what is left of the reported total.",
    "To see it, record the requests: inspector record -o trace.jsonl -- COMMAND",
)
# What agents' edit tools call the text that they replace, and its replacement.
_EDITS = (("old_string", "new_string"), ("oldString", "newString"), ("oldText", "newText"), ("old_str", "new_str"))
_COMMANDS = ("command", "cmd")


def block_lines(block: Block, palette: Palette, phrase: str | None = None) -> Iterator[Text]:
    if block.kind == "missing":
        yield from (line((sentence, palette.quiet)) for sentence in _MISSING)
    elif not block.text:
        why = "It is encrypted or withheld, so it cannot be read." if block.opaque else "It has no text."
        yield line((why, palette.quiet))
    pattern = re.compile(phrase_pattern(phrase).pattern, re.IGNORECASE) if phrase else None
    given = arguments(block) if block.kind == "call" else None
    lines = _argument_lines(block, given, palette) if given else _text_lines(block.text, _language(block), palette)
    for shown in lines:
        if pattern:
            shown.highlight_regex(pattern, f"bold reverse {palette.good}")
        yield shown


def _language(block: Block) -> str | None:
    paths = [event.path for event in block.file_events if isinstance(event, FileRead | PastedFile)]
    if block.source and block.source.path:
        paths.append(block.source.path)
    return language_of(paths[0]) if paths else None


def _text_lines(text: str, language: str | None, palette: Palette) -> Iterator[Text]:
    if language is None and (indented := indented_json(text)):
        text = indented
        language = "json"
    is_a_diff = language is None and is_diff(text)
    for start in range(0, len(text), _PIECE):
        lines = [found.rstrip("\r\n") for found in _LINE.findall(text, start, start + _PIECE)]
        if is_a_diff:
            yield from coloured_diff(lines, palette)
        elif language:
            yield from coloured_code(lines, language, palette)
        else:
            yield from coloured_prose(lines, palette)


def _argument_lines(call: Block, given: dict[str, Any], palette: Palette) -> Iterator[Text]:
    """Each argument as text and not as escaped JSON. An edit is shown as its diff."""
    edit = next((names for names in _EDITS if all(isinstance(given.get(name), str) for name in names)), ())
    language = language_of(path_argument(call) or "")
    for name, value in given.items():
        if name in edit:
            continue
        text = value if isinstance(value, str) else _as_json(value)
        label = line((f"{name}: ", palette.quiet))
        if name in _COMMANDS and not is_diff(text):
            lines = _text_lines(text, "bash" if isinstance(value, str) else None, palette)
        else:
            lines = _text_lines(text, language if "\n" in text else None, palette)
        if "\n" not in text:
            label.append_text(next(lines, line()))
        yield label
        yield from lines
    if edit:
        yield from diff_lines(given[edit[0]], given[edit[1]], palette)


def _as_json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        return "(nested too deeply to show)"  # orjson reads four times as deep as it writes.
