"""Reading one session for the index, by the same code as `report`."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from inspector.analysis.forecast import WORTH_RESUMING
from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.index.from_report import record_of
from inspector.index.jobs import Answer, Entry, Job, Kind, Settings, failed
from inspector.index.packing import packed
from inspector.index.records import Failure
from inspector.index.stamps import CURRENT_FOLDER, changed_since, stamp_of_files
from inspector.ingest.discovery import is_own_session, preview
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
        watched = _encoded(parts) + (_sources_that_may_change(session, report) if kind == "record" else [])
        content = _content(kind, job, session, report)
        stamp = stamp_of_files(watched)
        answer[kind] = Entry(
            content=content, watched=watched, watched_stamp=b"" if changed_since(watched, started) else stamp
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


def _sources_that_may_change(session: Session, report: Report) -> list[bytes]:
    """An all-clear must not outlive the files that it rests on.

    What is stale already is not watched, or each edit of a much-read file would have all its sessions read again.
    """
    project = session.project
    compared = set(project.files_read())
    fresh = (project.relative(state.location, report.cwd or "") for state in report.sources if state.state == "fresh")
    watched = _encoded(compared.intersection(os.path.join(project.root, path) for path in fresh if path))
    if compared and not (report.cwd and session.options.root is None and is_own_session(session.path)):
        watched.append(CURRENT_FOLDER)
    return watched


def _encoded(paths: Iterable[Path | str]) -> list[bytes]:
    return sorted(os.fsencode(os.path.abspath(path)) for path in paths)


def _refusal(path: Path, error: InspectorError) -> Failure:
    # The advice that follows is too long for a list of files. `report` gives it.
    told = str(error).partition(" The formats read are")[0]
    reason = visible(told.replace(str(path), "it", 1))
    if _may_pass(error.__context__):
        return Failure(reason=reason, may_pass=True)
    # A folder may hold any JSON beside its traces.
    is_other_json = path.suffix == ".json" and not is_own_session(path) and preview(path).format is None
    return Failure(reason=reason, is_trace=not is_other_json)


def _may_pass(cause: BaseException | None) -> bool:
    """A fault of the system, or a lock. A change of permissions is a change of the file, and is noticed as one."""
    if isinstance(cause, OSError):
        return cause.errno is not None and not isinstance(cause, PermissionError)
    return isinstance(cause, sqlite3.OperationalError)
