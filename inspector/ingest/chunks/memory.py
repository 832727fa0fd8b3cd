"""What a program remembers of its user, pasted in tags or under a heading."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.ingest.chunks.found import CodeFences, Found, lines_with
from inspector.model.patterns import lazy_pattern

_KIND = r"(?:relevant|user(?:'s)?|saved|stored|retrieved|recalled|long[- ]term)"
_HEADING = lazy_pattern(
    rf"[ \t]{{0,12}}(?:#{{1,4}} |\*\*)?"
    rf"(?:(?P<sure>(?:here are (?:the |some )?)?(?:{_KIND} ){{1,2}}memor(?:y|ies)|memories"
    r"|(?:here is )?(?:what (?:you|we) (?:know|remember)|(?:known )?facts) about (?:the|this) (?:user|customer))"
    r"(?: (?:about|of|from) [\w ]{1,40})?|memory|(?:user|customer) (?:profile|preferences))"
    r"(?:\**:\**[ \t]*|\**[ \t\r]*(?=\n))(?:\r?\n){0,2}"
    r"(?P<body>(?:[ \t]*[-*•] [^\n]+\n?)+|(?:[^\r\n]+\r?\n?)+)",
    re.IGNORECASE,
)
_RECALLED_DIALOGUE = ("Below are a set of relevant dialogues retrieved", "end of the retrieved message dialogues.")
"""LlamaIndex's composable memory puts these around what it recalls."""


def memory_under_headings(text: str, fences: CodeFences, chunks: Sequence[Found]) -> list[Found]:
    """A plain "Memory" also heads instructions about memory. It counts only in a text that has chunks."""
    opening, closing = _RECALLED_DIALOGUE
    if 0 <= (start := text.find(opening)) < (end := text.find(closing)) and not fences.hold(start):
        return [Found(start=start, end=end + len(closing), body=text[start:end], lane="memory")]
    found = []
    done = 0
    later_chunks = (each.start for each in chunks)
    next_chunk = -1
    for start, _ in lines_with(text, ("memor", "profile", "preferences", " about th")):
        heading = _HEADING.match(text, start) if start >= done else None
        if heading is None:
            continue
        done = heading.end()
        while next_chunk <= start:
            next_chunk = next(later_chunks, len(text))
        is_listed = heading["body"].lstrip().startswith(("- ", "* ", "• "))
        is_sure = heading["sure"] and (is_listed or ":" in text[start : heading.start("body")])
        if (is_sure or chunks) and not fences.hold(start) and not heading["body"].startswith("{"):
            found.append(Found(start=start, end=min(done, next_chunk), body=heading["body"], lane="memory"))
    return found
