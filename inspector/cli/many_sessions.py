"""Reading many sessions through the index, for `sessions` and `profile`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli.output import Progress
from inspector.errors import InspectorError

if TYPE_CHECKING:
    from inspector.index.jobs import Settings
    from inspector.index.sessions import Index
    from inspector.index.totals import Totals
    from inspector.ingest.discovery import SessionFile


def open_index(settings: Settings) -> Index:
    """A fault in the settings is told once, and not as every file's."""
    from inspector.index.sessions import Index

    if settings.root and not settings.root.is_dir():
        raise InspectorError(f"the root {settings.root} is not a folder")
    if settings.tokenizer:
        from inspector.model.tokens import Tokenizer

        Tokenizer(settings.tokenizer)
    for overrides in settings.config.models.values():
        if overrides.cache:
            from inspector.analysis.cache.rules import rule_named

            rule_named(overrides.cache)
    return Index(settings)


def files_named(paths: Sequence[Path], *, of_all: bool) -> list[SessionFile]:
    """Each once, however many of the paths lead to it."""
    from inspector.ingest.discovery import find_sessions, sessions_at

    files = find_sessions() if of_all else []
    for path in paths:
        files += sessions_at(path)
    return list({os.path.abspath(file.path): file for file in reversed(files)}.values())


def read_totals(index: Index, files: Sequence[SessionFile], since: float | None, *, named: Sequence[Path]) -> Totals:
    """A file that is no trace is passed over in a folder, but not if the user `named` it."""
    from msgspec.structs import replace

    from inspector.index.totals import totals_of

    indexed = []
    with Progress() as progress:
        for each in index.records(files):
            if each.failure and each.file.path in named:
                each = replace(each, failure=replace(each.failure, is_trace=True))
            if each.record:
                # Only the home screen shows these, and they are half of what thousands of records would hold.
                each = replace(each, record=replace(each.record, typed="", packed_timeline=b""))
            indexed.append(each)
            progress.reading(len(indexed) / len(files))
    return totals_of(indexed, since)


def why_no_sessions(totals: Totals) -> str:
    from inspector.index.words import notes

    told = "No session was found. Name a folder of traces, or try `inspector demo`."
    if totals.since is not None and totals.last_active is not None:
        day = datetime.fromtimestamp(totals.last_active)
        told = f"No session has a call in that period. The last call was on {day:%Y-%m-%d}."
    return "\n".join([told, *notes(totals)])
