"""What the person said, as opposed to what a client, a tool or a model put into the window."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

HowSaid = Literal[
    "prompt",
    "queued",  # typed while the agent worked
    "answer",  # to a question that the agent asked with a tool
    "rejection",  # the reason for refusing a tool call or a plan
    "command",  # a slash command with its arguments
]


class Said(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    text: str
    line: int | None
    how: HowSaid = "prompt"
    question: str = ""
    """The agent's own words, where the person's make little sense without them."""
    is_plan: bool = False
    """A plan that the agent wrote and the person handed back, so its rules are not the person's."""
    time: float | None = None
    """In epoch seconds."""
