"""Chunks as data: JSON, or dictionaries and LangChain's `Document`s as Python prints them."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

import orjson

from inspector.ingest.chunks.found import CodeFences, Found, printed_fields, score_in, source_in
from inspector.ingest.chunks.headers import is_location
from inspector.ingest.json_values import as_dict
from inspector.model.patterns import lazy_pattern

_TEXT_KEYS = (
    "page_content",
    "pageContent",
    "text",
    "content",
    "chunk",
    "chunk_text",
    "passage",
    "snippet",
    "body",
    "excerpt",
    "document",
)
# Vector stores keep a record's fields under one of these.
_NESTS = ("metadata", "meta", "payload", "_source", "properties", "fields")

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_TOKEN = lazy_pattern(rf"""{_STRING}|[{{}}'"]""")
_ENTRY = lazy_pattern(rf"(?:({_STRING}): ?)?({_STRING})(?=\s*[,\]}}])")
_METADATA = r"metadata=\{[^\n]{0,2000}?\}"
_DOCUMENT = lazy_pattern(
    rf"\(?(?:Document\((?:id=(?:{_STRING}|None), )?(?:{_METADATA}, )?page_content=({_STRING})(?:, {_METADATA})?\)"
    r"(?:, (?:np\.float\d\d\()?(-?[\d.]+)\){1,2})?"
    r"|page_content='((?s:(?!page_content=').)*?)' metadata=\{[^\n]{0,2000}\})"
)
_FIRST = lazy_pattern(r"""\[\s*(?=\{\s*["']|\(?Document\()|^(?=\{["']|page_content=')""", re.MULTILINE)
_OPENER = lazy_pattern(
    r"""(?:```\w{0,10}\s*)?(?:\{\s*["']\w{1,30}["']:\s*(?=\[))?\[\s*|\{\s*(?=["'][^\n"'.]{0,300}\.[^\n"']{1,300}["']:)|"""
)
_BETWEEN = lazy_pattern(r"\s*,?\s*")
# A text with more lists than this is data of some other kind.
_LISTS_TRIED = 4


def records_at(text: str, start: int, end: int) -> list[Found]:
    """For a place where chunks were announced. They need not name their sources there."""
    opener = _OPENER.match(text, start)
    found = _records(text, opener.end() if opener else start, end)
    return found or (_strings(text, opener.end(), end) if opener and opener[0] else [])


def first_records(text: str, fences: CodeFences) -> list[Found]:
    if "{" not in text:
        return []
    for opening in islice(_FIRST.finditer(text), _LISTS_TRIED):
        # After these it is code that makes the list.
        is_code = (
            text[max(opening.start() - len("return "), 0) : opening.start()].rstrip().endswith(("=", "(", "return"))
        )
        if not is_code and not fences.hold(opening.start()) and (found := _records(text, opening.end(), len(text))):
            return found
    return []


def _records(text: str, start: int, end: int) -> list[Found]:
    """Empty unless every item of the list is a chunk."""
    found = []
    while text.startswith(("{", "Document(", "(Document(", "page_content="), start, end):
        each = _object(text, start, end) if text[start] == "{" else _document(text, start, end)
        if each is None:
            return []
        found.append(each)
        start = _next_item(text, each.end)
    return found


def _next_item(text: str, end: int) -> int:
    between = _BETWEEN.match(text, end)
    return between.end() if between else end


def _object(text: str, start: int, limit: int) -> Found | None:
    depth = 0
    for token in _TOKEN.finditer(text, start, limit):
        if token[0] in ("'", '"'):
            break
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return _of_fields(as_dict(_value(text[start : token.end()])), start, token.end())
    return None


def _of_fields(item: dict[str, Any], start: int, end: int) -> Found | None:
    fields: dict[str, Any] = {}
    for nest in _NESTS:
        fields |= as_dict(item.get(nest))
    fields |= item
    body = source_in(fields, _TEXT_KEYS)
    if body is None or "role" in item:
        return None
    return Found(start=start, end=end, body=body, source=source_in(fields), score=score_in(fields))


def _document(text: str, start: int, limit: int) -> Found | None:
    document = _DOCUMENT.match(text, start, limit)
    if document is None:
        return None
    body = _value(document[1]) if document[1] else document[3]
    source = source_in(printed_fields(document[0].replace(document[1] or body, "")))
    score = score_in({"score": document[2]})
    return Found(start=start, end=document.end(), body=body.strip(), source=source, score=score) if body else None


def _strings(text: str, start: int, end: int) -> list[Found]:
    """A list of texts, or texts by their sources."""
    found = []
    while entry := _ENTRY.match(text, start, end):
        source = _value(entry[1]) if entry[1] else None
        body = _value(entry[2])
        if not body or (entry[1] and not is_location(source)):
            return []
        found.append(Found(start=start, end=entry.end(), body=body.strip(), source=source))
        start = _next_item(text, entry.end())
    return found


def _value(written: str) -> Any:
    """None if it is neither JSON nor a literal of Python's."""
    try:
        return orjson.loads(written)
    except orjson.JSONDecodeError:
        pass
    import ast

    # Python warns of an escape that it does not know, and never prints one.
    if re.search(r"\\[^nrtxuU'\"]", written.replace("\\\\", "")):
        return None
    try:
        return ast.literal_eval(written)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
