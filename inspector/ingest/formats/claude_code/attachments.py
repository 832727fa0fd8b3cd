"""Attachment rows: the text that Claude Code adds to a prompt by itself."""

from __future__ import annotations

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, as_dict, as_list, as_name, as_text
from inspector.model.blocks import Block, Lane, in_part
from inspector.model.file_events import ChangeNotice, PastedFile

# For each type of list, the field that holds it and what to call it.
_LISTINGS = {
    "skill_listing": ("content", "Skill list"),
    "deferred_tools_delta": ("addedLines", "Deferred tool list"),
    "agent_listing_delta": ("addedLines", "Agent list"),
    "mcp_instructions_delta": ("addedBlocks", "MCP server instructions"),
}
# What other hooks print is only shown to the user.
_HOOKS_THAT_REACH_THE_MODEL = ("SessionStart", "UserPromptSubmit")


def attachment_blocks(factory: BlockFactory, row: Json) -> list[Block]:
    """What the row put into the prompt, which may be nothing."""
    attachment = as_dict(row.get("attachment"))
    if "rendered" not in row:
        return _from_data(factory, attachment)
    role = "system" if row.get("renderedRole") == "system" else "user"
    blocks: list[Block] = []
    for number, part in enumerate(as_list(row["rendered"])):
        blocks += in_part(factory.text(role, as_text(as_dict(part).get("content"))), number)
    if blocks and attachment.get("type") == "edited_text_file":
        blocks[0] = replace(blocks[0], file_events=(_change_notice(attachment),))
    return blocks


def _from_data(factory: BlockFactory, attachment: Json) -> list[Block]:
    """Older files hold an attachment's data and not its wording. Only these types are known to reach the model."""
    kind = as_text(attachment.get("type"))
    if kind in _LISTINGS:
        field, name = _LISTINGS[kind]
        text = _joined(attachment.get(field))
        return [factory.block(text, lane="system", kind="note", role="user", name=name)] if text else []
    if kind == "queued_command":
        return factory.text("user", _queued_text(attachment.get("prompt")))
    if _is_hook_context(attachment):
        text = _joined(attachment.get("content"))
        return [factory.note(text, f"Hook {as_text(attachment.get('hookName'))}")] if text else []
    if kind == "nested_memory":
        return _pasted_file(factory, _path(attachment), as_dict(attachment.get("content")), "memory")
    if kind == "file":
        file = as_dict(as_dict(attachment.get("content")).get("file"))
        return _pasted_file(factory, _path(attachment), file, "retrieval")
    if kind == "edited_text_file":
        notice = _change_notice(attachment)
        # The client's own wording, so that the block has about the size that was sent.
        text = f"Note: {notice.path} was modified, either by the user or by a linter.\n{notice.snippet}"
        return [factory.note(text, f"Notice: {notice.path} changed", file_events=(notice,))]
    return []


def _is_hook_context(attachment: Json) -> bool:
    if attachment.get("type") == "hook_success":
        return attachment.get("hookEvent") in _HOOKS_THAT_REACH_THE_MODEL
    return attachment.get("type") == "hook_additional_context"


def _queued_text(prompt: object) -> str:
    if isinstance(prompt, list):
        return _joined([as_dict(part).get("text") for part in prompt])
    return as_text(prompt)


def _pasted_file(factory: BlockFactory, path: str, file: Json, lane: Lane) -> list[Block]:
    text = as_text(file.get("content"))
    if not text:
        return []
    block = factory.block(text, lane=lane, kind="note", role="user", name=path)
    # The block's text is the stored string, so a file that is attached again takes no more memory.
    return [replace(block, file_events=(PastedFile(path=path, text=block.text),))]


def _change_notice(attachment: Json) -> ChangeNotice:
    return ChangeNotice(path=_path(attachment), snippet=as_text(attachment.get("snippet")))


def _path(attachment: Json) -> str:
    return as_name(attachment.get("path") or attachment.get("filename")) or ""


def _joined(lines: object) -> str:
    return "\n".join(map(as_text, lines)) if isinstance(lines, list) else as_text(lines)
