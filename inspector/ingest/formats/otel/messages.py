"""A span's prompt and reply, in the GenAI (current and indexed), OpenInference and Vercel conventions."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.otel import vercel
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_text, decode, objects, one_object
from inspector.ingest.providers import chat
from inspector.ingest.providers.exchange import Request
from inspector.ingest.providers.pieces import Piece, of_part
from inspector.ingest.providers.streams import parse_arguments
from inspector.model.blocks import Block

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
# OpenInference keeps a call that has no messages, such as LlamaIndex's `complete`, as plain text.
_COMPLETED = "llm.prompts"


class UnreadableJsonError(RecordError):
    """An attribute should hold JSON. A limit on its length has cut it, or a redaction stands in its place."""


def has_prompt(attributes: Json) -> bool:
    if _SENT.current in attributes or vercel.MESSAGES in attributes or "gen_ai.system_instructions" in attributes:
        return True
    return any(name.startswith((_SENT.indexed, _SENT.openinference)) for name in attributes) or _is_completion(
        attributes
    )


def _is_completion(attributes: Json) -> bool:
    return bool(as_list(attributes.get(_COMPLETED))) and not flat_prompt(attributes)


def flat_prompt(attributes: Json) -> dict[int, Json]:
    """The fields of each message that was sent, by its number, where each field is an attribute."""
    return _by_index(attributes, _SENT.indexed) or _by_index(attributes, _SENT.openinference)


def request(factory: BlockFactory, attributes: Json) -> Request:
    head = factory.each(chat.tools, [_tool_definitions(attributes)])
    head += factory.each(_message, [{"role": "system", "parts": _system_parts(attributes)}])
    if vercel.MESSAGES in attributes and _SENT.current not in attributes:
        messages = factory.each(_vercel_message, _list(attributes[vercel.MESSAGES]))
    elif _is_completion(attributes) and _SENT.current not in attributes:
        messages = factory.each(chat.message, [{"role": "user", "content": attributes[_COMPLETED][0]}])
    else:
        messages = _messages(factory, attributes, _SENT)
    return Request(head=head, messages=messages)


def reply(factory: BlockFactory, attributes: Json) -> Sequence[Piece]:
    pieces = _messages(factory, attributes, _ANSWERED) or factory.each(_message, vercel.reply(attributes))
    if not pieces and _is_completion(attributes):
        return factory.each(chat.message, [{"role": "assistant", "content": attributes.get("output.value")}])
    return pieces


def _tool_definitions(attributes: Json) -> list[Json]:
    listed = _list(attributes.get("gen_ai.tool.definitions") or attributes.get(vercel.TOOLS))
    definitions = [_json(tool) for tool in listed]
    definitions += [_json(tool.get("tool.json_schema")) for tool in _indexed(attributes, "llm.tools.")]
    definitions += _indexed(attributes, "llm.request.functions.")
    return [tool for tool in definitions if isinstance(tool, dict)]


def _system_parts(attributes: Json) -> Any:
    system = attributes.get("gen_ai.system_instructions")
    is_listed = as_text(system).startswith(("[{", "[]"))
    return _json(system) if is_listed else [{"type": "text", "content": system}]


def _json(value: Any) -> Any:
    """An attribute holds a structure as it is, or as JSON text."""
    if not isinstance(value, str):
        return value
    try:
        return decode(value)
    except RecordError as error:
        raise UnreadableJsonError(str(error)) from None


def _list(value: Any) -> list[Any]:
    found = _json(value) if value else []
    if not isinstance(found, list):
        raise RecordError("a list of messages or tools is not a list")
    return found


def _by_index(attributes: Json, prefix: str) -> dict[int, Json]:
    """`prefix.N.rest` keys as `{N: {rest: value}}`."""
    found: dict[int, Json] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            index, _, rest = name.removeprefix(prefix).partition(".")
            if index.isdecimal() and len(index) <= _MAX_INDEX_DIGITS:
                found.setdefault(int(index), {})[rest] = value
    return found


def _indexed(attributes: Json, prefix: str) -> list[Json]:
    found = _by_index(attributes, prefix)
    return [found[index] for index in sorted(found)]


def _messages(factory: BlockFactory, attributes: Json, where: _MessageAttributes) -> list[Piece]:
    if where.current in attributes:
        return factory.each(_message, _list(attributes[where.current]))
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


def _vercel_message(factory: BlockFactory, message: Any) -> Piece:
    return _message(factory, vercel.in_convention(message))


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
