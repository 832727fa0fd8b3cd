"""A verdict in three states, with what it rests on. `present/catalogue/judgements.py` puts it into words."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from inspector.model.turns import Turn

Status = Literal["ok", "problem", "unknown"]

Ground = Literal[
    # Holes in the evidence.
    "no-turns",
    "skipped-lines",
    "half-written",
    "failed-calls",
    "not-captured",
    "unseen-loss",
    "no-cache-usage",
    "partial-cache-usage",
    # Any finding.
    "finding",
    "no-errors",
    # The cache.
    "nothing-to-compare",
    "nothing-read",
    "too-short-to-cache",
    "cache-holds",
    "cache-would-hold",
    "prefix-changed",
    "prefix-changed-unseen",
    "prefix-unproved",
    "prefix-holds",
    "hit-rate",
    # Sources.
    "no-sources",
    "sources-unchecked",
    "source-stale",
    "sources-fresh",
    "reads-fresh-by-trace",
    # What was said.
    "nothing-said-left",
    "remarks-missing",
    "said-before-the-file",
    "prompt-not-in-file",
    "unreadable-summary",
    "may-have-been-summarised",
    "said-survives",
    "phrase-absent",
    "phrase-left",
    "phrase-in-unreadable-summary",
    "doubtful-link",
    "phrase-held",
    # Sizes.
    "too-large",
    "size-unknown",
    "size-fits",
]


class Judgement(Struct, frozen=True, kw_only=True):
    """`ok` means examined and sound. Finding nothing where nothing could be examined is `unknown`."""

    status: Status
    ground: Ground
    count: int = 0
    total: int = 0
    """`count` of `total` things were examined, or are at fault. The ground says which things."""
    turn: Turn | None = None
    """Where to look first."""
    subject: Any = None
    """What else the ground is about: a finding, a source, a rate."""
