"""What is kept of one session. Reading these needs none of the analyses."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from inspector.analysis.forecast import Forecast
from inspector.index.packing import unpacked
from inspector.model.lane import Lane

# Every time zone's midnight falls on a quarter of an hour, so calls can be summed before the zone is known.
_QUARTER_HOUR = 900


class Call(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """One model call."""

    time: float | None
    model: str
    usd: float | None
    """None if its price is unknown."""
    read_tokens: int
    prompt_tokens: int
    """The two sides of the hit rate. Both are 0 if the call does not report its read."""


class Spend(Struct, kw_only=True, array_like=True, gc=False):
    """The calls to one model within a quarter of an hour."""

    start: int | None
    model: str
    turns: int = 0
    unpriced_turns: int = 0
    usd: float = 0.0
    read_tokens: int = 0
    prompt_tokens: int = 0


class Finding(Struct, frozen=True, kw_only=True):
    """A finding, in the words of the report."""

    code: str
    runbook: str
    severity: Literal["error", "warning", "info"]
    place: str
    message: str
    fix: str
    paste: str | None
    usd: float | None
    calls: list[int]
    """Where its turns are among the session's calls."""


class Column(Struct, frozen=True, kw_only=True, array_like=True):
    """As in `present.timeline`."""

    lanes: dict[Lane, int]
    problem: Literal["compaction", "stale", "miss", "eviction", "other"] | None


class Timeline(Struct, frozen=True, kw_only=True):
    columns: list[Column]
    scale: int
    budget: int | None


class Record(Struct, frozen=True, kw_only=True):
    """A session by itself. Each figure is that of its own report."""

    agent: str
    """A coding agent's name, or else the format's."""
    project: str
    """The working folder, or the repository that holds that worktree. Empty if the file names none."""
    title: str
    typed: str
    """All that the person said, one message a line."""
    started: float | None
    ended: float | None
    turns: int
    peak_tokens: int | None
    cost_usd: float | None
    is_estimated: bool
    cache_hit_rate: float | None
    compactions: int
    findings: list[Finding]
    """Worst first."""
    cost_gaps: list[str]
    spending: list[Spend]
    skipped_lines: int = 0
    is_builders: bool = False
    """Whether a builder's own program made it, and no coding agent."""
    fixes: list[tuple[str, ...]] = []
    """The cache fixes that its findings call for."""
    forecast: Forecast | None = None
    """Only of a file that had been written lately when it was read."""

    # Most sessions are only added up, so these are unpacked when they are needed.
    packed_keys: bytes
    packed_calls: bytes
    packed_timeline: bytes

    @property
    def worst(self) -> Finding | None:
        """The worst error or warning."""
        if self.findings and self.findings[0].severity != "info":
            return self.findings[0]
        return None

    def keys(self) -> array[int]:
        """For each call, a number that is the same in every file that holds that call."""
        return array("Q", self.packed_keys)

    def calls(self) -> list[Call]:
        return unpacked(self.packed_calls, list[Call])

    def timeline(self) -> Timeline:
        return unpacked(self.packed_timeline, Timeline)


class Failure(Struct, frozen=True, kw_only=True):
    """Why a file has no record."""

    reason: str
    is_trace: bool = True
    """False for a file that holds no calls, such as other JSON or a session in which nothing was asked."""
    may_pass: bool = False
    """The fault may not be in the file's content, so the next run tries again."""


def spending_of(calls: Iterable[Call]) -> list[Spend]:
    sums: dict[tuple[int | None, str], Spend] = {}
    for call in calls:
        start = None if call.time is None else int(call.time // _QUARTER_HOUR) * _QUARTER_HOUR
        spend = sums.get((start, call.model))
        if spend is None:
            spend = sums[start, call.model] = Spend(start=start, model=call.model)
        spend.turns += 1
        spend.read_tokens += call.read_tokens
        spend.prompt_tokens += call.prompt_tokens
        if call.usd is None:
            spend.unpriced_turns += 1
        else:
            spend.usd += call.usd
    return list(sums.values())
