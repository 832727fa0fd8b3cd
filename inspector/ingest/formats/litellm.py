"""LiteLLM's standard logging payload, put into the shape of a line of a request log."""

from http import HTTPStatus

from inspector.ingest.json_values import Json, as_dict, as_text, as_time, first_object

_REDACTED = "redacted-by-litellm"
_NO_CHAT = ("embedding", "image", "moderation", "rerank", "speech", "transcription", "batch", "file", "mcp", "search")
_MILLISECONDS = 1000


def is_payload(record: Json) -> bool:
    return "model_parameters" in record and "call_type" in record


def as_log_line(payload: Json) -> Json:
    """Takes any object, and never raises."""
    call_type = as_text(payload["call_type"])
    if payload.get("cache_hit") is True or any(word in call_type for word in _NO_CHAT):
        # LiteLLM answered from its own store, or it was no chat: no model read a context window.
        return {"url": "/other", "request": {}}
    is_responses = call_type.endswith("responses")
    request = as_dict(payload["model_parameters"]) | {"model": payload.get("model")}
    messages = payload.get("messages")
    if messages and first_object(messages).get("content") != _REDACTED:
        request["input" if is_responses else "messages"] = messages
    # The payload is in OpenAI's form, whichever provider was called.
    endpoint = "responses" if is_responses else "chat/completions"
    start = as_time(payload.get("startTime"))
    line = {
        "timestamp": start,
        "url": f"//{_host(payload)}/{endpoint}",
        "request": request,
        "response": payload.get("response"),
        "status": HTTPStatus.BAD_GATEWAY.value if payload.get("status") == "failure" else HTTPStatus.OK.value,
        "user_id": payload.get("end_user"),
        "session_id": payload.get("session_id"),
    }
    for name, key in (("first_byte_ms", "completionStartTime"), ("duration_ms", "endTime")):
        if start and (moment := as_time(payload.get(key))):
            line[name] = (moment - start) * _MILLISECONDS
    return line


def _host(payload: Json) -> str:
    return as_text(payload.get("api_base")).rpartition("//")[2].partition("/")[0]
