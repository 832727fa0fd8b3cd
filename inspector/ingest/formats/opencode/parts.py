"""The parts of opencode's messages as they are sent, which is the same for every provider."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_name, as_text, decode, objects
from inspector.ingest.tools.activity import attached_file
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.file_events import FileEvent

PRUNED = "[Old tool result content cleared]"

_SENT_AS = {"compaction": "What did we do so far?", "subtask": "The following tool was executed by the user"}
_INTERRUPTED = "[Tool execution was interrupted]"
# A file that the person mentions is sent as this sentence, and then as what the read tool would print.
_MENTION = "Called the Read tool with the following input: "
_SENT_AS_TEXT = ("text/plain", "application/x-directory")
_NEVER_SENT = ("step-start", "step-finish", "patch", "snapshot", "agent", "retry")
_KNOWN = ("text", "reasoning", "tool", "file", *_SENT_AS, *_NEVER_SENT)


def has_unknown_type(parts: Sequence[Json]) -> bool:
    return any(part.get("type") not in _KNOWN for part in parts)


def user_blocks(factory: BlockFactory, parts: Sequence[Json]) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        kind = as_text(part.get("type"))
        if kind in _SENT_AS:
            blocks.append(factory.note(_SENT_AS[kind]))
        elif kind == "file" and part.get("mime") not in _SENT_AS_TEXT:
            blocks.append(factory.media(part.get("mime"), part.get("url")))
        elif kind == "text" and not part.get("ignored") and (text := as_text(part.get("text"))):
            if part.get("synthetic"):
                events = _mentioned_file(blocks[-1].text, text) if blocks else ()
                blocks.append(factory.note(text, file_events=events))
            else:
                blocks += factory.text("user", text)
    return blocks


def _mentioned_file(before: str, text: str) -> tuple[FileEvent, ...]:
    if not before.startswith(_MENTION) or not text.startswith(("<path>", "<file>")):
        return ()
    try:
        given = as_dict(decode(before.removeprefix(_MENTION)))
    except RecordError:
        return ()
    return attached_file(as_text(given.get("filePath")), text, partial="offset" in given)


def steps(parts: Sequence[Json]) -> list[list[Json]]:
    """An assistant message's parts, by call. Only old versions put several calls into one message."""
    found: list[list[Json]] = [[]]
    for part in parts:
        if part.get("type") == "step-start" and finish_of(found[-1]):
            found.append([])
        found[-1].append(part)
    return found


def finish_of(step: Sequence[Json]) -> Json:
    return next((part for part in step if part.get("type") == "step-finish"), {})


def reply_blocks(factory: BlockFactory, step: Sequence[Json], *, is_summary: bool = False) -> list[Block]:
    blocks: list[Block] = []
    for part in step:
        kind = part.get("type")
        text = as_text(part.get("text"))
        if kind == "text" and text:
            blocks += (
                [replace(factory.summary(text), role="assistant")] if is_summary else factory.text("assistant", text)
            )
        elif kind == "reasoning":
            blocks.append(factory.thinking(text, part.get("metadata")))
        elif kind == "tool":
            blocks.append(factory.call(part.get("callID"), part.get("tool"), as_dict(part.get("state")).get("input")))
    return blocks


def result_block(factory: BlockFactory, part: Json) -> Block:
    """As it was first sent. A part that has been pruned since still holds its output."""
    state = as_dict(part.get("state"))
    metadata = as_dict(state.get("metadata"))
    content: list[Block | str]
    failed = False
    if state.get("status") == "completed":
        attached = [factory.media(each.get("mime"), each.get("url")) for each in objects(state.get("attachments"))]
        content = [as_text(state.get("output")), *attached]
    elif metadata.get("interrupted") and isinstance(metadata.get("output"), str):
        content = [metadata["output"]]
    else:
        content = [as_text(state.get("error")) or _INTERRUPTED]
        failed = True
    return factory.result(part.get("callID"), content, failed=failed, tool=part.get("tool"))


def is_sent_again(info: Json, parts: Sequence[Json]) -> bool:
    """A reply that ended in an error is not, unless the person stopped it after it had said or done something."""
    error = info.get("error")
    if not error:
        return True
    has_content = any(part.get("type") not in ("step-start", "reasoning") for part in parts)
    return has_content and as_dict(error).get("name") == "MessageAbortedError"


def usage_of(given: object) -> Usage | None:
    """None for a call that never finished, whose counts are all zero."""
    tokens = as_dict(given)
    cache = as_dict(tokens.get("cache"))
    read = as_count(cache.get("read"))
    write = as_count(cache.get("write"))
    prompt = (as_count(tokens.get("input")) or 0) + (read or 0) + (write or 0)
    if not prompt:
        return None
    output = as_count(tokens.get("output"))
    reasoning = as_count(tokens.get("reasoning")) or 0
    if output is not None:
        # Newer versions take the reasoning out of the output, and all of those give a total.
        total = as_count(tokens.get("total")) or 0
        if total > prompt + output or reasoning > output:
            output += reasoning
    return Usage(input=prompt, cache_read=read, cache_write=write, output=output)


def model_of(info: Json) -> str | None:
    return as_name(info.get("modelID"))
