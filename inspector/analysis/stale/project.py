"""The files under the root, and its git history. A trace can name any path, so nothing else is ever read."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.stale.notes import Unreadable
from inspector.model.paths import is_absolute
from inspector.model.patterns import lazy_pattern

# Far more than any window holds, and little enough to keep in memory.
MAX_FILE_MIB = 8
_MAX_FILE = MAX_FILE_MIB << 20
# A repository on a dead network drive must not hang the report.
_GIT_SECONDS = 20
# A root with more files than this is not a project's own folder, and is not searched.
_MOST_LISTED = 20_000
_NOT_LISTED = ("node_modules", "site-packages", "__pycache__", "venv")
_OBJECT_ID = lazy_pattern(r"[0-9a-fA-F]{4,64}")

_Signature = tuple[int, int, int] | None


class _Loaded(NamedTuple):
    signature: _Signature
    content: bytes | Unreadable


class Project:
    """It keeps what it has read until `refresh`."""

    def __init__(self, root: Path, *, named: bool) -> None:
        self.root = os.path.realpath(root)
        self.named = named
        """The user gave this root, which vouches for it."""
        self._as_given = os.path.abspath(root).replace(os.sep, "/")
        self._files: dict[str, _Loaded] = {}
        self._listing: list[str] | None = None
        self._objects: dict[str, str | None] = {}
        """Git's id for each name that it was asked about."""
        self.head_log = os.path.join(self.root, ".git", "logs", "HEAD")
        """Git adds to it whenever HEAD moves."""
        self._head_seen = _signature(self.head_log)

    def relative(self, path: str, recorded_cwd: str) -> str | None:
        """A trace's path as a path under the root, if it can be one."""
        if not is_absolute(path):
            return path
        for folder in (self.root.replace(os.sep, "/"), self._as_given, recorded_cwd.replace("\\", "/")):
            start = folder.rstrip("/") + "/"
            if folder and path.startswith(start):
                return path.removeprefix(start)
        return None

    def is_folder(self, folder: str) -> bool:
        """Whether this folder is the root."""
        return folder in (self.root, self._as_given)

    def read(self, relative: str | None) -> bytes | Unreadable:
        if relative is None:
            return "outside-root"
        path = os.path.join(self.root, relative)
        loaded = self._files.get(path)
        if loaded is None:
            loaded = self._files[path] = _Loaded(_signature(path), self._load(path))
        return loaded.content

    def _load(self, path: str) -> bytes | Unreadable:
        try:
            real = os.path.realpath(path)
            if os.path.commonpath([self.root, real]) != self.root:
                return "outside-root"
            status = os.stat(real)
            if not stat.S_ISREG(status.st_mode):
                return "not-a-file"
            if status.st_size > _MAX_FILE:
                return "too-large"
            with open(real, "rb") as file:
                return file.read(_MAX_FILE)
        except (FileNotFoundError, NotADirectoryError):
            return "no-such-file"
        except (OSError, ValueError):
            return "cannot-read"

    def listing(self) -> list[str]:
        """The paths of the project's own files, from the root. Empty if there are too many."""
        if self._listing is None:
            self._listing = _list_files(self.root)
        return self._listing

    def files_read(self) -> list[str]:
        """The full paths of those under the root that were asked for, whether or not they were there."""
        return [path for path, loaded in self._files.items() if loaded.content != "outside-root"]

    def refresh(self) -> bool:
        """Forget what has changed since it was read, and say whether anything had."""
        changed = [path for path, loaded in list(self._files.items()) if _signature(path) != loaded.signature]
        for path in changed:
            del self._files[path]
        head = _signature(self.head_log)
        if not changed and head == self._head_seen:
            return False
        self._head_seen = head
        self._objects = {}
        self._listing = None
        return True

    def look_up(self, wanted: Iterable[tuple[str, str | None]]) -> None:
        """Ask one git process about every pair of commit and path, for `has_commit` and `blob`."""
        names = {name for commit, path in wanted for name in _object_names(commit, path)}
        asked = [name for name in names if name not in self._objects]
        if not asked:
            return
        answers = _ask_git(self.root, asked)
        self._objects |= dict.fromkeys(asked)
        for name, answer in zip(asked, answers, strict=False):
            if _OBJECT_ID.fullmatch(answer):
                self._objects[name] = answer

    def has_commit(self, commit: str) -> bool:
        return bool(self._objects.get(f"{commit}^{{commit}}"))

    def blob(self, commit: str, path: str) -> str | None:
        """The id of a file's content at a commit."""
        return self._objects.get(f"{commit}:./{path}")


def _list_files(root: str) -> list[str]:
    paths: list[str] = []
    for count, (folder, folders, names) in enumerate(os.walk(root)):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _NOT_LISTED]
        within = Path(folder).relative_to(root).as_posix()
        paths += [name if within == "." else f"{within}/{name}" for name in names]
        if len(paths) + count > _MOST_LISTED:
            return []
    return sorted(paths)


def _signature(path: str) -> _Signature:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _object_names(commit: str, path: str | None) -> list[str]:
    if not _OBJECT_ID.fullmatch(commit):
        return []
    names = [f"{commit}^{{commit}}"]
    # git gives up on the whole batch at a path that leaves the repository.
    if path and path.isprintable() and ".." not in path.split("/"):
        names += [f"{commit}:./{path}", f"HEAD:./{path}"]
    return names


def _ask_git(root: str, names: Sequence[str]) -> list[str]:
    """A line for each name, or none without git. Names go on its input, never among its options."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "cat-file", "--buffer", "--batch-check=%(objectname)"],
            input="\n".join(names).encode() + b"\n",
            cwd=root,
            env=os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return done.stdout.decode(errors="replace").split("\n")
