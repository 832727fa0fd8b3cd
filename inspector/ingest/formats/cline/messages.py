"""Cline's messages as they are sent. The file holds tools' results whole, and the client cuts them for each call."""

from __future__ import annotations

from typing import Any

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_number, as_text, objects
from inspector.ingest.tools.activity import attached_file
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.patterns import lazy_pattern

READ_TOOLS = ("read", "read_files")
LONGEST_FILE = 50_000
"""The client's default limit for a file's text, in characters."""
LONGEST_RESULT = 8_000
# A tool's own structures are a few levels deep. This only keeps a damaged one from exhausting the stack.
_DEEPEST_CUT = 50

_WRAPPER = lazy_pattern(r"</?user_(?:input|command)\b[^>]*>")
_MODE_NOTICE = lazy_pattern(r"\s*<mode_notice>(?s:.*?)</mode_notice>\s*")
_REMINDERS = ("[SYSTEM]", "<SYSTEM_NOTICE>", "<hook_context")
_CLIENTS_KINDS = (
    "auto_compaction",
    "compaction_budget_emergency",
    "completion_reminder",
    "loop_detection_notice",
    "manual_compaction",
    "mistake_stop_notice",
    "recovery_notice",
)
# These resell models, and report what they took for each call.
_GATEWAYS = ("cline", "openrouter", "vercel-ai-gateway")


def parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return objects(content, "a message's content")


def message_blocks(factory: BlockFactory, message: Json, read_limit: int = LONGEST_FILE) -> list[Block]:
    role = message.get("role")
    if role not in ("user", "assistant"):
        raise RecordError("a message has no known role")
    metadata = as_dict(message.get("metadata"))
    is_clients = metadata.get("kind") in _CLIENTS_KINDS or metadata.get("userRunSpan") == 0
    blocks: list[Block] = []
    for part in parts_of(message):
        text = as_text(part.get("text"))
        if part.get("type") == "tool_result":
            blocks.append(_result(factory, part, read_limit if part.get("name") in READ_TOOLS else LONGEST_RESULT))
        elif part.get("type") != "text":
            blocks.append(_other_block(factory, role, part))
        elif metadata.get("kind") == "compaction_summary":
            blocks.append(factory.summary(text))
        elif role == "assistant":
            blocks += factory.text(role, text)
        else:
            blocks += _user_text(factory, text, is_clients=is_clients)
    return blocks


def _user_text(factory: BlockFactory, stored: str, *, is_clients: bool) -> list[Block]:
    text = _WRAPPER.sub("", stored).strip()
    if text and (is_clients or text.startswith(_REMINDERS)):
        return [factory.note(text)]
    if notice := _MODE_NOTICE.match(text):
        return [factory.note(notice[0]), *factory.text("user", text[notice.end() :])]
    return factory.text("user", text)


def _other_block(factory: BlockFactory, role: str, part: Json) -> Block:
    kind = part.get("type")
    if kind == "tool_use":
        return factory.call(part.get("id"), part.get("name"), part.get("input"))
    if kind in ("thinking", "redacted_thinking"):
        return factory.thinking(as_text(part.get("thinking")), part.get("signature") or part.get("data"))
    if kind == "image":
        return factory.media(part.get("mediaType"), part.get("data"))
    if kind == "file":
        path = as_text(part.get("path"))
        content = cut(as_text(part.get("content")), LONGEST_FILE)
        text = f'<file_content path="{path}">\n{content}\n</file_content>'
        return factory.note(text, path or None, file_events=attached_file(path, content, is_plain=True))
    return factory.other(role, part)


def _result(factory: BlockFactory, part: Json, limit: int) -> Block:
    images: list[Block] = []
    content = _as_sent(factory, part.get("content"), limit, images)
    if isinstance(content, list) and all(as_dict(item).get("type") == "text" for item in content):
        content = "\n".join(as_text(item.get("text")) for item in content)
    sent: list[Block | str] = [as_text(content), *images]
    return factory.result(part.get("tool_use_id"), sent, failed=part.get("is_error"), tool=part.get("name"))


def _as_sent(factory: BlockFactory, value: Any, limit: int, images: list[Block], depth: int = 0) -> Any:
    """With each text cut to the limit, and with the images moved to `images`."""
    if isinstance(value, str):
        return cut(value, limit)
    if depth > _DEEPEST_CUT:
        return value
    if isinstance(value, dict):
        return {key: _as_sent(factory, inner, limit, images, depth + 1) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    images += [factory.media(item.get("mediaType"), item.get("data")) for item in value if _is_image(item)]
    return [_as_sent(factory, item, limit, images, depth + 1) for item in value if not _is_image(item)]


def _is_image(item: object) -> bool:
    return as_dict(item).get("type") == "image"


def cut(text: str, limit: int) -> str:
    """The client's own arithmetic: the mark counts towards the limit, and its length depends on the number in it."""
    if len(text) <= limit:
        return text
    kept = (limit - len(_mark(len(text) - limit))) // 2
    mark = _mark(len(text) - 2 * kept)
    kept = (limit - len(mark)) // 2
    return text[:kept] + mark + text[-kept:]


def _mark(characters: int) -> str:
    return f"\n\n...[truncated {characters} chars]...\n\n"


def usage_of(message: Json) -> Usage | None:
    metrics = as_dict(message.get("metrics"))
    prompt = as_count(metrics.get("inputTokens"))
    if not prompt:
        return None
    cost = as_number(metrics.get("cost"))
    is_charged = as_dict(message.get("modelInfo")).get("provider") in _GATEWAYS
    return Usage(
        input=prompt,
        cache_read=as_count(metrics.get("cacheReadTokens")),
        # The client writes 0 where the provider gave no count.
        cache_write=as_count(metrics.get("cacheWriteTokens")) or None,
        output=as_count(metrics.get("outputTokens")),
        charged=cost if is_charged and cost and cost > 0 else None,
    )
