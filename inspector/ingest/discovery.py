"""Finding the sessions that coding agents keep on this machine, and the traces in a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.formats.places import (
    COMPANION_FOLDERS,
    SUB_AGENTS_FOLDER,
    SessionFolder,
    folders_under,
    session_folders,
    sessions_in,
)
from inspector.ingest.sources.files import COMPRESSED_ENDINGS, JSONL_ENDINGS, DiskFile, disk_file, is_sqlite

LIVE_FOR = 120
"""Seconds after its last write that a session counts as running."""
LONGEST_PAUSE = 3600
"""A file that was just written, but whose last call is older than this many seconds, was only copied or unpacked."""

_TRACE_ENDINGS = (".jsonl", ".json", ".ndjson", ".har", *COMPRESSED_ENDINGS)
_DATABASE_ENDINGS = (".db", "-agent.sqlite")
_NOT_SEARCHED = {"node_modules", "site-packages", *COMPANION_FOLDERS}
# Deep enough for sessions filed by year, month and day, and shallow enough to be pointed at a home folder.
_MAX_DEPTH = 5
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Gemini CLI names a file by its time, and opens it with its id.
_GEMINI_ID = re.compile(r'"sessionId": ?"([\w-]+)"')
_HEADER_BYTES = 200
_ENDINGS = re.compile(r"(?:\.messages)?\.(?:nd)?json.*")


class SessionFile(Struct, frozen=True, kw_only=True):
    path: Path
    agent: str
    """Empty for a file outside the agents' own folders."""
    modified: float
    size: int
    touched: float = 0
    """When anything about the file last changed. Unlike `modified`, no program can set it back."""

    @property
    def id(self) -> str:
        """As its agent knows it, or else the file's name without its endings."""
        name = self.path.name
        if found := _UUID.search(name):
            return found[0]
        if name.startswith("session-") and (found := _GEMINI_ID.search(str(DiskFile(self.path).start(_HEADER_BYTES)))):
            return found[1]
        return _ENDINGS.sub("", name) or name


def is_own_session(path: Path) -> bool:
    """Whether an agent on this machine wrote the file, as opposed to it having come from elsewhere."""
    resolved = path.resolve()
    return any(resolved.is_relative_to(folder.path.resolve()) for folder in session_folders())


def find_sessions(folder: Path | None = None) -> list[SessionFile]:
    """The traces in `folder`, or else the agents' sessions, newest first.

    No file but a database is opened, so thousands list at once. A session in one has the path DATABASE/ID.
    """
    found = _in_folder(folder) if folder else _in_places(session_folders())
    return sorted(found, key=attrgetter("modified"), reverse=True)


def _in_folder(folder: Path) -> list[SessionFile]:
    """It may be a copy of a home folder, or an agent's own, such as .claude, where most files are no sessions."""
    named = folder.resolve() if folder.name in ("", "..") else folder
    of_one_agent = [place for place in folders_under(named.parent, {}) if named in place.path.parents]
    if named.name and (sessions := list(_in_places(of_one_agent))):
        return sessions
    return [*_walk(folder, agent="", endings=_TRACE_ENDINGS), *_in_places(folders_under(folder, {}))]


def _in_places(places: Iterable[SessionFolder]) -> Iterator[SessionFile]:
    """One may be a link to another."""
    by_target = {os.path.realpath(place.path): place for place in reversed(list(places))}
    for place in by_target.values():
        if place.inner:
            for inner in place.path.glob(place.inner):
                yield from _walk(inner, agent=place.agent, endings=(), depth=_MAX_DEPTH)
        else:
            yield from _walk(place.path, agent=place.agent, endings=JSONL_ENDINGS)


def sessions_at(path: Path) -> list[SessionFile]:
    """What a person means by a path: the traces in a folder, the sessions in a database, or that one file."""
    file = disk_file(path)
    if is_sqlite(file):
        listed = [each for each in _in_database(file.path, "") if file.session in (None, each.path.name)]
        return listed or [session_file(path, "", file.path.stat())]
    try:
        status = path.stat()
    except OSError as error:
        raise InspectorError(f"cannot read {path}: {error.strerror}") from None
    return find_sessions(path) if path.is_dir() else [session_file(path, "", status)]


def _walk(folder: Path, *, agent: str, endings: tuple[str, ...], depth: int = 0) -> Iterator[SessionFile]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except NotADirectoryError:
        with suppress(OSError):
            yield from _in_database(folder, agent)
        return
    except PermissionError:
        # Listed as it is, so that whoever opens it is told why its sessions are missing.
        with suppress(OSError):
            if agent:
                yield session_file(folder, agent, folder.stat())
        return
    except OSError:
        return  # Most machines lack some agent's folder.
    # A broken link, or a file that has just been deleted, must not hide the others.
    if sessions := sessions_in(folder, [entry.name for entry in entries]):
        for paths in sessions:
            with suppress(OSError):
                yield _of_several_files(paths, agent)
        return
    for entry in entries:
        with suppress(OSError):
            if entry.name.endswith(endings) and entry.is_file():
                yield session_file(folder / entry.name, agent, entry.stat())
            elif not agent and entry.name.endswith(_DATABASE_ENDINGS) and entry.is_file():
                yield from _in_database(Path(entry.path), agent)
            elif depth < _MAX_DEPTH and _may_hold_sessions(entry):
                yield from _walk(Path(entry.path), agent=agent, endings=endings, depth=depth + 1)


def session_file(path: Path, agent: str, status: os.stat_result) -> SessionFile:
    return SessionFile(path=path, agent=agent, modified=status.st_mtime, size=status.st_size, touched=status.st_ctime)


def _of_several_files(paths: Sequence[Path], agent: str) -> SessionFile:
    files = [session_file(paths[0], agent, paths[0].stat())]
    for path in paths[1:]:
        with suppress(OSError):
            files.append(session_file(path, agent, path.stat()))
    return SessionFile(
        path=paths[0],
        agent=agent,
        modified=max(file.modified for file in files),
        size=sum(file.size for file in files),
        touched=max(file.touched for file in files),
    )


def _in_database(path: Path, agent: str) -> Iterator[SessionFile]:
    from inspector.ingest.sources.databases import kind_of

    file = DiskFile(path)
    try:
        kind = kind_of(file) if is_sqlite(file) else None
        for session in kind.sessions(file) if kind else ():
            yield SessionFile(path=path / session.id, agent=agent, modified=session.modified, size=session.size)
    except InspectorError:
        # Listed as it is, so that whoever opens it is told why its sessions are missing.
        yield session_file(path, agent, path.stat())


def _may_hold_sessions(entry: os.DirEntry[str]) -> bool:
    if entry.name == SUB_AGENTS_FOLDER:
        # Their calls were paid for, also if their session's own file is gone.
        session = os.path.dirname(os.path.abspath(entry.path))
        return entry.is_dir() and not any(os.path.exists(session + ending) for ending in JSONL_ENDINGS)
    return entry.is_dir() and entry.name not in _NOT_SEARCHED and not entry.name.startswith(".")
