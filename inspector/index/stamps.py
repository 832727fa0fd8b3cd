"""What an entry of the index depends on. When its stamp changes, the session is read again."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from xxhash import xxh3_64_digest

from inspector.index.jobs import Settings
from inspector.ingest.discovery import SessionFile
from inspector.ingest.formats.places import SUB_AGENTS_FOLDER

CURRENT_FOLDER = b"."
"""Among the paths that an entry watches, it stands for which folder that is, and not for what is in it."""


def edition_of(settings: Settings) -> bytes:
    """Our code, the prices and the user's settings. The files tell a version sooner than `importlib.metadata` does."""
    code = [sorted(_files_under(_folder_of(package), ".py")) for package in ("inspector", "genai_prices")]
    return digest((code, settings))


def stamp_of(file: SessionFile, edition: bytes) -> bytes:
    """A session's first sub-agent may have its file before the session's own file says so."""
    folder, name = os.path.split(file.path)
    companions = sorted(_files_under(os.path.join(folder, name.partition(".json")[0], SUB_AGENTS_FOLDER), ""))
    return digest((edition, file.size, file.modified, file.touched, companions))


def stamp_of_files(paths: Sequence[bytes]) -> bytes:
    return digest([_state_of(path) for path in paths])


def changed_since(paths: Sequence[bytes], moment: float) -> bool:
    """Whether a stamp that is taken now could hide a write that came after the files were read."""
    return any(path != CURRENT_FOLDER and (_state_of(path) or (0,))[0] >= moment for path in paths)


def _state_of(path: bytes) -> tuple[float, int, float] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if path == CURRENT_FOLDER:
        return 0, status.st_ino, 0
    return status.st_ctime, status.st_size, status.st_mtime


def digest(value: object) -> bytes:
    return xxh3_64_digest(ascii(value).encode())


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin, "it is installed with us"
    return os.path.dirname(spec.origin)


def _files_under(folder: str, ending: str) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of each."""
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name != "__pycache__":
                        yield from _files_under(entry.path, ending)
                elif entry.name.endswith(ending) and entry.is_file():
                    status = entry.stat()
                    yield entry.name, status.st_size, status.st_mtime_ns
    except OSError:
        return  # Most sessions have no such folder.
