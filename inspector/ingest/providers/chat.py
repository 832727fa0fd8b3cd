"""OpenAI Chat Completions, and the many servers that speak it."""

from typing import Any

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    Json,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_seconds,
    as_text,
    first_count,
    first_object,
    objects,
    one_object,
)
from inspector.ingest.providers import anthropic
from inspector.ingest.providers.exchange import (
    Request,
    Response,
    breakpoint_after,
    charge_in,
    long_write_in,
    pick_settings,
    unless_standard,
)
from inspector.ingest.providers.identity import identity_of
from inspector.ingest.providers.pieces import Piece, of_part, plain_text, shifted
from inspector.model.blocks import Block
from inspector.model.calls import Usage

_OPENAI_SETTINGS = (
    "parallel_tool_calls",
    "prompt_cache_key",
    "prompt_cache_options.mode",
    "prompt_cache_options.ttl",
    "prompt_cache_retention",
    "cache_salt",
)
_IMAGE_PARTS = ("image_url", "input_image", "computer_screenshot")
_STREAMED_FIELDS = ("id", "model", "usage", "timings", "provider", "service_tier", "system_fingerprint", "x_groq")


def request(factory: BlockFactory, body: Json) -> Request:
    identity = identity_of(body)
    return Request(
        head=factory.each(tools, [body.get("tools") or body.get("functions")]),
        messages=factory.each(message, as_list(body.get("messages"))),
        cache_control=body.get("cache_control"),
        settings=openai_settings(body, "reasoning_effort", "response_format", "verbosity"),
        reserve=as_count(body.get("max_completion_tokens") or body.get("max_tokens")),
        user_id=identity.user_id,
        conversation_id=identity.conversation_id,
    )


def openai_settings(body: Json, *own: str) -> dict[str, str]:
    """The settings that Chat and Responses share, and `own` to one of them."""
    found = pick_settings(body, *_OPENAI_SETTINGS, *own)
    if tier := unless_standard(body.get("service_tier")):
        found["service_tier"] = tier
    return found


def tools(factory: BlockFactory, definitions: Any) -> Piece:
    """The tools in a namespace all have its place in the list as their part."""
    blocks: list[Block] = []
    breakpoints = []
    for index, entry in enumerate(objects(as_list(definitions), "tools")):
        members = objects(as_list(entry.get("tools")), "tools") if entry.get("type") == "namespace" else [entry]
        loaded = [tool for tool in members if not tool.get("defer_loading")]
        blocks += of_part([factory.tool(as_dict(tool.get("function")) or tool) for tool in loaded], index)
        if marker := entry.get("cache_control"):
            breakpoints.append(breakpoint_after(blocks, marker))
    return Piece(blocks=blocks, breakpoints=breakpoints)


def message(factory: BlockFactory, item: Any) -> Piece:
    role = as_text(one_object(item, "a message").get("role"))
    if role in ("tool", "function"):
        call_id = item.get("tool_call_id") or item.get("name")
        piece = result(factory, call_id, item.get("content"), tool=item.get("name"))
    else:
        piece = _spoken(factory, role, item)
    if marker := item.get("cache_control"):
        return Piece(blocks=piece.blocks, breakpoints=[breakpoint_after(piece.blocks, marker)])
    return piece


def _spoken(factory: BlockFactory, role: str, item: Json) -> Piece:
    """Reasoning, content and tool calls, in that order. The calls' parts are counted on from the content's."""
    thought = as_name(item.get("reasoning_content") or item.get("reasoning"))
    blocks = [factory.thinking(thought)] if thought else []
    content = item.get("content")
    said = parts(factory, role, content)
    breakpoints = shifted(said.breakpoints, len(blocks))
    blocks += said.blocks
    for index, call in enumerate(_calls(factory, item), _part_count(content)):
        blocks += of_part([call], index)
    return Piece(blocks=blocks, breakpoints=breakpoints)


def _part_count(content: Any) -> int:
    if type(content) is list:
        return len(content)
    return 1 if content else 0


def _calls(factory: BlockFactory, item: Json) -> list[Block]:
    blocks = []
    for call in objects(as_list(item.get("tool_calls")), "tool_calls"):
        function = as_dict(call.get("function") or call.get("custom")) or call
        arguments = function.get("arguments", function.get("input"))
        blocks.append(factory.call(call.get("id"), function.get("name"), arguments))
    # The older form has no id: its result names the function.
    if function := as_dict(item.get("function_call")):
        blocks.append(factory.call(function.get("name"), function.get("name"), function.get("arguments")))
    return blocks


def parts(factory: BlockFactory, role: str, content: Any) -> Piece:
    """A message's content, in Chat's part types or in those of Responses."""
    if type(content) is not list:
        return plain_text(factory, role, content)
    blocks: list[Block] = []
    breakpoints = []
    for index, part in enumerate(map(_as_part, content)):
        text = _text_of(part)
        found = _attachment(factory, role, part) if text is None else factory.text(role, text)
        blocks += of_part(found, index)
        if marker := _marker(part):
            breakpoints.append(breakpoint_after(blocks, marker))
    return Piece(blocks=blocks, breakpoints=breakpoints)


def result(factory: BlockFactory, call_id: Any, output: Any, *, tool: Any = None) -> Piece:
    """A tool's output is one block, however many parts it has."""
    if as_dict(output).get("type") in _IMAGE_PARTS:
        output = [output]
    if type(output) is not list:
        return Piece(blocks=[factory.result(call_id, [as_text(output)], tool=tool)])
    inner: list[Block | str] = []
    marker = None
    for part in map(_as_part, output):
        text = _text_of(part)
        inner += _attachment(factory, "tool", part) if text is None else [text]
        marker = _marker(part) or marker
    blocks = [factory.result(call_id, inner, tool=tool)]
    return Piece(blocks=blocks, breakpoints=[breakpoint_after(blocks, marker)] if marker else ())


def _as_part(given: Any) -> Json:
    return given if type(given) is dict else {"text": given}


def _text_of(part: Json) -> str | None:
    return as_text(part["text"]) if "text" in part else as_name(part.get("refusal"))


def _marker(part: Json) -> Any:
    return part.get("cache_control") or part.get("prompt_cache_breakpoint")


def _attachment(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    kind = as_text(part.get("type"))
    if kind in _IMAGE_PARTS:
        image = part.get("image_url") or part.get("file_id")
        detail = part.get("detail") or as_dict(image).get("detail")
        return [factory.media("image", as_dict(image).get("url") or image, None if detail == "auto" else detail)]
    if kind in ("file", "input_file", "input_audio"):
        return [factory.media(kind.removeprefix("input_"), part)]
    # Gateways pass Anthropic's part types through.
    return anthropic.part_blocks(factory, role, part)


def response(factory: BlockFactory, body: Json) -> Response:
    if "done" in body and "choices" not in body:
        return _ollama_response(factory, body)
    said = as_dict(first_object(body.get("choices")).get("message"))
    timings = as_dict(body.get("timings"))
    return Response(
        id=as_name(body.get("id")),
        model=as_name(body.get("model")),
        usage=_usage(body),
        messages=[message(factory, said | {"role": "assistant"})],
        latency=as_seconds(timings.get("prompt_ms")),
        server="llama.cpp" if "prompt_n" in timings else None,
        upstream="ollama" if body.get("system_fingerprint") == "fp_ollama" else as_name(body.get("provider")),
    )


def _ollama_response(factory: BlockFactory, body: Json) -> Response:
    """Ollama's own API takes Chat's request, and answers in a shape of its own."""
    prompt = as_count(body.get("prompt_eval_count"))
    return Response(
        model=as_name(body.get("model")),
        usage=Usage(input=prompt, output=as_count(body.get("eval_count"))) if prompt else None,
        messages=[message(factory, as_dict(body.get("message")) | {"role": "assistant"})],
        upstream="ollama",
    )


def _usage(body: Json) -> Usage | None:
    # Groq's streams keep it in an object of their own.
    given = as_dict(body.get("usage") or as_dict(body.get("x_groq")).get("usage"))
    timings = as_dict(body.get("timings"))
    details = as_dict(given.get("prompt_tokens_details"))
    read = first_count(
        details.get("cached_tokens"),
        given.get("prompt_cache_hit_tokens"),  # DeepSeek
        given.get("cached_tokens"),  # Moonshot
        given.get("cache_read_input_tokens"),  # gateways to Anthropic
        timings.get("cache_n"),  # llama.cpp
    )
    total = as_count(given.get("prompt_tokens"))
    if not total and (computed := as_count(timings.get("prompt_n"))):
        total = computed + (read or 0)
    if not total:
        return None
    long_write = long_write_in(details.get("cache_creation_token_details") or given.get("cache_creation"))
    return Usage(
        input=total,
        cache_read=read,
        cache_write=first_count(
            details.get("cache_write_tokens"),
            details.get("cache_creation_tokens"),  # LiteLLM
            given.get("cache_creation_input_tokens"),
        ),
        output=first_count(_output(given, total, as_text(body.get("model"))), timings.get("predicted_n")),
        long_write=long_write or 0,
        splits_writes=long_write is not None,
        model=as_name(body.get("model")),
        speed=unless_standard(given.get("speed")),
        tier=unless_standard(body.get("service_tier")),
        region=unless_standard(given.get("inference_geo")),
        web_searches=as_count(as_dict(given.get("server_tool_use")).get("web_search_requests")) or 0,
        media=_dearer_media(details, as_dict(given.get("completion_tokens_details"))),
        charged=charge_in(given),
    )


def _dearer_media(prompt: Json, completion: Json) -> tuple[str, ...]:
    """An image in the prompt costs what text does."""
    counts = {
        "audio": prompt.get("audio_tokens") or completion.get("audio_tokens"),
        "image": completion.get("image_tokens"),
    }
    return tuple(kind for kind, tokens in counts.items() if tokens)


def _output(given: Json, prompt: int, model: str) -> int | None:
    """xAI and Gemini leave reasoning out of the completion's count, which the total then shows."""
    output = as_count(given.get("completion_tokens"))
    if output is not None and "gemini" in model:
        return max(output, (as_count(given.get("total_tokens")) or 0) - prompt)
    reasoning = as_count(as_dict(given.get("completion_tokens_details")).get("reasoning_tokens"))
    if output is not None and reasoning and given.get("total_tokens") == prompt + output + reasoning:
        return output + reasoning
    return output


def join_stream(events: list[Json]) -> Json:
    """The body that the response would have had without streaming. Only the first choice is kept."""
    if events and "done" in events[-1] and "choices" not in events[-1]:
        return _join_ollama_stream(events)
    body: Json = {}
    deltas = []
    for event in events:
        body |= {name: event[name] for name in _STREAMED_FIELDS if event.get(name)}
        choice = first_object(event.get("choices"))
        if not choice.get("index"):
            deltas.append(as_dict(choice.get("delta")))
    said = {
        "content": _joined(deltas, "content"),
        "reasoning_content": _joined(deltas, "reasoning_content") or _joined(deltas, "reasoning"),
        "tool_calls": _joined_calls(deltas),
    }
    return body | {"choices": [{"message": said}]}


def _join_ollama_stream(events: list[Json]) -> Json:
    """Its tool calls come whole, and its counts with the last event."""
    pieces = [as_dict(event.get("message")) for event in events]
    calls = [call for piece in pieces for call in as_list(piece.get("tool_calls"))]
    return events[-1] | {"message": {"content": _joined(pieces, "content"), "tool_calls": calls}}


def _joined(fragments: list[Json], name: str) -> str:
    return "".join([as_text(fragment.get(name)) for fragment in fragments])


def _joined_calls(deltas: list[Json]) -> list[Json]:
    calls = []
    for fragments in _fragments_by_call(deltas):
        functions = [as_dict(fragment.get("function")) for fragment in fragments]
        function = {"name": _joined(functions, "name"), "arguments": _joined(functions, "arguments")}
        calls.append({"id": fragments[0].get("id"), "function": function})
    return calls


def _fragments_by_call(deltas: list[Json]) -> list[list[Json]]:
    by_call: list[list[Json]] = []
    open_at: dict[str | None, list[Json]] = {}
    for delta in deltas:
        for fragment in objects(as_list(delta.get("tool_calls")), "tool_calls"):
            index = as_name(fragment.get("index"))
            if index not in open_at or _opens_another_call(fragment, open_at[index][0]):
                open_at[index] = []
                by_call.append(open_at[index])
            open_at[index].append(fragment)
    return by_call


def _opens_another_call(fragment: Json, opening: Json) -> bool:
    """Gemini and some gateways give all calls one index or none, and may leave their ids empty."""
    call_id = fragment.get("id")
    if call_id is None or not as_dict(fragment.get("function")).get("name"):
        return False
    return not call_id or as_name(call_id) != as_name(opening.get("id"))
