"""The rules by which each API refuses a request, as assertions. They share no code with the product."""

import json
import re

NAME = re.compile(r"[A-Za-z0-9_-]{1,128}")
ID = re.compile(r"[A-Za-z0-9_-]+")


def assert_valid(body, api):
    assert isinstance(body["model"], str) and body["messages"]
    if not body.get("tools"):
        assert not body.keys() & {"tool_choice", "parallel_tool_calls"}
    (assert_openai if api == "openai" else assert_anthropic)(body)


def parts_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def assert_openai(body):
    assert "system" not in body and body.get("tools") != []
    names = [tool["function"]["name"] for tool in body.get("tools", [])]
    assert len(set(names)) == len(names) and all(NAME.fullmatch(name) and len(name) <= 64 for name in names)
    assert all(
        tool["function"].get("parameters", {"type": "object"})["type"] == "object" for tool in body.get("tools", [])
    )
    waiting = []
    for message in body["messages"]:
        role = message["role"]
        assert role in ("system", "developer", "user", "assistant", "tool")
        if role == "tool":
            assert message["tool_call_id"] in waiting, "a result without its call"
            assert isinstance(message["content"], str | list)
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting, "a call without its result"
        assert message.get("content") or message.get("tool_calls"), "an empty message"
        allowed = ("text", "image_url", "input_audio", "file") if role == "user" else ("text", "refusal")
        assert all(part["type"] in allowed for part in parts_of(message))
        for call in message.get("tool_calls") or []:
            assert role == "assistant" and NAME.fullmatch(call["function"]["name"])
            assert 0 < len(call["id"]) <= 40 and call["id"] not in waiting
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            waiting.append(call["id"])
    assert not waiting and body["messages"][-1]["role"] != "assistant"


def assert_anthropic(body):
    assert body["max_tokens"] > 0
    tools = body.get("tools", [])
    assert len({tool["name"] for tool in tools}) == len(tools) and all(NAME.fullmatch(tool["name"]) for tool in tools)
    assert all(tool["input_schema"]["type"] == "object" for tool in tools if "type" not in tool)
    system = parts_of({"content": body.get("system")})
    assert all(part["type"] == "text" and part["text"].strip() for part in system)
    # The API's newer system messages stand between the turns.
    messages = [message for message in body["messages"] if message["role"] != "system"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    seen = []
    waiting = []
    for message in messages:
        parts = parts_of(message)
        assert parts and parts[-1]["type"] not in ("thinking", "redacted_thinking")
        assert all(part["text"].strip() for part in parts if part["type"] == "text"), "an empty text"
        assert all(
            part.get("signature") and "cache_control" not in part for part in parts if part["type"] == "thinking"
        )
        results = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        assert sorted(results) == sorted(waiting), "calls and results do not match"
        assert all(part["type"] == "tool_result" for part in parts[: len(results)]), "results must come first"
        calls = [part for part in parts if part["type"] == "tool_use"]
        assert all(ID.fullmatch(call["id"]) and NAME.fullmatch(call["name"]) for call in calls)
        assert all(isinstance(call["input"], dict) and message["role"] == "assistant" for call in calls)
        waiting = [call["id"] for call in calls]
        seen += waiting
    assert len(set(seen)) == len(seen), "an id is used twice"
    every_part = [*tools, *system, *(part for message in body["messages"] for part in parts_of(message))]
    lifetimes = [part["cache_control"].get("ttl", "5m") for part in every_part if "cache_control" in part]
    assert len(lifetimes) <= 4 and lifetimes == sorted(lifetimes), "too many marks, or a long one after a short"
