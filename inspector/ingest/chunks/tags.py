"""Chunks and memory in tags: `<document source="a.md">…</document>`, `<memory>…</memory>`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct

from inspector.ingest.chunks.found import SOURCE_KEYS, CodeFences, Found, score_in, source_in
from inspector.ingest.chunks.headers import chunk_between, is_location
from inspector.ingest.chunks.likeness import is_document, is_placeholder
from inspector.model.patterns import lazy_pattern

_CHUNK_TAGS = r"document|doc|search[_-]result|chunk|passage|retrieved[_-](?:document|doc|chunk|passage)"
# These are common in other markup too, so they count only if they say where their text is from.
_VAGUE_TAGS = r"source|result|snippet|excerpt|article|reference|item|context|file"
_SOURCE_TAGS = "|".join(SOURCE_KEYS)
_NAMES_ITS_SOURCE = rf"[^<>]{{0,500}}(?:\s(?:{_SOURCE_TAGS}|name|id)=|>\s*<(?:{_SOURCE_TAGS}|title|id)>[^<])"
_CHUNK = lazy_pattern(
    rf"<(?:({_CHUNK_TAGS})(?:[_-]?\d+)?|(?:{_VAGUE_TAGS})(?={_NAMES_ITS_SOURCE}))(\s[^<>]{{0,1000}})?>", re.IGNORECASE
)
_MEMORY = lazy_pattern(
    r"(?:^[ \t]{0,12}|(?<=[.:>] )|(?<=>))<(?:\w{1,20}[_-]){0,2}(?:memor(?:y|ies)|user_profile)(?:\s[^<>]{0,500})?>",
    re.MULTILINE,
)
_CONTAINER = lazy_pattern(
    r"<(?:(retrieved[\w-]{0,20}|documents|search[_-]results|passages|chunks|knowledge(?:_base)?)|context|sources|docs)"
    r"(?:\s[^<>]{0,500})?>",
    re.IGNORECASE,
)
_TAG_NAME = lazy_pattern(r"<([\w-]+)")
_ATTRIBUTE = lazy_pattern(r"""\b(\w{1,30})=(?:"([^"]*)"|'([^']*)')""")
_FIELD = lazy_pattern(rf"<({_SOURCE_TAGS}|title|name|id|score|date|page|metadata)>([^<]{{0,1000}})</\1>\s*")
_CONTENT = lazy_pattern(r"<(document_contents?|page_content|contents?|text|body|snippet)>")


class Element(Struct, frozen=True, kw_only=True):
    opening: re.Match[str]
    inner_end: int
    end: int


def tagged_chunks(text: str, fences: CodeFences) -> list[Found]:
    elements = _elements(_CHUNK, text, fences) if "</" in text else ()
    return [chunk for element in elements if (chunk := _chunk_in(text, element))]


def _chunk_in(text: str, element: Element) -> Found | None:
    opening = element.opening
    fields = {name.lower(): double or single for name, double, single in _ATTRIBUTE.findall(opening[2] or "")}
    inner_fields, body = _fields_and_body(text[opening.end() : element.inner_end].strip())
    fields |= inner_fields
    source = source_in(fields)
    score = score_in(fields)
    if not is_location(source) and (headed := chunk_between(body, 0, len(body))).source and headed.body:
        source, score, body = headed.source, headed.score if score is None else score, headed.body
    if opening[1] is None:
        is_chunk = "source" in fields or is_document(source)
    else:
        is_chunk = is_location(source) or not body.startswith("<")
    if not is_chunk or not body or is_placeholder(body):
        return None
    return Found(start=opening.start(), end=element.end, body=body, source=source, score=score)


def _fields_and_body(inner: str) -> tuple[dict[str, str], str]:
    """The chunk's words are in a tag of their own, or follow the tags that describe it."""
    fields = {}
    start = 0
    while field := _FIELD.match(inner, start):
        fields[field[1]] = field[2]
        start = field.end()
    body = inner[start:]
    if content := _CONTENT.search(body):
        words, closed, after = body[content.end() :].rpartition(f"</{content[1]}>")
        if closed and body.startswith("<"):
            fields |= dict(_FIELD.findall(body[: content.start()] + after))
            body = words.strip()
    return fields, body.removeprefix("<![CDATA[").removesuffix("]]>").strip()


def tagged_memory(text: str, fences: CodeFences) -> list[Found]:
    if "</" not in text or not ("memor" in text or "user_profile" in text):
        return []
    return [
        Found(start=each.opening.start(), end=each.end, body=text[each.opening.end() : each.inner_end], lane="memory")
        for each in _elements(_MEMORY, text, fences)
    ]


def containers(text: str, fences: CodeFences) -> Iterator[Element]:
    """Tags around all of the chunks. Group 1 of the opening is set if its name leaves no doubt."""
    return _elements(_CONTAINER, text, fences)


def _elements(pattern: re.Pattern[str], text: str, fences: CodeFences) -> Iterator[Element]:
    """Those that are closed, and are not quoted as code."""
    closings: dict[str, int] = {}
    done = 0
    for opening in pattern.finditer(text):
        start = opening.start()
        if start < done or fences.hold(start) or text.endswith("`", 0, start):
            continue
        name = _TAG_NAME.findall(opening[0])[0]
        closing_tag = f"</{name}>"
        # Each search goes on from the last, so that many open tags do not each read the rest of the text.
        if 0 <= closings.get(name, 0) < opening.end():
            closings[name] = text.find(closing_tag, opening.end())
        closing = closings[name]
        # Instructions may name a tag ahead of its use: "the text in <context> tags".
        if closing < 0 or text.find(f"<{name}>", opening.end(), closing) >= 0:
            continue
        done = closing + len(closing_tag)
        yield Element(opening=opening, inner_end=closing, end=done)
