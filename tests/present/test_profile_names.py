import pytest

from tests.analysis.cost.profiles import below, names, working_session
from tests.traces import Transcript, load


def test_the_usual_levels_are_lane_tool_or_server_and_file_or_command():
    output = below(load(working_session()).profile()["tree"], "tool_output")
    assert {tool["name"]: names(tool) for tool in output["children"]} == {
        "Read": ["src/explain.go"],
        "Edit": ["src/explain.go"],
        "Bash": ["go test"],
        "tracker (MCP)": ["list_issues"],
    }


def test_calls_and_their_results_are_under_the_same_file():
    file = below(load(working_session()).profile(by="source,lane")["tree"], "src/explain.go")
    assert {lane["name"]: lane["blocks"] for lane in file["children"]} == {"tool_output": 3, "history": 3}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("git diff --stat", "git diff"),
        ("npm run build:all 2>&1", "npm run build:all"),
        ("cd 'my app' && env A=1 .venv/bin/python -m pytest -q", "python -m pytest"),
        ("# Look first.\ngrep -rn x src", "grep"),
        ("ls src/ledger", "ls"),
        ("sed -i s/a/b/ a.py && make", "sed"),
        ("cat src/a.py", "src/a.py"),
        ("'$odd' thing", "'$odd' thing"),
    ],
)
def test_a_command_is_named_by_its_program_and_a_plain_read_by_its_file(command, name):
    session = Transcript()
    session.say("Go on.")
    session.use("Bash", "Some output.", command=command)
    assert names(below(load(session.done()).profile()["tree"], "tool_output", "Bash")) == [name]
