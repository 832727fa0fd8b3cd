"""Model APIs that we know and do not read. Several look enough like one of ours to be misread without this."""

from typing import Any

from inspector.ingest.json_values import Json, as_dict

_COMPLETIONS = "a text completion API"
_COHERE = "Cohere's chat API"
_DASHSCOPE = "DashScope's own API"
_CODE_ASSIST = "Google's Code Assist API"

_BY_PATH = {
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
        has_messages = "messages" in as_dict(body["input"]) and "model" in body
        return _DASHSCOPE if has_messages and "/responses" not in path else None
    return _COMPLETIONS if "model" in body and _is_completion(answer) else None


def _is_completion(answer: Any) -> bool:
    answer = as_dict(answer)
    return answer.get("object") == "text_completion" or "prompt_eval_count" in answer
