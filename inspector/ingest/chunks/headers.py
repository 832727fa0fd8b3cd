"""Telling one chunk's own words from the header above them, or from the source after them."""

from __future__ import annotations

import re
from typing import NamedTuple

from inspector.ingest.chunks.found import SOURCE_KEYS, Found, printed_fields, score_in, source_in
from inspector.ingest.chunks.wording import CHUNK, COLON, DOCUMENT, LOCATION, SOURCE
from inspector.model.patterns import lazy_pattern

_DECORATION = r"[ \t]{0,12}(?:[#=*_>•-]{1,12}[ \t]?){0,2}"
NUMBER = lazy_pattern(
    rf"(?P<lead>{_DECORATION}(?P<label>[\[(]?(?:{CHUNK})[ _]?[#\[]?|[\[(【])?)"
    r"(?P<number>\d{1,4})(?(label)(?:[\])】]|(?=[\s:：*]|\.\s))|[.)](?=\s))",
    re.IGNORECASE,
)
"""`[1]`, `Document 2`, `### 3.` and the like."""
FIELD = lazy_pattern(rf"{_DECORATION}[\[(]?(?P<key>[^\W\d]\w{{0,30}}(?: \w{{1,20}})?)(?:{COLON}(?!//)|=)[ \t]*")
_BULLET = lazy_pattern(_DECORATION)
_SOURCE_KEY = rf"{SOURCE}|{'|'.join(SOURCE_KEYS)}|file name|document|link"
SOURCE_KEY = lazy_pattern(_SOURCE_KEY, re.IGNORECASE)
OTHER_KEY = lazy_pattern(
    r"title|titel|id|score|relevance|similarity|page|section|heading|author|date|(?:last )?updated|category|metadata"
    r"|\w+[_ ](?:id|score|label|name|type|size|date|index|number|title)",
    re.IGNORECASE,
)
_CONTENT_KEY = r"(?:page_)?content|text|excerpt|snippet|passage|inhalt|内容"
_CONTENT_LABEL = lazy_pattern(rf"{_DECORATION}(?:{_CONTENT_KEY}){COLON}\s*|Source \d+:\s*\n", re.IGNORECASE)
_CONTENT_ON_LINE = lazy_pattern(rf"[,;|]? (?=(?:{_CONTENT_KEY}): )", re.IGNORECASE)
_SOURCE_FIELD = lazy_pattern(rf"\b({_SOURCE_KEY})(?:{COLON}|=)[ \t]*(?=([^\n]{{1,1000}}))", re.IGNORECASE)

_NOTES = r"(?: ?[(\[](?:score|relevance|similarity|page|p\.|chunk|section|lines?)\b[^\n()\[\]]{0,60}[)\]]){0,3}"
_NAME = lazy_pattern(
    rf"[ \t:*|-]{{0,5}}(?:\[[^\n\]]{{1,200}}\]\((?P<linked>{LOCATION})\)"
    rf"|[(\[](?P<field>[^\n()\[\]]{{0,100}}?\b(?:{_SOURCE_KEY})(?:{COLON}|=)[^\n()\[\]]{{1,500}})[)\]]"
    rf"|[(\[](?:from )?(?P<bracketed>{LOCATION})(?:[,| ][^\n()\[\]]{{0,60}})?[)\]]"
    rf"|(?:from:? )?[*`]{{0,2}}(?P<bare>{LOCATION})[*`]{{0,2}}(?=[:：\]]|[ \t\r]*$| [-–—=|(\[]|, p))"
    rf"{_NOTES}(?:[\]:：*]|[ \t][-–—=]{{1,12}}(?=\s|$)){{0,4}}",
    re.IGNORECASE | re.MULTILINE,
)
_AFTER_NUMBER = lazy_pattern(rf"[.:：*]{{0,3}}{_NOTES}[:*]{{0,3}}(?: [-=]{{1,12}}(?=\s))?[ \t]*", re.IGNORECASE)
SOURCE_AFTER = lazy_pattern(
    rf"(?:^{_DECORATION}(?:{SOURCE}|url){COLON}[^\n]{{1,500}}| [(\[](?:{SOURCE}){COLON}[^\n]{{1,500}}[)\]]"
    rf"| [(\[](?=[^\s()\[\]]{{0,300}}(?:{DOCUMENT})){LOCATION}[)\]])[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
_LOCATION = lazy_pattern(LOCATION, re.IGNORECASE)
_AFTER_SOURCE = lazy_pattern(r" [(|\[][^.]*(?:\.\d.*)?$|[,;] .*|\].*| \|.*")
_SCORE = lazy_pattern(r"\b(?:score|relevance|similarity)[*:= ]{1,5}(-?[\d.]{0,20}\d)", re.IGNORECASE)
_RULE_AT_END = lazy_pattern(r"\n[ \t]{0,12}[-=*_]{3,80}\Z")
_CLOSING_LINE = lazy_pattern(
    rf"\n\W{{1,24}}(?:end(?: of)?[ _]|(?<=/))(?:{CHUNK})(?:[ _]#?\d{{1,4}})?\W{{1,24}}\Z", re.IGNORECASE
)

# No header has more lines or characters than this.
HEADER_LINES = 16
_HEADER_LENGTH = 3000
# What follows a number or a name on its line is a title if it is shorter than this, and is no sentence.
_TITLE_LENGTH = 100


class Header(NamedTuple):
    end: int
    source: str | None = None
    key: str | None = None
    """Under which the source is given, if under any."""


def chunk_between(text: str, start: int, end: int) -> Found:
    whole = _RULE_AT_END.sub("", text[start:end].rstrip()).rstrip()
    header = header_of(whole)
    if header.source and not whole[header.end :].strip():
        header = Header(end=_after_mark(whole))  # Those were the chunk's words, with the source after them.
    label = _CONTENT_LABEL.match(body := whole[header.end :].strip())
    body = body[label.end() :] if label else body
    if closing := _CLOSING_LINE.search(body, max(body.rfind("\n"), 0)):
        body = body[: closing.start()].rstrip()
    source = header.source
    around = whole[: header.end]
    if source is None and (after := _source_at_end(body)):
        around += after[0]
        source = _source_field(after[0])[1] or after[0].strip(" \t\r()[]")
        body = body[: after.start()].rstrip()
    score = _SCORE.search(around)
    return Found(
        start=start,
        end=start + len(whole),
        body=body,
        source=source,
        score=score_in({"score": score[1]}) if score else None,
    )


def header_of(text: str, start: int = 0) -> Header:
    """For the chunk that starts here. Its end counts from there."""
    text = text[start : start + _HEADER_LENGTH]
    done = _after_mark(text)
    line_end = _line_end(text, done)
    if name := _NAME.match(text, done, line_end):
        key, source = _source_field(name["field"]) if name["field"] else (None, name[name.lastgroup or 0])
        rest = text[name.end() : line_end]
        is_title = _is_title(rest) and (name["bare"] or rest.startswith(" |")) and line_end < len(text)
        if not rest.strip() or (is_title and ":" not in name[0][-1:]):
            return Header(_after_fields(text, line_end + 1, has_source=True), source, key)
        return Header(name.end(), source, key)
    first_field = done
    if not FIELD.match(text, done) and done and _is_title(text[done:line_end]):
        first_field = line_end + 1
    end = _after_fields(text, first_field, has_source=False)
    key, source = _source_field(text[first_field:end])
    if source or _CONTENT_LABEL.match(text, end):
        return Header(end, source, key)
    return Header(done if NUMBER.match(text) or text.startswith(("- ", "* ", "• ")) else 0)


def _after_mark(text: str) -> int:
    """Past a number or a bullet."""
    number = NUMBER.match(text)
    mark = _AFTER_NUMBER.match(text, number.end()) if number else _BULLET.match(text)
    return mark.end() if mark else 0


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _is_title(line: str) -> bool:
    return len(line) < _TITLE_LENGTH and not line.rstrip().endswith((".", "。", "!"))


def _after_fields(text: str, start: int, *, has_source: bool) -> int:
    """A chunk's own words may be fields too, so one of an unknown name counts only if more of the header follows."""
    sure = min(start, len(text))
    are_lower_case = True
    for _ in range(HEADER_LINES):
        field = FIELD.match(text, start)
        if _CONTENT_LABEL.match(text, start):
            return start
        if field is None:
            # LlamaIndex lists all of its metadata, and then leaves a line empty.
            is_metadata = are_lower_case and has_source and text.startswith(("\n", "\r\n"), start)
            return start if is_metadata else sure
        end = _line_end(text, start)
        if label := _CONTENT_ON_LINE.search(text, start, end):
            return label.end()
        names_source = _SOURCE_FIELD.search(text, start, end) is not None
        are_lower_case = are_lower_case and field["key"].islower()
        if (names_source and not has_source) or (start == sure and (names_source or OTHER_KEY.fullmatch(field["key"]))):
            sure = min(end + 1, len(text))
        has_source = has_source or names_source
        start = end + 1
    return sure


def _source_field(header: str) -> tuple[str | None, str | None]:
    """The key and the value. A location outranks a name."""
    if "{'" in header and (source := source_in(printed_fields(header))):
        field = FIELD.match(header)
        return field["key"] if field else None, source
    fields = [
        (key, _AFTER_SOURCE.sub("", value).strip("*`'\"\r\t =-:")) for key, value in _SOURCE_FIELD.findall(header)
    ]
    fields = [(key, value if "(" in value else value.removesuffix(")")) for key, value in fields if value]
    return max(fields, key=lambda field: (is_location(field[1]), "/" in field[1]), default=(None, None))


def _source_at_end(body: str) -> re.Match[str] | None:
    return SOURCE_AFTER.search(body, max(body.rfind("\n") + 1, len(body) - _HEADER_LENGTH))


def is_location(source: str | None) -> bool:
    return source is not None and _LOCATION.match(source) is not None
