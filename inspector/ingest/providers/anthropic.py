"""Anthropic Messages."""

from typing import Any

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    Json,
    RecordError,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_text,
    first_object,
    objects,
    one_object,
)
from inspector.ingest.providers.anthropic_usage import OPENING_USAGE, answering_model, fell_back, usage_of
from inspector.ingest.providers.exchange import Request, Response, breakpoint_after, pick_settings
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece, of_part, plain_text
from inspector.ingest.providers.server_edits import SERVER
from inspector.ingest.providers.streams import parse_arguments
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.content import Content, content_key

_BILLING_HEADER = "x-anthropic-billing-header:"
_SETTINGS = (
    "tool_choice",
    "thinking.type",
    "thinking.budget_tokens",
    "output_config.effort",
    "output_config.format",
    "speed",
)
# Sending one of these is the same as leaving it out.
_DEFAULTS = {
    "tool_choice": '{"type":"auto"}',
    "thinking.type": "disabled",
    "output_config.effort": "high",
    "speed": "standard",
}
_STREAMED_FIELDS = ("text", "thinking", "signature", "content", "partial_json")


def request(factory: BlockFactory, body: Json) -> Request:
    found_settings = settings(body)
    head = factory.each(_tools, [body.get("tools")])
    if any(tool.get("defer_loading") and tool.get("cache_control") for tool in as_list(body.get("tools"))):
        found_settings["marked deferred tool"] = "yes"
    system: Any = body.get("system")
    if header := _billing_header(system):
        found_settings["billing header"] = header.text
        head.append(Piece(blocks=[header]))
        # An empty part gives no block, and keeps the others' numbers.
        system = ["", *system[1:]]
    head += factory.each(message, [{"role": "system", "content": system}])
    identity = identity_of(body)
    return Request(
        head=head,
        messages=factory.each(message, as_list(body.get("messages"))),
        cache_control=body.get("cache_control"),
        settings=found_settings,
        reserve=as_count(body.get("max_tokens")),
        user_id=identity.user_id,
        conversation_id=identity.conversation_id,
        continues=as_name(as_dict(body.get("thread")).get("previous_message_id")),
        stored="thread" in body,
    )


def _billing_header(system: Any) -> Block | None:
    """Anthropic's own endpoint removes this block. So it has one key whatever it says, and its text is a setting."""
    text = first_object(system).get("text")
    if not isinstance(text, str) or not text.startswith(_BILLING_HEADER) or "\n" in text.strip():
        return None
    content = Content(text=text, key=content_key(_BILLING_HEADER))
    return Block(content=content, lane="system", kind="note", role="system", name="billing header")


def settings(body: Json) -> dict[str, str]:
    """The request's settings that bear on the cache."""
    found = pick_settings(body, *_SETTINGS)
    edits = as_list(as_dict(body.get("context_management")).get("edits"))
    if any(as_dict(edit).get("keep") == "all" for edit in edits):
        found["keeps thinking"] = "all"
    return {name: value for name, value in found.items() if _DEFAULTS.get(name) != value}


def _tools(factory: BlockFactory, tools: Any) -> Piece:
    blocks: list[Block] = []
    breakpoints = []
    for index, tool in enumerate(objects(as_list(tools), "tools")):
        if tool.get("defer_loading"):
            continue
        blocks += of_part([factory.tool(tool)], index)
        if marker := tool.get("cache_control"):
            breakpoints.append(breakpoint_after(blocks, marker))
    return Piece(blocks=blocks, breakpoints=breakpoints)


def message(factory: BlockFactory, item: Any) -> Piece:
    role = as_text(one_object(item, "a message").get("role"))
    parts = item.get("content")
    if type(parts) is not list:
        return plain_text(factory, role, parts)
    blocks: list[Block] = []
    breakpoints = []
    for index, part in enumerate(parts):
        if type(part) is not dict:
            part = _text_part(part)
        blocks += of_part(part_blocks(factory, role, part), index)
        if marker := part.get("cache_control") or ("content" in part and _marker_inside(part)):
            breakpoints.append(breakpoint_after(blocks, marker))
    return Piece(blocks=blocks, breakpoints=breakpoints)


def _text_part(given: Any) -> Json:
    if type(given) is not str:
        raise RecordError("a part of a message is not a JSON object")
    return {"type": "text", "text": given}


def _marker_inside(part: Json) -> Any:
    """A tool result is one block, so a marker on any of its own parts counts as being on it."""
    if type(part.get("content")) is list and part.get("type") == "tool_result":
        for inner in part["content"]:
            if marker := as_dict(inner).get("cache_control"):
                return marker
    return None


def part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    kind = part.get("type")
    if kind == "text":
        return factory.text(role, as_text(part.get("text")))
    if kind == "tool_result":
        content = part.get("content")
        # Most results are plain text, which need not be taken apart.
        inner = [content] if type(content) is str else [_result_part(factory, each) for each in _inner_parts(content)]
        return [factory.result(part.get("tool_use_id"), inner, failed=part.get("is_error"))]
    if kind == "tool_use":
        return [factory.call(part.get("id"), part.get("name"), part.get("input"))]
    if _is_readable_document(part):
        return [_document(factory, part)]
    return [_single_block(factory, role, part)]


def _inner_parts(content: Any) -> list[Json | str]:
    """The parts of a tool result or a document, with each text as a string."""
    if type(content) is not list:
        return [as_text(content)]
    parts: list[Json | str] = []
    for part in content:
        if type(part) is not dict:
            parts.append(as_text(part))
        elif part.get("type") == "text":
            parts.append(as_text(part.get("text")))
        else:
            parts.append(part)
    return parts


def _result_part(factory: BlockFactory, part: Json | str) -> Block | str:
    if isinstance(part, str):
        return part
    return _document(factory, part) if _is_readable_document(part) else _single_block(factory, "tool", part)


def _is_readable_document(part: Json) -> bool:
    if part.get("type") == "document":
        return as_dict(part.get("source")).get("type") in ("text", "content")
    return part.get("type") == "search_result"


def _document(factory: BlockFactory, part: Json) -> Block:
    source = as_dict(part.get("source"))
    inner = _inner_parts(part.get("content") or source.get("data") or source.get("content"))
    texts = [each if isinstance(each, str) else _single_block(factory, "tool", each).text for each in inner]
    return factory.document("\n".join(texts), as_name(part.get("source")) or part.get("title"))


def _single_block(factory: BlockFactory, role: str, part: Json) -> Block:
    """For a part that holds no parts of its own."""
    kind = part.get("type")
    if kind in ("thinking", "redacted_thinking"):
        return factory.thinking(as_text(part.get("thinking")), part.get("signature") or part.get("data"))
    if kind == "compaction":
        return factory.block(as_text(part.get("content")), lane="history", kind="summary", role=SERVER)
    if kind in ("image", "document"):
        source = as_dict(part.get("source"))
        return factory.media(source.get("media_type") or kind, source.get("data") or source)
    return factory.other(role, part)


def usage(given: Any) -> Usage | None:
    """For a file that has a message's usage apart from the message."""
    return usage_of({"usage": given})


def miss_reason(reply: Json) -> str | None:
    return as_name(as_dict(as_dict(reply.get("diagnostics")).get("cache_miss_reason")).get("type"))


def response(factory: BlockFactory, body: Json) -> Response:
    edits = as_list(as_dict(body.get("context_management")).get("applied_edits"))
    reason = miss_reason(body)
    if edits and not reason:
        reason = "context_edited"
    return Response(
        id=as_name(body.get("id")),
        model=answering_model(body),
        usage=usage_of(body),
        fell_back=fell_back(body),
        messages=[message(factory, {"role": "assistant", "content": body.get("content")})],
        miss_reason=reason,
        upstream=as_name(body.get("provider")),
        cleared=sum(as_count(as_dict(edit).get("cleared_tool_uses")) or 0 for edit in edits),
    )


def join_stream(events: list[Json]) -> Json:
    """The body that the response would have had without streaming."""
    body: Json = {}
    openings: dict[str | None, Json] = {}
    deltas: dict[str | None, list[Json]] = {}
    for event in events:
        kind = event.get("type")
        index = as_name(event.get("index"))
        if kind == "message_start":
            body = as_dict(event.get("message"))
            body = body | {OPENING_USAGE: body.get("usage")}
        elif kind == "content_block_start":
            openings[index] = as_dict(event.get("content_block"))
            deltas[index] = []
        elif kind == "content_block_delta":
            deltas.setdefault(index, []).append(as_dict(event.get("delta")))
        elif kind == "message_delta":
            body = body | _closing_fields(body, event)
    parts = [_joined_part(openings.get(index, {"type": "text"}), each) for index, each in deltas.items()]
    return body | {"content": parts}


def _joined_part(opening: Json, deltas: list[Json]) -> Json:
    part = dict(opening)
    for name in _STREAMED_FIELDS:
        if fragments := [as_text(delta[name]) for delta in deltas if name in delta]:
            part[name] = as_text(opening.get(name)) + "".join(fragments)
    if "partial_json" in part:
        part["input"] = parse_arguments(as_text(part.pop("partial_json")))
    return part


def _closing_fields(body: Json, event: Json) -> Json:
    # Newer streams repeat the input counts here, so the two are overlaid and not added.
    counts = {name: value for name, value in as_dict(event.get("usage")).items() if value or name == "output_tokens"}
    fields = {"usage": as_dict(body.get("usage")) | counts}
    for name in ("context_management", "diagnostics", "stop_reason"):
        if value := event.get(name) or as_dict(event.get("delta")).get(name):
            fields[name] = value
    return fields
