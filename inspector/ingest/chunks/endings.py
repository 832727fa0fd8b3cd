"""Where chunks stop and the template goes on, when no tag or rule says so."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.ingest.chunks.found import Found, paragraphs
from inspector.ingest.chunks.wording import ANSWER, COLON, INDENT, QUESTION
from inspector.model.patterns import lazy_pattern

_LINES = re.MULTILINE | re.IGNORECASE
_START = rf"^{INDENT}(?:#{{1,4}} |\*\*)?"
_WHO = r"(?:(?:the )?(?:user|customer|human|current|original|new)(?:'s)? )?"
_QUESTION = lazy_pattern(
    rf"{_START}(?:{_WHO}(?:{QUESTION}|asks)|q)(?: \([^\n)]{{1,30}}\)| \d{{1,4}})?{COLON}"
    rf"|^#{{1,4}} {_WHO}(?:{QUESTION})[ \t\r]*$|^[ \t]{{0,12}}<(?:user_)?(?:question|query)>"
    rf"|^\[\[ ## (?:{QUESTION}) ## \]\]",
    _LINES,
)
_ANSWERED = lazy_pattern(rf"[^\n]*\s*\**(?:{ANSWER}|a){COLON}[ \t]*(?!Let's|\()[^\s*]", re.IGNORECASE)
_LABELS = r"instructions?|task|rules|guidelines|(?:chat|conversation) history|(?:\w+ )?memor(?:y|ies)|user profile"
_NEXT_PART = lazy_pattern(
    rf"{_START}(?:{_LABELS}|user|human|customer|(?:helpful|final|existing|your) answer){COLON}"
    rf"|{_START}(?:{ANSWER}){COLON}\s*\Z|^#{{1,4}} (?:{_LABELS})[ \t\r]*$|^[ \t]{{0,12}}<(?:\w*memor\w+|instructions)>"
    r"|^\[\[ ## \w{1,40} ## \]\]"
    r"|^[ \t]{0,12}(?:Given|Based on|Using) (?:only )?(?:the|this) (?:above|context|information above)"
    r"|(?:(?<=\n\n)|(?<=\n\r\n))[ \t]{0,12}(?:(?:Please |Now,? |Only )?(?:answer|respond|cite)\b"
    r"|If (?:the answer|you (?:do not|don't) know)"
    r"|[^\n]{0,80}\b(?:the (?:provided |above |given )context|(?:context|documents|sources|passages) above)\b)",
    _LINES,
)
_ORDER = lazy_pattern(r"(?:Never|Always|Do not|Don't|Be|Keep|Remember|You are|You must|Today)\b")

# A last paragraph that is shorter than this may be the user's own request.
_REQUEST_LENGTH = 200


def question_in(text: str, start: int, end: int) -> int | None:
    """Where the template's question is. Those of a list of questions and answers belong to a chunk."""
    labels = _QUESTION.finditer(text, start, end)
    return next((label.start() for label in labels if not _ANSWERED.match(text, label.end(), end)), None)


def next_part(text: str, start: int, end: int) -> int | None:
    """Where the question, the instructions or the history start."""
    question = question_in(text, start, end)
    other = _NEXT_PART.search(text, start, question or end)
    return other.start() if other else question


def end_of_last(text: str, start: int, end: int, earlier: Sequence[Found]) -> int:
    """For the last chunk, whose words begin at `start`, if only the end of the text follows it."""
    own = paragraphs(text, start, end)
    if not own:
        return start
    most = max((len(paragraphs(each.body, 0, len(each.body))) for each in earlier), default=0)
    if most == 1:
        return own[0].end
    while len(own) > 1 and (
        is_afterword(own[-1].body) or (len(own) > most > 0 and len(own[-1].body) < _REQUEST_LENGTH)
    ):
        own.pop()
        most = 0
    return own[-1].end


def is_afterword(paragraph: str) -> bool:
    """Whether it reads as the user's question, or as an order to the model."""
    return paragraph.endswith(("?", "？")) or (len(paragraph) < _REQUEST_LENGTH and bool(_ORDER.match(paragraph)))
