"""A rule of the config that ingest needs."""

from typing import Literal

from msgspec import Struct


class SplitRule(Struct, frozen=True, kw_only=True):
    """A house style: each match in a message is a block of `lane`. Its groups may be `source`, `text` and `score`."""

    pattern: str
    lane: Literal["retrieval", "memory"] = "retrieval"
