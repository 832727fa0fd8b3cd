"""The file beside a session that holds its latest compaction. The session's own file keeps every message."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_text, as_time, decode, objects
from inspector.ingest.sources.files import DiskFile, FileStatus


class Compaction(Struct, frozen=True, kw_only=True):
    replaced: int
    """How many of the session's first messages give way to `messages`."""
    messages: list[Json]
    last_replaced_key: str
    time: float | None

    def fits(self, messages: Sequence[Json]) -> bool:
        """One that was made before a rewind does not, and the client ignores it."""
        if not 0 < self.replaced <= len(messages):
            return False
        last = messages[self.replaced - 1]
        if self.last_replaced_key == f"id:{as_text(last.get('id'))}":
            return True
        # A message may get another id when the session is resumed.
        written = as_time(last.get("ts"))
        return written is None or self.time is None or written <= self.time


class CompactionFile:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.latest: Compaction | None = None
        self.fault: str | None = None
        """Why it cannot be used as it is now. It may only be half-written."""
        self._file = DiskFile(path)
        self._status = FileStatus()

    def refresh(self) -> bool:
        """True if there is a new compaction."""
        status = self._file.status()
        if status in (self._status, FileStatus()):
            return False
        self._status = status
        try:
            given = as_dict(decode(self._file.start(min(status.size, self._file.max_document_bytes))))
            self.latest = _compaction_in(given)
        except RecordError as error:
            self.fault = str(error)
            return False
        self.fault = None
        return True


def _compaction_in(given: Json) -> Compaction:
    replaced = as_count(given.get("source_message_count"))
    if replaced is None:
        raise RecordError("it does not say how many messages it replaces")
    return Compaction(
        replaced=replaced,
        messages=objects(given.get("messages"), "its messages"),
        last_replaced_key=as_text(given.get("source_last_message_key")),
        time=as_time(given.get("updated_at")),
    )
