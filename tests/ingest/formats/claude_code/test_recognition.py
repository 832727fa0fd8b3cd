import pytest

from inspector.ingest.formats.claude_code.recognition import score_row
from inspector.ingest.formats.reader import Score
from tests.traces import user

TREE = {"uuid": "a", "parentUuid": None, "sessionId": "s"}


@pytest.mark.parametrize(
    "row",
    [
        {"type": "user", "message": {"role": "user", "parts": [{"text": "Hi."}]}, **TREE},
        {"type": "system", "subtype": "ui_telemetry", "systemPayload": {}, "isSidechain": True, **TREE},
        {"type": "system", "subtype": "init", "uuid": "a", "session_id": "s"},
        {"type": "user", "message": user("Hi."), "uuid": "a", "session_id": "s", "parent_tool_use_id": None},
        {"type": "user", "uuid": "a", "content": "Hi."},
    ],
)
def test_other_agents_rows_are_not_claimed(row):
    assert score_row(row) == Score.NO


@pytest.mark.parametrize(
    "row",
    [
        {"type": "user", "message": user("Hi."), "session_id": "s", **TREE},
        {"type": "system", "subtype": "compact_boundary", **TREE},
        {"type": "system", "subtype": "local_command", "isSidechain": False, **TREE},
        {"type": "attachment", "attachment": {}, **TREE},
    ],
)
def test_a_transcript_may_start_with_any_row_of_the_tree(row):
    assert score_row(row) == Score.CERTAIN
