"""The providers' APIs, and telling which one a request was written for."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_dict, as_list, as_text, first_object
from inspector.ingest.providers import anthropic, chat, converse, gemini, interactions, responses
from inspector.ingest.providers.exchange import Request, Response
from inspector.ingest.providers.unread import unread_api

TOOL_SETTINGS = ("tool_choice", "parallel_tool_calls", "function_call")
"""These are refused in a request that has no tools."""

# A stream shows whose it is within this many characters: Anthropic's opens with its type, Chat's with ids.
_MESSAGE_START_REACH = 300
_CHOICES_REACH = 1000


class Dialect(Struct, frozen=True, kw_only=True):
    """Its functions raise `RecordError` for a shape that they cannot use, and change nothing that they are given."""

    name: str
    request: Callable[[BlockFactory, Json], Request]
    response: Callable[[BlockFactory, Json], Response]
    join_stream: Callable[[list[Json]], Json]
    server_edits: bool = False
    """Its server may clear tool results and compact history before the model reads them."""
    cache_path: str | None = None
    """A request to a path that ends in this calls no model. It stores its prompt for later requests to continue."""

    def makes_cache(self, path: str) -> bool:
        return self.cache_path is not None and path.endswith(self.cache_path)


ANTHROPIC = Dialect(
    name="anthropic",
    request=anthropic.request,
    response=anthropic.response,
    join_stream=anthropic.join_stream,
    server_edits=True,
)
CHAT = Dialect(
    name="openai-chat",
    request=chat.request,
    response=chat.response,
    join_stream=chat.join_stream,
)
RESPONSES = Dialect(
    name="openai-responses",
    request=responses.request,
    response=responses.response,
    join_stream=responses.join_stream,
)
GEMINI = Dialect(
    name="gemini",
    request=gemini.request,
    response=gemini.response,
    join_stream=gemini.join_stream,
    cache_path="/cachedContents",
)
INTERACTIONS = Dialect(
    name=GEMINI.name,  # The models, their cache and their prices are the same.
    request=interactions.request,
    response=interactions.response,
    join_stream=interactions.join_stream,
)
CONVERSE = Dialect(
    name="bedrock-converse",
    request=converse.request,
    response=converse.response,
    join_stream=converse.join_stream,
)

_BY_PATH = {"/messages": ANTHROPIC, "/chat/completions": CHAT, "/converse": CONVERSE, "/converse-stream": CONVERSE}


def dialect_of(body: Json, path: str, answer: Any) -> Dialect | None:
    """By the URL's path, else by the response, else by the body's own shape.

    None if it is no model request, or one that we cannot read, which `unread_api` may be able to name.
    """
    if unread_api(body, path, answer):
        return None
    if "contents" in body or (GEMINI.makes_cache(path) and "model" in body):
        return GEMINI
    if not isinstance(body.get("messages"), list):
        if interactions.is_request(body, path, answer):
            return INTERACTIONS
        return RESPONSES if _asks_for_a_response(body, path) else None
    return _by_path(path) or _by_answer(answer) or _by_shape(body)


def _asks_for_a_response(body: Json, path: str) -> bool:
    if "input" not in body and "previous_response_id" not in body:
        return False
    if "embed" in as_text(body.get("model")):
        return False
    if "/responses" in path:
        return True
    # DashScope and Replicate, among others, have an `input` that is an object.
    return "model" in body and not isinstance(body.get("input"), dict)


def _by_path(path: str) -> Dialect | None:
    return next((dialect for ending, dialect in _BY_PATH.items() if path.endswith(ending)), None)


def _by_answer(answer: Any) -> Dialect | None:
    if isinstance(answer, str):
        if '"message_start"' in answer[:_MESSAGE_START_REACH]:
            return ANTHROPIC
        return CHAT if '"choices"' in answer[:_CHOICES_REACH] else None
    usage = as_dict(as_dict(answer).get("usage"))
    if "choices" in as_dict(answer) or "prompt_tokens" in usage:
        return CHAT
    return ANTHROPIC if "input_tokens" in usage else None


def _by_shape(body: Json) -> Dialect:
    first_message = first_object(body["messages"])
    first_part = first_object(first_message.get("content"))
    if body.keys() & {"toolConfig", "inferenceConfig", "modelId"} or (first_part and "type" not in first_part):
        return CONVERSE
    if body.keys() & {"system", "anthropic_version"}:
        return ANTHROPIC
    if any("input_schema" in as_dict(tool) for tool in as_list(body.get("tools"))):
        return ANTHROPIC
    if body.get("tools") or first_message.get("role") == "system" or any(map(_is_only_chat, body["messages"])):
        return CHAT
    # Plain messages are valid in both.
    return ANTHROPIC if "claude" in as_text(body.get("model")) else CHAT


def _is_only_chat(message: Any) -> bool:
    message = as_dict(message)
    return message.get("role") in ("tool", "developer") or "tool_calls" in message
