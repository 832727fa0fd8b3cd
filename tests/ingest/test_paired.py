"""Each client's own files against its requests, call by call. Every recording has a compaction."""

import pytest

from tests.ingest.paired import assert_holds_the_wire, conversation, head, messages, recording
from tests.traces import REAL, needs_real_traces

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
    "gemini": (
        "home/.gemini/tmp/shop/chats/*.jsonl",
        {"numbers": [1, 2, 3, 4, 5, 10, 11, 12, 6, 7], "unrecorded": [8, 9], "view": messages},
    ),
    "opencode": (
        "home/.local/share/opencode/opencode.db",
        {"numbers": [2, 3, 4, 5, 6, 9, 11, 12, 13, 7, 8], "unrecorded": [1, 10], "view": messages},
    ),
    "cline": (
        "home/.cline/data/sessions/*/[0-9]*.messages.json",
        {"numbers": [1, 2, 3, 4, 5, 8, 10, 11, 6, 7], "unrecorded": [9], "view": messages},
    ),
}
"""By folder: where the session is, and how it is compared."""


def test_every_recording_is_compared():
    assert {wire.parent.name for wire in REAL.glob("paired/*/wire.jsonl")} == RECORDINGS.keys()


@pytest.mark.parametrize("folder", RECORDINGS)
def test_the_rebuilt_windows_hold_what_the_wire_held(folder):
    pattern, how = RECORDINGS[folder]
    session, wire = recording(folder, pattern)
    assert_holds_the_wire(session, wire, **how)
    assert sum(turn.compacted for turn in session.turns) == 1
