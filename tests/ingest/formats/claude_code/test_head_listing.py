import pytest

from tests.analysis.cost.profiles import assert_adds_up, below, names
from tests.traces import Transcript, load, prose

UNNAMED = "system prompt and tools (not in the file)"
TABLES = """## Context Usage

| Category | Tokens | Percentage |
|---|---|---|
| System prompt | 3k | 1.5% |
| System tools | 9.5k | 4.8% |
| System tools (deferred) | 7k | 3.5% |
| MCP tools | 2k | 1.0% |
| Memory files | 800 | 0.4% |
| Skills | 500 | 0.3% |
| Messages | 40k | 20.0% |

### MCP Tools

| mcp__tracker__list | tracker | 1.5k |
| mcp__tracker__close | tracker | 500 |

### Memory Files

| Project | /elsewhere/project/CLAUDE.md | 800 |
"""
GRID = "<local-command-stdout>Context Usage\n⛁ System tools: \x1b[2m9.5k tokens (4.8%)</local-command-stdout>"


def unrecorded(add_rows):
    session = Transcript()
    session.say("Hello.")
    session.reply("Hello.")
    add_rows(session)
    inspection = load(session.done())
    assert_adds_up(inspection)
    return below(inspection.profile()["tree"], "unrecorded")


def sizes(node):
    return {child["name"]: child["tokens"] for child in node["children"]}


def test_the_context_command_names_what_the_file_lacks():
    found = unrecorded(lambda session: session.say(TABLES, isMeta=True))
    listed = {"system prompt": 3000, "system tools": 9500, "tracker (MCP)": 2000, "memory files": 800, "skills": 500}
    assert sizes(found) == listed | {UNNAMED: found["tokens"] - 15_800}
    assert sizes(below(found, "tracker (MCP)")) == {"list": 1500, "close": 500}
    assert names(below(found, "memory files")) == ["CLAUDE.md"]


def test_its_terminal_output_does_too():
    found = unrecorded(lambda session: session.row("system", subtype="local_command", content=GRID))
    assert sizes(found)["system tools"] == 9500


def test_what_the_file_holds_is_not_named_a_second_time():
    def add_rows(session):
        session.say(TABLES, isMeta=True)
        session.row("attachment", attachment={"type": "skill_listing", "content": "- deploy"})

    assert {"skills", "system tools"} & set(names(unrecorded(add_rows))) == {"system tools"}


def test_the_output_of_another_session_that_the_user_pasted_names_nothing():
    assert names(unrecorded(lambda session: session.say(TABLES))) == [UNNAMED]


def test_a_list_that_is_larger_than_what_is_missing_is_scaled_down():
    found = unrecorded(lambda session: session.say(TABLES.replace("9.5k", "95k"), isMeta=True))
    assert UNNAMED not in names(found)
    assert sizes(found)["system tools"] == pytest.approx(found["tokens"] * 95 / 101.3, abs=2)


def test_a_snapshot_names_the_tools():
    tools = [{"name": "Bash", "schema": {"description": prose("Runs it", 2000)}}]
    snapshot = {"type": "prompt_snapshot", "systemPrompt": ["Be brief."], "tools": tools}
    found = unrecorded(lambda session: session.row("attachment", attachment=snapshot))
    assert "Bash" in names(found)
