"""Bedrock Converse. A part has no `type`: its one key says what it is."""

from typing import Any

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    Json,
    RecordError,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_seconds,
    as_text,
    objects,
    one_object,
)
from inspector.ingest.providers import anthropic
from inspector.ingest.providers.exchange import (
    Request,
    Response,
    breakpoint_after,
    unless_standard,
    usage_from_uncached,
)
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece, of_part
from inspector.ingest.providers.streams import parse_arguments
from inspector.model.blocks import Block
from inspector.model.calls import Usage


def request(factory: BlockFactory, body: Json) -> Request:
    tool_config = as_dict(body.get("toolConfig"))
    settings = anthropic.settings(as_dict(body.get("additionalModelRequestFields")))
    choice = tool_config.get("toolChoice")
    if choice and choice != {"auto": {}}:
        settings["tool_choice"] = as_text(choice)
    # Tools and system text are lists of parts too, with cache points among them.
    head = [{"content": tool_config.get("tools")}, {"role": "system", "content": body.get("system")}]
    identity = identity_of(body)
    return Request(
        head=factory.each(message, head),
        messages=factory.each(message, as_list(body.get("messages"))),
        settings=settings,
        reserve=as_count(as_dict(body.get("inferenceConfig")).get("maxTokens")),
        user_id=identity.user_id,
        conversation_id=identity.conversation_id,
    )


def message(factory: BlockFactory, item: Any) -> Piece:
    role = as_text(one_object(item, "a message").get("role"))
    blocks: list[Block] = []
    breakpoints = []
    for index, part in enumerate(objects(as_list(item.get("content")), "a message's content")):
        if "cachePoint" in part:
            breakpoints.append(breakpoint_after(blocks, part["cachePoint"]))
        else:
            blocks += of_part(_part_blocks(factory, role, part), index)
    return Piece(blocks=blocks, breakpoints=breakpoints)


def _member(part: Json, name: str) -> Json:
    """Empty if the part is of another type."""
    return one_object(part.get(name) or {}, name)


def _part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    if "text" in part:
        return factory.text(role, as_text(part["text"]))
    if tool := _member(part, "toolSpec"):
        return [factory.tool(tool)]
    if call := _member(part, "toolUse"):
        return [factory.call(call.get("toolUseId"), call.get("name"), call.get("input"))]
    if result := _member(part, "toolResult"):
        parts = objects(as_list(result.get("content")), "a tool result's content")
        inner = [_result_part(factory, role, each) for each in parts]
        return [factory.result(result.get("toolUseId"), inner, failed=result.get("status") == "error")]
    if thought := _member(part, "reasoningContent"):
        said = as_dict(thought.get("reasoningText"))
        return [factory.thinking(as_text(said.get("text")), said.get("signature") or thought.get("redactedContent"))]
    return [_attachment(factory, role, part)]


def _result_part(factory: BlockFactory, role: str, part: Json) -> Block | str:
    if "text" in part or "json" in part:
        return as_text(part.get("text", part.get("json")))
    return _attachment(factory, role, part)


def _attachment(factory: BlockFactory, role: str, part: Json) -> Block:
    for kind in ("image", "document", "video"):
        if media := _member(part, kind):
            source = as_dict(media.get("source"))
            if "text" in source:
                return factory.document(as_text(source["text"]), media.get("name"))
            return factory.media(f"{kind}/{as_name(media.get('format'))}", source.get("bytes") or source)
    return factory.other(role, part)


def _usage(body: Json) -> Usage | None:
    given = as_dict(body.get("usage"))
    writes = list(map(as_dict, as_list(given.get("cacheDetails"))))
    long_write = sum(as_count(write.get("inputTokens")) or 0 for write in writes if write.get("ttl") == "1h")
    usage = usage_from_uncached(
        uncached=given.get("inputTokens"),
        read=given.get("cacheReadInputTokens"),
        write=given.get("cacheWriteInputTokens"),
        output=given.get("outputTokens"),
        long_write=long_write if writes else None,
    )
    if usage is None:
        return None
    return replace(
        usage,
        model=as_name(as_dict(as_dict(body.get("trace")).get("promptRouter")).get("invokedModelId")),
        speed=unless_standard(as_dict(body.get("performanceConfig")).get("latency")),
        tier=unless_standard(as_dict(body.get("serviceTier")).get("type")),
    )


def response(factory: BlockFactory, body: Json) -> Response:
    return Response(
        usage=_usage(body),
        messages=[message(factory, as_dict(as_dict(body.get("output")).get("message")))],
        latency=as_seconds(as_dict(body.get("metrics")).get("latencyMs")),
    )


def join_stream(events: list[Json]) -> Json:
    """The body that the response would have had, from ConverseStream's events as the SDK yields them."""
    body: Json = {}
    calls: dict[str | None, Json] = {}
    fragments: dict[str | None, list[str]] = {}
    for event in events:
        body |= as_dict(event.get("metadata"))
        step = as_dict(event.get("contentBlockStart") or event.get("contentBlockDelta"))
        index = as_name(step.get("contentBlockIndex"))
        delta = as_dict(step.get("delta"))
        if call := _member(as_dict(step.get("start")), "toolUse"):
            calls[index] = call
            fragments[index] = []
        elif "toolUse" in delta:
            if index not in calls:
                raise RecordError("a streamed tool call has no start")
            fragments[index].append(as_text(_member(delta, "toolUse").get("input")))
        elif "text" in delta:
            fragments.setdefault(index, []).append(as_text(delta["text"]))
    parts = [_joined_part(calls.get(index), "".join(texts)) for index, texts in fragments.items()]
    return body | {"output": {"message": {"role": "assistant", "content": parts}}}


def _joined_part(call: Json | None, text: str) -> Json:
    if call is None:
        return {"text": text}
    return {"toolUse": call | {"input": parse_arguments(text)}}
