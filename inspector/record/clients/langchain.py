"""LangChain asks for a chat stream's usage only while no base URL is set, so setting ours would stop it."""

from inspector.ingest.json_values import RecordError, as_dict, as_list, decode

_USAGE_OPTION = b',"stream_options":{"include_usage":true}}'


def with_stream_usage(path: str, body: bytes) -> bytes | None:
    """The body that LangChain would have sent without the proxy, or None if this one needs no change.

    Other clients must be left alone: usage comes in a last chunk with no choices, which they may not expect.
    """
    if path != "/chat/completions":
        return None
    try:
        request = as_dict(decode(body))
    except RecordError:
        return None
    if request.get("stream") is not True or "stream_options" in request:
        return None
    messages = as_list(request.get("messages"))
    # LangChain sends no header of its own. Unlike LlamaIndex, it writes a message's content before its role.
    if not messages or next(iter(as_dict(messages[0])), None) != "content":
        return None
    return body.rstrip().removesuffix(b"}") + _USAGE_OPTION
