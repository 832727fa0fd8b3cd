"""OpenAI Responses."""

from typing import Any

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_name, as_text, one_object
from inspector.ingest.providers import chat
from inspector.ingest.providers.exchange import Request, Response, charge_in, unless_standard
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece
from inspector.model.blocks import Block
from inspector.model.calls import Usage

# The calls that the client runs, and answers in its next request.
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call", "computer_call")
_ARGUMENT_FIELDS = ("arguments", "input", "action", "operation")


def request(factory: BlockFactory, body: Json) -> Request:
    settings = chat.openai_settings(body, "reasoning.effort", "text.format", "text.verbosity")
    if as_dict(body.get("reasoning")).get("context") == "all_turns":
        settings["keeps thinking"] = "all"
    head = factory.each(chat.tools, [body.get("tools")])
    head += factory.each(item, [{"role": "system", "content": body.get("instructions")}])
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else as_list(given)
    conversation = body.get("conversation")
    conversation_id = as_name(as_dict(conversation).get("id") or conversation)
    identity = identity_of(body)
    return Request(
        head=head,
        messages=factory.each(item, items),
        settings=settings,
        reserve=as_count(body.get("max_output_tokens")),
        user_id=identity.user_id,
        conversation_id=conversation_id or identity.conversation_id,
        continues=as_name(body.get("previous_response_id")) or conversation_id,
        stored=body.get("store") is not False,
        stored_as=conversation_id,
    )


def item(factory: BlockFactory, given: Any) -> Piece:
    """One entry of a request's `input` or a response's `output`."""
    kind = as_text(one_object(given, "an item").get("type")) or "message"
    if kind == "message":
        return chat.parts(factory, as_text(given.get("role")), given.get("content"))
    if kind.endswith("_call_output"):
        return chat.result(factory, given.get("call_id"), given.get("output"))
    if kind == "additional_tools":
        return chat.tools(factory, given.get("tools"))
    return Piece(blocks=[_single_block(factory, kind, given)])


def _single_block(factory: BlockFactory, kind: str, given: Json) -> Block:
    if kind in _CALLS:
        arguments = next((given[name] for name in _ARGUMENT_FIELDS if name in given), None)
        return factory.call(given.get("call_id"), given.get("name") or kind.removesuffix("_call"), arguments)
    if kind == "reasoning":
        text = _joined_text(as_list(given.get("content")) or given.get("summary"))
        # The text is never all of the reasoning, so it counts as sealed even where the seal is left out.
        return factory.thinking(text, given.get("encrypted_content") or given.get("id") or True)
    if kind in ("compaction", "compaction_summary"):
        return factory.summary("", [given.get("id"), given.get("encrypted_content")])
    if kind == "agent_message":
        author = as_name(given.get("author")) or "an agent"
        return factory.note(_joined_text(given.get("content")), f"Message from {author}")
    return factory.other("assistant", {name: value for name, value in given.items() if "metadata" not in name})


def _joined_text(parts: Any) -> str:
    return "\n".join(as_text(as_dict(part).get("text")) for part in as_list(parts))


def response(factory: BlockFactory, body: Json) -> Response:
    return Response(
        id=as_name(body.get("id")),
        model=as_name(body.get("model")),
        usage=_usage(body),
        messages=[item(factory, output) for output in as_list(body.get("output"))],
        miss_reason=as_name(as_dict(body.get("prompt_cache_diagnostics")).get("reason")),
        upstream=as_name(body.get("provider")),
    )


def _usage(body: Json) -> Usage | None:
    given = as_dict(body.get("usage"))
    total = as_count(given.get("input_tokens"))
    if not total:
        return None
    details = as_dict(given.get("input_tokens_details"))
    return Usage(
        input=total,
        cache_read=as_count(details.get("cached_tokens")),
        cache_write=as_count(details.get("cache_write_tokens")),
        output=as_count(given.get("output_tokens")),
        long_write=as_count(as_dict(details.get("cache_write_tokens_details")).get("ttl_12h_tokens")) or 0,
        model=as_name(body.get("model")),
        tier=unless_standard(body.get("service_tier")),
        charged=charge_in(given),
    )


def join_stream(events: list[Json]) -> Json:
    """The last state of the response. Where that lists no output, the items that were finished on the way."""
    body: Json = next((event["response"] for event in reversed(events) if isinstance(event.get("response"), dict)), {})
    finished = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    return body | {"output": body.get("output") or finished}
