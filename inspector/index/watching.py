"""The files that an entry rests on, beside its session's own."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from inspector.analysis.report import Report
from inspector.index.lost_lines import lost_line
from inspector.index.stamps import CURRENT_FOLDER
from inspector.session.session import Session


def session_files(session: Session) -> list[bytes]:
    companions = session.loader.companion_paths
    # A folder changes when another sub-agent's file is made in it.
    paths = {*companions, *(path.parent for path in companions)} - {session.path.parent}
    if session.tokenizer.lacks_a_vocabulary and (vocabularies := os.environ.get("TIKTOKEN_CACHE_DIR")):
        paths.add(Path(vocabularies))
    return _encoded(paths)


def lost_lines_in(session: Session, report: Report) -> list[tuple[str, bytes]]:
    """Of the files whose every copy that was compared has one."""
    project = session.project
    lines: dict[str, list[bytes | None]] = defaultdict(list)
    for state in report.sources:
        if state.on_disk is not None and (relative := project.relative(state.location, report.cwd or "")):
            line = lost_line(state.expected, state.on_disk) if state.expected else None
            lines[os.path.join(project.root, relative)].append(line)
    return [(path, line) for path, found in lines.items() if all(found) for line in found if line]


def project_files(session: Session, report: Report, *, but: set[str]) -> list[bytes]:
    """A verdict must not outlive the files that it rests on."""
    project = session.project
    compared = set(project.files_read())
    if any(state.source and state.source.commit for state in report.sources):
        compared.add(project.head_log)
    watched = _encoded(compared - but)
    if compared and not (report.cwd and session.options.root is None and session.is_own):
        watched.append(CURRENT_FOLDER)
    return watched


def _encoded(paths: Iterable[Path | str]) -> list[bytes]:
    return sorted(os.fsencode(os.path.abspath(path)) for path in paths)
