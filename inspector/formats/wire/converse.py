"""Bedrock Converse."""

from typing import Any

from inspector.formats.values import Json, as_count, as_dict, as_list, as_number, as_text
from inspector.formats.wire import anthropic
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Piece, Request, Response, parse_arguments, ttl_of
from inspector.model.blocks import Block
from inspector.model.trace import Mark, Usage


def request(content: Content, body: Json) -> Request:
    config = as_dict(body.get("toolConfig"))
    found = Request(
        settings=anthropic.settings(as_dict(body.get("additionalModelRequestFields"))),
        reserve=as_count(as_dict(body.get("inferenceConfig")).get("maxTokens")),
    )
    if (choice := config.get("toolChoice")) and choice != {"auto": {}}:
        found.settings["tool_choice"] = as_text(choice)
    head = [{"content": config.get("tools")}, {"role": "system", "content": body.get("system")}]
    found.extend(content.each(message, [*head, *body["messages"]]))
    return found


def message(content: Content, item: Json) -> Piece:
    role = as_text(item.get("role"))
    blocks: list[Block] = []
    marks = []
    for part in as_list(item.get("content")):
        if "cachePoint" in part:
            marks.append(Mark(len(blocks), ttl_of(part["cachePoint"])))
        elif "text" in part:
            blocks += content.text(role, as_text(part["text"]))
        else:
            blocks.append(_part(content, role, part))
    return Piece(blocks, marks)


def _part(content: Content, role: str, part: Json) -> Block:
    if tool := part.get("toolSpec"):
        return content.tool(tool)
    if call := part.get("toolUse"):
        return content.call(call.get("toolUseId"), call.get("name"), call.get("input"))
    if result := part.get("toolResult"):
        inner = [
            as_text(each.get("text", each.get("json")))
            if each.keys() & {"text", "json"}
            else _part(content, role, each)
            for each in as_list(result.get("content"))
        ]
        return content.result(result.get("toolUseId"), inner, result.get("status") == "error")
    if thought := part.get("reasoningContent"):
        said = as_dict(thought.get("reasoningText"))
        return content.thinking(as_text(said.get("text")), said.get("signature") or thought.get("redactedContent"))
    for kind in ("image", "document", "video"):
        if media := part.get(kind):
            source = as_dict(media.get("source"))
            if "text" in source:
                return content.document(as_text(source["text"]), media.get("name"))
            return content.media(f"{kind}/{media.get('format')}", source.get("bytes") or source)
    return content.other(role, part)


def response(content: Content, body: Json) -> Response:
    given = as_dict(body.get("usage"))
    plain, read, write = (
        as_count(given.get(f"{name}Tokens")) for name in ("input", "cacheReadInput", "cacheWriteInput")
    )
    total = (plain or 0) + (read or 0) + (write or 0)
    milliseconds = as_number(as_dict(body.get("metrics")).get("latencyMs"))
    return Response(
        usage=Usage(total, read, write, as_count(given.get("outputTokens"))) if total and plain is not None else None,
        reply=message(content, as_dict(as_dict(body.get("output")).get("message"))).blocks,
        latency=None if milliseconds is None else milliseconds / 1000,
    )


def join_stream(events: list[Json]) -> Json:
    """ConverseStream's events, as the SDK yields them."""
    body: Json = {}
    parts: dict[Any, Json] = {}
    for event in events:
        body |= as_dict(event.get("metadata"))
        step = as_dict(event.get("contentBlockStart") or event.get("contentBlockDelta"))
        index, delta = step.get("contentBlockIndex"), as_dict(step.get("delta"))
        if call := as_dict(step.get("start")).get("toolUse"):
            parts[index] = {"toolUse": {**call, "input": ""}}
        elif "toolUse" in delta:
            parts[index]["toolUse"]["input"] += delta["toolUse"]["input"]
        elif "text" in delta:
            parts.setdefault(index, {"text": ""})["text"] += delta["text"]
    for part in parts.values():
        if call := part.get("toolUse"):
            call["input"] = parse_arguments(call["input"])
    return body | {"output": {"message": {"role": "assistant", "content": list(parts.values())}}}
