"""Writing a speech, or a tool's definition, in each API's own form. `parts` holds what was sent, by content key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import orjson

from inspector.ingest.json_values import Json, as_dict, as_text
from inspector.ingest.providers.render_sent import Api
from inspector.ingest.providers.render_shape import Speech, is_system
from inspector.model.blocks import Block

_ILLEGAL_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")
# OpenAI's limit, which is the lower.
_LONGEST_NAME = 64
_SCHEMA_FIELDS = ("input_schema", "parameters", "parametersJsonSchema", "inputSchema")
_JSON_TYPES = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")
# The one argument of a tool that takes free text, such as a patch.
_FREE_TEXT = "input"


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def anthropic_messages(speech: Speech, parts: Mapping[int, Json]) -> list[Json]:
    return [{"role": speech.speaker, "content": [_anthropic_part(block, parts) for block in speech.blocks]}]


def _anthropic_part(block: Block, parts: Mapping[int, Json]) -> Json:
    sent = parts.get(block.key)
    if block.kind == "call":
        call = sent or {"type": "tool_use", "name": _tool_name(block), "input": _arguments(block)}
        return call | {"id": block.call_id}
    if block.kind == "result":
        failure = {"is_error": True} if block.failed else {}
        result = sent or {"type": "tool_result", "content": block.text, **failure}
        return result | {"tool_use_id": block.call_id}
    return sent or text_part(block.text)


def openai_messages(speech: Speech, parts: Mapping[int, Json]) -> list[Json]:
    if speech.speaker == "assistant":
        return [_openai_reply(speech.blocks, parts)]
    messages = []
    said = []
    for block in speech.blocks:
        if block.kind == "result":
            content = parts.get(block.key, {}).get("content", block.text)
            messages.append({"role": "tool", "tool_call_id": block.call_id, "content": content})
        else:
            said.append(block)
    for from_system, blocks in groupby(said, key=is_system):
        messages.append({"role": "system" if from_system else "user", "content": _openai_content(list(blocks), parts)})
    return messages


def _openai_reply(blocks: list[Block], parts: Mapping[int, Json]) -> Json:
    said = [block for block in blocks if block.kind not in ("call", "thinking")]
    message: Json = {"role": "assistant", "content": _openai_content(said, parts) or None}
    for block in blocks:
        sent = parts.get(block.key, {})
        if block.kind == "thinking" and "type" not in sent:
            message |= sent
        elif block.kind == "call":
            function = {"name": _tool_name(block), "arguments": as_text(_arguments(block))}
            call = sent if "function" in sent else {"function": function}
            message.setdefault("tool_calls", []).append(call | {"id": block.call_id, "type": "function"})
    return message


def _openai_content(blocks: list[Block], parts: Mapping[int, Json]) -> str | list[Json]:
    """A string where that will do, since every server takes one."""
    if any(block.key in parts for block in blocks):
        return [parts.get(block.key) or text_part(block.text) for block in blocks]
    return "\n\n".join(block.text for block in blocks)


def _tool_name(block: Block) -> str:
    return _legal_name(block.tool or "tool")


def _legal_name(name: str) -> str:
    return _ILLEGAL_IN_NAME.sub("_", name)[:_LONGEST_NAME]


def json_object(text: str) -> Json | None:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def _arguments(call: Block) -> Json:
    given = json_object(call.text or "{}")
    return {_FREE_TEXT: call.text} if given is None else given


def tool_definition(given: Json, api: Api) -> Json | None:
    """From any provider's definition. None for a tool that only its own provider can run."""
    given = as_dict(given.get("function") or given.get("custom") or given.get("toolSpec")) or given
    schema = _schema(given)
    if schema is None or not given.get("name"):
        return None
    named = {"name": _legal_name(as_text(given["name"])), "description": as_text(given.get("description"))}
    if api == "anthropic":
        return named | {"input_schema": schema}
    return {"type": "function", "function": named | {"parameters": schema}}


def _schema(definition: Json) -> Json | None:
    for name in _SCHEMA_FIELDS:
        if schema := as_dict(definition.get(name)):
            # Bedrock wraps it.
            schema = as_dict(schema.get("json")) or schema
            return as_dict(_with_json_types(schema)) | {"type": "object"}
    kind = definition.get("type")
    if kind == "custom" or "format" in definition:
        return {"type": "object", "properties": {_FREE_TEXT: {"type": "string"}}, "required": [_FREE_TEXT]}
    return {"type": "object", "properties": {}} if kind in (None, "function") else None


def _with_json_types(value: Any) -> Any:
    """Gemini writes a schema's types in capitals."""
    if isinstance(value, list):
        return [_with_json_types(item) for item in value]
    if not isinstance(value, dict):
        return value
    converted = {name: _with_json_types(item) for name, item in value.items()}
    if value.get("type") in _JSON_TYPES:
        converted["type"] = value["type"].lower()
    return converted
