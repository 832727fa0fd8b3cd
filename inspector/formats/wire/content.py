"""Making blocks: which lane a text belongs in, whichever provider carried it."""

from __future__ import annotations

import binascii
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from inspector.formats.values import as_name, as_text, encode
from inspector.model.blocks import Block, Source

CLEARED = "[tool result cleared]"

_CLIENT_NOTE = re.compile(
    r"\s*(?:<(?:system-reminder|local-command-\w+|command-\w+|task-notification|environment_context|turn_aborted"
    r"|recommended_plugins|subagent_notification|user_shell_command|bash-\w+|ide_\w+|[\w-]+-hook|skill)>"
    r"|Caveat: The messages below|\[Request interrupted|Called the \w+ tool with|Result of calling the \w+ tool"
    r"|The user (?:opened|selected) the )"
)
_INSTRUCTIONS = re.compile(r"# AGENTS\.md instructions(?: for (.*))?\s*<INSTRUCTIONS>\n|<user_instructions>")
_PASTED_FILE = re.compile(r"^Contents of (\S.*?\.md)(?: \([^\n]*\))?:\n\n", re.MULTILINE)
_AFTER_PASTED_FILE = re.compile(
    r"\n(?:# (?:currentDate|userEmail|important-instruction-reminders)\n| *IMPORTANT: this context)"
)
_SUMMARY = re.compile(
    r"[\s\[<(#*]*(?:This session is being continued from|Another language model started to solve"
    r"|The conversation history before this point was compacted|(?:Here is|Here's|This is) a summary of (?:the|our) "
    r"(?:\w+ )?conversation|(?:(?:previous|prior|earlier) )?(?:conversation|context|chat"
    r"|session)[ _-](?:summary|compaction)"
    r"|summary of (?:(?:the|our) )?(?:(?:previous|prior|earlier) \w+|conversation|work so far)|summary so far"
    r"|Here(?: is|'s) what (?:has )?happened (?:earlier|so far)|context[ _]checkpoint|summary[>\]])",
    re.IGNORECASE,
)
_FOLDED_SUMMARY = re.compile(
    r"\n[#* ]*(?:Summary of (?:the |our )?(?:earlier|previous|prior) conversation[^\n]{0,20}[:\n]"
    r"|<conversation_summary>"
    r"|(?:Previous conversation|Conversation) [sS]ummary:)"
)
_OBSERVATION = ("OBSERVATION:", "Observation:", "<tool_response>", "<tool_result", "<function_results>")
_DOCUMENT_START = re.compile(r"<(document|doc|search_result|chunk|passage|retrieved[\w-]*|context)(\s[^<>]{0,500})?>")
_DOCUMENT_NAME = re.compile(r"""\b(?:id|source|uri|url|path|title)=["']([^"']{1,200})|<source>\s*([^<]{1,200}?)\s*<""")
_MEMORY = re.compile(r"\s*<(?:user_|core_)?memor(?:y|ies)\b")
_ONLY_TAGS = re.compile(r"\s*(?:</?\w+>\s*)*")

# Anthropic's rule, and near enough for the others: 28-pixel patches, scaled down to a cap.
_PATCH = 28
_IMAGE_CAP = 1568
_IMAGE_HEADER = 200_000


class Content:
    """Makes each distinct block once for a file."""

    def __init__(self) -> None:
        self._blocks: dict[int, Block] = {}
        self._parsed: dict[int, Any] = {}

    def keep(self, block: Block) -> Block:
        return self._blocks.setdefault(block.key, block)

    def each(self, parse: Callable[[Content, Any], Any], items: Iterable[Any]) -> list[Any]:
        """Parse items that mostly repeat the last request's. Serialising is the fastest test that sees key order."""
        known, salt = self._parsed, id(parse)
        results = []
        for item in items:
            key = hash(encode(item)) ^ salt
            result = known.get(key)
            if result is None:
                result = known[key] = parse(self, item)
            results.append(result)
        return results

    def text(self, role: str, text: str) -> Sequence[Block]:
        if not text:
            return ()
        if role in ("system", "developer"):
            folded = _FOLDED_SUMMARY.search(text) if "ummary" in text else None
            if folded:
                # Some clients keep the summary of a compaction at the end of the system text.
                rules = text[: folded.start()].rstrip()
                return [*self.text(role, rules), self.keep(Block("history", text[len(rules) :], "summary", "system"))]
            return [self.keep(_system_text(text))]
        if role in ("assistant", "model"):
            return [self.keep(Block("history", text, "summary" if _SUMMARY.match(text) else "reply", "assistant"))]
        return [self.keep(block) for block in _user_text(text)]

    def note(self, text: str, name: str | None = None) -> Block:
        return self.keep(Block("history", text, "note", "user", name=name))

    def thinking(self, text: str, seal: Any = None) -> Block:
        """`seal` is the signature or encrypted form, which may stand for more than the text shows."""
        key = hash(("thinking", text or as_text(seal)))
        return self.keep(Block("scratchpad", text, "thinking", "assistant", opaque=bool(seal) or not text, key=key))

    def call(self, call_id: Any, tool: Any, arguments: Any) -> Block:
        return self.keep(Block("history", as_text(arguments), "call", "assistant", as_name(call_id), as_name(tool)))

    def result(self, call_id: Any, parts: Sequence[Block | str], failed: Any = False, tool: Any = None) -> Block:
        if len(parts) == 1 and isinstance(parts[0], str):
            text, unseen = parts[0], 0
        else:
            text = "\n".join(part if isinstance(part, str) else part.text for part in parts if part)
            unseen = sum(part.unseen for part in parts if not isinstance(part, str))
        block = Block("tool_output", text, "result", "tool", as_name(call_id), unseen=unseen, failed=failed is True)
        block.tool = as_name(tool)
        return self.keep(block)

    def tool(self, definition: dict[str, Any], name: Any = None) -> Block:
        """Key order counts inside the schema but not around it."""
        text = as_text(
            {key: definition[key] for key in sorted(definition, key=_definition_order) if key != "cache_control"}
        )
        return self.keep(
            Block("tools", text, "tool", tool=as_name(name or definition.get("name") or definition.get("type")))
        )

    def summary(self, text: str, seal: Any = None) -> Block:
        key = hash(("summary", text or as_text(seal)))
        name = None if text else "Summary (encrypted)"
        return self.keep(Block("history", text, "summary", "user", name=name, opaque=not text, key=key))

    def document(self, text: str, title: Any) -> Block:
        return self.keep(Block("retrieval", text, "text", "user", source=_titled(as_name(title))))

    def media(self, media_type: Any, data: Any) -> Block:
        """`data` is base64, a data URL or a link. Only a description of it is kept."""
        payload, kind = as_text(data), as_name(media_type) or "image"
        if payload.startswith("data:"):
            header, _, payload = payload.partition(",")
            kind = header[5:80].partition(";")[0]
        size = _image_size(payload) if kind.startswith("image") else None
        tokens = min(math.ceil(size[0] / _PATCH) * math.ceil(size[1] / _PATCH), _IMAGE_CAP) if size else _IMAGE_CAP
        text = f"[{kind}{f' {size[0]}x{size[1]}' if size else ''}, {binascii.crc32(payload.encode()):08x}]"
        return self.keep(Block("history", text, "media", "user", name=text, unseen=tokens, opaque=size is None))

    def other(self, role: str, part: dict[str, Any]) -> Block:
        """A part of a type that is not known here. It was sent, so it is in the window."""
        kind = as_name(part.get("type")) or next(iter(part), "part")
        text = as_text({key: _without_blobs(part[key]) for key in sorted(part) if key not in ("cache_control", "id")})
        is_result = kind.lower().endswith(("result", "output"))
        return self.keep(Block("tool_output" if is_result else "history", text, "note", role, name=kind, opaque=True))


def _definition_order(key: str) -> tuple[bool, bool, str]:
    return key != "name", key != "description", key


def _without_blobs(value: Any, depth: int = 0) -> Any:
    if depth < 8 and isinstance(value, dict):
        return {key: _without_blobs(item, depth + 1) for key, item in value.items()}
    if depth < 8 and isinstance(value, list):
        return [_without_blobs(item, depth + 1) for item in value]
    is_blob = isinstance(value, str) and len(value) > 500 and " " not in value
    return f"[{len(value)} encoded characters]" if is_blob else value


def _image_size(payload: str) -> tuple[int, int] | None:
    import struct

    import imagesize

    try:
        width, height = imagesize.get(io.BytesIO(binascii.a2b_base64(payload[:_IMAGE_HEADER])))
    except (ValueError, struct.error):
        return None
    return (int(width), int(height)) if width > 0 and height > 0 else None


def _titled(title: str | None) -> Source | None:
    return Source(uri=title) if title else None


def _system_text(text: str) -> Block:
    if _SUMMARY.match(text):
        return Block("history", text, "summary", "system")
    if _MEMORY.match(text):
        return Block("memory", text, "text", "system")
    if text.lstrip().startswith("<doc") and _DOCUMENT_START.search(text, 0, 600):
        return Block("retrieval", text, "text", "system")
    return Block("system", text, "text", "system")


def _user_text(text: str) -> list[Block]:
    if _CLIENT_NOTE.match(text):
        if files := _pasted_files(text):
            return [_memory(text, files)]
        body, closed, typed = text.rpartition("</system-reminder>")
        if closed and typed.strip() and not _CLIENT_NOTE.match(typed):
            return [Block("history", body + closed, "note", "user"), Block("history", typed, "prompt", "user")]
        return [Block("history", text, "note", "user")]
    if found := _INSTRUCTIONS.match(text):
        body = text[found.end() :].rpartition("</")[0]
        return [_memory(text, ((f"{found[1].strip()}/AGENTS.md" if found[1] else "AGENTS.md", body),))]
    if _SUMMARY.match(text):
        return [Block("history", text, "summary", "user")]
    if text.startswith(_OBSERVATION):
        return [Block("tool_output", text, "result", "user")]
    if _MEMORY.match(text) and text.rstrip().endswith(">"):
        return [Block("memory", text, "text", "user")]
    return _split_documents(text)


def _memory(text: str, files: tuple[tuple[str, str], ...]) -> Block:
    name = ", ".join(dict.fromkeys(re.split(r"[/\\]", path)[-1] for path, _ in files))
    return Block("memory", text, "note", "user", name=name, files=files)


def _pasted_files(text: str) -> tuple[tuple[str, str], ...]:
    if "Contents of " not in text:
        return ()
    pieces = _PASTED_FILE.split(text.rpartition("</system-reminder>")[0])
    return tuple(
        (path, _AFTER_PASTED_FILE.split(body)[0]) for path, body in zip(pieces[1::2], pieces[2::2], strict=True)
    )


def _split_documents(text: str) -> list[Block]:
    """Tagged documents become retrieval blocks, and the text around them stays the user's."""
    blocks: list[Block] = []
    done = 0
    while (found := _DOCUMENT_START.search(text, done)) and (end := text.find(f"</{found[1]}>", found.end())) >= 0:
        start, end = found.start(), end + len(found[1]) + 3
        if _ONLY_TAGS.fullmatch(text, done, start):
            start = done
        else:
            blocks.append(Block("history", text[done:start], "prompt", "user"))
        if _ONLY_TAGS.fullmatch(text, end):
            end = len(text)
        named = _DOCUMENT_NAME.search(text, found.start(), min(found.end() + 300, end))
        blocks.append(
            Block("retrieval", text[start:end], "text", "user", source=_titled(named and (named[1] or named[2])))
        )
        done = end
    if done < len(text):
        blocks.append(Block("history", text[done:], "prompt", "user"))
    return blocks
