"""Anthropic Messages."""

from typing import Any

from inspector.formats.values import Json, RecordError, as_count, as_dict, as_list, as_name, as_text
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Piece, Request, Response, parse_arguments, pick_settings, ttl_of
from inspector.model.blocks import Block
from inspector.model.trace import Mark, Usage

_BILLING_HEADER = "x-anthropic-billing-header:"
_DELTA_FIELDS = {"text", "thinking", "signature", "content"}


def request(content: Content, body: Json) -> Request:
    found = Request(settings=settings(body), reserve=as_count(body.get("max_tokens")))
    found.extend(content.each(_tools, [body.get("tools")]))
    if any(tool.get("defer_loading") and tool.get("cache_control") for tool in as_list(body.get("tools"))):
        found.settings["marked deferred tool"] = "yes"
    system = body.get("system")
    first = as_dict(system[0]).get("text") if isinstance(system, list) and system else None
    if system and isinstance(first, str) and first.startswith(_BILLING_HEADER) and "\n" not in first.strip():
        # Anthropic's own endpoint removes this block. It keeps one key, and the cache model judges its value.
        found.blocks.append(Block("system", first, "note", "system", name="billing header", key=hash(_BILLING_HEADER)))
        found.settings["billing header"] = first
        system = system[1:]
    found.extend(content.each(message, [{"role": "system", "content": system}]))
    found.stored, found.resent = "thread" in body, len(found.blocks)
    found.extend(content.each(message, body["messages"]))
    if body.get("cache_control") and found.blocks:
        found.marks.append(Mark(len(found.blocks), ttl_of(body["cache_control"])))
    found.continues = as_name(as_dict(body.get("thread")).get("previous_message_id"))
    return found


def settings(body: Json) -> dict[str, str]:
    found = pick_settings(
        body,
        "tool_choice",
        "thinking.type",
        "thinking.budget_tokens",
        "output_config.effort",
        "output_config.format",
        "speed",
    )
    defaults = {
        "tool_choice": '{"type":"auto"}',
        "thinking.type": "disabled",
        "output_config.effort": "high",
        "speed": "standard",
    }
    if any(
        as_dict(edit).get("keep") == "all" for edit in as_list(as_dict(body.get("context_management")).get("edits"))
    ):
        found["keeps thinking"] = "all"
    return {name: value for name, value in found.items() if defaults.get(name) != value}


def _tools(content: Content, tools: Any) -> Piece:
    blocks, marks = [], []
    for tool in as_list(tools):
        if not tool.get("defer_loading"):
            blocks.append(content.tool(tool))
            if tool.get("cache_control"):
                marks.append(Mark(len(blocks), ttl_of(tool["cache_control"])))
    return Piece(blocks, marks)


def message(content: Content, item: Json) -> Piece:
    role, parts = as_text(item.get("role")), item.get("content")
    if type(parts) is not list:
        if parts is not None and type(parts) is not str:
            raise RecordError("a message's content is neither text nor a list")
        return Piece(content.text(role, parts or ""))
    blocks: list[Block] = []
    marks = []
    for part in parts:
        if type(part) is str:
            part = {"type": "text", "text": part}
        kind, marker = part.get("type"), part.get("cache_control")
        if kind == "text":
            blocks += content.text(role, as_text(part.get("text")))
        elif kind == "tool_result":
            inner = part.get("content")
            if type(inner) is list:
                marker = marker or next(filter(None, (as_dict(each).get("cache_control") for each in inner)), None)
            blocks.append(content.result(part.get("tool_use_id"), _result_parts(content, inner), part.get("is_error")))
        elif kind == "tool_use":
            blocks.append(content.call(part.get("id"), part.get("name"), part.get("input")))
        else:
            blocks.append(_rare_part(content, role, part))
        if marker:
            marks.append(Mark(len(blocks), ttl_of(marker)))
    return Piece(blocks, marks)


def _rare_part(content: Content, role: str, part: Json) -> Block:
    kind, source = part.get("type"), as_dict(part.get("source"))
    if kind in ("thinking", "redacted_thinking"):
        return content.thinking(as_text(part.get("thinking")), part.get("signature") or part.get("data"))
    if kind == "compaction":
        return content.keep(Block("history", as_text(part.get("content")), "summary", "server"))
    if kind == "search_result" or (kind == "document" and source.get("type") in ("text", "content")):
        inner = _result_parts(content, part.get("content") or source.get("data") or source.get("content"))
        text = "\n".join(each if isinstance(each, str) else each.text for each in inner)
        return content.document(text, as_name(part.get("source")) or part.get("title"))
    if kind in ("image", "document"):
        return content.media(source.get("media_type") or kind, source.get("data") or source)
    return content.other(role, part)


def _result_parts(content: Content, inner: Any) -> list[Block | str]:
    if type(inner) is not list:
        return [as_text(inner)]
    return [
        as_text(part.get("text") if type(part) is dict else part)
        if type(part) is not dict or part.get("type") == "text"
        else _rare_part(content, "tool", part)
        for part in inner
    ]


def usage(given: Any) -> Usage | None:
    given = as_dict(given)
    plain = as_count(given.get("input_tokens"))
    read, write = as_count(given.get("cache_read_input_tokens")), as_count(given.get("cache_creation_input_tokens"))
    total = (plain or 0) + (read or 0) + (write or 0)
    if not total or plain is None:
        return None
    long_write = as_count(as_dict(given.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0
    found = Usage(total, read, write, as_count(given.get("output_tokens")), long_write)
    steps = given.get("iterations")
    if type(steps) is list and len(steps) > 1:
        billed = [(as_dict(step).get("type"), each) for step in steps if (each := usage(step))]
        last = next((each for kind, each in reversed(billed) if kind == "message"), found)
        return last._replace(output=found.output, billed=tuple(each for _, each in billed))
    return found


def miss_reason(reply: Json) -> str | None:
    return as_name(as_dict(as_dict(reply.get("diagnostics")).get("cache_miss_reason")).get("type"))


def response(content: Content, body: Json) -> Response:
    edits = [as_dict(edit) for edit in as_list(as_dict(body.get("context_management")).get("applied_edits"))]
    return Response(
        as_name(body.get("id")),
        as_name(body.get("model")),
        usage(body.get("usage")),
        message(content, {"role": "assistant", "content": body.get("content")}).blocks,
        miss_reason(body) or ("context_edited" if edits else None),
        cleared=sum(as_count(edit.get("cleared_tool_uses")) or 0 for edit in edits),
    )


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    parts: dict[Any, Json] = {}
    inputs: dict[Any, str] = {}
    for event in events:
        kind, index, delta = event.get("type"), event.get("index"), as_dict(event.get("delta"))
        if kind == "message_start":
            body = as_dict(event.get("message"))
        elif kind == "content_block_start":
            parts[index] = as_dict(event.get("content_block"))
        elif kind == "content_block_delta":
            part = parts.setdefault(index, {"type": "text"})
            if "partial_json" in delta:
                inputs[index] = inputs.get(index, "") + as_text(delta["partial_json"])
            for name in _DELTA_FIELDS & delta.keys():
                part[name] = as_text(part.get(name)) + as_text(delta[name])
        elif kind == "message_delta":
            # Newer streams repeat the input counts here, so the two are overlaid and not added.
            later = {
                name: value for name, value in as_dict(event.get("usage")).items() if value or name == "output_tokens"
            }
            body["usage"] = as_dict(body.get("usage")) | later
            body |= {
                name: event.get(name) or delta[name]
                for name in ("context_management", "diagnostics")
                if event.get(name) or delta.get(name)
            }
    for index, text in inputs.items():
        parts[index]["input"] = parse_arguments(text)
    return body | {"content": list(parts.values())}
