"""A worker process: it answers the jobs on its standard input, holding one session at a time."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import sys

import msgspec

from inspector.analysis.forecast import WORTH_RESUMING
from inspector.errors import InspectorError
from inspector.index.from_report import record_of
from inspector.index.jobs import FAILURE, RECORD, Answer, Job
from inspector.index.records import Failure
from inspector.ingest.discovery import preview
from inspector.present.safe_text import visible
from inspector.session.session import Options, Session

# Low enough in priority that the app's keys never wait for a worker.
_BACKGROUND_NICENESS = 10


def answer_to(job: Job) -> Answer:
    try:
        entries = _entries(job)
        return {kind: msgspec.msgpack.encode(entry) for kind, entry in entries.items()}
    except InspectorError as error:
        failure = _refusal(job, error)
    except Exception as error:
        # Its message may hold trace text. `report` on the file says where it happened.
        failure = Failure(reason=f"internal error ({type(error).__name__})", may_pass=True)
    return {FAILURE: msgspec.msgpack.encode(failure)}


def _entries(job: Job) -> dict[str, object]:
    settings = job.settings
    session = Session(job.path, Options(config=settings.config, tokenizer=settings.tokenizer, root=settings.root))
    try:
        session.read_all()
    except InspectorError:
        if session.loader.has_only_copied_calls:
            return {FAILURE: Failure(reason="it has made no call of its own", is_trace=False)}
        raise
    if not session.loader.trace.turns:
        return {FAILURE: Failure(reason="it holds no model call", is_trace=False)}
    report = session.recording()
    is_recent = session.loader.idle_seconds() < WORTH_RESUMING
    forecast = session.forecast(report) if is_recent else None
    return {RECORD: msgspec.structs.replace(record_of(report), forecast=forecast)}


def _refusal(job: Job, error: InspectorError) -> Failure:
    reason = visible(str(error))
    if os.path.isfile(job.path) and not os.access(job.path, os.R_OK):
        return Failure(reason=reason, may_pass=True)
    return Failure(reason=reason, is_trace=preview(job.path).format is not None)


def _serve() -> None:
    sys.setrecursionlimit(int(sys.argv[1]))
    if "--background" in sys.argv and sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)
    # An analysis makes no garbage until its session is dropped, and then all of it is.
    gc.disable()
    gc.freeze()
    with contextlib.suppress(EOFError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            pickle.dump(answer_to(job), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect()


if __name__ == "__main__":
    _serve()
