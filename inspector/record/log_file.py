"""A private file that is only ever appended to, a whole line at a time."""

import os
from pathlib import Path

from inspector.errors import InspectorError


class LogFile:
    def __init__(self, path: Path) -> None:
        try:
            self._file = open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise InspectorError(f"cannot write {path}: {error.strerror}") from None

    def append(self, line: bytes) -> None:
        file = self._file
        # A writer that died, or a full disk, may have left half a line. It must not swallow this one.
        if os.fstat(file.fileno()).st_size:
            file.seek(-1, os.SEEK_END)
            line = line if file.read(1) == b"\n" else b"\n" + line
        rest = memoryview(line + b"\n")
        while rest:
            rest = rest[file.write(rest) :]

    def close(self) -> None:
        self._file.close()
