"""A probe's plan, and what came of it. Data only."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from typing import Literal

from msgspec import Struct

from inspector.ingest.providers.render_shape import Lacks
from inspector.model.blocks import Block
from inspector.model.turns import Turn
from inspector.probe.endpoint import Endpoint
from inspector.probe.question import Question

# The normal quantile for a 95% interval.
_Z = 1.96

Conclusion = Literal[
    "undecided",  # an answer that was needed could not be scored
    "right",
    "wrong",  # and no window so far has the fact's words
    "not-in-window",  # an earlier window had them
    "unread-summary",  # the request lacks a summary, which may have them
    "not-used",  # the fact is in the window, and the answer is wrong
    "guessed",  # the answer is right without the fact
    "charted",
    "blamed",
    "partly-blamed",  # the search reached its limit
]


class Plan(Struct, frozen=True, kw_only=True):
    """The most that a probe will do. Its tokens and cost are estimates, and count on no cache."""

    endpoint: Endpoint
    question: Question
    turn: Turn
    calls: int
    likely_calls: int | None
    """For blame: the most if one block is to blame."""
    tokens: int
    """Of all the prompts."""
    usd: float | None
    is_local: bool
    config_path: Path | None
    """The config that may have set the price."""
    lacks: Lacks


class Ask(Struct, frozen=True, kw_only=True):
    """One call."""

    turn: Turn
    position: float | None
    blocks: int
    """How many of the window's blocks were offered."""
    is_control: bool
    in_window: bool
    """Whether the request held the fact."""
    tokens: int
    is_estimate: bool
    cached: int | None
    usd: float | None
    answer: str | None
    correct: bool | None
    """None if it cannot be scored."""
    error: str | None
    """Why it cannot."""


class Rate(Struct, frozen=True, kw_only=True):
    """The asks of one and the same request."""

    asks: Sequence[Ask]

    @property
    def right(self) -> int:
        return sum(ask.correct is True for ask in self.asks)

    @property
    def scored(self) -> int:
        return sum(ask.correct is not None for ask in self.asks)

    @property
    def is_right(self) -> bool | None:
        """By the majority of the answers that could be scored."""
        return self.right * 2 > self.scored if self.scored else None

    @property
    def share(self) -> float | None:
        return self.right / self.scored if self.scored else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, which stays honest for few answers and for rates of 0 and 1."""
        share = self.share
        if share is None:
            return None
        spread = _Z**2 / self.scored
        middle = (share + spread / 2) / (1 + spread)
        half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        return max(middle - half, 0.0), min(middle + half, 1.0)


class Result(Struct, frozen=True, kw_only=True):
    conclusion: Conclusion
    lost_at: Turn | None = None
    blame: Sequence[Sequence[Block]] = ()
    """Any one group is enough for the expected text, and each block is needed in its group."""


class Outcome(Struct, frozen=True, kw_only=True):
    plan: Plan
    rates: Sequence[Rate]
    """In the order that they were asked."""
    result: Result
    lacks: Lacks
    """The most that any request lacked."""
    interrupted: bool

    @property
    def asks(self) -> list[Ask]:
        return [ask for rate in self.rates for ask in rate.asks]

    @property
    def usd(self) -> float | None:
        """Of the calls that were answered."""
        costs = [ask.usd for ask in self.asks if ask.answer is not None]
        return None if None in costs else sum(cost or 0.0 for cost in costs)
