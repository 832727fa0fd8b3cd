"""The tools and system text, which newer sessions hold as a first system message and later changes to it."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.pi.messages import content_blocks
from inspector.ingest.json_values import Json, as_dict, as_list, as_text
from inspector.model.blocks import Block, on_line


def replayed(factory: BlockFactory, messages: Iterable[tuple[Json, int | None]]) -> list[Block]:
    """What these system messages come to. Each comes with its line. A section is replaced or removed by its name."""
    tools: dict[str, list[Block]] = {}
    content: list[Block] = []
    sections: dict[str, list[Block]] = {}
    for message, line in messages:
        for removed in map(as_dict, as_list(message.get("toolsRemoved"))):
            tools.pop(as_text(removed.get("name")), None)
        for added in map(as_dict, as_list(message.get("toolsAdded"))):
            tools[as_text(added.get("name"))] = list(on_line([factory.tool(added)], line))
        if message.get("content"):
            content += on_line(content_blocks(factory, "system", message["content"]), line)
        for name, text in as_dict(message.get("sections")).items():
            if text:
                sections[name] = list(on_line(factory.text("system", as_text(text)), line))
            else:
                sections.pop(name, None)
    return [block for blocks in (*tools.values(), content, *sections.values()) for block in blocks]
