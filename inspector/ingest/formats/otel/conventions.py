"""Span attributes in the GenAI (current and indexed) and OpenInference conventions."""

from typing import Any

from msgspec import Struct

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_text,
    decode,
    first_count,
    objects,
    one_object,
)
from inspector.ingest.providers import chat
from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, of_part
from inspector.ingest.providers.streams import parse_arguments
from inspector.model.blocks import Block
from inspector.model.calls import Usage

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
# No list is this long, and `int` refuses a number of thousands of digits.
_MAX_INDEX_DIGITS = 18


class _MessageAttributes(Struct, frozen=True, kw_only=True):
    """Where each convention keeps a list of messages."""

    current: str
    """One attribute that holds the list."""
    indexed: str
    """This and `openinference` are prefixes: each field of each message is an attribute."""
    openinference: str


_SENT = _MessageAttributes(
    current="gen_ai.input.messages", indexed="gen_ai.prompt.", openinference="llm.input_messages."
)
_ANSWERED = _MessageAttributes(
    current="gen_ai.output.messages", indexed="gen_ai.completion.", openinference="llm.output_messages."
)


def has_messages(attributes: Json) -> bool:
    first_message = (f"{_SENT.indexed}0.", f"{_SENT.openinference}0.")
    return _SENT.current in attributes or any(name.startswith(first_message) for name in attributes)


def is_model_call(attributes: Json) -> bool:
    """As opposed to a tool's span, or an agent's, which may add up the usage of the calls below it."""
    if kind := attributes.get("openinference.span.kind"):
        return kind == "LLM" and (has_messages(attributes) or usage(attributes) is not None)
    operation = attributes.get("gen_ai.operation.name") or attributes.get("llm.request.type")
    if operation and as_text(operation).strip().lower() not in _OPERATIONS:
        return False
    if has_messages(attributes):
        return True
    return usage(attributes) is not None and bool(operation or "gen_ai.request.model" in attributes)


def model(attributes: Json) -> str | None:
    """The name that was asked for. The response names a dated snapshot, which would pass for another model."""
    parameters = as_dict(parse_arguments(as_text(attributes.get("llm.invocation_parameters"))))
    names = (
        attributes.get("gen_ai.request.model"),
        parameters.get("model"),
        attributes.get("llm.model_name"),
        attributes.get("gen_ai.response.model"),
    )
    return next(filter(None, map(as_name, names)), None)


def usage(attributes: Json) -> Usage | None:
    total = first_count(*map(attributes.get, _INPUT))
    read = first_count(*map(attributes.get, _READ))
    write = first_count(*map(attributes.get, _WRITE))
    cached = (read or 0) + (write or 0)
    if total is not None and total < cached:
        total += cached  # The convention includes cached tokens; some instrumentations pass on Anthropic's count.
    if not total:
        return None
    return Usage(input=total, cache_read=read, cache_write=write, output=first_count(*map(attributes.get, _OUTPUT)))


def request(factory: BlockFactory, attributes: Json) -> Request:
    head = factory.each(chat.tools, [_tool_definitions(attributes)])
    head += factory.each(_message, [{"role": "system", "parts": _system_parts(attributes)}])
    return Request(head=head, messages=_messages(factory, attributes, _SENT))


def reply(factory: BlockFactory, attributes: Json) -> list[Piece]:
    return _messages(factory, attributes, _ANSWERED)


def _tool_definitions(attributes: Json) -> list[Json]:
    definitions = [_json(tool) for tool in as_list(_json(attributes.get("gen_ai.tool.definitions")))]
    definitions += [_json(tool.get("tool.json_schema")) for tool in _indexed(attributes, "llm.tools.")]
    definitions += _indexed(attributes, "llm.request.functions.")
    return [tool for tool in definitions if isinstance(tool, dict)]


def _system_parts(attributes: Json) -> Any:
    system = attributes.get("gen_ai.system_instructions")
    return _json(system) if as_text(system).startswith("[{") else [{"type": "text", "content": system}]


def _json(value: Any) -> Any:
    """An attribute holds a structure as it is, or as JSON text."""
    return decode(value) if isinstance(value, str) else value


def _indexed(attributes: Json, prefix: str) -> list[Json]:
    """`prefix.N.rest` keys as a list of `{rest: value}`, in numeric order."""
    found: dict[int, Json] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            index, _, rest = name.removeprefix(prefix).partition(".")
            if index.isdecimal() and len(index) <= _MAX_INDEX_DIGITS:
                found.setdefault(int(index), {})[rest] = value
    return [found[index] for index in sorted(found)]


def _messages(factory: BlockFactory, attributes: Json, where: _MessageAttributes) -> list[Piece]:
    if where.current in attributes:
        return factory.each(_message, as_list(_json(attributes[where.current])))
    flat = _indexed(attributes, where.indexed) or _indexed(attributes, where.openinference)
    return factory.each(_flat_message, flat)


def _flat_message(factory: BlockFactory, fields: Json) -> Piece:
    """A message whose fields were attributes of their own, put back into Chat's shape."""
    message = {name.removeprefix("message."): value for name, value in fields.items()}
    calls = [
        {name.rpartition(".")[2]: value for name, value in call.items()} for call in _indexed(message, "tool_calls.")
    ]
    rebuilt = {"role": "assistant", **message, "content": _flat_content(message), "tool_calls": calls}
    return chat.message(factory, rebuilt)


def _flat_content(message: Json) -> Any:
    if parts := _indexed(message, "contents."):
        return [_flat_part(part) for part in parts]
    content = message.get("content")
    # A list of parts may have been written as JSON text. A tool's output can look the same, and stays text.
    if message.get("role") != "tool" and as_text(content).startswith('[{"'):
        parts = as_list(parse_arguments(as_text(content)))
        if parts and all("type" in as_dict(part) for part in parts):
            return parts
    return content


def _flat_part(fields: Json) -> Json:
    if "message_content.image.image.url" in fields:
        return {"type": "image_url", "image_url": fields["message_content.image.image.url"]}
    return {"text": fields.get("message_content.text")}


def _message(factory: BlockFactory, message: Any) -> Piece:
    """A message in the current GenAI convention. Some instrumentations put Chat's messages there instead."""
    if "parts" not in one_object(message, "a message"):
        return chat.message(factory, message)
    role = as_text(message.get("role"))
    blocks: list[Block] = []
    for index, part in enumerate(objects(as_list(message["parts"]), "a message's parts")):
        blocks += of_part(_part_blocks(factory, role, part), index)
    return Piece(blocks=blocks)


def _part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    kind = part.get("type")
    if kind == "text":
        return factory.text(role, as_text(part.get("content", part.get("text"))))
    if kind == "tool_call":
        arguments = part.get("arguments")
        if isinstance(arguments, str):
            arguments = parse_arguments(arguments)
        return [factory.call(part.get("id"), part.get("name"), arguments)]
    if kind == "tool_call_response":
        text = as_text(part.get("response", part.get("result")))
        return [factory.result(part.get("id"), [text], tool=part.get("name"))]
    if kind in ("reasoning", "thinking"):
        return [factory.thinking(as_text(part.get("content")))]
    if kind in ("blob", "uri", "file", "binary"):
        return [factory.media(part.get("mime_type") or part.get("modality"), part.get("content") or part.get("uri"))]
    return [factory.other(role, part)]
