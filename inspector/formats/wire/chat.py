"""OpenAI Chat Completions, and the many servers that speak it."""

from typing import Any

from inspector.formats.values import Json, RecordError, as_count, as_dict, as_list, as_name, as_number, as_text
from inspector.formats.wire import anthropic
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Piece, Request, Response, pick_settings, ttl_of
from inspector.model.blocks import Block
from inspector.model.trace import Mark, Usage

OPENAI_SETTINGS = (
    "parallel_tool_calls",
    "prompt_cache_key",
    "prompt_cache_options.mode",
    "prompt_cache_options.ttl",
    "prompt_cache_retention",
    "cache_salt",
)


def request(content: Content, body: Json) -> Request:
    found = Request(
        settings=pick_settings(body, *OPENAI_SETTINGS, "reasoning_effort", "response_format", "verbosity"),
        reserve=as_count(body.get("max_completion_tokens") or body.get("max_tokens")),
    )
    found.extend(content.each(tools, [body.get("tools") or body.get("functions")]))
    found.extend(content.each(message, body["messages"]))
    if body.get("cache_control") and found.blocks:
        found.marks.append(Mark(len(found.blocks), ttl_of(body["cache_control"])))
    return found


def tools(content: Content, definitions: Any) -> Piece:
    blocks: list[Block] = []
    marks = []
    for tool in as_list(definitions):
        if tool.get("type") == "namespace":
            blocks += tools(content, tool.get("tools")).blocks
        elif not tool.get("defer_loading"):
            blocks.append(content.tool(as_dict(tool.get("function")) or tool))
        if tool.get("cache_control"):
            marks.append(Mark(len(blocks), ttl_of(tool["cache_control"])))
    return Piece(blocks, marks)


def parts(content: Content, role: str, given: Any) -> Piece:
    """A message's content, in Chat's part types or in those of Responses."""
    if type(given) is not list:
        if given is not None and type(given) is not str:
            raise RecordError("a message's content is neither text nor a list")
        return Piece(content.text(role, given or ""))
    blocks: list[Block] = []
    marks = []
    for part in given:
        part = part if type(part) is dict else {"text": part}
        if (text := _text_of(part)) is not None:
            blocks += content.text(role, text)
        else:
            blocks += _attachment(content, role, part)
        if marker := part.get("cache_control") or part.get("prompt_cache_breakpoint"):
            marks.append(Mark(len(blocks), ttl_of(marker)))
    return Piece(blocks, marks)


def _text_of(part: Json) -> str | None:
    return as_text(part["text"]) if "text" in part else as_name(part.get("refusal"))


def _attachment(content: Content, role: str, part: Json) -> list[Block]:
    kind = as_text(part.get("type"))
    if kind in ("image_url", "input_image"):
        image = part.get("image_url") or part.get("file_id")
        return [content.media("image", as_dict(image).get("url") or image)]
    if kind in ("file", "input_file", "input_audio"):
        return [content.media(kind.removeprefix("input_"), part)]
    return list(anthropic.message(content, {"role": role, "content": [part]}).blocks)


def result(content: Content, call_id: Any, output: Any, tool: Any = None) -> Piece:
    if type(output) is not list:
        return Piece([content.result(call_id, [as_text(output)], tool=tool)])
    inner: list[Block | str] = []
    marks = []
    for part in output:
        part = part if type(part) is dict else {"text": part}
        inner += _attachment(content, "tool", part) if (text := _text_of(part)) is None else [text]
        if marker := part.get("cache_control") or part.get("prompt_cache_breakpoint"):
            marks = [Mark(1, ttl_of(marker))]
    return Piece([content.result(call_id, inner, tool=tool)], marks)


def message(content: Content, item: Json) -> Piece:
    role = as_text(item.get("role"))
    if role in ("tool", "function"):
        piece = result(content, item.get("tool_call_id") or item.get("name"), item.get("content"), item.get("name"))
    else:
        thought = as_name(item.get("reasoning_content") or item.get("reasoning"))
        blocks = [content.thinking(thought)] if thought else []
        said = parts(content, role, item.get("content"))
        marks = [Mark(len(blocks) + mark.end, mark.ttl) for mark in said.marks]
        blocks += said.blocks
        for call in as_list(item.get("tool_calls")):
            function = as_dict(call.get("function") or call.get("custom")) or call
            blocks.append(
                content.call(call.get("id"), function.get("name"), function.get("arguments", function.get("input")))
            )
        if function := as_dict(item.get("function_call")):
            blocks.append(content.call(function.get("name"), function.get("name"), function.get("arguments")))
        piece = Piece(blocks, marks)
    if item.get("cache_control"):
        return Piece(piece.blocks, [Mark(len(piece.blocks), ttl_of(item["cache_control"]))])
    return piece


def _usage(body: Json) -> Usage | None:
    given, timings = as_dict(body.get("usage")), as_dict(body.get("timings"))
    details = as_dict(given.get("prompt_tokens_details"))
    reads = (details.get("cached_tokens"), given.get("prompt_cache_hit_tokens"), given.get("cache_read_input_tokens"))
    read = next((count for value in (*reads, timings.get("cache_n")) if (count := as_count(value)) is not None), None)
    total = as_count(given.get("prompt_tokens"))
    if not total and (computed := as_count(timings.get("prompt_n"))):
        total = computed + (read or 0)
    write = as_count(details.get("cache_write_tokens", given.get("cache_creation_input_tokens")))
    return (
        Usage(total, read, write, as_count(given.get("completion_tokens", timings.get("predicted_n"))))
        if total
        else None
    )


def response(content: Content, body: Json) -> Response:
    said = as_dict(as_dict(next(iter(as_list(body.get("choices"))), None)).get("message"))
    timings = as_dict(body.get("timings"))
    prompt_ms = as_number(timings.get("prompt_ms"))
    return Response(
        as_name(body.get("id")),
        as_name(body.get("model")),
        _usage(body),
        message(content, said | {"role": "assistant"}).blocks,
        latency=None if prompt_ms is None else prompt_ms / 1000,
        server="llama.cpp" if "prompt_n" in timings else None,
    )


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    said = {"content": "", "reasoning_content": ""}
    calls: dict[Any, Json] = {}
    for event in events:
        body |= {name: event[name] for name in ("id", "model", "usage", "timings") if event.get(name)}
        choice = as_dict(next(iter(as_list(event.get("choices"))), None))
        delta = {} if choice.get("index") else as_dict(choice.get("delta"))
        for name in said:
            said[name] += as_text(delta.get(name))
        for fragment in as_list(delta.get("tool_calls")):
            call = calls.setdefault(fragment.get("index"), {"id": fragment.get("id"), "name": "", "arguments": ""})
            for name in ("name", "arguments"):
                call[name] += as_text(as_dict(fragment.get("function")).get(name))
    return body | {"choices": [{"message": {**said, "tool_calls": list(calls.values())}}]}
