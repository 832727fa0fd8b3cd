"""Gemini generateContent, in camelCase as sent or snake_case as the SDK dumps it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count, groupby
from typing import Any

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    Json,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_text,
    first_object,
    objects,
    one_object,
)
from inspector.ingest.providers.exchange import Request, Response, unless_standard
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece, of_part
from inspector.model.blocks import Block
from inspector.model.calls import Usage


def _field(holder: Any, name: str) -> Any:
    """The value under a camelCase name, in either spelling."""
    holder = as_dict(holder)
    return holder[name] if name in holder else holder.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def request(factory: BlockFactory, body: Json) -> Request:
    # The SDK keeps under `config` what the API has at the top.
    body = as_dict(body.get("config")) | body
    system = _field(body, "systemInstruction")
    system_parts = [system] if isinstance(system, str) else as_dict(system).get("parts")
    head = factory.each(_tools, [body.get("tools")])
    head += factory.each(message, [{"role": "system", "parts": system_parts}])
    contents = body.get("contents") or []
    cache_name = as_name(_field(body, "cachedContent"))
    identity = identity_of(body)
    return Request(
        head=head,
        messages=factory.each(message, contents if isinstance(contents, list) else [contents]),
        reserve=as_count(_field(_field(body, "generationConfig"), "maxOutputTokens")),
        user_id=identity.user_id,
        conversation_id=identity.conversation_id,
        continues=cache_name,
        continues_cache=cache_name is not None,
    )


def _tools(factory: BlockFactory, groups: Any) -> Piece:
    """A group declares functions, or switches on tools of Google's. Each has its group's place as its part."""
    blocks: list[Block] = []
    for index, group in enumerate(objects(as_list(groups), "tools")):
        if declared := objects(as_list(_field(group, "functionDeclarations")), "functionDeclarations"):
            tools = [factory.tool(tool) for tool in declared]
        else:
            tools = [factory.tool({name: value}, name) for name, value in group.items() if value is not None]
        blocks += of_part(tools, index)
    return Piece(blocks=blocks)


def message(factory: BlockFactory, item: Any) -> Piece:
    if isinstance(item, str):
        item = {"parts": [item]}
    role = as_text(one_object(item, "a message").get("role")) or "user"
    call_numbers = count(1)
    blocks: list[Block] = []
    for index, part in enumerate(map(_as_part, as_list(item.get("parts")))):
        blocks += of_part(_part_blocks(factory, role, part, call_numbers), index)
    return Piece(blocks=blocks)


def _as_part(given: Any) -> Json:
    return {"text": given} if isinstance(given, str) else one_object(given, "a part of a message")


def _part_blocks(factory: BlockFactory, role: str, part: Json, call_numbers: Iterator[int]) -> list[Block]:
    if call := as_dict(_field(part, "functionCall")):
        return [factory.call(_call_id(call, call_numbers), call.get("name"), call.get("args"))]
    if answer := as_dict(_field(part, "functionResponse")):
        text = answer_text(answer.get("response"))
        attached = [block for inner in as_list(answer.get("parts")) for block in _media(factory, inner)]
        return [factory.result(_call_id(answer, call_numbers), [text, *attached], tool=answer.get("name"))]
    if part.get("text") is not None:
        text = as_text(part["text"])
        return [factory.thinking(text)] if part.get("thought") else factory.text(role, text)
    return _media(factory, part) or [factory.other(role, part)]


def _media(factory: BlockFactory, part: Any) -> list[Block]:
    """Empty for a part of another type."""
    media = as_dict(_field(part, "inlineData") or _field(part, "fileData"))
    if not media:
        return []
    return [factory.media(_field(media, "mimeType"), media.get("data") or _field(media, "fileUri"))]


def _call_id(call_or_answer: Json, numbers: Iterator[int]) -> str:
    """Gemini's calls need no id, because the answers come back in the same order."""
    return f"{as_name(call_or_answer.get('name'))}#{next(numbers)}"


def answer_text(answer: Any) -> str:
    """An answer must be an object, so clients wrap plain text in one with a single key."""
    values = list(as_dict(answer).values())
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    return as_text(answer)


def response(factory: BlockFactory, body: Json) -> Response:
    return Response(
        id=as_name(_field(body, "responseId")),
        model=as_name(_field(body, "modelVersion")),
        usage=_usage(body),
        messages=[message(factory, {"role": "model", "parts": _reply_parts(body)})],
    )


def _reply_parts(body: Json) -> list[Any]:
    return as_list(as_dict(first_object(body.get("candidates")).get("content")).get("parts"))


def _usage(body: Json) -> Usage | None:
    given = _field(body, "usageMetadata")

    def tokens(name: str) -> int:
        # Gemini leaves out a count that is zero.
        return as_count(_field(given, name)) or 0

    total = tokens("promptTokenCount")
    if not total:
        return None
    searched = _field(_field(first_object(body.get("candidates")), "groundingMetadata"), "webSearchQueries")
    # Vertex says ON_DEMAND, ON_DEMAND_FLEX and so on.
    tier = as_text(_field(given, "serviceTier") or _field(given, "trafficType")).removeprefix("ON_DEMAND_")
    usage = Usage(
        input=total,
        cache_read=tokens("cachedContentTokenCount"),
        output=tokens("candidatesTokenCount") + tokens("thoughtsTokenCount"),
        model=as_name(_field(body, "modelVersion")),
        tier=None if tier.lower().endswith("unspecified") else unless_standard(tier),
        other_fees=("google_search",) if searched else (),
        media=dearer_media(_field(given, "promptTokensDetails"), _field(given, "candidatesTokensDetails")),
    )
    return with_tool_input(usage, tokens("toolUsePromptTokenCount"))


def with_tool_input(usage: Usage, tokens: int) -> Usage:
    """What Google's own tools fed the model is paid for as input, unless a fee covers it, as for a search."""
    if not tokens or usage.other_fees:
        return usage
    return replace(usage, billed=(replace(usage, input=usage.input + tokens),))


def dearer_media(in_prompt: Any, in_reply: Any) -> tuple[str, ...]:
    """From the two lists of counts by modality. An image or a video in the prompt costs what text does."""

    def modalities(counts: Any) -> set[str]:
        return {as_text(_field(each, "modality")).lower() for each in as_list(counts)}

    heard = modalities(in_prompt) & {"audio"}
    made = modalities(in_reply) & {"audio", "image"}
    return tuple(sorted(heard | made))


def join_stream(events: list[Json]) -> Json:
    """The body that the response would have had without streaming."""
    body: Json = {}
    candidate: Json = {}
    fragments: list[Json] = []
    for event in events:
        body |= event
        candidate |= first_object(event.get("candidates"))
        fragments += map(_as_part, _reply_parts(event))
    parts: list[Json] = []
    for text_kind, group in groupby(fragments, _text_kind):
        run = list(group)
        if text_kind is None:
            parts += run
        else:
            parts.append(run[0] | {"text": "".join(as_text(part["text"]) for part in run)})
    return body | {"candidates": [candidate | {"content": {"parts": parts}}]}


def _text_kind(part: Json) -> str | None:
    """Neighbours of the same kind are fragments of one text. None for a part that is no text."""
    if part.get("text") is None:
        return None
    return "thought" if part.get("thought") else "answer"
