"""Paths as a trace has them, which may come from another machine and another system."""

import posixpath
import re
from fnmatch import fnmatchcase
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


def is_within(path: str, target: str) -> bool:
    """Whether `target` is this file, a folder above it, or a pattern that matches it."""
    if path == target or path.startswith(f"{target}/"):
        return True
    if target == ".":
        return not is_absolute(path)
    return "*" in target and fnmatchcase(path, target.replace("**/", "*"))


def project_name(folder: str) -> str:
    """Its last part, whichever system wrote it."""
    return folder.replace("\\", "/").rstrip("/").rpartition("/")[2] or folder
