"""Why a file could not be read, in a few words, and whether that is worth telling or trying again."""

from __future__ import annotations

import re
import sqlite3
from pathlib import Path

from inspector.errors import InspectorError
from inspector.index.records import Failure
from inspector.ingest.discovery import is_own_session
from inspector.ingest.file_preview import preview
from inspector.ingest.formats.refused import RefusedError
from inspector.ingest.loader import NoKnownFormatError
from inspector.present.safe_text import visible


def failure_of(path: Path, error: InspectorError) -> Failure:
    # The advice that follows is too long for a list of files. `report` gives it.
    told = str(error).partition(" The formats read are")[0]
    reason = visible(re.sub(rf"(?:the database )?{re.escape(str(path))}", "it", told, count=1))
    if _may_pass(error.__context__):
        return Failure(reason=reason, may_pass=True)
    return Failure(reason=reason, is_trace=not _is_other_json(path, error))


def _is_other_json(path: Path, error: InspectorError) -> bool:
    """A folder may hold any JSON beside its traces."""
    if path.suffix != ".json" or is_own_session(path):
        return False
    if isinstance(error, RefusedError):
        return error.format.is_side_file
    return isinstance(error, NoKnownFormatError) or preview(path).format is None


def _may_pass(cause: BaseException | None) -> bool:
    """A fault of the system, or a lock. A change of permissions is a change of the file, and is noticed as one."""
    if isinstance(cause, OSError):
        return cause.errno is not None and not isinstance(cause, PermissionError)
    return isinstance(cause, sqlite3.OperationalError)
