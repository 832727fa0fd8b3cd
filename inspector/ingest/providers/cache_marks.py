"""Cache marks: finding them, moving them, and the fixes that set them. What is changed here is the body's own copy."""

from collections.abc import Iterator
from typing import Any

from inspector.ingest.json_values import Json, as_dict, as_list
from inspector.model.calls import MAX_BREAKPOINTS

_MARK_KEYS = ("cache_control", "prompt_cache_breakpoint")
TAKE_NO_MARK = ("thinking", "redacted_thinking", "refusal", "output_text")


def _marked_within(holder: Any) -> Iterator[Json]:
    """The objects with a mark on them: a tool, a message or a part, and whatever it contains."""
    if not isinstance(holder, dict):
        return
    for part in as_list(holder.get("content") or holder.get("output")):
        yield from _marked_within(part)
    if any(map(holder.get, _MARK_KEYS)):
        yield holder


def marked_in(holders: list[Json]) -> list[Json]:
    return [marked for holder in holders for marked in _marked_within(holder)]


def last_mark(holder: Any) -> Json:
    """As a key and its value, to be merged into another object. Empty if there is none."""
    mark: Json = {}
    for marked in _marked_within(holder):
        mark = {key: marked[key] for key in _MARK_KEYS if marked.get(key)}
    return mark


def put_mark(message: Json, mark: Json, text_type: str) -> bool:
    """Mark the end of a message, unless it is marked. False if nothing in it can take a mark."""
    content = message.get("content")
    takes_text = text_type == "text" or message.get("role") in ("user", "system", "developer")
    if not content or not takes_text:
        return False
    parts = as_parts(content, text_type)
    for part in reversed(parts):
        if part.get("type") not in TAKE_NO_MARK and part.get("text") != "":
            if not last_mark(part) and not message.get("cache_control"):
                part.update(mark)
                message["content"] = parts
            return True
    return False


def as_parts(content: Any, text_type: str = "text") -> list[Json]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"type": text_type, "text": part} for part in parts if part]


def add_breakpoints(tools: list[Json], system: list[Json], messages: list[Json], automatic: bool) -> None:
    """Mark the end of the request and of the system text. `automatic` is a mark on the request as a whole."""
    ends = system if automatic else [*messages[-1:], *system]
    for end in ends:
        in_messages = marked_in(messages)
        marked = [*marked_in(tools), *marked_in(system), *in_messages]
        if len(marked) + automatic >= MAX_BREAKPOINTS:
            return
        # A longer lifetime may not follow a shorter one, so the new mark is like its neighbour.
        neighbour = marked[-1] if marked else None
        if in_messages and end in system:
            neighbour = in_messages[0]
        put_mark(end, last_mark(neighbour) or {"cache_control": {"type": "ephemeral"}}, "text")


def set_lifetime(holders: list[Json], ttl: str) -> None:
    for marked in marked_in(holders):
        if as_dict(marked.get("cache_control")):
            marked["cache_control"] = marked["cache_control"] | {"ttl": ttl}
