"""What each provider refuses in a request, written without the product's parsers."""

from collections import Counter
from itertools import pairwise

_THINKING = ("thinking", "redacted_thinking")


def messages_of(body):
    given = body.get("messages") or body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def parts_of(message):
    content = message.get("content")
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"type": "text", "text": part} for part in content]
    return [{"type": "text", "text": content}] if content else []


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from objects_in(inner)


def broken_rules(api, body):
    """The names of the rules that the body breaks."""
    own = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}[api]
    return {name for name, holds in (*_common(body), *own(body)) if not holds}


def _common(body):
    spoken = [each for each in messages_of(body) if each.get("role") not in ("system", "developer")]
    yield "opens with the user", bool(spoken) and spoken[0].get("role") == "user"
    yield "no empty list of tools", body.get("tools") != []
    yield "a choice needs tools", bool(body.get("tools")) or not body.keys() & {"tool_choice", "parallel_tool_calls"}
    loaded = [tool for tool in body.get("tools") or [] if not tool.get("defer_loading")]
    yield "not every tool is deferred", bool(loaded) or not body.get("tools")
    defined = {each["name"] for each in objects_in(body.get("tools")) if isinstance(each.get("name"), str)}
    for each in objects_in(body.get("tool_choice")):
        yield "a chosen tool is defined", "name" not in each or each["name"] in defined
    for message in messages_of(body):
        if message.get("role") in ("user", "system", "developer"):
            yield "no empty message", bool(parts_of(message))


def _chat(body):
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            yield "a result follows its call", message.get("tool_call_id") in waiting
            waiting = [each for each in waiting if each != message.get("tool_call_id")]
        else:
            yield "every call is answered", not waiting
            waiting = [call.get("id") for call in message.get("tool_calls") or []]
        yield "no empty answer", message["role"] != "assistant" or bool(parts_of(message) or waiting)
    yield "every call is answered", not waiting


def _responses(body):
    items = messages_of(body)
    waiting = Counter()
    for item in items:
        if item.get("call_id"):
            waiting[item["call_id"]] += -1 if item["type"].endswith("_output") else 1
            yield "a result follows its call", waiting[item["call_id"]] >= 0
    yield "every call is answered", all(count <= 0 for count in waiting.values())
    for item, following in pairwise([*items, {"role": "user"}]):
        if item.get("type") == "reasoning":
            yield "reasoning has its answer", following.get("role", "assistant") == "assistant"


def _anthropic(body):
    messages = body["messages"]
    yield "roles alternate", all(first["role"] != second["role"] for first, second in pairwise(messages))
    yield from _anthropic_pairs(messages)
    yield from _anthropic_marks(body)
    turn = []
    documents = []
    for message in messages:
        parts = parts_of(message)
        yield "no empty message", bool(parts)
        yield "no blank text", all(part["text"].strip() for part in parts if part["type"] == "text")
        if message["role"] == "assistant":
            turn.append(parts)
        elif not any(part["type"] == "tool_result" for part in parts):
            turn = []
        for each in objects_in(parts):
            if each.get("type") == "document":
                documents.append(each.get("title"))
            if "document_index" in each:
                cited = documents[each["document_index"] :][:1]
                yield "a citation has its document", cited == [each.get("document_title")]
    if turn and (body.get("thinking") or {}).get("type") == "enabled":
        yield "the turn opens with thinking", turn[0][0]["type"] in _THINKING


def _anthropic_pairs(messages):
    calls = []
    for message in messages:
        parts = parts_of(message)
        results = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        yield "the results are those of the last calls", sorted(results) == sorted(calls)
        yield "results come first", all(part["type"] == "tool_result" for part in parts[: len(results)])
        calls = [part["id"] for part in parts if part["type"] == "tool_use"]
    yield "every call is answered", not calls


def _anthropic_marks(body):
    prompt = [body.get("tools"), body.get("system"), body["messages"]]
    marked = [each for each in objects_in(prompt) if isinstance(each.get("cache_control"), dict)]
    yield "four marks at most", len(marked) + bool(body.get("cache_control")) <= 4
    yield "no mark on thinking", not any(each.get("type") in _THINKING for each in marked)
    lifetimes = [each["cache_control"].get("ttl", "5m") for each in marked]
    yield "long lifetimes come first", lifetimes == sorted(lifetimes)
