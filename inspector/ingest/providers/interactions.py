"""Gemini's Interactions API. It lists steps; its first version listed turns, and the parts of a reply as `outputs`."""

from collections import defaultdict
from itertools import groupby
from typing import Any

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
from inspector.ingest.providers.gemini import dearer_media, with_tool_input
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece, of_part
from inspector.ingest.providers.streams import parse_arguments
from inspector.model.blocks import Block
from inspector.model.calls import Usage

_ROLES = {"user_input": "user", "model_output": "assistant", "system_input": "system"}
_MEDIA = ("image", "audio", "video", "document")
_OWN_FIELDS = {"previous_interaction_id", "system_instruction", "generation_config", "agent_config"}
# An item of these types is a part of a message in Responses, or nothing at all, but never an entry of `input`.
_OWN_ITEMS = ("text", "function_result", *_MEDIA, *_ROLES)
# A stream's first event is within this many characters.
_FIRST_EVENT_REACH = 300


def is_request(body: Json, path: str, answer: Any) -> bool:
    """Without its URL, a request can look just like one for OpenAI's Responses."""
    if "previous_interaction_id" in body:
        return True
    if "input" not in body or "/responses" in path:
        return False
    if path.endswith("/interactions") or not _OWN_FIELDS.isdisjoint(body) or _is_interaction(answer):
        return True
    return "model" in body and first_object(body["input"]).get("type") in _OWN_ITEMS


def _is_interaction(answer: Any) -> bool:
    if isinstance(answer, str):
        return "interaction." in answer[:_FIRST_EVENT_REACH] and '"event_type"' in answer
    if isinstance(answer, list):
        return as_text(first_object(answer).get("event_type")).startswith("interaction.")
    return "total_input_tokens" in as_dict(as_dict(answer).get("usage"))


def request(factory: BlockFactory, body: Json) -> Request:
    """The tools and the system text hold for one interaction, and are not taken over from the one before."""
    head = factory.each(_tools, [body.get("tools")])
    head += factory.each(_entry, [{"type": "system_input", "content": body.get("system_instruction")}])
    previous = as_name(body.get("previous_interaction_id"))
    cache_name = as_name(body.get("cached_content"))
    identity = identity_of(body)
    return Request(
        head=head,
        messages=factory.each(_entry, _listed(body.get("input"))),
        reserve=as_count(as_dict(body.get("generation_config")).get("max_output_tokens")),
        user_id=identity.user_id,
        conversation_id=identity.conversation_id,
        continues=previous or cache_name,
        continues_cache=previous is None and cache_name is not None,
        stored=body.get("store") is not False,
    )


def _listed(given: Any) -> list[Any]:
    """Wherever a list may stand, so may its only item."""
    if given is None:
        return []
    return given if isinstance(given, list) else [given]


def _tools(factory: BlockFactory, tools: Any) -> Piece:
    blocks: list[Block] = []
    for index, tool in enumerate(objects(tools, "tools")):
        # An MCP server's headers are its credentials, and the model is not shown them.
        shown = {name: value for name, value in tool.items() if name != "headers"}
        blocks += of_part([factory.tool(shown)], index)
    return Piece(blocks=blocks)


def _entry(factory: BlockFactory, given: Any, role: str = "user") -> Piece:
    """A step, a turn or a bare part. `role` is for the last, which names none."""
    entry = _as_part(given)
    own_role = _ROLES.get(as_text(entry.get("type"))) or as_name(entry.get("role"))
    if own_role is None:
        return Piece(blocks=_part_blocks(factory, role, entry))
    role = "assistant" if own_role == "model" else own_role
    blocks = list(_tools(factory, entry.get("added_tools")).blocks)
    for index, part in enumerate(_listed(entry.get("content"))):
        blocks += of_part(_part_blocks(factory, role, _as_part(part)), index)
    return Piece(blocks=blocks)


def _as_part(given: Any) -> Json:
    return {"type": "text", "text": given} if isinstance(given, str) else one_object(given, "a step or a part")


def _part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    kind = part.get("type")
    if kind == "text":
        return factory.text(role, as_text(part.get("text")))
    if kind in _MEDIA:
        return [_media(factory, part)]
    if kind == "thought":
        summary = "".join(as_text(_as_part(each).get("text")) for each in _listed(part.get("summary")))
        # A summary is never all of the reasoning, so it counts as sealed even without a signature.
        return [factory.thinking(summary, part.get("signature") or True)]
    if kind == "function_call":
        return [factory.call(part.get("id"), part.get("name"), part.get("arguments"))]
    if kind == "function_result":
        parts = _result_parts(factory, part.get("result"))
        return [factory.result(part.get("call_id"), parts, failed=part.get("is_error"), tool=part.get("name"))]
    return [factory.other("assistant", part)]


def _media(factory: BlockFactory, part: Json) -> Block:
    return factory.media(part.get("mime_type") or part["type"], part.get("data") or part.get("uri"))


def _result_parts(factory: BlockFactory, result: Any) -> list[Block | str]:
    """A result is text, a list of parts, or any other JSON."""
    parts = [as_dict(part) for part in as_list(as_dict(result).get("items", result))]
    if not parts or any(part.get("type") not in ("text", *_MEDIA) for part in parts):
        return [as_text(result)]
    return [as_text(part.get("text")) if part["type"] == "text" else _media(factory, part) for part in parts]


def response(factory: BlockFactory, body: Json) -> Response:
    steps = objects(body.get("steps") or body.get("outputs"), "steps")
    # An interaction that is fetched later starts with its input.
    written = [step for step in steps if step.get("type") not in ("user_input", "system_input", "function_result")]
    return Response(
        id=as_name(body.get("id")),
        model=as_name(body.get("model") or body.get("agent")),
        usage=_usage(body),
        messages=[_entry(factory, step, "assistant") for step in written],
    )


def _usage(body: Json) -> Usage | None:
    given = as_dict(body.get("usage"))

    def tokens(name: str) -> int:
        # Gemini leaves out a count that is zero.
        return as_count(given.get(name)) or 0

    total = tokens("total_input_tokens")
    if not total:
        return None
    grounding = map(as_dict, as_list(given.get("grounding_tool_count")))
    fees = tuple(as_text(each.get("type")) for each in grounding if each.get("count"))
    usage = Usage(
        input=total,
        cache_read=tokens("total_cached_tokens"),
        output=tokens("total_output_tokens") + (tokens("total_thought_tokens") or tokens("total_reasoning_tokens")),
        # An agent makes many calls of its own, and so may a model that uses Google's tools.
        is_sum=bool(body.get("agent")) or 0 < tokens("initial_input_tokens") < total,
        model=as_name(body.get("model")),
        tier=unless_standard(body.get("service_tier")),
        other_fees=fees,
        media=dearer_media(given.get("input_tokens_by_modality"), given.get("output_tokens_by_modality")),
    )
    return with_tool_input(usage, tokens("total_tool_use_tokens"))


def join_stream(events: list[Json]) -> Json:
    """The body that the response would have had without streaming."""
    body: Json = {}
    started: dict[str, Json] = {}
    deltas: defaultdict[str, list[Json]] = defaultdict(list)
    for event in events:
        body |= as_dict(event.get("interaction"))
        index = as_text(event.get("index"))
        if step := as_dict(event.get("step") or event.get("content")):
            started[index] = step
        elif delta := as_dict(event.get("delta")):
            started.setdefault(index, {"type": delta.get("type")})
            deltas[index].append(delta)
    if not started:
        return body
    return body | {"steps": [_joined_step(step, deltas[index]) for index, step in started.items()]}


def _joined_step(start: Json, deltas: list[Json]) -> Json:
    if start.get("type") == "model_output":
        return start | {"content": _joined_texts([*map(_as_part, _listed(start.get("content"))), *deltas])}
    if start.get("type") == "text":
        return start | {"text": "".join(as_text(part.get("text")) for part in (start, *deltas))}
    step = dict(start)
    summary = list(_listed(start.get("summary")))
    arguments = []
    for delta in deltas:
        if delta.get("type") == "thought_summary":
            summary.append(delta.get("content") or "")
        elif delta.get("type") == "arguments_delta":
            arguments.append(as_text(delta.get("arguments")))
        else:
            step |= {name: value for name, value in delta.items() if name != "type"}
    if summary:
        step["summary"] = summary
    if arguments:
        step["arguments"] = parse_arguments("".join(arguments))
    return step


def _joined_texts(fragments: list[Json]) -> list[Json]:
    """Neighbouring texts become one. Fragments that are no content, such as citations, are left out."""
    parts: list[Json] = []
    content = (fragment for fragment in fragments if fragment.get("type") in ("text", *_MEDIA))
    for is_text, run in groupby(content, lambda fragment: fragment["type"] == "text"):
        if is_text:
            parts.append({"type": "text", "text": "".join(as_text(fragment.get("text")) for fragment in run)})
        else:
            parts += run
    return parts
