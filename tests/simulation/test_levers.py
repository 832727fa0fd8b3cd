import pytest

from inspector.simulation.levers import changes_felt_by
from tests.traces import assistant, claude, load, prose, tool_result, tool_use, user


@pytest.mark.parametrize(
    ("introduction", "levers"),
    [
        ("You are Claude Code.", {"lifetime", "result-cap"}),
        ("You are OpenCode.", {"result-cap"}),
        ("You are Cline.", set()),
    ],
)
def test_across_sessions_too_an_agent_is_tried_only_with_the_settings_that_it_has(introduction, levers):
    messages = [user("Go."), assistant([tool_use("a", "bash")]), user([tool_result("a", prose("Output", 9000))])]
    recording = load([claude(messages, system=introduction)]).report
    assert {change.lever for change, _ in changes_felt_by(recording, [])} == levers
