"""Each client's own files against its requests, call by call. Every recording has a compaction."""

import pytest

from tests.ingest.paired import assert_holds_the_wire, conversation, head, recording
from tests.traces import needs_real_traces

pytestmark = needs_real_traces


def as_pi_stores_it(turn):
    """pi makes its tools' schemas strict, joins the system text's sections and wraps a summary as it sends them."""
    tools = [block.tool for block in head(turn) if block.lane == "tools"]
    system = "\n\n".join(block.text for block in head(turn) if block.lane != "tools")
    said = [(block.lane, block.kind, unwrapped(block.text)) for block in conversation(turn)]
    return [tools, system, *said]


def unwrapped(text):
    return text.rpartition("<summary>\n")[2].removesuffix("\n</summary>")


RECORDINGS = {
    "claude-code-opus": ("projects/*/*.jsonl", {"unrecorded": [14]}),
    "codex-default": ("sessions/*/*/*/*.jsonl", {"size_only": [11]}),
    "pi": ("home/.pi/agent/sessions/*/*.jsonl", {"unrecorded": [7], "view": as_pi_stores_it}),
}
"""By folder: where the session is, and how it is compared."""


@pytest.mark.parametrize("folder", RECORDINGS)
def test_the_rebuilt_windows_hold_what_the_wire_held(folder):
    pattern, how = RECORDINGS[folder]
    session, wire = recording(folder, pattern)
    assert_holds_the_wire(session, wire, **how)
    assert sum(turn.compacted for turn in session.turns) == 1
