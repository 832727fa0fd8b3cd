"""What a person would call a block. Policies pin blocks by these names, so they are part of the model."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import orjson

from inspector.model.blocks import Block
from inspector.model.content import content_key
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

# The arguments that say what a tool call is about, the most telling first.
_PATHS = ("file_path", "path", "filePath")
_SUBJECTS = (
    *_PATHS,
    "command",
    "cmd",
    "pattern",
    "query",
    "url",
    "description",
    "subject",
    "files",
    "commands",
    "include",
)
# The same, in a call that is a script or a patch instead of JSON.
_SCRIPTED_SUBJECT = lazy_pattern(r"""\bcmd"?:\s*"((?:[^"\\]|\\.){1,200})|\*\*\* \w+ File: ([^\n\\]{1,300})""")
_TAG = lazy_pattern(r"</?[\w -]{1,40}>")
_SPEAKERS = {"prompt": "User", "reply": "Assistant", "note": "Note", "thinking": "Thinking", "summary": "Summary"}

# How many characters of a text are looked at, and how many each kind of name keeps.
_LOOKED_AT = 300
_SUBJECT_LOOKED_AT = 400
_SYSTEM_WIDTH = 28
_OPENING_WIDTH = 48
_ACTION_WIDTH = 64
_TITLE_WIDTH = 60


def one_line(text: str, width: int = 80) -> str:
    """The start of a text with its spacing squeezed, cut to `width` with an ellipsis."""
    stripped = text.lstrip()
    line = " ".join(stripped[: width * 2].split())
    if len(line) <= width and len(stripped) <= width * 2:
        return line
    return line[: width - 1] + "…"


def arguments(call: Block) -> dict[str, Any]:
    """A tool call's arguments. Empty if they are no JSON object."""
    try:
        parsed = orjson.loads(call.content.text)
    except orjson.JSONDecodeError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def relative(path: str, cwd: str | None) -> str:
    """A path, or a command that holds paths, without the working folder."""
    if not cwd or len(cwd) == 1:
        return path
    return path.replace(f"{cwd}/", "").replace(f"{cwd}\\", "")


def path_argument(call: Block) -> str | None:
    """The file that a tool call names, if it names one."""
    given = arguments(call)
    return next((given[name] for name in _PATHS if isinstance(given.get(name), str)), None)


def name_digest(name: str) -> str:
    """What a saved policy holds in place of a name that is made from a block's text."""
    return f"digest:{content_key(name):016x}"


def is_name_digest(name: str) -> bool:
    return re.fullmatch("digest:[0-9a-f]{16}", name) is not None


def is_named(name: str, names: tuple[str, ...]) -> bool:
    """Whether a policy's list holds this name, itself or by its digest."""
    return name in names or name_digest(name) in names


def name_of(block: Block, cwd: str | None = None, clean: Callable[[str], str] = str) -> str:
    """The trace's own id where it gives one. `clean` sees each text whole, before it is cut to fit a name."""
    if given := block.id or block.name:
        return clean(given)
    if block.kind == "tool":
        return block.tool or "tool"
    if block.kind == "call":
        return f"Call {_action(block, cwd, clean)}"
    if block.kind == "result" and (block.call or block.tool):
        return _action(block.call or block, cwd, clean)
    if block.source and (where := block.source.uri or block.source.path):
        return clean(where)
    return _by_opening_words(block, clean)


def title_of(first: Turn) -> str:
    """What a thread is about, from its first turn."""
    asked = next((placed.block for placed in first.window if first.lane_of(placed) == "task"), None)
    return one_line(asked.text, _TITLE_WIDTH) if asked else ""


def _by_opening_words(block: Block, clean: Callable[[str], str]) -> str:
    is_system = block.lane == "system"
    start = clean(block.content.text)[:_LOOKED_AT]
    if "<" in start:
        start = _TAG.sub(" ", start)
    opening = one_line(start, _SYSTEM_WIDTH if is_system else _OPENING_WIDTH)
    if not opening:
        opening = "(not readable)" if block.opaque else "(empty)"
    speaker = "System" if is_system else _SPEAKERS.get(block.kind)
    return f"{speaker}: {opening}" if speaker else opening


@lru_cache(maxsize=256)
def _action(call: Block, cwd: str | None, clean: Callable[[str], str]) -> str:
    """The tool, and what it was used on."""
    subject = subject_of(call, clean) if call.kind == "call" else ""
    return one_line(f"{call.tool or 'tool'} {relative(subject[:_SUBJECT_LOOKED_AT], cwd)}", _ACTION_WIDTH)


def subject_of(call: Block, clean: Callable[[str], str] = str) -> str:
    """The file, command, pattern or address that a tool call is about."""
    given = arguments(call)
    if not given:
        found = _SCRIPTED_SUBJECT.search(clean(call.text))
        return (found[1] or found[2]) if found else ""
    subject = next(filter(None, map(given.get, _SUBJECTS)), None)
    if subject is None:
        subject = next((value for value in given.values() if isinstance(value, str)), "")
    if isinstance(subject, list):
        subject = subject[-1]
    if isinstance(subject, dict):
        subject = next((subject[name] for name in _SUBJECTS if subject.get(name)), subject)
    return clean(str(subject))
