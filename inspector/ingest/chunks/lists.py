"""Cutting a stretch of text into chunks. The first one shows how each of them starts."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from inspector.ingest.chunks.endings import end_of_last, is_afterword, next_part, question_in
from inspector.ingest.chunks.found import Found, paragraphs
from inspector.ingest.chunks.headers import (
    FIELD,
    HEADER_LINES,
    NUMBER,
    OTHER_KEY,
    SOURCE_AFTER,
    SOURCE_KEY,
    Header,
    chunk_between,
    header_of,
    is_location,
)
from inspector.model.patterns import lazy_pattern

Style = Literal["labelled", "named", "listed", "plain"]
"""How chunks are marked, the surest first.

labelled: `Source: a.md`, `[1]` or `Document 1`. named: a file's name above the text, or in brackets ahead of it.
listed: by a bullet or a bare number, as people list anything. plain: only by a gap or a rule.
"""

_LEAD = lazy_pattern(r"(?i)[^\w\n/.~]{0,16}(?:from:? )?")
_RULE = lazy_pattern(r"\n[ \t]{0,12}(?:-{3,80}|={3,80}|\*{3,80})[ \t\r]*\n\s*")
_BULLET = lazy_pattern(r"^[-*•] ", re.MULTILINE)
_TITLE = lazy_pattern(r"^# ", re.MULTILINE)
_GAP = lazy_pattern(r"(?:\s*[-=]{3,80}(?=\s))?\s*")
# A line shorter than this, without an end of sentence, is the title of the paragraph after it.
_TITLE_LENGTH = 60
# Lines that are all whole sentences of this length were joined by a program.
_LINE_LENGTH = 80


class Stretch(NamedTuple):
    """Where in a text the chunks are looked for."""

    start: int
    end: int
    is_closed: bool
    """A tag or a rule marks its end. If not, other text may follow the last chunk."""


class Listing(NamedTuple):
    chunks: list[Found]
    style: Style


def listing_in(text: str, stretch: Stretch) -> Listing:
    # Under a label on the same line, the first chunk does not start a line.
    inner = text[stretch.start : stretch.end]
    header = header_of(inner)
    if starts := _numbered(inner, header) or _under_fields(inner, header) or _under_names(inner, header):
        chunks = _from_starts(inner, starts, is_closed=stretch.is_closed)
        style = _style_of(inner, header)
    else:
        chunks, style = _without_headers(inner, is_closed=stretch.is_closed)
    if not all(each.body for each in chunks):
        return Listing([], style)
    return Listing([each.moved(stretch.start) for each in chunks], style)


def _style_of(text: str, header: Header) -> Style:
    number = NUMBER.match(text)
    if (number and number["label"]) or (header.key and header.key.lower() not in ("file", "path", "document")):
        return "labelled"
    stands_apart = text[header.end - 1 : header.end] == "\n" or text.startswith("[")
    return "named" if header.source and stands_apart and not number else "listed"


def _numbered(text: str, header: Header) -> list[int]:
    first = NUMBER.match(text)
    if first is None:
        return []
    starts = [0]
    expected = int(first["number"]) + 1
    inner = None
    for line in re.finditer(rf"\n[ \t]{{0,12}}(?={re.escape(first['lead'])}\d)", text):
        number = NUMBER.match(text, line.end())
        if number is None or (header.source and not header_of(text, line.end()).source):
            continue
        value = int(number["number"])
        follows_gap = text[line.start() - 1] == "\n"
        # A chunk may hold a numbered list of its own, and `inner` is that list's next number.
        if first["label"] or (value == expected and (value != inner or follows_gap)):
            starts.append(line.end())
            expected += 1
            inner = None
        else:
            inner = value + 1
    return starts


def _under_fields(text: str, header: Header) -> list[int]:
    if header.key is None:
        return []
    own_keys = {field["key"] for line in text[: header.end].split("\n") if (field := FIELD.match(line))}
    starts = [0]
    done = header.end
    for line in re.finditer(rf"^[^\n]{{0,200}}?\b{re.escape(header.key)}\W{{0,3}}[:：=]", text, re.MULTILINE):
        if line.start() < done:
            continue
        start = start_of_header(text, line.start(), floor=done, own_keys=own_keys, has_title=text.startswith("#"))
        other = header_of(text, start)
        # A chunk may name a source of its own.
        if other.source and (is_location(other.source) or not is_location(header.source) or text[start - 2] == "\n"):
            starts.append(start)
            done = start + other.end
    return starts


def start_of_header(text: str, line: int, *, floor: int, own_keys: set[str], has_title: bool = False) -> int:
    """Other fields may stand above the line that names the source."""
    field = FIELD.match(text, line)
    is_metadata = field is not None and field["key"].islower()
    for _ in range(HEADER_LINES):
        if line <= floor:
            break
        above = max(text.rfind("\n", floor, line - 1) + 1, floor)
        field = FIELD.match(text, above)
        if field is None:
            return above if has_title and text.startswith("#", above) else line
        key = field["key"]
        is_known = key in own_keys or OTHER_KEY.fullmatch(key) or SOURCE_KEY.fullmatch(key)
        if not is_known and not (is_metadata and key.islower() and not text.startswith(" ", above)):
            break
        line = above
    return line


def _under_names(text: str, header: Header) -> list[int]:
    lead = _LEAD.match(text)
    if header.source is None or lead is None:
        return []
    lines = re.finditer(rf"\n[ \t]{{0,12}}(?={re.escape(lead[0])}[^\n]{{0,300}}?\w\.[A-Za-z])", text)
    return [0, *(line.end() for line in lines if header_of(text, line.end()).source)]


def _from_starts(text: str, starts: list[int], *, is_closed: bool) -> list[Found]:
    if is_closed:
        return [chunk_between(text, start, end) for start, end in pairwise([*starts, len(text)])]
    # A whole conversation may be one text, with a question after each set of chunks.
    chunks = [chunk_between(text, start, question_in(text, start, end) or end) for start, end in pairwise(starts)]
    words = starts[-1] + header_of(text, starts[-1]).end
    end = next_part(text, words, len(text)) or end_of_last(text, words, len(text), chunks)
    return [*chunks, chunk_between(text, starts[-1], end)]


def _without_headers(text: str, *, is_closed: bool) -> Listing:
    end = len(text) if is_closed else next_part(text, 0, len(text))
    if end is None:
        own = paragraphs(text, 0, len(text))
        while own and is_afterword(own[-1].body):
            own.pop()
        end = own[-1].end if own else 0
    text = text[:end].rstrip()
    if chunks := _ahead_of_sources(text):
        return Listing(chunks, "labelled" if text.startswith("Content: ") else "named")
    if _BULLET.match(text):
        starts = [bullet.start() for bullet in _BULLET.finditer(text)]
        return Listing(_from_starts(text, starts, is_closed=is_closed), "listed")
    spans = _between_rules(text) or _under_titles(text) or _titled_paragraphs(text)
    if len(spans) == 1:
        spans = _long_lines(text) or spans
    return Listing([Found(start=start, end=end, body=text[start:end].strip()) for start, end in spans], "plain")


def _ahead_of_sources(text: str) -> list[Found]:
    ends = [source.end() for source in SOURCE_AFTER.finditer(text)]
    if not ends or ends[-1] < len(text):
        return []
    starts = [gap.end() for end in ends[:-1] if (gap := _GAP.match(text, end))]
    chunks = [chunk_between(text, start, end) for start, end in zip([0, *starts], ends, strict=True)]
    # One source after many paragraphs is the last one's own remark.
    is_whole = len(chunks) > 1 or text.startswith("Content: ") or len(paragraphs(text, 0, len(text))) == 1
    return chunks if is_whole and all(each.body for each in chunks) else []


def _between_rules(text: str) -> list[tuple[int, int]]:
    rules = [rule.span() for rule in _RULE.finditer(text)]
    # Front matter and underlined titles have rules too.
    if not rules or text.startswith("---") or rules[0][0] == text.find("\n") < _TITLE_LENGTH:
        return []
    starts = [0, *(end for _, end in rules)]
    ends = [*(start for start, _ in rules), len(text)]
    return [(start, start + len(text[start:end].rstrip())) for start, end in zip(starts, ends, strict=True)]


def _under_titles(text: str) -> list[tuple[int, int]]:
    """Where the first chunk opens with a Markdown title, each title starts one."""
    starts = [title.start() for title in _TITLE.finditer(text)] if text.startswith("# ") else []
    if len(starts) <= 1:
        return []
    return [(start, start + len(text[start:end].rstrip())) for start, end in pairwise([*starts, len(text)])]


def _titled_paragraphs(text: str) -> list[tuple[int, int]]:
    spans = []
    title_start = None
    for each in paragraphs(text, 0, len(text)):
        start = each.start if title_start is None else title_start
        if not each.body.strip("-=*_"):
            continue
        if len(each.body) < _TITLE_LENGTH and each.body[-1].isalnum():
            title_start = start
            continue
        spans.append((start, each.end))
        title_start = None
    return spans


def _long_lines(text: str) -> list[tuple[int, int]]:
    lines = list(re.finditer(r"[^\r\n]+", text))
    are_passages = all(len(line[0]) >= _LINE_LENGTH and line[0].endswith((".", "。")) for line in lines)
    return [line.span() for line in lines] if are_passages else []
