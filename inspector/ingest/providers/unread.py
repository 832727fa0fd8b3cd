"""Model APIs that we know and do not read. Several look enough like one of ours to be misread without this."""

from typing import Any

from inspector.ingest.json_values import Json, as_dict, as_text, first_object

_INTERACTIONS = "Gemini's Interactions API"
_COMPLETIONS = "a text completion API"
_COHERE = "Cohere's chat API"
_DASHSCOPE = "DashScope's own API"
_CODE_ASSIST = "Google's Code Assist API"

_BY_PATH = {
    "/interactions": _INTERACTIONS,
    "/v2/chat": _COHERE,
    "/api/generate": _COMPLETIONS,
    "/v1/complete": _COMPLETIONS,
    "/v1/completions": _COMPLETIONS,
    "/fim/completions": _COMPLETIONS,
    "/text-generation/generation": _DASHSCOPE,
    "/multimodal-generation/generation": _DASHSCOPE,
    "/v1/conversations": "Mistral's Conversations API",
}
_PROMPT_FIELDS = {"input", "inputs", "messages", "prompt"}
_INTERACTIONS_FIELDS = {"previous_interaction_id", "system_instruction", "generation_config", "agent_config"}
# An item of these types is a part of a message in Responses, or nothing at all, but never an entry of `input`.
_INTERACTIONS_ITEMS = ("text", "image", "audio", "video", "document", "function_result", "user_input", "model_output")
# A stream's first event is within this many characters.
_FIRST_EVENT_REACH = 300


def unread_api(body: Json, path: str, answer: Any) -> str | None:
    """The API's name, as it would stand in a sentence, if this is a model call to one of them."""
    if "contents" in as_dict(body.get("request")):
        return _CODE_ASSIST
    if "chat_history" in body and "message" in body:
        return _COHERE
    if _PROMPT_FIELDS.isdisjoint(body):
        return None
    for ending, name in _BY_PATH.items():
        if path.endswith(ending):
            return name
    if "messages" in body:
        return _COHERE if "billed_units" in as_dict(as_dict(answer).get("usage")) else None
    if "input" in body:
        return _api_with_input(body, path, answer)
    return _COMPLETIONS if "model" in body and _is_completion(answer) else None


def _api_with_input(body: Json, path: str, answer: Any) -> str | None:
    if "/responses" in path:
        return None
    if "messages" in as_dict(body["input"]):
        return _DASHSCOPE if "model" in body else None
    if not _INTERACTIONS_FIELDS.isdisjoint(body) or _is_interaction(answer):
        return _INTERACTIONS
    if "model" in body and first_object(body["input"]).get("type") in _INTERACTIONS_ITEMS:
        return _INTERACTIONS
    return None


def _is_interaction(answer: Any) -> bool:
    if isinstance(answer, str):
        return '"interaction.' in answer[:_FIRST_EVENT_REACH]
    if isinstance(answer, list):
        return as_text(first_object(answer).get("event_type")).startswith("interaction.")
    return "total_input_tokens" in as_dict(as_dict(answer).get("usage"))


def _is_completion(answer: Any) -> bool:
    answer = as_dict(answer)
    return answer.get("object") == "text_completion" or "prompt_eval_count" in answer
