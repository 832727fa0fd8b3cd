from pathlib import Path

import pytest

import inspector
from inspector.assembly.policy import load_policy
from inspector.config import load_config
from tests.traces import load


@pytest.mark.parametrize("lane", ["Tool_Output", "TOOL-OUTPUT", "toolOutput", "tool output"])
def test_a_lane_may_be_written_in_another_case(lane):
    entry = {"lane": lane, "text": "Twelve rows."}
    assert load([{"blocks": [entry]}]).turns[0].window[0].block.lane == "tool_output"
    given = inspector.Block(**entry)
    from_entry, from_block = inspector.assemble([entry, given], 100).window
    assert (from_entry.lane, from_block is given) == ("tool_output", True)

    Path("policy.toml").write_text(f'trade = ["{lane}", ["History"]]\n[actions]\n"{lane}" = "truncate"')
    policy = load_policy("policy.toml")
    assert (policy.trade, policy.actions) == ((("tool_output",), ("history",)), {"tool_output": "truncate"})

    Path("config.toml").write_text(f'[[sources]]\nlane = "{lane}"\nuri = "KB/*"')
    (rule,) = load_config("config.toml").sources
    assert (rule.lane, rule.uri) == ("tool_output", "KB/*")
