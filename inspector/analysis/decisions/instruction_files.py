"""Noticing that a project's standing instructions, such as AGENTS.md, have left the window."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct

from inspector.model.blocks import Block
from inspector.model.file_events import FileRead, PastedFile
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Eviction, Turn

_NAMES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "copilot-instructions.md")
_LINE_NUMBER = lazy_pattern(r"^\s*\d+(?:→|\t|: )")
# A client puts the file back with the next prompt, and an agent that misses it reads it again at once.
_TURNS_OF_GRACE = 2


class LeftFile(Struct, frozen=True, kw_only=True, eq=False):
    path: str
    turn: Turn
    eviction: Eviction


class InstructionWatch:
    def __init__(self) -> None:
        self.left: list[LeftFile] = []

    def add(self, turn: Turn, reloaded_unseen: str | None) -> None:
        """`reloaded_unseen` names the file that this client puts back without recording it."""
        if self.left and turn.index - self.left[-1].turn.index <= _TURNS_OF_GRACE:
            self._forgive_returned(turn)
        for eviction in turn.evicted:
            # Gemini CLI's rewind also takes the opening message, which holds its instruction files.
            is_lost = eviction.for_space or turn.compacted or (turn.rewound and eviction.lane == "memory")
            if not eviction.block.file_events or not is_lost:
                continue
            for path in _instruction_paths(eviction.block):
                # With CLAUDE.md goes CLAUDE.local.md.
                is_reloaded = reloaded_unseen and _name_of(path).startswith(reloaded_unseen.removesuffix("md"))
                if not is_reloaded and not self._is_listed(path, turn) and not _is_held(path, eviction.block, turn):
                    self.left.append(LeftFile(path=path, turn=turn, eviction=eviction))

    def _is_listed(self, path: str, turn: Turn) -> bool:
        return bool(self.left) and (self.left[-1].path, self.left[-1].turn) == (path, turn)

    def _forgive_returned(self, turn: Turn) -> None:
        back = {path for placed in turn.change.added for path in _instruction_paths(placed.block)}
        if back:
            since = turn.index - _TURNS_OF_GRACE
            self.left = [
                each
                for each in self.left
                if each.path not in back or each.turn.index < since or each.turn.thread is not turn.thread
            ]


def _name_of(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _instruction_paths(block: Block) -> Iterator[str]:
    for event in block.file_events:
        if isinstance(event, (FileRead, PastedFile)) and event.path.endswith(_NAMES) and _name_of(event.path) in _NAMES:
            yield event.path


def _is_held(path: str, copy: Block, turn: Turn) -> bool:
    """By another read of the file, or by text such as the system prompt that has its longest line."""
    lines = (_LINE_NUMBER.sub("", line).strip() for line in copy.text.splitlines())
    longest = max(lines, key=len, default="")
    for block in turn.window.blocks():
        is_same_file = any(other.endswith(path) or path.endswith(other) for other in _instruction_paths(block))
        if is_same_file or (block.kind != "summary" and longest in block.text):
            return True
    return False
