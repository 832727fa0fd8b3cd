import pytest

from inspector.ingest.block_factory import CLEARED
from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed
from tests.traces import MARK, assistant, claude, data, evicted, gpt, prose, text, texts, tool_result, tool_use, user

SUMMARY = {"type": "compaction", "content": "In short."}
USED_TWICE = [
    user("Look."),
    assistant([tool_use("c1", "first")]),
    user([tool_result("c1", "one")]),
    assistant([tool_use("c2", "second")]),
    user([tool_result("c2", "two")]),
]


def test_blocks_before_a_server_side_compaction_are_evicted_and_still_paid_for():
    summary = {"type": "compaction", "content": "It was long."}
    steps = [
        {"type": "compaction", "input_tokens": 50_000, "output_tokens": 0},
        {"type": "message", "input_tokens": 200, "output_tokens": 0},
    ]
    long = user(prose("Long", 50_000))
    first = claude(
        [long], "Hi.", mark=None, reply=[summary], answer={"usage": {"input_tokens": 200, "iterations": steps}}
    )
    report = data(
        [first, claude([long, assistant([summary]), user("And?")], "Hi.", mark=None, read=0, write=0, plain=210)]
    )
    assert [turn["tokens"] for turn in report["turns"]] == [200, 210]
    assert [(each["how"], each["tokens"]) for each in report["turns"][0]["evicted"]] == [("compacted", 49_800)]
    assert report["turns"][0]["cost_usd"] == pytest.approx(50_200 * 3e-6)


def test_the_oldest_results_are_cleared():
    edits = {"context_management": {"applied_edits": [{"cleared_tool_uses": 1}]}}
    turn = fed(RequestLogReader, [claude(USED_TWICE), claude(USED_TWICE, answer=edits)]).turns[1]
    results = [block for block in turn.window.blocks() if block.kind == "result"]
    assert [(block.text, block.call.tool, block.line, block.message) for block in results] == [
        (CLEARED, "first", 2, 2),
        ("two", "second", 1, 4),
    ]
    assert evicted(turn) == [("one", "cleared")]


def test_history_ahead_of_the_last_summary_is_not_read_and_its_breakpoints_go():
    messages = [user([text("Old.", **MARK)]), assistant([SUMMARY]), assistant([text("So."), SUMMARY]), user("New.")]
    (turn,) = fed(RequestLogReader, [claude(messages, "Rules.")]).turns
    assert [(block.text, block.message, block.part) for block in turn.window.blocks()] == [
        ("Rules.", None, 0),
        ("In short.", 2, 1),
        ("New.", 3, 0),
    ]
    assert turn.breakpoints == [(1, None), (3, None)]


def test_what_the_server_compacts_at_once_still_knows_its_message_and_its_call():
    steps = [{"input_tokens": 900}, {"type": "message", "input_tokens": 100}]
    line = claude(USED_TWICE, "Rules.", reply=[SUMMARY], answer={"usage": {"input_tokens": 100, "iterations": steps}})
    (turn,) = fed(RequestLogReader, [line]).turns
    assert [(block.text, block.message) for block in turn.window.blocks()] == [("Rules.", None), ("In short.", 5)]
    assert [each.block.message for each in turn.evicted] == [0, 1, 2, 3, 4]
    assert (turn.evicted[2].block.call.tool, turn.compacted, turn.breakpoints) == ("first", True, [(1, None)])


def test_another_api_sends_all_that_it_was_given():
    (turn,) = fed(RequestLogReader, [gpt([user("Old."), assistant([SUMMARY])])]).turns
    assert texts(turn)[1:] == ["Old.", "In short."]
