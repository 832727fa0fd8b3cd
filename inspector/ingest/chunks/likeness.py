"""Whether what was cut out of a text passes for retrieved chunks. The less announces them, the more they must show."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from inspector.ingest.chunks.found import CodeFences, Found
from inspector.ingest.chunks.lists import Listing
from inspector.ingest.chunks.wording import DOCUMENT
from inspector.model.patterns import lazy_pattern

Certainty = Literal["sure", "asked", "likely", "possible"]
"""How far the text around says that these are chunks.

sure: a template's sentence. asked: a heading, and a labelled question. likely: "Context:" on a line of its own.
possible: any other heading.
"""

_PLACEHOLDER = lazy_pattern(r"\$?\{\{? ?[\w.]{1,30} ?\}|\{%|(?:\.\.\.|…|and|or)\Z")
_OWN_STORY = lazy_pattern(
    r"(?<!do )(?<!an )(?<!ld )\bI(?:'m|'ve| am| have| was| need| want| think| run| use| work| tried)\b"
    r"|\A(?:[^.\n]{0,80}\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Yy]ou are|[Tt]he user|[Tt]his (?:repo|PR|project))\b)"
)
_CODE = lazy_pattern(r"`|[{;]\r?$|^[ \t]*(?:def|import|class) ", re.MULTILINE)
_PROGRAM = lazy_pattern(
    r"^[ \t]{0,40}(?:(?:async )?(?:def|function|func|fn) \w+\(|class \w+[(:]|from [\w.]+ import |import [\w.]+;?\r?$"
    r"""|(?:const |let |var )?[\w.]{1,60} = (?:[frb]?["'`]|[\w.]{0,60}[(\[{]))""",
    re.MULTILINE,
)
_DOCUMENT = lazy_pattern(DOCUMENT, re.IGNORECASE)

# Passages average this many bytes. Notes and references are shorter.
_PASSAGE_LENGTH = 80
# With a source or a labelled question, half of that will do. One paragraph alone must be much longer.
_SHORT_LENGTH = 40
_LONE_LENGTH = 200


def pass_for_chunks(listing: Listing, certainty: Certainty) -> bool:
    chunks, style = listing
    if not chunks or is_placeholder(chunks[0].body):
        return False
    if certainty == "sure":
        return True
    if all(each.source for each in chunks):
        if style == "labelled":
            return certainty != "possible" or _length(chunks) >= _SHORT_LENGTH
        if not _are_documents(chunks) or (certainty == "possible" and (style == "listed" or _has_link(chunks))):
            return False
        return _length(chunks) >= (_PASSAGE_LENGTH if style == "listed" else _SHORT_LENGTH)
    if style == "labelled":
        return len(chunks) > 1 and certainty != "possible" and _length(chunks) >= _SHORT_LENGTH
    return _pass_without_marks(listing, certainty)


def _pass_without_marks(listing: Listing, certainty: Certainty) -> bool:
    """People write "Context:" over their own words too."""
    chunks, style = listing
    if certainty == "possible" or _OWN_STORY.search("\n".join(each.body for each in chunks)):
        return False
    are_notes = style == "listed" or any(each.body.startswith(("- ", "* ", "##")) for each in chunks)
    if certainty == "likely" and (are_notes or len(chunks) == 1):
        return False
    if any(_CODE.search(each.body) for each in chunks):
        return False
    if len(chunks) == 1:
        return _length(chunks) >= _LONE_LENGTH
    return _length(chunks) >= (_SHORT_LENGTH if certainty == "asked" and style == "plain" else _PASSAGE_LENGTH)


def pass_unannounced(listing: Listing, *, is_asked: bool) -> bool:
    """Each must then name a document as its source."""
    chunks, style = listing
    if not chunks or _length(chunks) < _SHORT_LENGTH:
        return False
    if style == "listed" and _length(chunks) < _PASSAGE_LENGTH:
        return False
    return _are_documents(chunks) and (style == "labelled" or (is_asked and not _has_link(chunks)))


def is_all_of(text: str, listing: Listing) -> bool:
    """Some programs send each chunk as a message or a part of its own."""
    whole = [each.body for each in listing.chunks if not text[: each.start].strip() and not text[each.end :].strip()]
    return bool(whole) and not _OWN_STORY.search(whole[0]) and not whole[0].endswith("?")


def is_in_program(text: str, position: int, fences: CodeFences) -> bool:
    """Whether source code leads up to this place. What looks like a chunk is then one of its strings."""
    return any(not fences.hold(line.start()) for line in _PROGRAM.finditer(text, 0, position))


def _has_link(chunks: Sequence[Found]) -> bool:
    """Prose has links on lines of their own too."""
    return any("://" in (each.source or "") for each in chunks)


def _are_documents(chunks: Sequence[Found]) -> bool:
    return all(is_document(each.source) for each in chunks)


def is_document(source: str | None) -> bool:
    return source is not None and _DOCUMENT.search(source) is not None


def is_placeholder(body: str) -> bool:
    """A template that was never filled in, or an example of the form, holds no chunk."""
    return _PLACEHOLDER.match(body) is not None


def _length(chunks: Sequence[Found]) -> float:
    """In bytes, which say about as much in any script."""
    return sum(len(each.body.encode(errors="replace")) for each in chunks) / len(chunks)
