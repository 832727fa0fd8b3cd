"""Taking in a caller's request: its plain copy, its API, and an `InspectorError` for anything else."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import orjson

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, as_dict, as_list
from inspector.ingest.providers.dialects import ANTHROPIC, CHAT, RESPONSES, Dialect, dialect_of

_READ_KEYS = ("model", "system", "instructions", "tools", "functions", "tool_choice", "messages", "input")
# With one of these a Responses request needs no input.
_HELD_BY_SERVER = ("previous_response_id", "conversation", "prompt")
_ONLY_ANTHROPIC_PARTS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def plain_copy(request: Mapping[str, Any]) -> Json:
    if not isinstance(request, Mapping):
        raise InspectorError(f"fit takes a request body as a dict, not a {type(request).__name__}")
    # An SDK's marker for an argument that is not given is false.
    prompt = {key: request[key] for key in (*_READ_KEYS, *_HELD_BY_SERVER) if request.get(key)}
    try:
        return as_dict(orjson.loads(orjson.dumps(prompt, default=_sdk_object)))
    except orjson.JSONEncodeError as error:
        raise InspectorError(f"cannot fit this request: it is not JSON ({error})") from None


def _sdk_object(value: Any) -> Any:
    """The SDKs take their own replies back as messages."""
    return value.model_dump(mode="json", exclude_unset=True)


def dialect_for(plain: Json) -> Dialect:
    is_continued = any(key in plain for key in _HELD_BY_SERVER) and not isinstance(plain.get("prompt"), str)
    if "messages" not in plain and ("input" in plain or is_continued):
        return RESPONSES
    dialect = dialect_of(plain, "", None) if isinstance(plain.get("messages"), list) else None
    if dialect is not CHAT and dialect is not ANTHROPIC:
        raise InspectorError("fit takes an OpenAI Chat, Responses or Anthropic request, with `messages` or `input`")
    roles = [as_dict(message).get("role") for message in plain["messages"]]
    if "system" not in plain and any(role in ("system", "developer", "tool") for role in roles):
        return CHAT
    if dialect is ANTHROPIC:
        return dialect
    parts = (part for message in plain["messages"] for part in as_list(as_dict(message).get("content")))
    return ANTHROPIC if any(as_dict(part).get("type") in _ONLY_ANTHROPIC_PARTS for part in parts) else dialect


def checked_messages(given: Any, dialect: Dialect) -> list[Json]:
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    if not isinstance(given, list):
        raise InspectorError("cannot fit this request: its input is neither text nor a list")
    for index, message in enumerate(given):
        is_other_item = dialect is RESPONSES and as_dict(message).get("type", "message") != "message"
        if not is_other_item and as_dict(message).get("role") not in _ROLES:
            raise InspectorError(f"cannot fit this request: message {index} is not a dict with a known role")
    return given
