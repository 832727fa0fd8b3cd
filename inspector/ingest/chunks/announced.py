"""Chunks that something announces: a context heading, a template's sentence, or a tag around them all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from inspector.ingest.chunks.found import CodeFences, Found, lines_with, paragraphs
from inspector.ingest.chunks.headers import Stretch, announced_chunks
from inspector.ingest.chunks.records import json_chunks
from inspector.ingest.chunks.tags import containers
from inspector.model.patterns import lazy_pattern

_LINES = re.MULTILINE | re.IGNORECASE
_THINGS = r"(?:context|documents?|docs|sources|passages|chunks|excerpts|snippets|search results|knowledge(?: base)?)"
_RETRIEVED = rf"(?:(?:retrieved|relevant|reference) (?:{_THINGS}|information)|search results|knowledge base)"
HEADING = rf"(?:#{{1,4}} |\*\*|[=-]{{3}} )?(?:({_RETRIEVED})|{_THINGS})(?: from (?:the )?{_THINGS})?"
"""Group 1 is set where the heading itself speaks of retrieval."""
_HEADING = lazy_pattern(rf"^{HEADING}(?::\**[ \t]*|(?:\*\*:?| [=-]{{3}})?[ \t\r]*$)", _LINES)
# The sentences of LangChain's and LlamaIndex's templates, and those that people model on them.
_CUE = lazy_pattern(
    rf"pieces of (?:retrieved )?context|context information (?:is )?below|with some more context below"
    rf"|numbered sources of information|here (?:are|is) (?:the |some )?{_RETRIEVED}|extracted parts of a long document"
    rf"|\b(?:answer|respond)[^\n.]{{0,60}}"
    rf"\b(?:on|using|from|with) (?:only )?(?:the|this|these) (?:\w+ ){{0,2}}{_THINGS}"
    rf"|\b(?:use|using|given) (?:only )?(?:the|this|these) (?:\w+ ){{0,2}}{_THINGS}[^\n.]{{0,60}}\b(?:answer|respon)",
    re.IGNORECASE,
)
# Words are far cheaper to look for than patterns. Every heading and cue holds one of the first.
_ANNOUNCING = "context doc source passage chunk excerpt snippet result knowledge information"
_IN_EVERY_CUE = ("answer", "respon", "pieces of", "below", "here are", "here is", "numbered", "extracted")
_LANGCHAIN_CUE = "pieces of"
_PARAGRAPH_END = lazy_pattern(r":[ \t\r]*\n|\n[ \t\r]*\n|\n(?=[-=]{3})")
_RULE = lazy_pattern(r'\s*^[ \t]*([-=]{3,80}|"""|```)\w{0,10}[ \t\r]*\n', re.MULTILINE)
_SPACE = lazy_pattern(r"\s*")
_LABELS = r"(?:(?:user|customer|human)(?:'s)? )?(?:question|query)|(?:helpful |final )?answer|instructions?|task|rules"
_NEXT_PART = lazy_pattern(
    rf"^[ \t]*(?:(?:#{{1,4}} |\*\*)?(?:{_LABELS}|user|human|(?:chat|conversation) history)(?: \([^\n)]{{1,30}}\)| \d+)?"
    rf"\**:|#{{1,4}} (?:{_LABELS})[ \t\r]*$|<(?:question|query|\w*memor\w+)>"
    r"|(?:Given|Based on|Using) the (?:above|context))",
    _LINES,
)
_ASKS = lazy_pattern(r"\?|question|query|answer", re.IGNORECASE)
_PLACEHOLDER = lazy_pattern(r"\{\{? ?\w{1,30} ?\}|\{%")
_PERSONAL = lazy_pattern(r"\b(?:I|[Mm]y|[Ww]e(?:'re|'ve| are| have| need| want)|You are)\b")

# A text that announces chunks more often than this is about something else.
_ANNOUNCEMENTS_TRIED = 8
# Under a plain "Context:", paragraphs must average this many characters to pass for retrieved ones.
_PASSAGE_LENGTH = 80
# A line shorter than this, without an end of sentence, is the title of the paragraph after it.
_TITLE_LENGTH = 60


class _Announcement(NamedTuple):
    stretch: Stretch
    certainty: Literal["sure", "likely", "headers-only"]
    """How far plain paragraphs there can be taken for chunks."""


def announced(text: str, fences: CodeFences) -> list[Found]:
    for stretch, certainty in islice(_announcements(text, fences), _ANNOUNCEMENTS_TRIED):
        found = json_chunks(text, stretch.start, stretch.end) if text.startswith(("[", "{"), stretch.start) else []
        found = found or announced_chunks(text, stretch)
        if found and (certainty == "sure" or all(each.source for each in found)):
            return found
        found = found or _plain_paragraphs(text, stretch)
        if _pass_for_chunks(found, certainty):
            return _by_titles(text, found) if found[0].body.startswith("# ") else found
    return []


def _announcements(text: str, fences: CodeFences) -> Iterator[_Announcement]:
    lines = [line for line in lines_with(text, _ANNOUNCING.split()) if not fences.hold(line[0])]
    cues = [cue for start, end in lines if (cue := _cue_in(text, start, end))]
    for element in containers(text, fences) if "</" in text else ():
        opening = element.opening
        stretch = Stretch(start=_after_space(text, opening.end()), end=element.inner_end, is_closed=True)
        if opening[1] or cues:
            yield _Announcement(stretch, "sure")
        else:
            yield _Announcement(stretch, "likely" if _ASKS.search(text, element.end) else "headers-only")
    for heading in filter(None, (_HEADING.match(text, start, end) for start, end in lines)):
        stretch = _stretch_from(text, heading.end())
        stands_alone = text.startswith(("\n", "\r"), heading.end())
        if cues or (heading[1] and ":" in heading[0] and "retrieved" in heading[0].lower()):
            yield _Announcement(stretch, "sure")
        elif stands_alone and (heading[1] or stretch.is_closed or ":" in heading[0]):
            yield _Announcement(stretch, "likely")
        else:
            yield _Announcement(stretch, "headers-only")
    for cue in cues:
        if end := _PARAGRAPH_END.search(text, cue.end()):
            leads_in = end[0].startswith(":") or _RULE.match(text, end.end()) or cue[0].startswith(_LANGCHAIN_CUE)
            yield _Announcement(_stretch_from(text, end.end()), "sure" if leads_in else "headers-only")


def _cue_in(text: str, start: int, end: int) -> re.Match[str] | None:
    line = text[start:end].lower()
    return _CUE.search(text, start, end) if any(word in line for word in _IN_EVERY_CUE) else None


def _stretch_from(text: str, start: int) -> Stretch:
    """Up to the twin of a rule that opens it, else to the next part of the template."""
    if rule := _RULE.match(text, start):
        start = rule.end()
        # A chunk may hold a short rule of its own, so the last twin is taken.
        closing = text.rfind(f"\n{rule[1]}", start)
        if closing >= 0:
            return Stretch(start=_after_space(text, start), end=closing, is_closed=True)
    start = _after_space(text, start)
    next_part = _NEXT_PART.search(text, start)
    return Stretch(start=start, end=next_part.start() if next_part else len(text), is_closed=next_part is not None)


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _plain_paragraphs(text: str, stretch: Stretch) -> list[Found]:
    found: list[Found] = []
    title_start = None
    for each in paragraphs(text, stretch.start, stretch.end):
        start = each.start if title_start is None else title_start
        if not each.body.strip("-=*_"):
            continue
        if len(each.body) < _TITLE_LENGTH and each.body[-1].isalnum():
            title_start = start
            continue
        found.append(Found(start=start, end=each.end, body=text[start : each.end]))
        title_start = None
    if found and not stretch.is_closed and found[-1].body.endswith("?"):
        found.pop()
    return found


def _by_titles(text: str, found: list[Found]) -> list[Found]:
    """Where the first chunk opens with a Markdown title, each title starts one."""
    firsts = [at for at, each in enumerate(found) if each.body.startswith("# ")]
    lasts = [at - 1 for at in [*firsts[1:], len(found)]]
    spans = [(found[first].start, found[last].end) for first, last in zip(firsts, lasts, strict=True)]
    return [Found(start=start, end=end, body=text[start:end]) for start, end in spans]


def _pass_for_chunks(found: list[Found], certainty: str) -> bool:
    """For text that names no source. A template that was never filled in has none, and nor has a person's own story."""
    if not found or certainty == "headers-only" or _PLACEHOLDER.match(found[0].body):
        return False
    if certainty == "sure":
        return True
    bodies = [each.body for each in found]
    if len(bodies) == 1 or sum(map(len, bodies)) < _PASSAGE_LENGTH * len(bodies):
        return False
    return not any(body.startswith(("- ", "* ", "#")) or "```" in body or _PERSONAL.search(body) for body in bodies)
