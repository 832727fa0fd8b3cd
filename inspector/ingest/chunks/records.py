"""Chunks as data: a JSON list, or a list of LangChain's `Document`s as Python prints it."""

from __future__ import annotations

import json
from typing import Any

from inspector.ingest.chunks.found import SOURCE_KEYS, CodeFences, Found, score_in, source_in
from inspector.ingest.json_values import as_dict
from inspector.model.patterns import lazy_pattern

_TEXT_KEYS = ("page_content", "text", "content", "chunk", "passage", "snippet", "document")
_LIST_START = lazy_pattern(r'\[\s*(?=\{\s*")')
_COMMA = lazy_pattern(r"\s*,\s*(?=\{)")
# A text with more lists than this is data of some other kind.
_LISTS_TRIED = 4
# A value with fewer words is a label, not a passage.
_FEWEST_WORDS = 5

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_METADATA = r"metadata=\{[^\n]{0,2000}?\}"
_DOCUMENT = lazy_pattern(
    rf"Document\((?:id=(?:{_STRING}), )?(?:{_METADATA}, )?page_content=({_STRING})(?:, {_METADATA})?\)"
)
_PRINTED_FIELD = lazy_pattern(r"'(\w{1,30})': '([^'\n]{1,500})'")


def json_chunks(text: str, start: int, end: int, fences: CodeFences | None = None) -> list[Found]:
    """With `fences`, nothing has announced the list: it must then be outside them, and name its sources."""
    for tried, opening in enumerate(_LIST_START.finditer(text, start, end)):
        if tried == _LISTS_TRIED:
            break
        if fences and fences.hold(opening.start()):
            continue
        found = _items(text, opening.end(), needs_source=fences is not None)
        if found and found[-1].end <= end:
            return found
    return []


def _items(text: str, start: int, *, needs_source: bool) -> list[Found]:
    """Empty unless every item of the list is a chunk."""
    decoder = json.JSONDecoder()
    found = []
    while True:
        try:
            item, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return []
        fields: dict[str, Any] = as_dict(item.get("metadata")) | item
        body = source_in(item, _TEXT_KEYS)
        if body is None or "role" in item:
            return []
        if needs_source and not (source_in(fields, SOURCE_KEYS) and len(body.split()) >= _FEWEST_WORDS):
            return []
        found.append(Found(start=start, end=end, body=body, source=source_in(fields), score=score_in(fields)))
        comma = _COMMA.match(text, end)
        if comma is None:
            return found
        start = comma.end()


def printed_documents(text: str, fences: CodeFences) -> list[Found]:
    start = text.find("[Document(")
    # After "=" or "(" it is code that makes the list.
    if start < 0 or fences.hold(start) or text[:start].rstrip().endswith(("=", "(", "return")):
        return []
    found = []
    start += len("[")
    while document := _DOCUMENT.match(text, start):
        source = source_in(printed_fields(document[0].replace(document[1], "")))
        found.append(Found(start=start, end=document.end(), body=_unescaped(document[1]), source=source))
        start = document.end() + len(", ")
    return found


def printed_fields(printed: str) -> dict[str, str]:
    """The text values of a dictionary as Python prints it."""
    return {name: value.replace("\\\\", "\\") for name, value in _PRINTED_FIELD.findall(printed)}


def _unescaped(literal: str) -> str:
    return literal[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
