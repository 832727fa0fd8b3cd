"""What the index asks of a worker."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from inspector.config import Config

# The kinds of entry. A failure stands in for all the others.
RECORD = "record"
TREE = "tree"
SAVINGS = "savings"
FAILURE = "failure"

Answer = dict[str, bytes]
"""Packed entries by their kind."""


class Settings(Struct, frozen=True, kw_only=True):
    """The options of `report` that change a recording's figures."""

    config: Config = Config()
    tokenizer: str | None = None
    root: Path | None = None


class Job(Struct, frozen=True, kw_only=True):
    path: Path
    kinds: tuple[str, ...]
    settings: Settings
    left_out: frozenset[int] = frozenset()
    """The keys of calls that the tree and the savings must not count."""
    levels: tuple[str, ...] = ()
    """Of the tree."""
