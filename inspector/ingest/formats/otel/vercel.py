"""The attributes of Vercel's AI SDK, put into the terms of the GenAI conventions."""

from typing import Any

from inspector.ingest.json_values import Json, as_dict, as_list, as_text, objects, one_object
from inspector.ingest.providers.streams import parse_arguments

MESSAGES = "ai.prompt.messages"
TOOLS = "ai.prompt.tools"


def in_convention(message: Any) -> Json:
    content = one_object(message, "a message").get("content")
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content, "a message's content")
    return {"role": message.get("role"), "parts": [_part(part) for part in parts]}


def reply(attributes: Json) -> list[Json]:
    """One message, or none."""
    parts = []
    if said := attributes.get("ai.response.text") or attributes.get("ai.response.object"):
        parts.append({"type": "text", "content": said})
    if calls := attributes.get("ai.response.toolCalls"):
        parts += [_tool_call(as_dict(call)) for call in as_list(parse_arguments(as_text(calls)))]
    return [{"role": "assistant", "parts": parts}] if parts else []


def provider_counts(attributes: Json) -> Json:
    """The counts that older versions give only among the provider's own data, under the names that newer ones use."""
    given = attributes.get("ai.response.providerMetadata")
    if not given:
        return {}
    metadata = as_dict(parse_arguments(as_text(given)))
    anthropic = as_dict(metadata.get("anthropic"))
    raw = as_dict(anthropic.get("usage"))
    bedrock = as_dict(as_dict(metadata.get("bedrock")).get("usage"))
    found = [
        ("ai.usage.cachedInputTokens", as_dict(metadata.get("openai")).get("cachedPromptTokens")),
        ("ai.usage.cachedInputTokens", anthropic.get("cacheReadInputTokens")),
        ("ai.usage.cachedInputTokens", bedrock.get("cacheReadInputTokens")),
        ("ai.usage.cachedInputTokens", raw.get("cache_read_input_tokens")),
        ("ai.usage.inputTokenDetails.cacheWriteTokens", anthropic.get("cacheCreationInputTokens")),
        ("ai.usage.inputTokenDetails.cacheWriteTokens", bedrock.get("cacheWriteInputTokens")),
        ("ai.usage.inputTokenDetails.cacheWriteTokens", raw.get("cache_creation_input_tokens")),
        (
            "anthropic.usage.cache_creation.ephemeral_1h_input_tokens",
            as_dict(raw.get("cache_creation")).get("ephemeral_1h_input_tokens"),
        ),
        ("anthropic.response.service_tier", raw.get("service_tier")),
        ("openai.response.service_tier", as_dict(metadata.get("openai")).get("serviceTier")),
    ]
    if "cache_read_input_tokens" in raw:
        found.append(("ai.usage.inputTokenDetails.noCacheTokens", raw.get("input_tokens")))
    return {name: value for name, value in found if value is not None}


def _part(part: Json) -> Json:
    kind = part.get("type")
    if kind == "tool-call":
        return _tool_call(part)
    if kind == "tool-result":
        output = part.get("output", part.get("result"))
        return {
            "type": "tool_call_response",
            "id": part.get("toolCallId"),
            "name": part.get("toolName"),
            "response": as_dict(output).get("value", output) if "output" in part else output,
        }
    if kind in ("file", "image"):
        media_type = part.get("mediaType") or part.get("mimeType")
        return {"type": "blob", "mime_type": media_type, "content": part.get("data") or part.get("image")}
    if kind == "reasoning":
        return {"type": "reasoning", "content": part.get("text")}
    return part


def _tool_call(part: Json) -> Json:
    arguments = part.get("input", part.get("args"))
    return {"type": "tool_call", "id": part.get("toolCallId"), "name": part.get("toolName"), "arguments": arguments}
