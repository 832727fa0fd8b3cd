"""Attachment rows: the text that Claude Code adds to a prompt by itself."""

from collections.abc import Sequence

from inspector.formats.values import Json, as_dict, as_list, as_name, as_text
from inspector.formats.wire.content import Content
from inspector.model.blocks import Block

# Older files hold an attachment's data and not its wording. These types are known to reach the model.
_LISTINGS = {
    "skill_listing": ("content", "Skill list"),
    "deferred_tools_delta": ("addedLines", "Deferred tool list"),
    "agent_listing_delta": ("addedLines", "Agent list"),
    "mcp_instructions_delta": ("addedBlocks", "MCP server instructions"),
}


def _lines(value: object) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def attachment_blocks(content: Content, row: Json) -> Sequence[Block]:
    given = as_dict(row.get("attachment"))
    kind = as_text(given.get("type"))
    if "rendered" in row:
        role = "system" if row.get("renderedRole") == "system" else "user"
        texts = [as_text(as_dict(part).get("content")) for part in as_list(row["rendered"])]
        return [block for text in texts for block in content.text(role, text)]
    if kind in _LISTINGS:
        field, name = _LISTINGS[kind]
        text = _lines(given.get(field))
        return [content.keep(Block("system", text, "note", "user", name=name))] if text else ()
    if kind == "queued_command":
        prompt = given.get("prompt")
        return content.text(
            "user", _lines([as_dict(part).get("text") for part in prompt] if isinstance(prompt, list) else prompt)
        )
    if kind == "hook_additional_context" or (
        kind == "hook_success" and given.get("hookEvent") in ("SessionStart", "UserPromptSubmit")
    ):
        text = _lines(given.get("content"))
        return [content.note(text, f"Hook {as_text(given.get('hookName'))}")] if text else ()
    inner = as_dict(given.get("content"))
    path = as_name(given.get("path") or given.get("filename")) or ""
    if kind == "nested_memory" and (text := as_text(inner.get("content"))):
        return [content.keep(Block("memory", text, "note", "user", name=path, files=((path, text),)))]
    if kind == "file" and (text := as_text(as_dict(inner.get("file")).get("content"))):
        return [content.keep(Block("retrieval", text, "note", "user", name=path, files=((path, text),)))]
    if kind == "edited_text_file":
        notice = f"Note: {path} was modified, either by the user or by a linter.\n{as_text(given.get('snippet'))}"
        return [content.note(notice, f"Notice: {path} changed")]
    return ()
