"""Chunks that something announces: a context heading, a template's sentence, or a tag around them all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from inspector.ingest.chunks.endings import question_in
from inspector.ingest.chunks.found import CodeFences, Found, lines_with
from inspector.ingest.chunks.headers import header_of
from inspector.ingest.chunks.likeness import Certainty, pass_for_chunks
from inspector.ingest.chunks.lists import Listing, Stretch, listing_in
from inspector.ingest.chunks.records import records_at
from inspector.ingest.chunks.tags import containers
from inspector.ingest.chunks.wording import ANNOUNCING, ANSWER, COLON, CONTEXT, DOCUMENTS, INDENT, RETRIEVED
from inspector.model.patterns import lazy_pattern

_THINGS = rf"(?:{CONTEXT}|{DOCUMENTS})"
HEADING = (
    rf"(?:#{{1,4}} |\*\*|[=-]{{3,20}} ?|\[\[ ## |\[)?(?:(?:begin|start)(?: of)?[ _])?"
    rf"(?:(?P<retrieved>{RETRIEVED})|(?:new |additional )?(?P<context>{CONTEXT})(?: information| block)?|{DOCUMENTS})"
    rf"(?: from (?:the |our )?{_THINGS})?(?: \([^\n()]{{1,40}}\))?"
)
CLOSING = rf"(?:[=#-]{{2,20}} ?|\[)?(?:end(?: of)?[ _]|/)(?:{RETRIEVED}|{_THINGS})(?: block)?(?: ?[=#-]{{2,20}}|\])?"
_HEADING = lazy_pattern(
    rf"{INDENT}{HEADING}(?:(?P<colon>{COLON})[ \t]*|(?:\*\*| ?[=#-]{{3,20}}| ## \]\]|\])?[ \t\r]*$)", re.IGNORECASE
)
_CLOSING = lazy_pattern(rf"^[ \t]{{0,12}}{CLOSING}[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
# The sentences of LangChain's and LlamaIndex's templates, and those that people model on them.
_THESE = rf"(?:only )?(?:the|this|these) (?:\w+ ){{0,2}}(?:{_THINGS}|information)"
_CUE = lazy_pattern(
    r"(?P<langchain>pieces of (?:retrieved )?context|portion of a long document)|extracted parts of a long document"
    r"|context information (?:from multiple sources )?(?:is )?below|with some more context below"
    r"|numbered sources of information|using the context below, refine|answer using the new context"
    rf"|here (?:are|is) (?:the |some )?(?:most )?(?:{RETRIEVED}|\w+ from (?:the|our) knowledge base)"
    rf"|\b(?:answer|respond)[^\n.]{{0,60}}\b(?:on|using|from|with) {_THESE}"
    rf"|\b(?:use|using|given|based on) {_THESE}[^\n.]{{0,60}}\b(?:answer|respon)",
    re.IGNORECASE,
)
_IN_EVERY_CUE = ("answer", "respon", "pieces of", "below", "here are", "here is", "numbered", "long document")
_PARAGRAPH_END = lazy_pattern(r":[ \t\r]*\n|\n[ \t\r]*\n|\n(?=[-=_]{3})|(?<=verbatim\.)\r?\n")
_RULE = lazy_pattern(r'\s{0,200}^[ \t]*([-=_]{3,80}|"""|```)\w{0,10}[ \t\r]*\n', re.MULTILINE)
_LAST_EXAMPLE = lazy_pattern(r"\n(?:Begin(?: refining)?!|QUESTION: [^\n]*(?=\n={9}))\s*(?:Context:)?")
_ANOTHER_SUBJECT = lazy_pattern(r"(?i)[.\n]|\b(?:rules|guidelines|steps|format|follow(?:s|ing)?)\b")
_SPACE = lazy_pattern(r"\s*")
_ASKS = lazy_pattern(r"[?？]|question|query|answer", re.IGNORECASE)
_AWAITS_ANSWER = lazy_pattern(rf"\n\W{{0,12}}(?:{ANSWER}){COLON}\s*\Z", re.IGNORECASE)

# A text that announces chunks more often than this is about something else.
_ANNOUNCEMENTS_TRIED = 8
# The paragraph that a cue stands in ends within this many characters.
_CUE_PARAGRAPH = 600
# No heading has more words than this.
_LABEL_WORDS = 6
# The label that a template leaves open for the answer is within this many characters of its end.
_ENDING = 60


class _Announcement(NamedTuple):
    stretch: Stretch
    certainty: Certainty


def announced(text: str, fences: CodeFences) -> list[Found]:
    for stretch, certainty in islice(_announcements(text, fences), _ANNOUNCEMENTS_TRIED):
        records = records_at(text, stretch.start, stretch.end)
        listing = Listing(records, "named") if records else listing_in(text, stretch)
        if pass_for_chunks(listing, certainty):
            return listing.chunks
    return []


def _announcements(text: str, fences: CodeFences) -> Iterator[_Announcement]:
    lines = [line for line in lines_with(text, ANNOUNCING.split()) if not fences.hold(line[0])]
    cues = [cue for start, end in lines if (cue := _cue_in(text, start, end))]
    # Some of LangChain's templates work through examples in the same form first.
    if cues and (examples := list(_LAST_EXAMPLE.finditer(text))):
        yield _Announcement(_stretch_from(text, examples[-1].end()), "sure")
    for element in containers(text, fences) if "</" in text else ():
        opening = element.opening
        stretch = Stretch(start=_after_space(text, opening.end()), end=element.inner_end, is_closed=True)
        if opening[1] or cues:
            yield _Announcement(stretch, "sure")
        else:
            yield _Announcement(stretch, "asked" if _ASKS.search(text, element.end) else "likely")
    labels = [(start, end) for start, end in lines if _may_be_label(text[start:end])]
    for heading in filter(None, (_HEADING.match(text, start, end) for start, end in labels)):
        stretch = _stretch_from(text, heading.end())
        yield _Announcement(stretch, _certainty_of(heading, stretch, has_cue=bool(cues)))
    for cue in cues:
        if end := _PARAGRAPH_END.search(text, cue.end(), cue.end() + _CUE_PARAGRAPH):
            yield _Announcement(_stretch_from(text, end.end()), _certainty_after(cue, end))


def _may_be_label(line: str) -> bool:
    label = line.replace("：", ":").partition(":")[0].partition("(")[0]
    return len(label.split(maxsplit=_LABEL_WORDS)) <= _LABEL_WORDS


def _certainty_after(cue: re.Match[str], paragraph_end: re.Match[str]) -> Certainty:
    """Instructions speak of the context too, and then go on to other things."""
    text = cue.string
    if cue["langchain"] or _RULE.match(text, paragraph_end.end()):
        return "sure"
    if paragraph_end[0].startswith(":"):
        rest = text[cue.end() : paragraph_end.start()]
        return "possible" if _ANOTHER_SUBJECT.search(rest) else "sure"
    return "possible" if question_in(text, paragraph_end.end(), len(text)) is None else "asked"


def _certainty_of(heading: re.Match[str], stretch: Stretch, *, has_cue: bool) -> Certainty:
    text = heading.string
    if has_cue and (heading["colon"] or heading["context"] or heading["retrieved"]):
        return "sure"
    is_asked = question_in(text, 0, len(text)) is not None
    if "retrieved" in heading[0].lower() and (heading["colon"] or is_asked):
        return "sure"
    if is_asked:
        return "sure" if _AWAITS_ANSWER.search(text[-_ENDING:]) else "asked"
    stands_alone = text.startswith(("\n", "\r"), heading.end())
    return _certainty_of_lone_heading(heading, stretch) if stands_alone else "possible"


def _certainty_of_lone_heading(heading: re.Match[str], stretch: Stretch) -> Certainty:
    text = heading.string
    if stretch.is_closed and heading["context"]:
        return "asked" if _ASKS.search(text, stretch.end) else "likely"
    if _lists_sources_for_a_question(heading, stretch):
        return "likely"
    # In a plan or a report, other sections follow the one that is called "Context".
    is_last_section = text.find("\n##", heading.end()) < 0
    if heading["retrieved"] or (heading["context"] and (heading["colon"] or is_last_section)):
        return "likely"
    return "possible"


def _lists_sources_for_a_question(heading: re.Match[str], stretch: Stretch) -> bool:
    """The question, then "Sources:", then each passage after its file's name. People list links there too."""
    text = heading.string
    if not heading[0].lower().startswith("sources") or not text[: heading.start()].rstrip().endswith(("?", "？")):
        return False
    source = header_of(text, stretch.start).source
    return source is not None and "://" not in source


def _cue_in(text: str, start: int, end: int) -> re.Match[str] | None:
    line = text[start:end].lower()
    return _CUE.search(text, start, end) if any(word in line for word in _IN_EVERY_CUE) else None


def _stretch_from(text: str, start: int) -> Stretch:
    """Up to the twin of a rule that opens it, or to a line that closes it."""
    if rule := _RULE.match(text, start):
        start = rule.end()
        # A chunk may hold a rule of its own, so the last twin is taken. LlamaIndex rules off an earlier answer too.
        twins = list(re.finditer(rf"\n[ \t]*{rule[1]}(?=[ \t\r]*$)(\s*Existing Answer)?", text[start:], re.MULTILINE))
        if twins:
            twin = next((each for each in twins if each[1]), twins[-1])
            return Stretch(start=_after_space(text, start), end=start + twin.start(), is_closed=True)
    start = _after_space(text, start)
    closing = _CLOSING.search(text, start)
    return Stretch(start=start, end=closing.start() if closing else len(text), is_closed=closing is not None)


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start
