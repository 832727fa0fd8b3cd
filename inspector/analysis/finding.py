"""One problem, as data. `present/catalogue` puts it into words."""

from __future__ import annotations

from typing import Generic, Literal, TypeVar

from msgspec import Struct

from inspector.analysis.gain import Gain
from inspector.model.blocks import Block
from inspector.model.turns import Turn

Severity = Literal["error", "warning", "info"]
Runbook = Literal["R1", "R2", "R3"]
Evidence = TypeVar("Evidence")

_SEVERITY_ORDER = {"error": 0, "warning": 1, "info": 2}


class Finding(Struct, Generic[Evidence], frozen=True, kw_only=True, eq=False):
    code: str
    runbook: Runbook
    severity: Severity
    turns: tuple[Turn, ...]
    evidence: Evidence
    """What the trace showed. Each code has its own type, beside the analysis that finds it."""
    tokens: int | None = None
    usd: float | None = None
    block: Block | None = None
    """The block to look at in the first of the turns."""
    diff: tuple[str, str] | None = None
    """Text from the trace, before and after. Never disk content, because findings are exported."""
    gain: Gain | None = None
    """What a replay with a fix won back, if one helped."""

    @property
    def fixes(self) -> tuple[str, ...]:
        """The `--fix` names that were replayed and helped."""
        return self.gain.fixes if self.gain else ()

    def worst_first(self) -> tuple[int, float, int, int]:
        """A key for sorting."""
        return _SEVERITY_ORDER[self.severity], -(self.usd or 0), -(self.tokens or 0), self.turns[0].index
