"""What the index asks of a worker, and what it gets back."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from inspector.config import Config
from inspector.index.records import Failure

if TYPE_CHECKING:
    from inspector.assembly.what_if import WhatIf

Kind = Literal["record", "tree", "exported-tree", "savings", "failure"]
"""Of an entry. A failure stands in for all the others."""


class Settings(Struct, frozen=True, kw_only=True):
    """The options of `report` that change a recording's figures."""

    config: Config = Config()
    tokenizer: str | None = None
    root: Path | None = None


class TreeOrder(Struct, frozen=True, kw_only=True):
    levels: tuple[str, ...]
    what_if: WhatIf | None = None
    excerpts: bool = False
    """Whether the exported tree may name commands and prompts."""


class Job(Struct, frozen=True, kw_only=True):
    path: Path
    kinds: tuple[Kind, ...]
    left_out: tuple[int, ...] = ()
    """The positions of the calls that the trees and the savings must not count."""
    tree: TreeOrder | None = None
    fixes: tuple[tuple[str, ...], ...] = ()
    """The cache fixes that the savings must try."""

    def terms_for(self, kind: Kind) -> object:
        """What an entry depends on beside the session and the settings."""
        if kind in ("tree", "exported-tree"):
            return self.left_out, self.tree
        if kind == "savings":
            return self.left_out, self.fixes
        return None


class Entry(Struct, frozen=True, kw_only=True, array_like=True):
    content: bytes
    watched: list[bytes] = []
    """The paths of the other files that it was made from."""
    watched_stamp: bytes = b""
    lost_lines: list[tuple[bytes, bytes]] = []
    """For files that are not watched: a path, and a line whose absence there keeps the session's copy stale."""


Answer = dict[Kind, Entry]


def failed(failure: Failure) -> Answer:
    return {"failure": Entry(content=msgspec.msgpack.encode(failure))}


def failure_in(answer: Answer) -> Failure:
    return msgspec.msgpack.decode(answer["failure"].content, type=Failure)
