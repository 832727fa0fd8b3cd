"""Chunks that each start with a header: `Source: a.md`, `file_path: a.md`, `[1] a.md`, `Document 2:`, `### a.md`."""

from __future__ import annotations

import re

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.chunks.found import LOCATION, SOURCE_KEYS, Found, paragraphs, score_in, source_in
from inspector.ingest.chunks.records import printed_fields
from inspector.model.patterns import lazy_pattern

_LINES = re.MULTILINE | re.IGNORECASE
_OTHER_KEYS = r"page_label|page|title|id|score|url|section|author|date|\w{1,20}_\w{1,20}"
_OTHER_LINES = rf"(?:[ \t]*(?:{_OTHER_KEYS}): [^\n]{{0,300}}\n){{0,10}}"
_NUMBER = (
    r"(?:\[(?:[a-z]{3,8} ?)?\d{1,3}\]|(?:document|doc|source|passage|chunk|excerpt|result|context) ?[#\[]?\d{1,3}\]?)"
)
_DECORATION = r"[ \t#*=(\[-]{0,12}"
_SOURCE = rf"{_DECORATION}(?:source|file_path|file_name|filename|file|url|path|document)\**: ?"

_SOURCE_LINES = lazy_pattern(
    rf"^(?:{_DECORATION}{_NUMBER}:?\s)?{_OTHER_LINES}{_SOURCE}(?:[^\n\]]{{1,300}}\] |[^\n]{{1,1000}}\n{_OTHER_LINES})",
    _LINES,
)
_NAME_AND_REST = rf"(?:[ \t:(\[|-]{{0,4}}(?:(?:source|from):? )?{LOCATION}(?:[^\n]{{0,40}}(?=\n)|[)\]:]*))?"
_LABELLED = lazy_pattern(rf"^{_DECORATION}{_NUMBER}(?=[\s:(*]){_NAME_AND_REST}[:*= -]*", _LINES)
_NUMBERED = lazy_pattern(rf"^\d{{1,3}}[.)](?= ){_NAME_AND_REST}", _LINES)
_FILE_NAMES = lazy_pattern(rf"^[#*=\[-]{{1,6}} ?[\[(]?{LOCATION}(?:[ *=\]:-]*$|[\])]?: |[\])] )", _LINES)
_SOURCE_AFTER = lazy_pattern(r"^Content: ((?s:(?!\nContent: ).)+?)\nSource: ([^\n]{1,500})", re.MULTILINE)

_LOCATION = lazy_pattern(LOCATION)
_FIELD = lazy_pattern(r"\b(\w{1,30})\**: ?([^\n]{1,1000})")
_AFTER_SOURCE = lazy_pattern(r" [(|].*|, .*")
_SCORE = lazy_pattern(r"\b(?:score|relevance)[:= ]+([\d.]+\d)", re.IGNORECASE)
_CONTENT_LABEL = lazy_pattern(r"\A(?:Content|Text): ?", re.IGNORECASE)
_RULE_AT_END = lazy_pattern(r"\n[-=*_]{3,80}\Z")


class Stretch(Struct, frozen=True, kw_only=True):
    """Where in a text the chunks are looked for."""

    start: int
    end: int
    is_closed: bool
    """Something marks its end. If not, other text may follow the last chunk."""


def announced_chunks(text: str, stretch: Stretch) -> list[Found]:
    """For a stretch that is known to hold chunks. Its first words show their style."""
    if text.startswith("Content: ", stretch.start):
        return _with_source_after(text, stretch)
    # Under a label on the same line, the first header does not start a line.
    inner = text[stretch.start : stretch.end]
    for style in (_SOURCE_LINES, _LABELLED, _FILE_NAMES, _NUMBERED):
        if style.match(inner):
            found = _under(list(style.finditer(inner)), inner, is_closed=stretch.is_closed)
            return [replace(each, start=each.start + stretch.start, end=each.end + stretch.start) for each in found]
    return []


def unannounced_chunks(text: str, *, is_closed: bool) -> list[Found]:
    """Whatever stands under headers of one style that each name a source. The caller judges if they are chunks."""
    for style in (_SOURCE_LINES, _LABELLED):
        headers = list(style.finditer(text))
        if headers and all(_LOCATION.search(header[0]) for header in headers):
            return _under(headers, text, is_closed=is_closed)
    return []


def _under(headers: list[re.Match[str]], text: str, *, is_closed: bool) -> list[Found]:
    ends = [header.start() for header in headers[1:]]
    earlier = [_body(text[header.end() : end]) for header, end in zip(headers, ends, strict=False)]
    ends.append(len(text) if is_closed else _end_of_last(text, headers[-1].end(), earlier))
    found = []
    for header, end in zip(headers, ends, strict=True):
        score = _SCORE.search(header[0])
        found.append(
            Found(
                start=header.start(),
                end=header.end() + len(text[header.end() : end].rstrip()),
                body=_body(text[header.end() : end]),
                source=_source_of(header[0]),
                score=score_in({"score": score[1]}) if score else None,
            )
        )
    return found if all(each.body for each in found) else []


def _body(under_header: str) -> str:
    return _CONTENT_LABEL.sub("", _RULE_AT_END.sub("", under_header.strip())).strip()


def _end_of_last(text: str, start: int, earlier: list[str]) -> int:
    """Nothing marks the last chunk's end. It is given no more paragraphs than an earlier one has, and no question."""
    most = max((len(paragraphs(body, 0, len(body))) for body in earlier), default=1)
    own = paragraphs(text, start, len(text))[:most]
    if len(own) > 1 and own[-1].body.endswith("?"):
        own.pop()
    return own[-1].end if own else start


def _with_source_after(text: str, stretch: Stretch) -> list[Found]:
    return [
        Found(start=stretch.start + each.start(), end=stretch.start + each.end(), body=each[1], source=each[2].strip())
        for each in _SOURCE_AFTER.finditer(text[stretch.start : stretch.end])
    ]


def _source_of(header: str) -> str | None:
    if "{'" in header:
        return source_in(printed_fields(header))
    fields = {name.lower(): value for name, value in _FIELD.findall(header)}
    if written := source_in(fields, (*SOURCE_KEYS, "document")):
        return _AFTER_SOURCE.sub("", written).rstrip("])*: =-").lstrip("* ") or None
    location = _LOCATION.search(header)
    return location[0] if location else None
