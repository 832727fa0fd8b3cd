"""Why a source is fresh, stale or unchecked. `present/catalogue/stale.py` puts these into words."""

from typing import Literal

from msgspec import Struct

from inspector.model.turns import Turn

Reason = Literal["expired", "superseded", "file-changed", "file-deleted", "behind-head", "own-edit"]

Unreadable = Literal["no-such-file", "outside-root", "not-a-file", "too-large", "cannot-read"]

PlainNote = Literal[
    # What the trace shows.
    "change-noticed",
    "notice-differs",
    "edit-refused",
    "later-read-differs",
    "another-text",
    "within-lifetime",
    "no-newer-version",
    "written-after-thread",
    # What today's disk and git show.
    "matches-disk",
    "differs-on-disk",
    "in-its-file",
    "not-in-its-file",
    "differs-after-own-command",
    "gone-from-disk",
    "same-at-head",
    # What stood in the way of a check.
    "root-unconfirmed",
    "no-times",
    "left-the-window",
    "names-no-file",
    "no-condition",
    "no-source",
    "in-no-file",
    "end-in-doubt",
    "cut-or-converted",
    "unknown-commit",
    "not-in-commit",
]


class NewerVersion(Struct, frozen=True, kw_only=True):
    held: str
    newer: str
    appeared: Turn


class PastExpiry(Struct, frozen=True, kw_only=True):
    seconds: float
    at: Turn


class WrittenByAgent(Struct, frozen=True, kw_only=True):
    tool: str


class WrittenByOtherThread(Struct, frozen=True, kw_only=True):
    turn: Turn
    tool: str


class ChangedByGit(Struct, frozen=True, kw_only=True):
    operation: str


class ChangedSinceCommit(Struct, frozen=True, kw_only=True):
    commit: str
    deleted: bool


Note = (
    PlainNote
    | Unreadable
    | NewerVersion
    | PastExpiry
    | WrittenByAgent
    | WrittenByOtherThread
    | ChangedByGit
    | ChangedSinceCommit
)
