"""Span attributes in the GenAI (current and indexed) and OpenInference conventions."""

from typing import Any

from inspector.formats.values import Json, as_count, as_dict, as_list, as_name, as_text, decode
from inspector.formats.wire import chat
from inspector.formats.wire.content import Content
from inspector.formats.wire.exchange import parse_arguments
from inspector.model.blocks import Block
from inspector.model.trace import Usage

_OPERATIONS = ("chat", "generate_content", "text_completion", "completion")
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "llm.token_count.prompt_details.cache_read",
)
_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "llm.token_count.prompt_details.cache_write",
)


def has_messages(attributes: Json) -> bool:
    return "gen_ai.input.messages" in attributes or any(
        name.startswith(("gen_ai.prompt.0.", "llm.input_messages.0.")) for name in attributes
    )


def is_model_call(attributes: Json) -> bool:
    if kind := attributes.get("openinference.span.kind"):
        return bool(kind == "LLM") and (has_messages(attributes) or usage(attributes) is not None)
    operation = attributes.get("gen_ai.operation.name") or attributes.get("llm.request.type")
    if operation and as_text(operation).strip().lower() not in _OPERATIONS:
        return False
    return has_messages(attributes) or (
        usage(attributes) is not None and bool(operation or "gen_ai.request.model" in attributes)
    )


def model(attributes: Json) -> str | None:
    """The name that was asked for. The response names a dated snapshot, which would pass for another model."""
    asked = as_dict(parse_arguments(as_text(attributes.get("llm.invocation_parameters")))).get("model")
    names = (
        attributes.get("gen_ai.request.model"),
        asked,
        attributes.get("llm.model_name"),
        attributes.get("gen_ai.response.model"),
    )
    return next(filter(None, map(as_name, names)), None)


def usage(attributes: Json) -> Usage | None:
    total, read, write, output = (
        next((count for name in names if (count := as_count(attributes.get(name))) is not None), None)
        for names in (_INPUT, _READ, _WRITE, _OUTPUT)
    )
    cached = (read or 0) + (write or 0)
    if total is not None and total < cached:
        total += cached  # The convention includes cached tokens; some instrumentations pass on Anthropic's count.
    return Usage(total, read, write, output) if total else None


def _indexed(attributes: Json, prefix: str) -> list[Json]:
    """`prefix.N.rest` keys as a list of `{rest: value}`, in numeric order."""
    found: dict[int, Json] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            index, _, rest = name[len(prefix) :].partition(".")
            if index.isdecimal():
                found.setdefault(int(index), {})[rest] = value
    return [found[index] for index in sorted(found)]


def _json(value: Any) -> Any:
    return decode(value) if isinstance(value, str) else value


def prompt(content: Content, attributes: Json) -> list[Block]:
    definitions = [_json(tool) for tool in as_list(_json(attributes.get("gen_ai.tool.definitions")))]
    definitions += [_json(tool.get("tool.json_schema")) for tool in _indexed(attributes, "llm.tools.")]
    definitions += _indexed(attributes, "llm.request.functions.")
    blocks = list(chat.tools(content, [tool for tool in definitions if isinstance(tool, dict)]).blocks)
    system = attributes.get("gen_ai.system_instructions")
    system = _json(system) if as_text(system).startswith("[{") else [{"type": "text", "content": system}]
    blocks += _parts(content, {"role": "system", "parts": system})
    return blocks + _messages(content, attributes, "gen_ai.input.messages", "gen_ai.prompt.", "llm.input_messages.")


def reply(content: Content, attributes: Json) -> list[Block]:
    return _messages(content, attributes, "gen_ai.output.messages", "gen_ai.completion.", "llm.output_messages.")


def _messages(content: Content, attributes: Json, current: str, indexed: str, openinference: str) -> list[Block]:
    if current in attributes:
        return [block for blocks in content.each(_parts, as_list(_json(attributes[current]))) for block in blocks]
    blocks: list[Block] = []
    for flat in _indexed(attributes, indexed) or _indexed(attributes, openinference):
        message = {name.removeprefix("message."): value for name, value in flat.items()}
        message["tool_calls"] = [
            {name.rpartition(".")[2]: value for name, value in call.items()}
            for call in _indexed(message, "tool_calls.")
        ]
        if contents := _indexed(message, "contents."):
            message["content"] = [
                {"type": "image_url", "image_url": part["message_content.image.image.url"]}
                if "message_content.image.image.url" in part
                else {"text": part.get("message_content.text")}
                for part in contents
            ]
        elif as_text(message.get("content")).startswith('[{"'):
            parts = parse_arguments(as_text(message["content"]))
            if message.get("role") != "tool" and all("type" in as_dict(part) for part in as_list(parts) or [None]):
                message["content"] = parts
        blocks += chat.message(content, {"role": "assistant"} | message).blocks
    return blocks


def _parts(content: Content, message: Json) -> list[Block]:
    if "parts" not in message:
        return list(chat.message(content, message).blocks)
    role = as_text(message.get("role"))
    blocks: list[Block] = []
    for part in as_list(message["parts"]):
        kind = part.get("type")
        if kind == "text":
            blocks += content.text(role, as_text(part.get("content", part.get("text"))))
        elif kind == "tool_call":
            given = part.get("arguments")
            blocks.append(
                content.call(
                    part.get("id"), part.get("name"), parse_arguments(given) if isinstance(given, str) else given
                )
            )
        elif kind == "tool_call_response":
            blocks.append(
                content.result(
                    part.get("id"), [as_text(part.get("response", part.get("result")))], tool=part.get("name")
                )
            )
        elif kind in ("reasoning", "thinking"):
            blocks.append(content.thinking(as_text(part.get("content"))))
        elif kind in ("blob", "uri", "file", "binary"):
            blocks.append(
                content.media(part.get("mime_type") or part.get("modality"), part.get("content") or part.get("uri"))
            )
        else:
            blocks.append(content.other(role, part))
    return blocks
