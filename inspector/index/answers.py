"""Reading one session for the index, by the same code as `report`."""

from __future__ import annotations

import os
import time

import msgspec

from inspector.analysis.forecast import WORTH_RESUMING
from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.index.failures import failure_of
from inspector.index.from_report import record_of
from inspector.index.jobs import Answer, Entry, Job, Kind, Settings, failed
from inspector.index.packing import packed
from inspector.index.records import Failure
from inspector.index.stamps import changed_since, stamp_of_files
from inspector.index.watching import lost_lines_in, project_files, session_files
from inspector.session.session import Options, Session

_NO_CALL = Failure(reason="it holds no model call of its own", is_trace=False)


def answer_to(job: Job, settings: Settings) -> Answer:
    try:
        return _answer(job, settings)
    except InspectorError as error:
        return failed(failure_of(job.path, error))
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
    answer = {}
    for kind in job.kinds:
        watched = session_files(session)
        lost = []
        if kind == "record":
            lost = lost_lines_in(session, report)
            watched += project_files(session, report, but={path for path, _ in lost})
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
