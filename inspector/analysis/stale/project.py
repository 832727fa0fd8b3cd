"""The files under the root, and its git history. A trace can name any path, so nothing else is ever read."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.stale.copies import is_absolute

MAX_FILE = 8 << 20
_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")


class Unreadable(NamedTuple):
    why: str


MISSING = Unreadable("there is no such file under the root")
_OUTSIDE = Unreadable("outside the root")


def _signature(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class Project:
    def __init__(self, root: Path, named: bool) -> None:
        self.root = os.path.realpath(root)
        self.named = named
        """The user gave this root, which vouches for it."""
        self._as_given = os.path.abspath(root).replace(os.sep, "/")
        self._files: dict[str, tuple[object, bytes | Unreadable]] = {}
        self._objects: dict[str, str | None] = {}
        self._head_log = os.path.join(self.root, ".git", "logs", "HEAD")
        self._head_seen = _signature(self._head_log)

    def relative(self, path: str, recorded_cwd: str) -> str | None:
        """A trace's path as a path under the root, if it can be one."""
        if not is_absolute(path):
            return path
        for folder in (self.root.replace(os.sep, "/"), self._as_given, recorded_cwd.replace("\\", "/")):
            if folder and path.startswith(folder.rstrip("/") + "/"):
                return path[len(folder.rstrip("/")) + 1 :]
        return None

    def is_folder(self, folder: str) -> bool:
        return folder in (self.root, self._as_given)

    def read(self, relative: str | None) -> bytes | Unreadable:
        if relative is None:
            return _OUTSIDE
        path = os.path.join(self.root, relative)
        return (self._files.get(path) or self._files.setdefault(path, (_signature(path), self._load(path))))[1]

    def _load(self, path: str) -> bytes | Unreadable:
        try:
            real = os.path.realpath(path)
            if os.path.commonpath([self.root, real]) != self.root:
                return _OUTSIDE
            status = os.stat(real)
            if not stat.S_ISREG(status.st_mode):
                return Unreadable("not a regular file")
            if status.st_size > MAX_FILE:
                return Unreadable(f"larger than {MAX_FILE >> 20} MiB")
            with open(real, "rb") as file:
                return file.read(MAX_FILE)
        except (FileNotFoundError, NotADirectoryError):
            return MISSING
        except (OSError, ValueError):
            return Unreadable("cannot be read")

    def refresh(self) -> bool:
        """Forget what has changed since it was read, and say whether anything had."""
        changed = [path for path, (signature, _) in list(self._files.items()) if _signature(path) != signature]
        for path in changed:
            del self._files[path]
        head = _signature(self._head_log)
        moved, self._head_seen = head != self._head_seen, head
        if changed or moved:
            self._objects = {}
        return bool(changed) or moved

    def look_up(self, wanted: Iterable[tuple[str, str | None]]) -> None:
        """Ask one git process about every pair of commit and path. Names go on its input, never among its options."""
        names = {name for commit, path in wanted if _COMMIT.fullmatch(commit) for name in _object_names(commit, path)}
        asked = [name for name in names if name not in self._objects]
        if not asked:
            return
        import subprocess

        try:
            answered = (
                subprocess.run(
                    ["git", "cat-file", "--buffer", "--batch-check=%(objectname)"],
                    input="\n".join(asked).encode() + b"\n",
                    cwd=self.root,
                    env=os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"},
                    capture_output=True,
                    timeout=20,
                )
                .stdout.decode(errors="replace")
                .split("\n")
            )
        except (OSError, subprocess.TimeoutExpired):
            answered = []
        self._objects |= dict.fromkeys(asked)
        self._objects |= {name: line for name, line in zip(asked, answered, strict=False) if _COMMIT.fullmatch(line)}

    def has_commit(self, commit: str) -> bool:
        return bool(self._objects.get(f"{commit}^{{commit}}"))

    def blob(self, commit: str, path: str) -> str | None:
        return self._objects.get(f"{commit}:./{path}")


def _object_names(commit: str, path: str | None) -> list[str]:
    # git gives up on the whole batch at a path that leaves the repository.
    safe = path and path.isprintable() and ".." not in path.split("/")
    return [f"{commit}^{{commit}}", *((f"{commit}:./{path}", f"HEAD:./{path}") if safe else ())]
