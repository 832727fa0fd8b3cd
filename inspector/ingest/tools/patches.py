"""The patch format of the `apply_patch` tool."""

import re

from inspector.ingest.tools.intent import Write
from inspector.model.file_text import Hunk
from inspector.model.patterns import lazy_pattern

PATCH_START = "*** Begin Patch"

_FILE_HEADING = lazy_pattern(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_HUNK_HEADING = lazy_pattern(r"^@@.*$", re.MULTILINE)


def patch_writes(patch: str) -> list[Write]:
    pieces = _FILE_HEADING.split(patch)
    writes = []
    for action, path, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        edits_in_place = action == "Update" and "*** Move to" not in body
        writes.append(Write(path=path.strip(), hunks=_hunks(body) if edits_in_place else None))
    return writes


def _hunks(body: str) -> tuple[Hunk, ...]:
    hunks = []
    for text in _HUNK_HEADING.split(body):
        lines = text.split("\n")
        old = "\n".join([line[1:] for line in lines if line.startswith((" ", "-"))])
        new = "\n".join([line[1:] for line in lines if line.startswith((" ", "+"))])
        if old != new:
            hunks.append(Hunk(old, new))
    return tuple(hunks)
