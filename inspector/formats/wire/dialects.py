"""Telling which provider's API a request was written for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from inspector.formats.values import Json, as_dict, as_list, as_text
from inspector.formats.wire import anthropic, chat, converse, gemini, responses
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Request, Response


class Dialect(NamedTuple):
    name: str
    request: Callable[[Content, Json], Request]
    response: Callable[[Content, Json], Response]
    join_stream: Callable[[list[Json]], Json]


ANTHROPIC = Dialect("anthropic", anthropic.request, anthropic.response, anthropic.join_stream)
CHAT = Dialect("openai-chat", chat.request, chat.response, chat.join_stream)
RESPONSES = Dialect("openai-responses", responses.request, responses.response, responses.join_stream)
GEMINI = Dialect("gemini", gemini.request, gemini.response, gemini.join_stream)
CONVERSE = Dialect("bedrock-converse", converse.request, converse.response, converse.join_stream)

_BY_PATH = {"/messages": ANTHROPIC, "/chat/completions": CHAT, "/converse": CONVERSE, "/converse-stream": CONVERSE}


def dialect_of(body: Json, path: str, answer: Any) -> Dialect | None:
    """By the URL's path, else by the response, else by the body's own shape. None if it is no model request."""
    if "contents" in body or (path.endswith("/cachedContents") and "model" in body):
        return GEMINI
    if not isinstance(body.get("messages"), list):
        asks = "input" in body or "previous_response_id" in body
        is_embedding = "embed" in as_text(body.get("model"))
        return RESPONSES if asks and not is_embedding and ("model" in body or "/responses" in path) else None
    for ending, dialect in _BY_PATH.items():
        if path.endswith(ending):
            return dialect
    if isinstance(answer, str):
        if '"message_start"' in answer[:300] or '"choices"' in answer[:1000]:
            return ANTHROPIC if '"message_start"' in answer[:300] else CHAT
    elif "choices" in as_dict(answer) or "prompt_tokens" in as_dict(as_dict(answer).get("usage")):
        return CHAT
    elif "input_tokens" in as_dict(as_dict(answer).get("usage")):
        return ANTHROPIC
    return _by_shape(body)


def _by_shape(body: Json) -> Dialect:
    messages = [as_dict(message) for message in body["messages"]]
    first_part = as_dict(next(iter(as_list(messages[0].get("content"))), None)) if messages else {}
    if body.keys() & {"toolConfig", "inferenceConfig", "modelId"} or (first_part and "type" not in first_part):
        return CONVERSE
    if body.keys() & {"system", "anthropic_version"} or any(
        "input_schema" in as_dict(t) for t in as_list(body.get("tools"))
    ):
        return ANTHROPIC
    if any(message.get("role") in ("tool", "developer") or "tool_calls" in message for message in messages):
        return CHAT
    opens_with_system = bool(messages) and messages[0].get("role") == "system"
    return (
        ANTHROPIC
        if "claude" in as_text(body.get("model")) and not opens_with_system and not body.get("tools")
        else CHAT
    )
