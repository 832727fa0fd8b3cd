"""pi's messages, which have one shape whichever provider they were sent to."""

from __future__ import annotations

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_count, as_dict, as_text, objects
from inspector.model.blocks import Block, in_part
from inspector.model.calls import Usage


def message_blocks(factory: BlockFactory, message: Json) -> list[Block]:
    role = as_text(message.get("role"))
    if message.get("excludeFromContext"):
        return []
    if role == "custom":
        return notes(factory, message.get("content"), "custom message")
    if role == "toolResult":
        return [_tool_result(factory, message)]
    if role == "bashExecution":
        return _users_command(factory, message)
    return content_blocks(factory, role, message.get("content"))


def content_blocks(factory: BlockFactory, role: str, content: object) -> list[Block]:
    blocks: list[Block] = []
    for number, part in enumerate(_parts(content)):
        blocks += in_part(_part_blocks(factory, role, part), number)
    return blocks


def notes(factory: BlockFactory, content: object, name: str) -> list[Block]:
    """What the client or an extension says in the user's place."""
    return [factory.note(block.text, name) for block in content_blocks(factory, "user", content)]


def was_cut_off(message: Json) -> bool:
    """pi keeps such a reply in the file, but does not send it again."""
    return message.get("stopReason") in ("aborted", "error")


def prompt_tokens(message: Json) -> int:
    """0 if the message gives no counts."""
    counts = as_dict(message.get("usage"))
    return sum(as_count(counts.get(name)) or 0 for name in ("input", "cacheRead", "cacheWrite"))


def usage_of(message: Json) -> Usage | None:
    counts = as_dict(message.get("usage"))
    total = prompt_tokens(message)
    if not total or as_count(counts.get("input")) is None:
        return None
    return Usage(
        input=total,
        cache_read=as_count(counts.get("cacheRead")),
        cache_write=as_count(counts.get("cacheWrite")),
        long_write=as_count(counts.get("cacheWrite1h")) or 0,
        output=as_count(counts.get("output")),
        # Where OpenClaw has another agent's CLI answer, the counts cover all of that one's calls.
        is_sum=as_count(as_dict(counts.get("contextUsage")).get("promptTokens")) not in (None, total),
    )


def _parts(content: object) -> list[Json]:
    return objects(content) if isinstance(content, list) else [{"type": "text", "text": content}]


def _part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    kind = part.get("type")
    if kind == "text":
        return factory.text(role, as_text(part.get("text")))
    if kind == "thinking":
        return [factory.thinking(as_text(part.get("thinking")), part.get("thinkingSignature"))]
    if kind == "toolCall":
        return [factory.call(part.get("id"), part.get("name"), part.get("arguments"))]
    if kind == "image":
        return [factory.media(part.get("mimeType"), part.get("data"))]
    return []


def _tool_result(factory: BlockFactory, message: Json) -> Block:
    parts: list[Block | str] = []
    for part in _parts(message.get("content")):
        if part.get("type") == "image":
            parts.append(factory.media(part.get("mimeType"), part.get("data")))
        else:
            parts.append(as_text(part.get("text")))
    return factory.result(message.get("toolCallId"), parts, failed=message.get("isError"), tool=message.get("toolName"))


def _users_command(factory: BlockFactory, message: Json) -> list[Block]:
    """A shell command that the user ran from the prompt."""
    text = f"Ran `{as_text(message.get('command'))}`\n{as_text(message.get('output'))}"
    return [factory.result(None, [text], tool="shell")]
