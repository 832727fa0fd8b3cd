"""One problem, with its turns, evidence, size and fix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from inspector.model.blocks import Block
from inspector.model.trace import Turn
from inspector.text import turn_ranges

Severity = Literal["error", "warning", "info"]
Runbook = Literal["R1", "R2", "R3"]
_RANKS = {"error": 0, "warning": 1, "info": 2}


@dataclass(slots=True, eq=False)
class Finding:
    code: str
    runbook: Runbook
    severity: Severity
    turns: list[Turn]
    message: str
    fix: str
    tokens: int | None = None
    usd: float | None = None
    block: Block | None = None
    """The block to look at in the first of the turns."""
    diff: tuple[str, str] | None = None
    """Text from the trace before and after. Never disk content, because findings are exported."""
    fixes: tuple[str, ...] = ()
    """The `--fix` names that were replayed and helped."""

    @property
    def turn_range(self) -> str:
        return turn_ranges(turn.number for turn in self.turns)

    @property
    def place(self) -> str:
        """A sub-agent's file has its own numbering, so its turns come with its name."""
        thread = self.turns[0].thread
        return self.turn_range + f" of {thread.name}" * thread.own_file

    def worst_first(self) -> tuple[int, float, int, int]:
        return _RANKS[self.severity], -(self.usd or 0), -(self.tokens or 0), self.turns[0].index
