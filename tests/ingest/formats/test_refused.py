import sqlite3
from contextlib import closing

import pytest

import inspector
from inspector.ingest.file_preview import preview
from tests.traces import assistant, load, run, text, user, write

TALK = [user([text("hi")]), assistant([text("yes")])]
FILES = [
    ("Gemini CLI", [[{"role": "user", "parts": [{"text": "hi"}]}]]),
    ("Gemini CLI", [{"type": "init", "session_id": "s"}, {"type": "message", "role": "user"}]),
    ("Qwen Code", [{"uuid": "a", "parentUuid": None, "type": "user", "message": {"role": "user", "parts": []}}]),
    ("opencode run", [{"type": "text", "sessionID": "ses_1", "part": {}}]),
    ("Cline", [[user([text("<task>\nFix it.\n</task>")])]]),
    ("Droid", [{"type": "session_start", "id": "s", "title": "t"}, {"type": "message", "message": TALK[0]}]),
    ("Qwen Code", [{"type": "system", "subtype": "init", "session_id": "s", "qwen_code_version": "1"}]),
    ("Droid", [{"type": "message", "role": "user", "text": "hi", "session_id": "s"}]),
    ("codex exec", [{"type": "thread.started", "thread_id": "t"}]),
    ("Copilot CLI", [{"type": "session.start", "data": {}, "id": "a", "parentId": None}]),
    ("Langfuse", [{"trace": {}, "observations": []}]),
    ("Langfuse", [{"id": "a", "traceId": "t", "type": "GENERATION", "model": "m", "input": TALK}]),
    ("ATIF", [{"schema_version": "ATIF-v1.5", "steps": []}]),
    ("mini-swe-agent", [{"trajectory_format": "mini-swe-agent-1", "messages": TALK}]),
]


@pytest.mark.parametrize(("name", "records"), FILES)
def test_a_format_that_is_not_read_is_refused_by_name(name, records):
    path = write(records)
    result = run("check", path)
    assert (result.exit_code, result.stdout, preview(path).format) == (2, "", None)
    assert name in result.stderr
    assert "inspector record" in result.stderr


def test_another_programs_database_is_refused():
    with closing(sqlite3.connect("file")) as database:
        database.execute("CREATE TABLE part (data text)")
    with pytest.raises(inspector.InspectorError, match="an SQLite database"):
        inspector.load("file")


def test_a_log_of_an_api_that_is_not_read_names_it():
    with pytest.raises(inspector.InspectorError, match="Conversations API"):
        load([{"url": "https://example.com/v1/conversations", "request": {"model": "m", "inputs": "hi"}}])
