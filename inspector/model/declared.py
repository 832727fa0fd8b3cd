"""Blocks and evictions as an agent's own code sees them: plain values, with no tie to a trace."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from inspector.model.blocks import Block, Kind, Lane, Source
from inspector.model.turns import How


class DeclaredBlock(Struct, frozen=True, eq=False):
    """One piece of a prompt, for `assemble` and `Recorder`. Users know it as `inspector.Block`.

    Blocks compare by object, so two with the same words can be told apart in a window.
    """

    lane: Lane
    text: str
    kind: Kind = "text"
    """With "text", the lane and `call_id` say what it is."""
    role: str = ""
    call_id: str | None = None
    """Ties a tool call to its result. The two are evicted together."""
    tool: str | None = None
    id: str | None = None
    tokens: int | None = None
    """Its size. None has it counted."""
    priority: float | None = None
    score: float | None = None
    stable: bool = False
    pinned: bool = False
    source: Source | Mapping[str, Any] | None = None
    name: str | None = None
    """What a policy calls it if it has no `id`."""


class DeclaredEviction(Struct, frozen=True, kw_only=True):
    block: DeclaredBlock
    """The whole block, even if only a part of it was lost."""
    lane: Lane
    tokens: int
    """How many were lost."""
    how: How
    reason: str


def declaration_of(block: Block) -> DeclaredBlock:
    return DeclaredBlock(
        lane=block.lane,
        text=block.text,
        kind=block.kind,
        role=block.role,
        call_id=block.call_id,
        tool=block.tool,
        id=block.id,
        tokens=block.tokens,
        priority=block.priority,
        score=block.score,
        stable=block.stable,
        pinned=block.pinned,
        source=block.source,
        name=block.name,
    )
