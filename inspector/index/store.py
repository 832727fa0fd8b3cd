"""The SQLite file. It is only a cache, so no fault in it ever stops a command."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import platformdirs
from xxhash import xxh3_64_digest

# Another copy of the program holds the lock for one small write at a time.
_LOCK_WAIT_SECONDS = 2
_PASSING_FAULTS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)
_PRIMARY_CODE = 0xFF

_SET_UP = """
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS entries (path BLOB, kind TEXT, seal BLOB, content BLOB, PRIMARY KEY (path, kind));
"""


def index_path() -> Path:
    return platformdirs.user_cache_path("context-inspector") / "index" / "sessions.sqlite"


class Store:
    """Bytes by a session's path and a kind, valid for one stamp. It belongs to the thread that made it."""

    def __init__(self) -> None:
        self._path = index_path()
        self._connection: sqlite3.Connection | None = None
        self._is_usable = True

    def get(self, path: str, kind: str, stamp: bytes) -> bytes | None:
        rows = self._run("SELECT seal, content FROM entries WHERE path = ? AND kind = ?", os.fsencode(path), kind)
        for seal, content in rows:
            if isinstance(content, bytes) and seal == _seal(stamp, content):
                return content
        return None

    def put(self, path: str, kind: str, stamp: bytes, content: bytes) -> None:
        self._run("REPLACE INTO entries VALUES (?, ?, ?, ?)", os.fsencode(path), kind, _seal(stamp, content), content)

    def paths(self) -> list[str]:
        rows = self._run("SELECT DISTINCT path FROM entries WHERE typeof(path) = 'blob'")
        return [os.fsdecode(path) for (path,) in rows]

    def forget(self, path: str) -> None:
        self._run("DELETE FROM entries WHERE path = ?", os.fsencode(path))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, statement: str, *values: object) -> Sequence[Any]:
        """A damaged file is made anew. Where that does not help, the rest of the run does without."""
        # Another copy may have made it anew already, so the second attempt only opens it again.
        for is_damaged in (False, False, True) if self._is_usable else ():
            try:
                if is_damaged:
                    self._path.unlink(missing_ok=True)
                return self._execute(statement, values)
            except OSError:
                break
            except sqlite3.Error as error:
                self.close()
                if getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE in _PASSING_FAULTS:
                    break
        self._is_usable = False
        return ()

    def _execute(self, statement: str, values: Sequence[object]) -> Sequence[Any]:
        if self._connection is None:
            # It holds what the user typed. SQLite gives its journal the same permissions.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
            self._connection = sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
            self._connection.executescript(_SET_UP)
        return self._connection.execute(statement, values).fetchall()


def _seal(stamp: bytes, content: bytes) -> bytes:
    """It covers the content too, because SQLite does not notice damage within a value."""
    return xxh3_64_digest(stamp + content)
