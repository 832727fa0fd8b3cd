"""What the person said, where a file holds only what was sent."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from inspector.ingest.json_values import RecordError, as_dict, as_text, decode
from inspector.ingest.said.answers import said_in_result
from inspector.ingest.said.wording import from_command, from_prompt
from inspector.model.blocks import Block
from inspector.model.calls import ModelCall
from inspector.model.patterns import lazy_pattern
from inspector.model.said import Said
from inspector.model.turns import Change, Turn

_DELEGATING_TOOLS = ("Task", "Agent", "task", "spawn_agent", "invoke_agent")
_ASKS_FOR_SUMMARY = lazy_pattern(
    r"Your task is to create a (?:\w+ )?summary|You are performing a CONTEXT CHECKPOINT|\[SUGGESTION MODE"
)
# A client's request for a summary says so within this many characters.
_OPENING = 1000
_QUEUED = lazy_pattern(
    r"<system-reminder>\s*The user sent (?:the following message|a new message while you were working):\n"
    r"(.*?)"
    r"(?:\n\n(?:IMPORTANT: After completing|Please address this message|This is how Claude Code)|</system-reminder>)",
    re.DOTALL,
)


class BlockListener:
    """One listens to all of a file's threads, because a sub-agent's prompt is known by the call that made it."""

    def __init__(self) -> None:
        self._delegated: set[str] = set()

    def hear(self, call: ModelCall, last: Turn | None, change: Change, never_sent: Sequence[Block]) -> tuple[Said, ...]:
        """`last` is the thread's turn before this call."""
        said = [each for block in never_sent for each in self._said_in(block, None)]
        before: Block | None = None
        for placed in change.added:
            block = placed.block
            new = () if block.role == "assistant" else self._said_in(block, before)
            if new and not (last and _is_old(block, last, change)):
                said += new
            before = block
        for block in call.reply:
            if block.tool in _DELEGATING_TOOLS:
                self._delegated.add(_delegated_prompt(block))
        return tuple(replace(each, time=call.time) for each in said) if said else ()

    def _said_in(self, block: Block, before: Block | None) -> Sequence[Said]:
        if block.kind == "result":
            return said_in_result(block)
        text = block.content.text
        if block.kind == "note":
            queued = _QUEUED.match(text)
            return from_prompt(queued[1], block.line, how="queued") if queued else from_command(text, block.line)
        if not _is_in_the_persons_role(block) or _ASKS_FOR_SUMMARY.search(text, 0, _OPENING):
            return ()
        is_expanded_command = before is not None and before.text.startswith("<command-message>")
        if is_expanded_command or (self._delegated and text.strip() in self._delegated):
            return ()
        return from_prompt(text, block.line, reply=before.text if before and before.kind == "reply" else "")


def _is_old(block: Block, last: Turn, change: Change) -> bool:
    """The model's last answer in a trace without roles, or what is left of a message that the client cut short."""
    if block.kind == "text" and block.text == last.answer:
        return True
    start = block.text[: len(block.text) // 2]
    cut = (old.block for old, new in change.edits if new.block is block and len(block.text) < len(old.block.text))
    return any(old.text.startswith(start) for old in cut)


def _is_in_the_persons_role(block: Block) -> bool:
    """A trace that gives lanes and no roles may still start a message with its speaker."""
    if block.kind != "text":
        return block.kind == "prompt"
    return block.lane in ("history", "task") and not block.text.startswith(("assistant", "Assistant"))


def _delegated_prompt(call: Block) -> str:
    try:
        arguments = as_dict(decode(call.text))
    except RecordError:
        return ""
    return as_text(arguments.get("prompt") or arguments.get("message") or arguments.get("task")).strip()
