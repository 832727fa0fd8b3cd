"""Reading one session for the index, by the same code as `report`."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec

from inspector.analysis.forecast import WORTH_RESUMING
from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.index.from_report import record_of
from inspector.index.jobs import Answer, Entry, Job, Kind, Settings, failed
from inspector.index.lost_lines import lost_line
from inspector.index.packing import packed
from inspector.index.records import Failure
from inspector.index.stamps import CURRENT_FOLDER, changed_since, stamp_of_files
from inspector.ingest.discovery import is_own_session, preview
from inspector.ingest.formats.refused import RefusedError
from inspector.ingest.loader import NoKnownFormatError
from inspector.present.safe_text import visible
from inspector.session.session import Options, Session

_NO_CALL = Failure(reason="it holds no model call of its own", is_trace=False)


def answer_to(job: Job, settings: Settings) -> Answer:
    try:
        return _answer(job, settings)
    except InspectorError as error:
        return failed(_refusal(job.path, error))
    except Exception as error:
        # Its message may hold trace text. `report` on the file says where it happened.
        return failed(Failure(reason=f"internal error ({type(error).__name__})", may_pass=True))


def _answer(job: Job, settings: Settings) -> Answer:
    started = time.time()
    session = Session(job.path, Options(config=settings.config, tokenizer=settings.tokenizer, root=settings.root))
    try:
        session.read_all()
    except InspectorError:
        if not session.loader.has_only_copied_calls:
            raise
    if not session.loader.trace.turns:
        return failed(_NO_CALL)
    report = session.recording(try_fixes="record" in job.kinds)
    companions = session.loader.companion_paths
    # A folder changes when another sub-agent's file is made in it.
    parts = {*companions, *(path.parent for path in companions)} - {job.path.parent}
    if session.tokenizer.lacks_a_vocabulary and (vocabularies := os.environ.get("TIKTOKEN_CACHE_DIR")):
        parts.add(Path(vocabularies))
    answer = {}
    for kind in job.kinds:
        watched = _encoded(parts)
        lost = []
        if kind == "record":
            lost = _lost_lines(session, report)
            watched += _project_files(session, report, but={path for path, _ in lost})
        content = _content(kind, job, session, report)
        stamp = stamp_of_files(watched)
        answer[kind] = Entry(
            content=content,
            watched=watched,
            watched_stamp=b"" if changed_since(watched, started) else stamp,
            lost_lines=[(os.fsencode(path), line) for path, line in lost],
        )
    return answer


def _content(kind: Kind, job: Job, session: Session, report: Report) -> bytes:
    if kind == "record":
        is_recent = session.loader.idle_seconds() < WORTH_RESUMING
        forecast = session.forecast(report) if is_recent else None
        return msgspec.msgpack.encode(msgspec.structs.replace(record_of(report), forecast=forecast))
    if kind == "savings":
        from inspector.index.trials import trials_of

        return packed(trials_of(report, session.simulate, left_out=set(job.left_out), fixes=job.fixes))
    from inspector.index.trees import packed_tree

    assert job.tree, "a tree is asked for with its levels"
    shown = session.simulate(job.tree.what_if) if job.tree.what_if else report
    return packed_tree(shown, job.tree, left_out=set(job.left_out), for_export=kind == "exported-tree")


def _lost_lines(session: Session, report: Report) -> list[tuple[str, bytes]]:
    """Of the files whose every copy that was compared has one."""
    project = session.project
    lines: dict[str, list[bytes | None]] = defaultdict(list)
    for state in report.sources:
        if state.on_disk is not None and (relative := project.relative(state.location, report.cwd or "")):
            line = lost_line(state.expected, state.on_disk) if state.expected else None
            lines[os.path.join(project.root, relative)].append(line)
    return [(path, line) for path, found in lines.items() if all(found) for line in found if line]


def _project_files(session: Session, report: Report, *, but: set[str]) -> list[bytes]:
    """A verdict must not outlive the files that it rests on."""
    project = session.project
    compared = set(project.files_read())
    if any(state.source and state.source.commit for state in report.sources):
        compared.add(project.head_log)
    watched = _encoded(compared - but)
    if compared and not (report.cwd and session.options.root is None and is_own_session(session.path)):
        watched.append(CURRENT_FOLDER)
    return watched


def _encoded(paths: Iterable[Path | str]) -> list[bytes]:
    return sorted(os.fsencode(os.path.abspath(path)) for path in paths)


def _refusal(path: Path, error: InspectorError) -> Failure:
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
