"""One session in OpenClaw's database, which holds the entries that it used to write as lines."""

from __future__ import annotations

from sqlite3 import Connection, Row
from typing import Any

from inspector.ingest.json_values import Json, RecordError, as_name, as_time
from inspector.ingest.sources.conversion import unpacked_bytes
from inspector.ingest.sources.database_source import DatabaseSource
from inspector.ingest.sources.files import TraceFile
from inspector.ingest.sources.sqlite_file import StoredSession, chosen_among, snapshot, tables_in
from inspector.ingest.sources.values import value_or_error
from inspector.model.agents import OPENCLAW

# It goes through the index, and reads one row of each session. One with only its header has nothing to show.
_SESSIONS = """
    SELECT CAST(session_id AS TEXT), created_at, entries FROM transcript_events JOIN (
        SELECT session_id, max(seq) AS seq, count(*) AS entries FROM transcript_events GROUP BY session_id
    ) USING (session_id, seq) WHERE entries > 1 ORDER BY created_at DESC
"""
_ENTRIES = "SELECT * FROM transcript_events WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ?"
_REWRITES = "transcript_rewrite_watermarks"
_ALL = -1
# The first prompt is within this many entries.
_ENTRIES_IN_A_PREVIEW = 20
# A rough size, for a list. Adding up the true ones would read the whole database.
_ENTRY_BYTES = 1500


def stored_sessions(file: TraceFile) -> list[StoredSession]:
    """Newest first."""
    with snapshot(file) as database:
        rows = database.execute(_SESSIONS).fetchall()
    return [StoredSession(name, as_time(time) or 0, entries * _ENTRY_BYTES) for name, time, entries in rows]


def first_records(file: TraceFile) -> list[Json]:
    with snapshot(file) as database:
        rows = _rows(database, _chosen_session(database, file), after=-1, limit=_ENTRIES_IN_A_PREVIEW)
    return [record for record in map(_record, rows) if isinstance(record, dict)]


class OpenClawDatabase(DatabaseSource[Json]):
    def __init__(self, file: TraceFile) -> None:
        super().__init__(file)
        self._last_row: Json = {}
        self._generation: object = None

    def modified(self) -> float:
        return as_time(self._last_row.get("created_at")) or 0

    def _decoded(self, row: Json) -> Any:
        return _record(row)

    def _fetch_news(self, database: Connection) -> None:
        if not self._last_row:
            # The file keeps the choice, so that a new reading of it stays with this session.
            self.file.session = _chosen_session(database, self.file)
        generation = _generation(database, self.file.session)
        # A session that was deleted has none, and stays on the screen.
        if self._last_row and generation not in (None, self._generation):
            self._was_rewritten = True
            return
        for row in _rows(database, self.file.session, after=self._last_row.get("seq", -1), limit=_ALL):
            self._generation = generation
            self._last_row = row
            self._add(row, len(_stored(row)))


def _chosen_session(database: Connection, file: TraceFile) -> str | None:
    if file.session and _rows(database, file.session, after=-1, limit=1):
        return file.session
    return chosen_among([row[0] for row in database.execute(_SESSIONS)], file)


def _generation(database: Connection, session: str | None) -> object:
    """It changes whenever OpenClaw does more to a session than append."""
    if _REWRITES not in tables_in(database):
        return None
    return database.execute(f"SELECT generation FROM {_REWRITES} WHERE session_id = ?", [session]).fetchone()


def _rows(database: Connection, session: str | None, *, after: int, limit: int) -> list[Json]:
    """By name, because older databases lack the column for compressed entries."""
    cursor = database.cursor()
    cursor.row_factory = Row
    return list(map(dict, cursor.execute(_ENTRIES, [session, after, limit])))


def _stored(row: Json) -> bytes | str:
    stored = row.get("event_json") or row.get("event_zstd")
    return stored if isinstance(stored, bytes | str) else ""


def _record(row: Json) -> Any:
    stored = _stored(row)
    record = value_or_error(unpacked_bytes(stored) if isinstance(stored, bytes) else stored)
    if isinstance(record, RecordError):
        return RecordError(f"an entry in the database cannot be read ({record})")
    if isinstance(record, dict) and record.get("type") == "session":
        # Nothing in a header tells it from pi's.
        return record | {"client": OPENCLAW.key, "id": as_name(row.get("session_id"))}
    return record
