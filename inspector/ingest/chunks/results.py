"""Chunks in what a search tool returned. A result stays one block, since it must stay whole with its call."""

from __future__ import annotations

from inspector.ingest.chunks.finding import find_returned
from inspector.model.blocks import Block, Quoted
from inspector.model.patterns import lazy_pattern

_SEARCH_TOOL = lazy_pattern(r"(?i)retriev|search|look_?up|query|knowledge|doc|(?<![a-z])(?:rag|kb|faq)(?![a-z])")
# A result that opens so holds chunks, whatever its tool is called.
_OPENINGS = ("Source: ", "[Source: ", "file_path: ", "page_label: ", "<document", "[Document(")


def quoted_in(result: Block, call: Block) -> tuple[Quoted, ...]:
    """Those that name a file as their source. A search of the web cuts a page anew for each query."""
    if result.failed or not (result.text.startswith(_OPENINGS) or _SEARCH_TOOL.search(call.tool or "")):
        return ()
    found = find_returned(result.text)
    return tuple(Quoted(each.source, each.body) for each in found if each.source and "://" not in each.source)
