"""Faults of single turns, and gathering the same fault on many turns into one finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from inspector.analysis.finding import Finding, Runbook, Severity
from inspector.model.blocks import Block
from inspector.model.turns import Thread, Turn

KINDS: dict[str, tuple[Runbook, Severity]] = {
    "over-budget": ("R3", "error"),
    "no-reserve": ("R3", "warning"),
    "cannot-fit": ("R3", "error"),
    "severed-pair": ("R3", "error"),
    "system-evicted": ("R3", "error"),
    "task-evicted": ("R3", "error"),
    "silent-eviction": ("R3", "warning"),
    "crowding-result": ("R3", "warning"),
    "duplicate-content": ("R3", "info"),
    "buried": ("R3", "info"),
    "question-not-last": ("R3", "info"),
    "invalid-breakpoints": ("R1", "error"),
    "unstable-first": ("R1", "warning"),
}


class Buried(Struct, frozen=True, kw_only=True):
    what: Literal["pinned", "top-ranked"]
    depth: float
    """How far through the window it lies, from 0 to 1."""


class Fault(Struct, frozen=True, kw_only=True, gc=False):
    code: str
    turn: Turn
    block: Block | None = None
    tokens: int = 0
    """What it adds to the size of its finding."""
    detail: Any = None
    """What else its entry in the catalogue needs: a budget, a count, an eviction."""


def gather(faults: Iterable[Fault]) -> Iterator[Finding[Fault]]:
    """One finding for each code in each numbering of turns. Its evidence is the first fault."""
    groups: dict[tuple[str, Thread | None], list[Fault]] = {}
    for fault in faults:
        thread = fault.turn.thread
        groups.setdefault((fault.code, thread if thread.own_file else None), []).append(fault)
    for (code, _), group in groups.items():
        runbook, severity = KINDS[code]
        yield Finding(
            code=code,
            runbook=runbook,
            severity=severity,
            turns=tuple(dict.fromkeys(fault.turn for fault in group)),
            evidence=group[0],
            tokens=sum(fault.tokens for fault in group),
            block=group[0].block,
        )
