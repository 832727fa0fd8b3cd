"""Writing a file that the user named, without destroying anything of theirs."""

import os
from collections.abc import Callable
from pathlib import Path

from inspector.errors import InspectorError

# Our own files are far smaller, so a larger one need not be read to know that it is not ours.
_LARGEST_EXPORT = 64 << 20


def check_target(path: Path, is_ours: Callable[[str], bool]) -> None:
    """Raises unless the path is free, empty, or holds text that `is_ours` recognises."""
    try:
        if path.is_dir():
            raise InspectorError(f"{path} is a folder; name a file")
        size = path.stat().st_size if path.is_file() else 0
        if size and (size > _LARGEST_EXPORT or not is_ours(path.read_text(encoding="utf-8", errors="replace"))):
            raise InspectorError(f"{path} exists, and is not a file of this kind as inspector wrote it; choose another")
    except (OSError, ValueError) as error:
        raise _cannot_write(path, error) from None


def write_whole(path: Path, text: str, *, new_mode: int = 0o666) -> None:
    """A file that was there keeps its permissions, and stays as it was unless all of the new text could be written."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")  # A pipe or a device.
            return
        target = path.resolve()
        draft = target.with_name(f".inspector-{os.getpid()}.tmp")
        try:
            draft.touch(mode=0o600 if target.exists() else new_mode)
            draft.write_text(text, encoding="utf-8", newline="")
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise _cannot_write(path, error) from None


def _cannot_write(path: Path, error: OSError | ValueError) -> InspectorError:
    reason = error.strerror if isinstance(error, OSError) else "that is no valid file name"
    return InspectorError(f"cannot write {path}: {reason}")
