import pytest

from tests.traces import Transcript, finding, load, prose


@pytest.mark.parametrize(
    ("tool", "named"),
    [("Bash", "bashOutputMaxChars"), ("mcp__docs__get", "MAX_MCP_OUTPUT_TOKENS"), ("WebFetch", "Keep tool output")],
)
def test_a_limit_is_named_only_for_the_tool_that_it_governs(tool, named):
    session = Transcript()
    session.say("Look it up.")
    session.use(tool, prose("ledger", 15_000))
    session.reply("Done.", grow=15_000)
    assert named in finding(load(session.rows), "crowding-result").paste
