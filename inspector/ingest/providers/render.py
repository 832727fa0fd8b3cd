"""Turning blocks into a request. Whatever is unchanged from the request that was sent stays exactly as it was."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.json_values import Json, as_dict, as_list, as_text
from inspector.ingest.providers.cache_marks import as_parts
from inspector.ingest.providers.dialects import TOOL_SETTINGS
from inspector.ingest.providers.render_messages import (
    anthropic_messages,
    json_object,
    openai_messages,
    text_part,
    tool_definition,
)
from inspector.ingest.providers.render_sent import Api, SentRequest, wording_of
from inspector.ingest.providers.render_shape import Lacks, Speech, sendable, speeches_of
from inspector.model.blocks import Block

FILLER = "(continue)"
"""The user's message, where an API needs one and the window has none."""

# Anthropic's API has the question in one message with the user's last request, which a model would answer instead.
_CHANGE_OF_SUBJECT = "\n\nBefore that, a different question: "

PROMPT_FIELDS = ("system", "tools", "functions", "messages")
# This has the server put its own copy of the conversation first.
_CONTINUATION = "thread"


class Rendered(Struct, frozen=True, kw_only=True):
    body: Json
    lacks: Lacks
    """How often the request falls short of the window, in each way."""


def render(
    blocks: Sequence[Block],
    api: Api,
    sent: SentRequest | None,
    parts: Mapping[int, Json],
    question: str | None = None,
) -> Rendered:
    """`sent` is the turn's own request to this API, and `parts` are its parts and those of earlier requests."""
    lacks: Lacks = Counter()
    if sent and wording_of(blocks) == sent.wording:
        body = dict(sent.body)
    else:
        body = _built(sendable(blocks, parts, lacks), api, sent, parts, lacks)
        messages = body["messages"]
        roles = [message["role"] for message in messages if message["role"] not in ("system", "developer")]
        if question is None and (not roles or roles[-1] == "assistant"):
            lacks["filler"] += 1
            messages.append({"role": "user", "content": FILLER})
    if question is not None:
        body["messages"] = _with_question(body["messages"], question, api)
    return Rendered(body=body, lacks=lacks)


def _with_question(messages: list[Json], question: str, api: Api) -> list[Json]:
    if api == "anthropic" and messages and messages[-1].get("role") == "user":
        last = messages[-1]
        content = [*as_parts(last.get("content")), text_part(_CHANGE_OF_SUBJECT), text_part(question)]
        return [*messages[:-1], last | {"content": content}]
    return [*messages, {"role": "user", "content": question}]


def _built(blocks: list[Block], api: Api, sent: SentRequest | None, parts: Mapping[int, Json], lacks: Lacks) -> Json:
    tool_blocks = [block for block in blocks if _is_definition(block)]
    # A trace that declares its lanes may describe its tools in prose, which is system text.
    spoken = [_as_spoken(block) for block in blocks if not _is_definition(block)]
    speeches = speeches_of(spoken, lacks)
    tools = _tools(tool_blocks, api, sent, parts, lacks)

    left_out = [*PROMPT_FIELDS, _CONTINUATION]
    if not tools:
        left_out += TOOL_SETTINGS
    body = {name: value for name, value in sent.body.items() if name not in left_out} if sent else {}
    if api == "anthropic" and speeches and speeches[0].speaker == "system":
        body["system"] = _system(speeches.pop(0), sent)
    if tools:
        body["tools"] = tools
    body["messages"] = _messages(speeches, api, sent, parts, lacks)
    return body


def _is_definition(block: Block) -> bool:
    return block.kind == "tool" and json_object(block.text) is not None


def _as_spoken(block: Block) -> Block:
    return replace(block, kind="text") if block.kind == "tool" else block


def _tools(
    blocks: list[Block], api: Api, sent: SentRequest | None, parts: Mapping[int, Json], lacks: Lacks
) -> list[Json]:
    sent_tools = as_list(sent.body.get("tools")) if sent else []
    if sent and sent_tools and wording_of(blocks) == sent.tools_wording:
        return sent_tools
    by_name: dict[str, Json] = {}
    for block in blocks:
        tool = parts.get(block.key) or tool_definition(json_object(block.text) or {}, api)
        name = _name_of(tool or {})
        if tool is None or name in by_name:
            lacks["tool"] += 1
        else:
            by_name[name] = tool
    # These are in no window, but a tool search's result may refer to them.
    deferred = [tool for tool in sent_tools if tool.get("defer_loading")] if by_name else []
    return [*by_name.values(), *deferred]


def _name_of(tool: Json) -> str:
    named = as_dict(tool.get("function") or tool.get("custom")) or tool
    return as_text(named.get("name") or named.get("type"))


def _system(speech: Speech, sent: SentRequest | None) -> object:
    if sent and wording_of(speech.blocks) == sent.system_wording:
        return sent.body["system"]
    return [text_part(block.text) for block in speech.blocks]


def _messages(
    speeches: list[Speech], api: Api, sent: SentRequest | None, parts: Mapping[int, Json], lacks: Lacks
) -> list[Json]:
    write = anthropic_messages if api == "anthropic" else openai_messages
    as_sent = sent.speeches() if sent else {}
    messages: list[Json] = []
    has_user_spoken = False
    for speech in speeches:
        if speech.speaker == "assistant" and not has_user_spoken:
            lacks["filler"] += 1
            messages.append({"role": "user", "content": FILLER})
        if speech.speaker != "system":
            has_user_spoken = True
        # Each is used once, or its cache markers would multiply.
        if unchanged := as_sent.get(wording_of(speech.blocks)):
            messages += unchanged.pop(0)
        else:
            messages += write(speech, parts)
    return messages
