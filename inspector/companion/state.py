"""What is remembered about a session between two runs. Any of it may be deleted at any time."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
from xxhash import xxh3_128_hexdigest

from inspector.present.export_file import write_whole

Signature = tuple[int, int] | None
"""A file's time and size, which change when it does. None if there is no such file."""

_Record = TypeVar("_Record")

# In seconds. Claude Code itself deletes a session after a month.
_KEPT_FOR = 30 * 86400


def signature(path: str | Path) -> Signature:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def state_file(kind: str, *about: Path | None) -> Path:
    """The name is a hash, so that nothing a client sends can choose the place."""
    name = xxh3_128_hexdigest(b"\0".join(os.fsencode(path.absolute()) for path in about if path))
    return platformdirs.user_cache_path("context-inspector") / "companion" / f"{name}.{kind}"


def load(file: Path, record: type[_Record]) -> _Record | None:
    """None if it is not there, is damaged, or has another version's shape."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=record)
    except (OSError, ValueError):
        return None


def save(file: Path, record: object) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        _delete_old(file.parent)
    write_whole(file, msgspec.json.encode(record).decode(), new_mode=0o600)


def claim(lock: Path, lasts: float) -> bool:
    """True for one caller, until the lock is deleted or `lasts` seconds have passed."""
    lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _delete_if_older(lock, lasts)
    try:
        lock.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True


def _delete_old(folder: Path) -> None:
    for file in folder.iterdir():
        _delete_if_older(file, _KEPT_FOR)


def _delete_if_older(file: Path, seconds: float) -> None:
    with contextlib.suppress(FileNotFoundError):
        if time.time() - file.stat().st_mtime > seconds:
            file.unlink()
