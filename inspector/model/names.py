"""What a person would call a block or a thread."""

import re
from functools import lru_cache
from typing import Any

import orjson

from inspector.model.blocks import Block
from inspector.model.trace import Thread
from inspector.text import one_line

_SUBJECTS = ("file_path", "path", "filePath", "command", "cmd", "pattern", "query", "url", "description", "subject")
_SCRIPTED = re.compile(r"""\bcmd"?:\s*"((?:[^"\\]|\\.){1,200})|\*\*\* \w+ File: ([^\n\\]{1,300})""")
_TAG = re.compile(r"</?[\w -]{1,40}>")
_SPEAKERS = {"prompt": "User", "reply": "Assistant", "note": "Note", "thinking": "Thinking", "summary": "Summary"}


def arguments(call: Block) -> dict[str, Any]:
    try:
        parsed = orjson.loads(call.text)
    except orjson.JSONDecodeError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def name_of(block: Block, cwd: str | None = None) -> str:
    """The trace's own id where it gives one."""
    if block.id:
        return block.id
    if block.name:
        return block.name
    if block.kind == "tool":
        return block.tool or "tool"
    if block.kind == "call":
        return f"Call {_action(block, cwd)}"
    if block.kind == "result" and (block.call or block.tool):
        return _action(block.call or block, cwd)
    if block.source and (where := block.source.uri or block.source.path):
        return where
    start = block.text[:300]
    opening = one_line(_TAG.sub(" ", start) if "<" in start else start, 28 if block.lane == "system" else 48) or (
        "(not readable)" if block.opaque else "(empty)"
    )
    speaker = "System" if block.lane == "system" else _SPEAKERS.get(block.kind)
    return f"{speaker}: {opening}" if speaker else opening


def relative(path: str, cwd: str | None) -> str:
    return path.replace(f"{cwd}/", "").replace(f"{cwd}\\", "") if cwd and len(cwd) > 1 else path


@lru_cache(maxsize=256)
def _action(call: Block, cwd: str | None) -> str:
    given = arguments(call) if call.kind == "call" else {}
    subject = next(filter(None, map(given.get, _SUBJECTS)), None)
    if subject is None:
        subject = next((value for value in given.values() if isinstance(value, str)), "")
    if isinstance(subject, list):
        subject = subject[-1]
    if not given and call.kind == "call" and (found := _SCRIPTED.search(call.text)):
        subject = found[1] or found[2]
    return one_line(f"{call.tool or 'tool'} {relative(str(subject)[:400], cwd)}", 64)


def title_of(thread: Thread) -> str:
    first = thread.turns[0]
    asked = next((placed.block for placed in first.window if first.lane_of(placed) == "task"), None)
    return one_line(asked.text, 60) if asked else ""
