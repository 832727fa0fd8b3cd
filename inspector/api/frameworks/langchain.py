"""LangChain's messages. Each is one Chat message."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import HumanMessage, convert_to_openai_messages

from inspector.api.frameworks import PLACE
from inspector.errors import InspectorError
from inspector.ingest.json_values import Json


def as_chat(messages: Sequence[Any]) -> list[Json]:
    try:
        chat = convert_to_openai_messages(messages)
    except (ValueError, NotImplementedError) as error:
        raise InspectorError(f"cannot fit these messages: {error}") from None
    if len(chat) != len(messages):
        raise InspectorError("cannot fit these messages: give each tool result as a ToolMessage")
    return [each | {PLACE: (index,)} for index, each in enumerate(chat)]


def restored(messages: Sequence[Any], chat: list[Json], kept: list[Json]) -> list[Any]:
    result = []
    for each in kept:
        if PLACE not in each:
            result.append(HumanMessage(each["content"]))
            continue
        (index,) = each[PLACE]
        is_whole = each["content"] == chat[index]["content"]
        result.append(messages[index] if is_whole else messages[index].model_copy(update={"content": each["content"]}))
    return result
