"""PydanticAI's messages. Each of their parts is one Chat message."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_ai.messages import ModelRequest, UserPromptPart

from inspector.api.frameworks import PLACE
from inspector.ingest.json_values import Json

_ROLES = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}


def as_chat(messages: Sequence[Any]) -> list[Json]:
    return [
        _as_message(part, message.kind) | {PLACE: (index, number)}
        for index, message in enumerate(messages)
        for number, part in enumerate(message.parts)
    ]


def restored(messages: Sequence[Any], chat: list[Json], kept: list[Json]) -> list[Any]:
    given = {each[PLACE]: each["content"] for each in chat}
    result = []
    for index, group in groupby(kept, key=lambda each: each[PLACE][0] if PLACE in each else None):
        if index is None:
            result.append(ModelRequest(parts=[UserPromptPart(each["content"]) for each in group]))
            continue
        message = messages[index]
        parts = []
        for each in group:
            part = message.parts[each[PLACE][1]]
            is_whole = each["content"] == given[tuple(each[PLACE])]
            parts.append(part if is_whole else replace(part, content=_content_left(part, each["content"])))
        result.append(message if parts == list(message.parts) else replace(message, parts=parts))
    return result


def _as_message(part: Any, message_kind: str) -> Json:
    kind = part.part_kind
    if kind in _ROLES:
        is_text = isinstance(part.content, str)
        content = part.content if is_text else [_as_part(item) | {PLACE: at} for at, item in enumerate(part.content)]
        return {"role": _ROLES[kind], "content": content}
    if kind == "tool-call":
        call = {"id": part.tool_call_id, "function": {"name": part.tool_name, "arguments": part.args_as_json_str()}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind == "tool-return":
        text, files = part.model_response_str_and_user_content()
        content = list(map(_as_part, [text, *files])) if files else text
        return {"role": "tool", "tool_call_id": part.tool_call_id, "content": content}
    if kind == "retry-prompt" and part.tool_name:
        return {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.model_response()}
    if kind in ("retry-prompt", "retry-feedback"):
        # As a part of its own type it is no new question, and is never cut.
        return {"role": "user", "content": [{"type": kind, "text": part.model_response()}]}
    if kind == "thinking":
        return {"role": "assistant", "content": [{"type": "thinking", "thinking": part.content}]}
    if message_kind == "response" and kind != "compaction":
        text = "" if kind == "file" else str(getattr(part, "content", None) or getattr(part, "args", ""))
        return {"role": "assistant", "content": [{"type": kind, "text": text}]}
    # The framework's own records, such as a change of tools or instructions, must stay.
    return {"role": "system", "content": ""}


def _as_part(item: Any) -> Json:
    if isinstance(item, str):
        return {"type": "text", "text": item}
    if item.kind == "image-url":
        return {"type": "image_url", "image_url": item.url}
    if item.kind == "binary":
        return {"type": "image_url" if item.is_image else "file", "image_url": item.data_uri}
    return {"type": item.kind, "text": getattr(item, "content", "")}


def _content_left(part: Any, content: str | list[Json]) -> Any:
    if isinstance(content, str):
        return content
    if isinstance(part.content, str):
        return "".join(each["text"] for each in content)
    return [each["text"] if each["type"] == "text" else part.content[each[PLACE]] for each in content]
