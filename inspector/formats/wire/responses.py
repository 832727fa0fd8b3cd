"""OpenAI Responses."""

from inspector.formats.values import Json, as_count, as_dict, as_list, as_name, as_text
from inspector.formats.wire import chat
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import Piece, Request, Response, pick_settings
from inspector.model.trace import Usage


def request(content: Content, body: Json) -> Request:
    found = Request(
        settings=pick_settings(body, *chat.OPENAI_SETTINGS, "reasoning.effort", "text.format", "text.verbosity"),
        reserve=as_count(body.get("max_output_tokens")),
    )
    if as_dict(body.get("reasoning")).get("context") == "all_turns":
        found.settings["keeps thinking"] = "all"
    found.extend(content.each(chat.tools, [body.get("tools")]))
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else as_list(given)
    found.extend(content.each(item, [{"role": "system", "content": body.get("instructions")}]))
    found.stored, found.resent = body.get("store") is not False, len(found.blocks)
    found.extend(content.each(item, items))
    conversation = body.get("conversation")
    found.continues = as_name(body.get("previous_response_id") or as_dict(conversation).get("id") or conversation)
    return found


def item(content: Content, given: Json) -> Piece:
    kind = as_text(given.get("type")) or "message"
    if kind == "message":
        return chat.parts(content, as_text(given.get("role")), given.get("content"))
    if kind in (
        "function_call",
        "custom_tool_call",
        "local_shell_call",
        "shell_call",
        "apply_patch_call",
        "computer_call",
    ):
        arguments = next((given[name] for name in ("arguments", "input", "action", "operation") if name in given), None)
        return Piece([content.call(given.get("call_id"), given.get("name") or kind.removesuffix("_call"), arguments)])
    if kind.endswith("_call_output"):
        return chat.result(content, given.get("call_id"), given.get("output"))
    if kind == "reasoning":
        said = [
            as_text(as_dict(part).get("text"))
            for part in as_list(given.get("content")) or as_list(given.get("summary"))
        ]
        return Piece([content.thinking("\n".join(said), given.get("encrypted_content") or given.get("id") or True)])
    if kind in ("compaction", "compaction_summary"):
        return Piece([content.summary("", (given.get("id"), given.get("encrypted_content")))])
    if kind == "additional_tools":
        return chat.tools(content, given.get("tools"))
    if kind == "agent_message":
        text = "\n".join(as_text(as_dict(part).get("text")) for part in as_list(given.get("content")))
        return Piece([content.note(text, f"Message from {as_name(given.get('author')) or 'an agent'}")])
    return Piece([content.other("assistant", {name: value for name, value in given.items() if "metadata" not in name})])


def response(content: Content, body: Json) -> Response:
    given = as_dict(body.get("usage"))
    details = as_dict(given.get("input_tokens_details"))
    usage = None
    if total := as_count(given.get("input_tokens")):
        usage = Usage(
            total,
            as_count(details.get("cached_tokens")),
            as_count(details.get("cache_write_tokens")),
            as_count(given.get("output_tokens")),
            as_count(as_dict(details.get("cache_write_tokens_details")).get("ttl_12h_tokens")) or 0,
        )
    reply = [block for output in as_list(body.get("output")) for block in item(content, output).blocks]
    reason = as_name(as_dict(body.get("prompt_cache_diagnostics")).get("reason"))
    return Response(as_name(body.get("id")), as_name(body.get("model")), usage, reply, reason)


def join_stream(events: list[Json]) -> Json:
    body: Json = next((event["response"] for event in reversed(events) if isinstance(event.get("response"), dict)), {})
    done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    return {**body, "output": body.get("output") or done}
