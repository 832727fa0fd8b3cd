"""Giving any list of blocks the shape that both APIs ask for: roles that take turns, and each call with its result."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from msgspec.structs import replace

from inspector.ingest.json_values import Json
from inspector.ingest.providers.render_pieces import joined
from inspector.ingest.providers.render_sent import Speaker
from inspector.model.blocks import Block
from inspector.model.content import content_key

Lack = Literal[
    "head",  # system text and tools that the file lacks
    "history",  # conversation that the file lacks
    "text",  # a block that has a size and no text
    "summary",  # encrypted, or only simulated
    "thinking",
    "media",
    "unknown-part",
    "tool",  # a tool that only its provider can run
    "unpaired",  # a call or a result that is sent as text
    "filler",  # a user message that the order of roles needs
    "markers",  # a what-if's cache markers
    "record",  # the request as it was sent could not be read again
]
Lacks = Counter[Lack]

# What both APIs take as a call's id.
_LEGAL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
# What `media.describe` wrote into a result in place of an attachment.
_MEDIA_DESCRIPTION = re.compile(r"^\[[^\n\]]{1,100}, [0-9a-f]{8}\]$\n?", re.MULTILINE)
_WITHOUT_CONTENT: dict[str, Lack] = {"summary": "summary", "thinking": "thinking", "media": "media"}


class Speech(NamedTuple):
    """What one side says before the other speaks."""

    speaker: Speaker
    blocks: list[Block]


def sendable(blocks: Sequence[Block], parts: Mapping[int, Json], lacks: Lacks) -> list[Block]:
    """The blocks whose content is at hand, as text or among the `parts` that were sent. `lacks` counts the others."""
    kept = []
    for block in blocks:
        if block.key in parts:
            kept.append(block)
        elif lack := lack_of(block):
            lacks[lack] += 1
        elif block.kind == "result" and block.unseen:
            lacks["media"] += 1
            kept.append(block.with_text(_MEDIA_DESCRIPTION.sub("", block.text)))
        else:
            kept.append(block)
    return _without_half_server_calls(kept, parts, lacks)


def lack_of(block: Block) -> Lack | None:
    """Why a request cannot be given this block from its text alone."""
    if block.kind == "missing":
        return "head" if block.is_missing_head else "history"
    # A trace that declares its lanes has no roles, and its scratchpad is ordinary text.
    is_reasoning = block.kind == "thinking" and block.role == "assistant"
    if block.opaque or is_reasoning or block.kind == "media":
        return _WITHOUT_CONTENT.get(block.kind, "unknown-part")
    if block.tokens and not block.text:
        return "text"
    return None


def _without_half_server_calls(blocks: list[Block], parts: Mapping[int, Json], lacks: Lacks) -> list[Block]:
    """A tool that the provider ran has its call and its result as two parts of the model's own message."""
    ids = {}
    for block in blocks:
        if block.kind == "note" and block.opaque:
            part = parts.get(block.key, {})
            ids[block] = str(part.get("tool_use_id") or part.get("id") or "")
    uses = Counter(ids.values())
    halves = {block for block, call_id in ids.items() if call_id and uses[call_id] == 1}
    if halves:
        lacks["unknown-part"] += len(halves)
    return [block for block in blocks if block not in halves]


def speeches_of(blocks: Sequence[Block], lacks: Lacks) -> list[Speech]:
    """For sendable blocks that are no tools. The system speaks first or never, and the other two take turns."""
    spoken = [block for block in joined(blocks) if block.text.strip() or block.kind in ("call", "result", "thinking")]
    spoken = _without_last_thoughts(spoken, lacks)
    head_end = next((at for at, block in enumerate(spoken) if not is_system(block)), len(spoken))
    speeches = [Speech("system", spoken[:head_end])] if head_end else []
    for is_model, group in groupby(spoken[head_end:], key=_is_from_model):
        speeches.append(Speech("assistant" if is_model else "user", list(group)))
    _pair_calls(speeches, lacks)
    return speeches


def is_system(block: Block) -> bool:
    if block.role:
        return block.role == "system"
    return block.lane in ("system", "tools")


def _is_from_model(block: Block) -> bool:
    return block.role == "assistant" or block.kind in ("call", "reply")


def _without_last_thoughts(blocks: list[Block], lacks: Lacks) -> list[Block]:
    """No message of the model's may end in thinking. An agent's declared scratchpad only has to have text."""
    kept: list[Block] = []
    for block in reversed(blocks):
        if block.kind != "thinking":
            kept.append(block)
        elif not _is_from_model(block):
            if block.text.strip():
                kept.append(block)
        elif kept and _is_from_model(kept[-1]):
            kept.append(block)
        else:
            lacks["thinking"] += 1
    return kept[::-1]


def _pair_calls(speeches: list[Speech], lacks: Lacks) -> None:
    """Changes the speeches, so that each call has a legal id of its own and is answered first thing in the next."""
    used_ids: set[str] = set()
    nobody = Speech("user", [])
    for earlier, later in pairwise([nobody, *speeches, nobody]):
        waiting: dict[str | None, deque[int]] = {}
        for at, block in enumerate(earlier.blocks):
            if block.kind == "call":
                waiting.setdefault(block.call_id, deque()).append(at)
        results = []
        others = []
        for block in later.blocks:
            if block.kind != "result":
                others.append(block)
            elif calls := waiting.get(block.call_id):
                at = calls.popleft()
                call_id = _new_id(block.call_id, used_ids)
                earlier.blocks[at] = replace(earlier.blocks[at], call_id=call_id)
                results.append(replace(block, call_id=call_id))
            else:
                others.append(_result_as_text(block, lacks))
        later.blocks[:] = results + others
        for calls in waiting.values():
            for at in calls:
                lacks["unpaired"] += 1
                call = earlier.blocks[at]
                earlier.blocks[at] = _as_text(call, f"{call.tool or 'tool'}({call.text})")


def _new_id(wanted: str | None, used: set[str]) -> str:
    call_id = wanted or ""
    # A made-up id depends only on what came before it, so that requests which start alike stay alike.
    while call_id in used or not _LEGAL_ID.fullmatch(call_id):
        call_id = f"call_{content_key(call_id, str(len(used))):016x}"
    used.add(call_id)
    return call_id


def _result_as_text(result: Block, lacks: Lacks) -> Block:
    if not result.call_id and result.text.strip():
        return replace(result, kind="text")  # It was sent as text.
    lacks["unpaired"] += 1
    return _as_text(result, f"{result.tool or 'tool'} returned:\n{_MEDIA_DESCRIPTION.sub('', result.text)}")


def _as_text(block: Block, text: str) -> Block:
    return replace(block, kind="text", call_id=None).with_text(text)
