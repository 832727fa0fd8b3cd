"""Knowing that a stale copy is still stale, without reading its session again.

A much-read file changes often, and is seldom put back. While it lacks a line that the copy has, it has not been.
"""

from __future__ import annotations

import os
from pathlib import Path

from inspector.ingest.sources.files import DiskFile

# Copies are compared whatever their spacing, so these lines are too.
_SPACING = b" \t\n\r\f\v"
_LONGEST_KEPT = 200
# A larger file is cheaper to watch by its time than to search on every run.
_LARGEST_SEARCHED = 256 << 10


def lost_line(expected: str, on_disk: bytes) -> bytes | None:
    """The longest line of the text that the file lacks, since a long one is the least likely to return by chance."""
    if not 0 < len(on_disk) <= _LARGEST_SEARCHED:
        return None
    content = on_disk.translate(None, _SPACING)
    # Only ASCII is sure to have the same bytes in the file.
    lines = [line.encode().translate(None, _SPACING)[:_LONGEST_KEPT] for line in expected.split("\n") if line.isascii()]
    return next((line for line in sorted(lines, key=len, reverse=True) if line not in content), None)


def is_still_lost(path: bytes, line: bytes) -> bool:
    """False also for a file that is gone, since that is another finding."""
    file = DiskFile(Path(os.fsdecode(path)))
    size = file.size()
    content = file.start(size) if size <= _LARGEST_SEARCHED else b""
    return bool(content) and line not in content.translate(None, _SPACING)
