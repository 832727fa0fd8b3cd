"""Setting the cache marks of an Anthropic request at given places of the window that it was made from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_dict, as_list, as_text, decode, encode
from inspector.ingest.providers.anthropic import part_blocks
from inspector.ingest.providers.cache_marks import TAKE_NO_MARK, as_parts, marked_in
from inspector.ingest.providers.render_pieces import joined
from inspector.model.blocks import Block
from inspector.model.calls import MAX_BREAKPOINTS, CacheBreakpoint

_SECONDS_IN_AN_HOUR = 3600


def with_marks(request: Json, blocks: Sequence[Block], breakpoints: Sequence[CacheBreakpoint]) -> Json:
    """A copy with these marks and no others. One that falls on a block which was not sent goes to the one before."""
    body = as_dict(decode(encode(request)))
    body.pop("cache_control", None)
    system = {"content": body.get("system")}
    tools = {"content": as_list(body.get("tools"))}
    holders: list[Json] = [tools, system, *body["messages"]]
    for marked in marked_in(holders):
        marked.pop("cache_control", None)

    places: dict[str, list[tuple[Json, int]]] = {}
    for holder in holders:
        for index, text in _markable_texts(holder, are_tools=holder is tools):
            places.setdefault(text, []).append((holder, index))
    for end, ttl in breakpoints[-MAX_BREAKPOINTS:]:
        if place := _last_place(blocks, end, places):
            holder, index = place
            holder["content"] = as_parts(holder["content"])
            lifetime = {"ttl": "1h"} if ttl and ttl >= _SECONDS_IN_AN_HOUR else {}
            holder["content"][index]["cache_control"] = {"type": "ephemeral", **lifetime}
    return body | {"system": system["content"]} if system["content"] else body


def _markable_texts(holder: Json, *, are_tools: bool) -> Iterator[tuple[int, str]]:
    """Each part's index, and its text as a window has it."""
    factory = BlockFactory()
    for index, part in enumerate(as_parts(holder.get("content"))):
        if are_tools:
            if not part.get("defer_loading"):
                yield index, factory.tool(part).text
        elif part.get("type") == "text":
            yield index, as_text(part.get("text"))
        elif part.get("type") not in TAKE_NO_MARK:
            yield index, part_blocks(factory, "user", part)[0].text


def _last_place(
    blocks: Sequence[Block], end: int, places: dict[str, list[tuple[Json, int]]]
) -> tuple[Json, int] | None:
    # A mark on a piece is a mark on its whole text.
    reached = joined(blocks)[: len(joined(blocks[:end]))]
    texts = [block.text for block in reached if block.kind not in ("thinking", "missing")]
    for text in reversed(texts):
        if alike := places.get(text):
            # Of equal texts, the request's n-th stands for the window's n-th.
            occurrence = min(texts.count(text), len(alike))
            return alike[occurrence - 1]
    return None
