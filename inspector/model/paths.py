"""Paths as a trace has them, which may come from another machine and another system."""

import posixpath
import re
from functools import lru_cache

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


def is_absolute(path: str) -> bool:
    return _ABSOLUTE.match(path) is not None


@lru_cache(maxsize=4096)
def full_path(path: str, *folders: str | None) -> str:
    """With forward slashes, whatever machine wrote it. Folders are given innermost first."""
    path = path.replace("\\", "/")
    for folder in folders:
        if folder and not is_absolute(path):
            path = folder.replace("\\", "/") + "/" + path
    return posixpath.normpath(path)
