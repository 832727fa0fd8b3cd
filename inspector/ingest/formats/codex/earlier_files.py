"""Finding a rollout, which Codex may have archived or compressed.

After a revert or a fork, newer versions start a file that points to its history in an earlier one.
"""

from __future__ import annotations

import re
from pathlib import Path

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_text
from inspector.ingest.sources.conversion import unpacked
from inspector.ingest.sources.files import COMPRESSED_ENDINGS, JSONL_ENDINGS, DiskFile
from inspector.ingest.sources.opening import open_source
from inspector.model.patterns import lazy_pattern

# The id comes from the trace and goes into a pattern for file names, so it may hold nothing else.
_PLAIN_ID = re.compile(r"[0-9A-Za-z-]{1,64}")
_SESSION_FOLDERS = ("sessions", "archived_sessions")
# A rollout lies in its folder itself, or under a year, a month and a day.
_DATE_FOLDERS = "*/*/*/"
_DATED_NAME = lazy_pattern(r"rollout-(\d{4})-(\d\d)-(\d\d)T.*\.jsonl")


def inherited_records(path: Path | None, base: Json) -> list[Json]:
    """All that a header's `history_base` points to, oldest first. Raises `RecordError` unless all of it is there."""
    parts: list[list[Json]] = []
    visited = {path.resolve()} if path else set()
    while base:
        earlier = _find(path, as_text(base.get("thread_id"))) if path else None
        if earlier is None or earlier in visited:
            raise RecordError("its earlier history is in another file, which was not found")
        visited.add(earlier)
        records = _records_up_to(earlier, base)
        parts.append(records)
        base = as_dict(as_dict(records[0].get("payload")).get("history_base"))
    return [record for part in reversed(parts) for record in part]


def same_rollout(path: Path) -> Path | None:
    """The file that has this one's name, packed or not, in its day's folder or in the archive."""
    name = _DATED_NAME.match(path.name)
    if name is None:
        return None
    folders = [path.parent]
    if home := _home_of(path.resolve()):
        folders += [home.joinpath("sessions", *name.groups()), home / "archived_sessions"]
    places = (folder / (name[0] + packing) for folder in folders for packing in ("", *COMPRESSED_ENDINGS))
    return next(filter(Path.is_file, places), None)


def _home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents if folder.name in _SESSION_FOLDERS), None)


def _find(path: Path, file_id: str) -> Path | None:
    """A file's name ends in its own id, which after a revert is not the session's."""
    if not _PLAIN_ID.fullmatch(file_id):
        return None
    path = path.resolve()
    places = [(path.parent, "")]
    if home := _home_of(path):
        places += [(home / name, depth) for name in _SESSION_FOLDERS for depth in (_DATE_FOLDERS, "")]
    for folder, depth in places:
        for found in sorted(folder.glob(f"{depth}rollout-*[-_]{file_id}.jsonl*")):
            if found.name.endswith(JSONL_ENDINGS):
                return found
    return None


def _records_up_to(path: Path, base: Json) -> list[Json]:
    """Records are numbered on from file to file. Where they have no numbers, bytes decide."""
    end_ordinal = as_count(base.get("end_ordinal_exclusive"))
    end_offset = as_count(base.get("end_byte_offset"))
    records = []
    source = open_source(unpacked(DiskFile(path)))
    try:
        for _, record in source.entries():
            if type(record) is not dict:
                break
            records.append(record)
            ordinal = as_count(record.get("ordinal"))
            has_ended = source.offset == end_offset if ordinal is None else ordinal + 1 == end_ordinal
            if has_ended:
                return records
    except InspectorError:
        raise RecordError("its earlier history is in another file, which cannot be read") from None
    raise RecordError("its earlier history is in another file, which is damaged or cut short")
