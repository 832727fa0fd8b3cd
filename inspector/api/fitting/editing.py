"""Carrying what became of the slots over to the body. A message that nothing touches stays the caller's object."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import orjson
from msgspec import Struct

from inspector.api.fitting import citations
from inspector.api.fitting.body import SYSTEM_KEYS, Body, Slot
from inspector.api.fitting.cutting import text_left
from inspector.api.frameworks import PLACE
from inspector.assembly.policy import LIFETIMES
from inspector.ingest.json_values import Json, as_dict, as_list, as_text
from inspector.ingest.providers import cache_marks
from inspector.ingest.providers.dialects import ANTHROPIC, RESPONSES, TOOL_SETTINGS


class _Entry(Struct, kw_only=True):
    """A message on its way out."""

    message: Json
    index: int | None
    """Its place among the caller's. None for the summary."""
    changed: bool = False


def edited(body: Body, summary: str | None, fixes: Sequence[str]) -> Json:
    request = dict(body.request)
    system_key = SYSTEM_KEYS.get(body.dialect.name, "")
    tools = _kept_tools(body, sort="sort-tools" in fixes)
    system = []
    if body.system:
        holder = {"role": "system", "content": body.plain[system_key]}
        system = [entry.message for entry in _kept(body, [holder], [body.system])]
    entries = _conversation(body, summary)

    messages = [entry.message for entry in entries]
    if "add-breakpoints" in fixes and body.dialect is ANTHROPIC:
        cache_marks.add_breakpoints(tools, system, messages, automatic=bool(request.get("cache_control")))
    for fix in filter(LIFETIMES.__contains__, fixes):
        cache_marks.set_lifetime([request, *tools, *system, *messages], LIFETIMES[fix])

    if fixes or _any_changed(body.tools):
        _put_tools(request, tools)
    if system and (fixes or _any_changed(body.system)):
        request[system_key] = system[0]["content"]
    elif body.system and not system:
        del request[system_key]
    if body.messages:
        request[body.messages_key] = _messages(body, entries, all_changed=bool(fixes))
    return request


def taken_out(body: Body, slots: list[Slot]) -> list[Json]:
    """The messages that these slots were in, with only their parts. Call it before `edited`."""
    taken = set(slots)
    messages = []
    for index in sorted({slot.message for slot in slots if slot.section == "messages"}):
        message = orjson.loads(orjson.dumps(body.messages[index]))
        for holder in (message, *as_list(message.get("content"))):
            as_dict(holder).pop(PLACE, None)
        own = body.by_message[index]
        if not taken.issuperset(own) and isinstance(message["content"], list):
            parts = sorted({slot.block.part for slot in own if slot in taken})
            message["content"] = [message["content"][part] for part in parts]
        messages.append(message)
    return messages


def _conversation(body: Body, summary: str | None) -> list[_Entry]:
    sources = citations.sources_in(body.messages) if _may_cite(body) else []
    entries = _kept(body, body.messages, body.by_message)
    if sources:
        sources_left = citations.sources_in([entry.message for entry in entries])
        new_indices = citations.renumbering(sources, sources_left)
        for entry in entries:
            entry.changed |= citations.renumber(entry.message, new_indices)
    if summary:
        opening = next((at for at, entry in enumerate(entries) if not _is_system(entry.message)), len(entries))
        entries.insert(opening, _Entry(message={"role": "user", "content": summary}, index=None, changed=True))
    return _alternating(entries) if body.dialect is ANTHROPIC else entries


def _may_cite(body: Body) -> bool:
    return body.dialect is ANTHROPIC and b'"citations":[' in orjson.dumps(body.messages)


def _any_changed(slots: list[Slot]) -> bool:
    return any(slot.how or slot.moved for slot in slots)


def _is_system(message: Json) -> bool:
    return message.get("role") in ("system", "developer")


def _messages(body: Body, entries: list[_Entry], *, all_changed: bool) -> Any:
    given = body.request[body.messages_key]
    if isinstance(given, str):
        return entries[-1].message["content"]
    return [
        entry.message if all_changed or entry.changed or entry.index is None else given[entry.index]
        for entry in entries
    ]


def _kept_tools(body: Body, *, sort: bool) -> list[Json]:
    given = as_list(body.plain.get("tools"))
    gone = {slot.block.part for slot in body.tools if slot.how}
    tools = [tool for index, tool in enumerate(given) if index not in gone]
    if not tools or not (gone or sort):
        return tools
    # Wherever the mark was, it stood for the end of the tools.
    mark = cache_marks.last_mark({"content": given})
    if sort:
        tools = orjson.loads(orjson.dumps(tools, option=orjson.OPT_SORT_KEYS))
        tools.sort(key=lambda tool: as_text((as_dict(tool.get("function")) or tool).get("name")))
    for tool in tools:
        tool.pop("cache_control", None)
    loaded = [tool for tool in tools if not tool.get("defer_loading")]
    if loaded:
        loaded[-1].update(mark)
    return tools


def _put_tools(request: Json, tools: list[Json]) -> None:
    if tools:
        request["tools"] = tools
    elif request.get("tools"):
        for key in ("tools", *TOOL_SETTINGS):
            request.pop(key, None)


def _kept(body: Body, messages: list[Json], slots_by_message: list[list[Slot]]) -> list[_Entry]:
    entries: list[_Entry] = []
    loose_marks: list[tuple[int, Json]] = []
    # Most requests have no mark, and searching their bytes is far quicker than walking every part.
    has_marks = b"cache_" in orjson.dumps(messages)
    for index, (message, slots) in enumerate(zip(messages, slots_by_message, strict=True)):
        if not _any_changed(slots):
            entries.append(_Entry(message=message, index=index))
            continue
        if any(slot.size for slot in slots):
            removed = _edit(body, message, slots)
            entries.append(_Entry(message=message, index=index, changed=True))
        else:
            removed = [message]
        if has_marks and (mark := cache_marks.last_mark({"content": removed})):
            loose_marks.append((len(entries), mark))

    text_type = "input_text" if body.dialect is RESPONSES else "text"
    for place, mark in loose_marks:
        # The nearest place before it, which ends the same prefix; failing that, the nearest after it.
        for entry in (*reversed(entries[:place]), *entries[place:]):
            if cache_marks.put_mark(entry.message, mark, text_type):
                entry.changed = True
                break
    return entries


def _edit(body: Body, message: Json, slots: list[Slot]) -> list[Any]:
    """Change a message of which something stays. Returns the parts that were removed."""
    content = message.get("content")
    gone = set()
    for part, grouped in groupby(slots, key=lambda slot: slot.block.part):
        in_part = list(grouped)
        if not _any_changed(in_part):
            continue
        if in_part[0].block.role == "tool" and in_part[0].size:
            _put_result(body, in_part[0])
            continue
        text = text_left(in_part)
        if not isinstance(content, list):
            message["content"] = text
        elif not text.strip():
            gone.add(part)
        elif isinstance(content[part], dict):
            content[part]["text"] = text
        else:
            content[part] = text
    if not isinstance(content, list) or not gone:
        return []
    message["content"] = [part for index, part in enumerate(content) if index not in gone]
    return [content[index] for index in sorted(gone)]


def _put_result(body: Body, slot: Slot) -> None:
    holder, key = body.result_holder(slot)
    content = holder[key]
    if isinstance(content, list):
        # Its parts become one, which takes over their cache mark.
        mark = cache_marks.last_mark({"content": content})
        holder[key] = [content[0] | mark | {"text": slot.new_text}]
    else:
        holder[key] = slot.new_text


def _alternating(entries: list[_Entry]) -> list[_Entry]:
    """Join two messages of one role that have become neighbours."""
    joined: list[_Entry] = []
    last_index = None
    for entry in entries:
        were_neighbours = last_index is not None and entry.index == last_index + 1
        last_index = entry.index
        if not joined or were_neighbours or joined[-1].message["role"] != entry.message["role"]:
            joined.append(entry)
            continue
        first = joined[-1]
        parts = cache_marks.as_parts(first.message.get("content")) + cache_marks.as_parts(entry.message.get("content"))
        first.message = entry.message | first.message | {"content": parts}
        first.changed = True
    return joined
