"""Chunks that nothing announces, and that are known by the sources in their headers."""

from __future__ import annotations

from itertools import islice

from inspector.ingest.chunks.endings import question_in
from inspector.ingest.chunks.found import CodeFences, Found, lines_with
from inspector.ingest.chunks.headers import NUMBER, SOURCE_AFTER, header_of
from inspector.ingest.chunks.likeness import is_all_of, pass_unannounced
from inspector.ingest.chunks.lists import Listing, Stretch, listing_in, start_of_header
from inspector.ingest.chunks.records import first_records
from inspector.ingest.chunks.wording import CHUNK, SOURCE
from inspector.model.patterns import lazy_pattern

# The first header holds one of these.
_SIGNS = ("://", ".md", ".txt", ".pdf", ".htm", ".rst", ".doc", ".csv", "source:", "file_path:", "content: ")
_LABEL = lazy_pattern(
    rf"(?i)[^\n]{{0,100}}?\b(?:{SOURCE}|file_?path|file_?name|url)\W{{0,3}}[:：=]"
    rf"|\W{{0,12}}(?:\[|(?:{CHUNK})\W{{0,2}})\d|Content: "
)
_QUESTIONS = ("question:", "query:", "question**:", "# question")
_BLANK_NEXT = lazy_pattern(r"\n[ \t\r]*\n")
_LOCATIONS_TRIED = 40
# A text with more headers that lead to no chunks is about something else.
_HEADERS_TRIED = 3


def unannounced(text: str, fences: CodeFences, *, is_whole: bool = False) -> list[Found]:
    """`is_whole`: the text is what a search returned, and no template goes on after the last chunk."""
    if (records := first_records(text, fences)) and pass_unannounced(Listing(records, "labelled"), is_asked=False):
        return records
    lines = lines_with(text, _SIGNS)[:_LOCATIONS_TRIED]
    lowered = text.lower()
    # Most texts that name a file end here, before any of the larger patterns is compiled.
    if not is_whole and not any(label in lowered for label in _QUESTIONS):
        lines = [(start, end) for start, end in lines if _LABEL.match(text, start, end)]
    starts = (_start_of_chunk(text, start, end) for start, end in lines if not fences.hold(start))
    for start in islice((each for each in starts if each is not None), _HEADERS_TRIED):
        listing = listing_in(text, Stretch(start=start, end=len(text), is_closed=is_whole))
        is_asked = question_in(text, 0, len(text)) is not None
        is_enough = is_whole or is_asked or len(listing.chunks) > 1 or "\nContent: " in text
        is_enough = is_enough or is_all_of(text, listing)
        if is_enough and pass_unannounced(listing, is_asked=is_asked):
            return listing.chunks
    return []


def _start_of_chunk(text: str, line: int, line_end: int) -> int | None:
    """If this line belongs to a header."""
    if text.startswith("Content: ", line):
        return line
    if header_of(text, line).source is None:
        return None
    start = start_of_header(text, line, floor=0, own_keys=set())
    above = text.rfind("\n", 0, max(start - 1, 0)) + 1
    if start and NUMBER.match(text, above) and header_of(text, above).source:
        return above
    # A source right under a paragraph, with a gap after it, is that paragraph's and not the next one's.
    is_under_text = start == line and text[above:start].strip() and not text[above:start].rstrip().endswith(":")
    if is_under_text and text.startswith(("#", " "), line):
        return None  # It is a line of a comment or of a listing.
    if is_under_text and SOURCE_AFTER.match(text, line) and _BLANK_NEXT.match(text, line_end):
        return None
    return start
