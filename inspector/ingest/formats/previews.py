"""What the formats' previews share."""

from collections.abc import Iterable

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import as_dict, as_name


def first_prompt(messages: Iterable[object]) -> str:
    """The first text that the user typed, as opposed to what the client added. The messages may have any shape."""
    factory = BlockFactory()
    for message in map(as_dict, messages):
        if message.get("role") != "user":
            continue
        for text in _texts(message.get("content")):
            for block in factory.text("user", text):
                if block.kind == "prompt":
                    return block.text
    return ""


def first_folder(holders: Iterable[object]) -> str:
    """The first `cwd` that any of these objects gives."""
    folders = (as_name(as_dict(holder).get("cwd")) for holder in holders)
    return next(filter(None, folders), "")


def _texts(content: object) -> list[str]:
    parts = [as_dict(part).get("text") for part in content] if isinstance(content, list) else [content]
    return [part for part in parts if isinstance(part, str)]
