"""Gemini CLI's messages as they are sent. Their content is text, one of Gemini's parts, or a list of those."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct, field

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.reader import Preview
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_list, as_name, as_text, objects
from inspector.ingest.providers import gemini
from inspector.ingest.tools.activity import attached_file
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.file_events import PastedFile
from inspector.model.patterns import lazy_pattern

SUMMARY_TAKEN = "Got it. Thanks for the additional context!"
"""The client makes the model say this after a summary."""

_OPENING_CONTEXT = ("<session_context>", "<loaded_context>", "This is the Gemini CLI. We are setting up")
_CLIENTS_WORDS = lazy_pattern(
    r"\s*(?:<hook_context>|I ran the following shell command:|(?:System: )?Please continue\.\Z|Here is (?:the user's "
    r"editor context|a summary of changes in the user's editor)|System: Potential loop detected)"
)
_FOLDER = lazy_pattern(r"(?:working in the directory: |\*\*Workspace Directories:\*\*\n +- )([^\n]+)")
_CONTEXT_FILE = lazy_pattern(r"--- Context from: ([^\n]+) ---\n((?s:.*?))\n--- End of Context from: ")
_MENTIONS_START = "--- Content from referenced files ---"
_MENTIONED_FILE = lazy_pattern(r"\s*Content from @([^\n]+):\n\Z")
_COMMAND = lazy_pattern(r"/[\w:-]+(?: |\Z)")


class Message(Struct, kw_only=True):
    is_reply: bool
    line: int | None
    parts: list[Json]
    tool_calls: list[Json]
    """Each with its result, once there is one."""
    answered: set[str] = field(default_factory=set)
    """The calls whose results are in a later message as well. Only newer versions write those."""
    is_summary: bool = False

    @property
    def text(self) -> str:
        return "".join(as_text(part.get("text")) for part in self.parts if not part.get("thought"))


def parts_of(content: object) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    parts = [{"text": item} if isinstance(item, str) else item for item in items if item]
    return objects(parts, "a message's content")


def is_command(record: Json) -> bool:
    """Some versions record slash commands, which are never sent. What is sent, they record as parts."""
    content = record.get("content")
    return record.get("type") == "user" and isinstance(content, str) and _COMMAND.match(content) is not None


def folder_in(text: str) -> str | None:
    found = _FOLDER.search(text) if text.startswith(_OPENING_CONTEXT) else None
    return found[1] if found else None


def preview_of(records: Iterable[Json]) -> Preview:
    factory = BlockFactory()
    project = ""
    for record in records:
        if record.get("type") != "user" or is_command(record):
            continue
        try:
            parts = parts_of(record.get("displayContent") or record.get("content"))
            message = Message(is_reply=False, line=None, parts=parts, tool_calls=[])
            blocks = user_blocks(factory, message)
        except RecordError:
            continue
        project = project or folder_in(message.text) or ""
        if prompt := next((block.text for block in blocks if block.kind == "prompt"), None):
            return Preview(project=project, prompt=prompt)
    return Preview(project=project)


def user_blocks(factory: BlockFactory, message: Message) -> list[Block]:
    if message.is_summary:
        return [factory.summary(message.text)]
    blocks: list[Block] = []
    is_after_mentions = False
    for part in message.parts:
        text = as_text(part.get("text"))
        is_after_mentions = is_after_mentions or text.strip() == _MENTIONS_START
        if text.lstrip().startswith(_OPENING_CONTEXT):
            blocks.append(_opening_context(factory, text))
        elif text and (is_after_mentions or _CLIENTS_WORDS.match(text)):
            named = _MENTIONED_FILE.match(blocks[-1].text) if blocks else None
            blocks.append(factory.note(text, file_events=attached_file(named[1], text) if named else ()))
        else:
            blocks += _part_blocks(factory, "user", part)
    return blocks


def _opening_context(factory: BlockFactory, text: str) -> Block:
    """The date, the folder's listing and the GEMINI.md files. One that imports others is not what the disk holds."""
    found = _CONTEXT_FILE.findall(text)
    if not found:
        return factory.note(text, "session context")
    files = tuple(PastedFile(path=path, text=body) for path, body in found if "<!-- Imported from:" not in body)
    return factory.block(text, lane="memory", kind="note", role="user", name="session context", file_events=files)


def reply_blocks(factory: BlockFactory, message: Message) -> list[Block]:
    """Thoughts are kept for the screen, and are not sent."""
    parts = [part for part in message.parts if not part.get("thought")]
    if not any("functionCall" in part for part in parts):
        parts += [{"functionCall": call} for call in message.tool_calls]
    return [block for part in parts for block in _part_blocks(factory, "model", part)]


def own_result_blocks(factory: BlockFactory, message: Message) -> list[Block]:
    """The results that only the reply's own record holds."""
    blocks: list[Block] = []
    for call in message.tool_calls:
        call_id = as_text(call.get("id"))
        result = call.get("result")
        if call_id in message.answered or not result:
            continue
        if isinstance(result, str):
            blocks.append(factory.result(call_id, [result], tool=call.get("name")))
            continue
        parts = parts_of(result)
        if any(answered_id(part) == call_id for part in parts):
            # After a resume, each of several parallel calls holds the results of all.
            parts = [part for part in parts if answered_id(part) in (call_id, None)]
        blocks += [block for part in parts for block in _result_part_blocks(factory, part)]
    return blocks


def _result_part_blocks(factory: BlockFactory, part: Json) -> list[Block]:
    if text := as_text(part.get("text")):
        return [factory.note(text)]
    return _part_blocks(factory, "user", part)


def answered_id(part: Json) -> str | None:
    return as_name(as_dict(part.get("functionResponse")).get("id"))


def _part_blocks(factory: BlockFactory, role: str, part: Json) -> list[Block]:
    """Calls and results keep the client's ids, because one reply's results may lie in several records."""
    if call := as_dict(part.get("functionCall")):
        return [factory.call(call.get("id") or call.get("name"), call.get("name"), call.get("args"))]
    if answer := as_dict(part.get("functionResponse")):
        attached = gemini.message(factory, {"parts": as_list(answer.get("parts"))}).blocks
        response = answer.get("response")
        result = factory.result(
            answer.get("id") or answer.get("name"),
            [gemini.answer_text(response), *attached],
            failed="error" in as_dict(response),
            tool=answer.get("name"),
        )
        return [result]
    return list(gemini.message(factory, {"role": role, "parts": [part]}).blocks)


def usage_of(record: Json) -> Usage | None:
    tokens = as_dict(record.get("tokens"))
    prompt = as_count(tokens.get("input"))
    if not prompt:
        return None
    output = as_count(tokens.get("output"))
    if output is not None:
        output += as_count(tokens.get("thoughts")) or 0
    return Usage(input=prompt, cache_read=as_count(tokens.get("cached")), output=output)
