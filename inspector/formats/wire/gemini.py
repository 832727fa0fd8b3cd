"""Gemini generateContent, in camelCase as sent or snake_case as the SDK dumps it."""

import re
from typing import Any

from inspector.formats.values import Json, as_count, as_dict, as_list, as_name, as_text
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Piece, Request, Response
from inspector.model.blocks import Block
from inspector.model.trace import Usage


def _get(holder: Any, name: str) -> Any:
    holder = as_dict(holder)
    return holder[name] if name in holder else holder.get(re.sub("[A-Z]", r"_\g<0>", name).lower())


def request(content: Content, body: Json) -> Request:
    body = as_dict(body.get("config")) | body
    found = Request(reserve=as_count(_get(_get(body, "generationConfig"), "maxOutputTokens")))
    found.extend(content.each(_tools, [body.get("tools")]))
    system, contents = _get(body, "systemInstruction"), body.get("contents")
    system_parts = [system] if isinstance(system, str) else as_dict(system).get("parts")
    messages = contents if isinstance(contents, list) else [contents] * bool(contents)
    found.extend(content.each(message, [{"role": "system", "parts": system_parts}, *messages]))
    found.continues = as_name(_get(body, "cachedContent"))
    return found


def _tools(content: Content, groups: Any) -> Piece:
    blocks = []
    for group in as_list(groups):
        declared = as_list(_get(group, "functionDeclarations"))
        blocks += [content.tool(tool) for tool in declared]
        if not declared:
            blocks += [content.tool({name: value}, name) for name, value in group.items() if value is not None]
    return Piece(blocks)


def message(content: Content, item: Any) -> Piece:
    item = {"parts": [item]} if isinstance(item, str) else item
    role = as_text(item.get("role")) or "user"
    blocks: list[Block] = []
    calls = 0
    for part in as_list(item.get("parts")):
        part = {"text": part} if isinstance(part, str) else part
        call, answer = as_dict(_get(part, "functionCall")), as_dict(_get(part, "functionResponse"))
        if call or answer:
            # Calls need no id: answers come back in the same order.
            calls += 1
            name = (call or answer).get("name")
            call_id = f"{name}#{calls}"
            blocks.append(
                content.call(call_id, name, call.get("args"))
                if call
                else content.result(call_id, [_answer_text(answer.get("response"))], tool=name)
            )
        elif part.get("text") is not None:
            text = as_text(part["text"])
            blocks += [content.thinking(text)] if part.get("thought") else content.text(role, text)
        elif media := as_dict(_get(part, "inlineData") or _get(part, "fileData")):
            blocks.append(content.media(_get(media, "mimeType"), media.get("data") or _get(media, "fileUri")))
        else:
            blocks.append(content.other(role, part))
    return Piece(blocks)


def _answer_text(answer: Any) -> str:
    values = list(as_dict(answer).values())
    return as_text(values[0] if len(values) == 1 and isinstance(values[0], str) else answer)


def _parts(body: Json) -> list[Any]:
    return as_list(as_dict(as_dict(next(iter(as_list(body.get("candidates"))), None)).get("content")).get("parts"))


def response(content: Content, body: Json) -> Response:
    given = _get(body, "usageMetadata")
    usage = None
    if total := as_count(_get(given, "promptTokenCount")):
        output = sum(as_count(_get(given, name)) or 0 for name in ("candidatesTokenCount", "thoughtsTokenCount"))
        # Gemini leaves out a count that is zero.
        usage = Usage(total, as_count(_get(given, "cachedContentTokenCount")) or 0, None, output)
    reply = message(content, {"role": "model", "parts": _parts(body)}).blocks
    return Response(as_name(_get(body, "responseId")), as_name(_get(body, "modelVersion")), usage, reply)


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    parts: list[Json] = []
    for event in events:
        body |= event
        for part in _parts(event):
            if parts and "text" in part and "text" in parts[-1] and part.get("thought") == parts[-1].get("thought"):
                parts[-1]["text"] += part["text"]
            else:
                parts.append(part)
    return body | {"candidates": [{"content": {"parts": parts}}]}
