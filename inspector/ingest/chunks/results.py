"""Chunks in what a search tool returned. A result stays one block, since it must stay whole with its call."""

from __future__ import annotations

from inspector.ingest.chunks.finding import find_pasted
from inspector.model.blocks import Block, Quoted
from inspector.model.patterns import lazy_pattern

_SEARCH_TOOL = lazy_pattern(r"(?i)retriev|search|look_?up|query|knowledge|doc|(?<![a-z])(?:rag|kb|faq)(?![a-z])")
# With this ahead of it, a result is read as a prompt's context is: its style need not prove that it holds chunks.
_HEADING = "Retrieved documents:\n"
_END = "\nQuestion:"


def quoted_in(result: Block, call: Block) -> tuple[Quoted, ...]:
    """Those that name their source."""
    if result.failed or not _SEARCH_TOOL.search(call.tool or ""):
        return ()
    found = find_pasted(_HEADING + result.text + _END)
    return tuple(Quoted(source=each.source, text=each.body) for each in found if each.source)
