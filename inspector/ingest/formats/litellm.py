"""LiteLLM's standard logging payload, put into the shape of a line of a request log."""

from http import HTTPStatus
from typing import Any

from inspector.ingest.json_values import Json, as_dict, as_text, as_time, encode, first_object

_REDACTED = "redacted-by-litellm"
# What its proxy leaves where it has shortened a long text for its database.
_SHORTENED = b"... (litellm_truncated "
_NO_CHAT = ("embedding", "image", "moderation", "rerank", "speech", "transcription", "batch", "file", "mcp", "search")
_MILLISECONDS = 1000


def is_payload(record: Json) -> bool:
    return "model_parameters" in record and "call_type" in record


def _lacks_prompt(payload: Json) -> bool:
    """Whether its messages were left out, redacted or shortened."""
    messages = payload.get("messages")
    if not messages or (isinstance(messages, str) and not _is_responses(payload)):
        return True
    return first_object(messages).get("content") == _REDACTED or _SHORTENED in encode(messages)


def as_log_line(payload: Json) -> Json:
    """Takes any object, and never raises."""
    call_type = as_text(payload["call_type"])
    if payload.get("cache_hit") is True or any(word in call_type for word in _NO_CHAT):
        # LiteLLM answered from its own store, or it was no chat: no model read a context window.
        return {"url": "/other", "request": {}}
    # The payload is in OpenAI's form, whichever provider was called.
    endpoint, key = ("responses", "input") if _is_responses(payload) else ("chat/completions", "messages")
    is_withheld = _lacks_prompt(payload)
    messages: Any = [] if is_withheld else payload["messages"]
    start = as_time(payload.get("startTime"))
    line = {
        "timestamp": start,
        "url": f"//{_host(payload)}/{endpoint}",
        "request": as_dict(payload["model_parameters"]) | {"model": payload.get("model"), key: messages},
        "prompt_withheld": is_withheld,
        "response": payload.get("response"),
        "status": HTTPStatus.BAD_GATEWAY.value if payload.get("status") == "failure" else HTTPStatus.OK.value,
        "user_id": payload.get("end_user"),
        "session_id": payload.get("session_id"),
    }
    for name, field in (("first_byte_ms", "completionStartTime"), ("duration_ms", "endTime")):
        if start and (moment := as_time(payload.get(field))):
            line[name] = (moment - start) * _MILLISECONDS
    return line


def _is_responses(payload: Json) -> bool:
    return as_text(payload["call_type"]).endswith("responses")


def _host(payload: Json) -> str:
    """Without any user and password."""
    return as_text(payload.get("api_base")).rpartition("//")[2].partition("/")[0].rpartition("@")[2]
