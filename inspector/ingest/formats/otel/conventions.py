"""What a span's attributes say of its call, apart from the messages and the counts."""

import re
from typing import Literal
from urllib.parse import urlsplit

from inspector.ingest.json_values import Json, as_dict, as_name, as_text
from inspector.ingest.providers.exchange import pick_settings
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.streams import parse_arguments

Role = Literal["model", "tool", "agent", "other"]
"""An agent's span may add up the usage of the calls below it. Calls below a tool's span are another agent's."""

_OPENINFERENCE_ROLES: dict[str, Role] = {"LLM": "model", "TOOL": "tool", "AGENT": "agent"}
# The first that is found in the name of the operation gives the role.
_OPERATION_ROLES: dict[Role, re.Pattern[str]] = {
    "tool": re.compile(r"tool"),
    "other": re.compile(r"embed|rerank|retriev|image|speech|transcri|moderat|count|create_agent|cycle|step|task"),
    "agent": re.compile(r"agent|workflow|^ai\.(generate|stream)(text|object)$"),
    "model": re.compile(r"chat|completion|generate_content|responses?$|messages$|\.do(generate|stream)$"),
}
# Other products' marks on a model's span. Their messages are not read, but the call must not go unmentioned.
_FOREIGN_MARKS = {
    "langfuse.observation.type": ("generation",),
    "langsmith.span.kind": ("llm",),
    "mlflow.spanType": ('"llm"', '"chat_model"'),
    "span.type": ("llm_request",),
}
_FIRST_MESSAGE = (
    "gen_ai.input.messages",
    "gen_ai.prompt.0.role",
    "gen_ai.prompt.0.content",
    "llm.input_messages.0.message.role",
)
_ID_ATTRIBUTES = {
    "user": (
        "user.id",
        "enduser.id",
        "gen_ai.user",
        "llm.user",
        "langfuse.user.id",
        "ai.telemetry.metadata.userId",
        "traceloop.association.properties.user_id",
        "metadata.user_api_key_end_user_id",
    ),
    "conversation": (
        "gen_ai.conversation.id",
        "ai.telemetry.metadata.threadId",
        "ai.telemetry.metadata.conversationId",
        "ai.telemetry.metadata.chatId",
        "traceloop.association.properties.thread_id",
        "traceloop.association.properties.conversation_id",
        "traceloop.association.properties.chat_id",
    ),
    "session": (
        "session.id",
        "langfuse.session.id",
        "langsmith.trace.session_id",
        "gcp.vertex.agent.session_id",
        "ai.telemetry.metadata.sessionId",
        "traceloop.association.properties.session_id",
    ),
}
_ID_HOLDERS = {"metadata", *(name for names in _ID_ATTRIBUTES.values() for name in names)}
# Frameworks make these up where the provider's id does not reach them.
_MADE_UP_IDS = ("run-", "lc_run-", "aitxt-", "aiobj-", "__fake_id__")
_SETTINGS = ("prompt_cache_key", "prompt_cache_retention", "reasoning.effort", "reasoning_effort")


def role(attributes: Json, *, has_evidence: bool) -> Role:
    """`has_evidence` is whether the span has a prompt or token counts."""
    if attributes.get("logfire.span_type") == "pending_span":
        return "other"  # It announces a span that follows in full.
    if kind := attributes.get("openinference.span.kind"):
        return _OPENINFERENCE_ROLES.get(as_text(kind).upper(), "other")
    operation = first_name(attributes, "gen_ai.operation.name", "llm.request.type", "ai.operationId") or ""
    for found, pattern in _OPERATION_ROLES.items():
        if pattern.search(operation.strip().lower()):
            return found
    if attributes.get("traceloop.span.kind") == "tool":
        return "tool"
    if any(as_text(attributes.get(name)).lower() in marks for name, marks in _FOREIGN_MARKS.items()):
        return "model"
    names_a_model = "gen_ai.request.model" in attributes or "llm.model_name" in attributes
    has_messages = not operation and not attributes.keys().isdisjoint(_FIRST_MESSAGE)
    return "model" if has_evidence and (names_a_model or has_messages) else "other"


def first_name(attributes: Json, *names: str) -> str | None:
    for name in names:
        if name in attributes and (found := as_name(attributes[name])):
            return found
    return None


def json_object(attributes: Json, name: str) -> Json:
    """The object that an attribute holds as JSON text, or an empty one."""
    text = as_text(attributes.get(name))
    return as_dict(parse_arguments(text)) if text.startswith("{") else {}


def ids(attributes: Json, parameters: Json) -> dict[str, str]:
    """Whose call it is, by kind of id. `parameters` are the request's own, which OpenInference keeps."""
    if not parameters and attributes.keys().isdisjoint(_ID_HOLDERS):
        return {}
    given = identity_of(parameters | {"labels": json_object(attributes, "metadata")})
    in_request = {"user": given.user_id, "conversation": given.conversation_id}
    found = {kind: first_name(attributes, *names) or in_request.get(kind) for kind, names in _ID_ATTRIBUTES.items()}
    return {kind: value for kind, value in found.items() if value}


def asked_model(attributes: Json, parameters: Json) -> str | None:
    """The response names a dated snapshot, which would pass for another model."""
    asked = first_name(attributes, "gen_ai.request.model", "ai.model.id", "llm.request.model_name")
    return asked or as_name(parameters.get("model"))


def answering_model(attributes: Json) -> str | None:
    return first_name(attributes, "gen_ai.response.model", "llm.response.model_name", "llm.model_name")


def response_id(attributes: Json, response: Json) -> str | None:
    """`response` is the provider's own, which OpenInference keeps."""
    found = first_name(attributes, "gen_ai.response.id", "ai.response.id")
    if found is None and "model" in response:
        found = as_name(response.get("id"))
    return None if found is None or found.startswith(_MADE_UP_IDS) else found


def previous_response_id(attributes: Json, parameters: Json, response: Json) -> str | None:
    found = first_name(attributes, "gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id")
    return found or as_name(parameters.get("previous_response_id") or response.get("previous_response_id"))


def settings(parameters: Json) -> dict[str, str]:
    return pick_settings(parameters, *_SETTINGS) if parameters else {}


def provider(attributes: Json) -> str | None:
    return first_name(attributes, "gen_ai.provider.name", "llm.provider", "gen_ai.system", "ai.model.provider")


def host(attributes: Json) -> str | None:
    address = first_name(attributes, "server.address", "gen_ai.openai.api_base", "url.full")
    if address is None or "//" not in address:
        return address
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None
