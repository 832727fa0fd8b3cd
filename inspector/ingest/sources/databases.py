"""The agents' databases that are read, and telling which one a file is."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from inspector.ingest.json_values import Json
from inspector.ingest.sources import openclaw_database, opencode_database
from inspector.ingest.sources.files import TraceFile
from inspector.ingest.sources.protocol import RecordSource
from inspector.ingest.sources.sqlite_file import StoredSession, snapshot, tables_in


class DatabaseKind(Struct, frozen=True, kw_only=True):
    tables: set[str]
    """By which it is known."""
    sessions: Callable[[TraceFile], list[StoredSession]]
    first_records: Callable[[TraceFile], list[Json]]
    source: Callable[[TraceFile], RecordSource]


_KINDS = (
    DatabaseKind(
        tables={"session", "message", "part"},
        sessions=opencode_database.stored_sessions,
        first_records=opencode_database.first_records,
        source=opencode_database.OpencodeDatabase,
    ),
    DatabaseKind(
        tables={"transcript_events"},
        sessions=openclaw_database.stored_sessions,
        first_records=openclaw_database.first_records,
        source=openclaw_database.OpenClawDatabase,
    ),
)


def kind_of(file: TraceFile) -> DatabaseKind | None:
    """For an SQLite file. Raises `InspectorError` if it cannot be read."""
    with snapshot(file) as database:
        tables = tables_in(database)
    return next((kind for kind in _KINDS if kind.tables <= tables), None)
