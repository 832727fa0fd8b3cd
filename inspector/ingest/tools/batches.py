"""Tools that do several things in one call, and whose result says what each was. Each becomes a plain call."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from inspector.ingest.json_values import Json, RecordError, as_dict, as_text, decode
from inspector.ingest.tools.wrappers import GEMINI_CONTEXT
from inspector.model.blocks import Block
from inspector.model.content import Content
from inspector.model.names import arguments
from inspector.model.patterns import lazy_pattern

BATCH_TOOLS = ("read_files", "run_commands", "editor", "read_many_files")

LINE_RANGE = lazy_pattern(r":(\d+)-(?:EOF|\d+)\Z")
"""At the end of the path in Cline's result, where it was asked for part of a file."""
_GEMINI_HEADING = lazy_pattern(r"(?m)^--- ((?:/|[A-Za-z]:\\)[^\n]*) ---\n\n")
_GEMINI_END = "\n--- End of content ---"
_GEMINI_CUT = "[WARNING: This file was truncated."

_Pair = tuple[Block, Block]


def plain_calls(call: Block, result: Block) -> list[_Pair]:
    """Each with its own result. The call itself if its result is not of the known shape."""
    pairs = _gemini_files(call, result) if call.tool == "read_many_files" else _cline_entries(call, result)
    return list(pairs) or [(call, result)]


def _cline_entries(call: Block, result: Block) -> Iterator[_Pair]:
    try:
        given = decode(result.text)
    except RecordError:
        return
    for entry in map(as_dict, given if isinstance(given, list) else [given]):
        if "query" in entry and "success" in entry:
            printed = as_text(entry.get("result")) or as_text(entry.get("error"))
            yield _cline_call(call, as_text(entry["query"])), _result(result, printed, failed=not entry["success"])


def _cline_call(call: Block, query: str) -> Block:
    if call.tool == "run_commands":
        return _call(call, "shell", {"command": _whole_command(call, query)})
    if call.tool == "editor":
        return call
    if part := LINE_RANGE.search(query):
        return _call(call, "read", {"path": query[: part.start()], "start_line": part[1]})
    return _call(call, "read", {"path": query})


def _whole_command(call: Block, query: str) -> str:
    """The result repeats only the start of a long command."""
    start, is_cut, _ = query.partition(" ... [command truncated")
    commands = arguments(call).get("commands") if is_cut else None
    listed = commands if isinstance(commands, list) else [commands]
    return next((each for each in listed if isinstance(each, str) and each.startswith(start)), query)


def _gemini_files(call: Block, result: Block) -> Iterator[_Pair]:
    text = result.text.partition(GEMINI_CONTEXT)[0]
    pieces = _GEMINI_HEADING.split(text.rpartition(_GEMINI_END)[0] or text)
    for path, printed in zip(pieces[1::2], pieces[2::2], strict=True):
        if printed.startswith(_GEMINI_CUT):
            yield _call(call, "read", {"path": path, "limit": True}), _result(result, printed.partition("\n\n")[2])
        else:
            yield _call(call, "read", {"path": path}), _result(result, printed)


def _call(batch: Block, tool: str, given: Json) -> Block:
    return replace(batch, tool=tool, content=Content(text=as_text(given), key=batch.key))


def _result(batch: Block, text: str, *, failed: bool = False) -> Block:
    return replace(batch, tool=None, failed=failed or batch.failed, content=Content(text=text, key=batch.key))
