"""One session in opencode's database, with its sub-agents, as the records of an export.

Rows are updated in place. So a message is held back until it is complete, and is given again if it changes after that.
"""

from __future__ import annotations

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from inspector.ingest.json_values import Json, RecordError, as_dict, as_text, as_time, decode, one_object
from inspector.ingest.sources.database_source import DatabaseSource
from inspector.ingest.sources.files import TraceFile
from inspector.ingest.sources.sqlite_file import StoredSession, chosen_among, snapshot
from inspector.ingest.sources.values import value_or_error

# A session's own time is not renewed by every version at every call, and never by a sub-agent's.
_SESSIONS = """
    WITH RECURSIVE family(root, id) AS (
        SELECT id, id FROM session WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)
        UNION SELECT root, session.id FROM session JOIN family ON session.parent_id = family.id
    ) SELECT CAST(root AS TEXT), max(message.time_updated) AS modified, count(*)
    FROM family JOIN message ON message.session_id = family.id GROUP BY root ORDER BY modified DESC
"""
_ANCESTORS = """
    WITH RECURSIVE line(id, parent_id) AS (
        SELECT id, parent_id FROM session WHERE id = ?
        UNION SELECT session.id, session.parent_id FROM session JOIN line ON session.id = line.parent_id
    ) SELECT id FROM line
"""
_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
    ) SELECT id, parent_id, directory, time_created FROM family CROSS JOIN session USING (id)
"""
_SESSION = "SELECT id, parent_id, directory, time_created FROM session WHERE id = ?"
_VERSIONS = """
    SELECT message.id, message.time_updated, total(part.time_updated) FROM message
    LEFT JOIN part ON part.message_id = message.id WHERE message.session_id = ?
    GROUP BY message.time_created, message.id ORDER BY message.time_created, message.id
"""
_FIRST_MESSAGE = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT 1"
_MESSAGE = "SELECT ifnull(CAST(data AS BLOB), x'') FROM message WHERE id = ?"
_PARTS = "SELECT CAST(id AS TEXT), ifnull(CAST(data AS BLOB), x'') FROM part WHERE message_id = ? ORDER BY id"

# A rough size of a message with its parts. Adding up the true sizes would read the whole database.
_MESSAGE_BYTES = 8 << 10


class _Message(NamedTuple):
    """Not yet decoded, so that loading can pause between messages."""

    session_id: str
    id: str
    data: bytes
    parts: Sequence[tuple[str, bytes]]

    @property
    def size(self) -> int:
        return len(self.data) + sum(len(part) for _, part in self.parts)

    def record(self) -> Json | RecordError:
        try:
            info = one_object(decode(self.data), "its data") | {"id": self.id, "sessionID": self.session_id}
            parts = [one_object(decode(part), "a part") | {"id": part_id} for part_id, part in self.parts]
        except RecordError as error:
            return RecordError(f"a message in the database cannot be read ({error})")
        return {"info": info, "parts": parts}


def stored_sessions(file: TraceFile) -> list[StoredSession]:
    """Newest first, without sub-agents and without those in which nothing was said."""
    with snapshot(file) as database:
        rows = database.execute(_SESSIONS).fetchall()
    return [StoredSession(name, as_time(time) or 0, messages * _MESSAGE_BYTES) for name, time, messages in rows]


def first_records(file: TraceFile) -> list[Json]:
    """The session and its first prompt."""
    with snapshot(file) as database:
        session_id = _chosen_session(database, file)
        sessions = [_session_record(row) for row in database.execute(_SESSION, [session_id])]
        ids = database.execute(_FIRST_MESSAGE, [session_id]).fetchall()
        messages = [_message(database, as_text(session_id), message_id).record() for (message_id,) in ids]
    return [*sessions, *(message for message in messages if isinstance(message, dict))]


class OpencodeDatabase(DatabaseSource[Json | _Message]):
    def __init__(self, file: TraceFile) -> None:
        super().__init__(file)
        self._versions: dict[str, dict[str, object]] = {}
        """By session, the messages that have been taken, each with a value that changes when it does."""
        self._modified = 0.0

    def modified(self) -> float:
        return self._modified

    def _decoded(self, row: Json | _Message) -> Any:
        return row.record() if isinstance(row, _Message) else row

    def _fetch_news(self, database: Connection) -> None:
        # The file keeps the choice, so that a new reading of it stays with this session.
        self.file.session = _chosen_session(database, self.file)
        for session in database.execute(_FAMILY, [self.file.session]).fetchall():
            self._look_at_session(database, session)

    def _look_at_session(self, database: Connection, session: tuple[Any, ...]) -> None:
        session_id = session[0]
        if session_id not in self._versions:
            self._versions[session_id] = {}
            self._add(_session_record(session), size=1)
        taken = self._versions[session_id]
        versions = {name: (time, of_parts) for name, time, of_parts in database.execute(_VERSIONS, [session_id])}
        if not taken.keys() <= versions.keys():
            self._was_rewritten = True  # Undoing a prompt deletes it, and all that came after it.
            return
        changed = [_message(database, session_id, name) for name in versions if taken.get(name) != versions[name]]
        settled = _settled_count(changed)
        for place, message in enumerate(changed):
            self._modified = max(self._modified, as_time(versions[message.id][0]) or 0)
            if place < settled or message.id in taken:
                taken[message.id] = versions[message.id]
                self._add(message, message.size)


def _chosen_session(database: Connection, file: TraceFile) -> str | None:
    """The one that the file names, or the one that started that sub-agent, or else the newest."""
    if file.session and (ancestors := database.execute(_ANCESTORS, [file.session]).fetchall()):
        return as_text(ancestors[-1][0])
    return chosen_among([row[0] for row in database.execute(_SESSIONS)], file)


def _session_record(row: tuple[Any, ...]) -> Json:
    session_id, parent_id, directory, created = (None if isinstance(value, bytes) else value for value in row)
    info = {"id": session_id, "parentID": parent_id, "directory": directory, "time": {"created": created}}
    return {"info": info, "messages": []}


def _message(database: Connection, session_id: str, message_id: str) -> _Message:
    (data,) = database.execute(_MESSAGE, [message_id]).fetchone() or [b""]
    return _Message(session_id, message_id, data, database.execute(_PARTS, [message_id]).fetchall())


def _settled_count(messages: Sequence[_Message]) -> int:
    """All before the last reply, and that one too if it is complete. A prompt gets its parts after its own row."""
    for place in reversed(range(len(messages))):
        info = as_dict(value_or_error(messages[place].data))
        if info.get("role") != "user":
            is_complete = as_dict(info.get("time")).get("completed") or info.get("role") != "assistant"
            return place + 1 if is_complete else place
    return 0
