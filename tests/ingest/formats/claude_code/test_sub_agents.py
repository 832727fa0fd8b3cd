import gzip

import pytest

import inspector
from inspector.errors import InspectorError
from tests.ingest.reading import append, lines_of, loaded, read_all, recorded, skipped
from tests.traces import Transcript, text, texts, tool_result, tool_use, write

OWN_FILE = "session/subagents/agent-a1.jsonl"
SIDE_FILE = "session/subagents/agent-aside_question-0.jsonl"


def calls(trace):
    return [(turn.thread.name, turn.number, turn.usage.input) for turn in trace.turns]


def delegation():
    """The rows of a session that echoes its sub-agent's tool calls, and those of the sub-agent's own file."""
    helper = Transcript(isSidechain=True)
    helper.tokens = 5000
    helper.say("Look around.")
    helper.reply("I will list it.", tool_use("ls", "Bash"))
    helper.say([tool_result("ls", "a.py")])
    helper.use("Read", "x = 1")
    helper.reply("It sets x.")

    session = Transcript()
    session.say("Delegate.")
    session.reply(tool_use("task", "Task"))
    for row in (helper.rows[0], *helper.rows[2:-1]):
        echoed = {name: row[name] for name in ("type", "uuid", "timestamp", "message")}
        session.row("progress", data={"type": "agent_progress", "agentId": "a1", "message": echoed})
    last = helper.rows[-1]["message"]
    result = {"agentId": "a1", "content": last["content"], "usage": last["usage"]}
    session.say([tool_result("task", "It sets x.")], toolUseResult=result)
    return session.done(), helper.rows


@pytest.mark.parametrize("has_own_file", [False, True])
def test_a_sub_agents_calls_count_once_with_or_without_its_file(has_own_file):
    rows, own_rows = delegation()
    if has_own_file:
        write(own_rows, OWN_FILE)
    inspection = inspector.load(write(rows, "session.jsonl"))
    assert calls(inspection) == [
        ("main", 1, 20_100),
        ("main", 2, 20_200),
        ("agent-a1", 1, 5100),
        ("agent-a1", 2, 5200),
        ("agent-a1", 3, 5300),
    ]
    assert ("I will list it." in texts(inspection.turns[-1])) == has_own_file
    assert inspection.turns[-1].answer == "It sets x."


def test_a_lone_sub_agents_file_has_all_its_calls():
    _, own_rows = delegation()
    assert [size for *_, size in calls(inspector.load(write(own_rows, OWN_FILE)))] == [5100, 5200, 5300]


def test_a_sub_agent_that_was_stopped_at_a_tool_call_has_no_further_call():
    rows, own_rows = delegation()
    rows[-2]["toolUseResult"]["usage"] = own_rows[4]["message"]["usage"]
    assert len(recorded(rows).turns) == 4


def test_an_echoed_call_that_the_own_file_lacks_is_listed_as_skipped():
    rows, own_rows = delegation()
    write(own_rows[:4], OWN_FILE)
    loader = loaded(write(rows, "session.jsonl"))
    loader.flush()
    assert skipped(loader.trace) == [(6, "a sub-agent's call is missing from that sub-agent's own file")]


def test_an_echo_that_cannot_be_read_is_listed_as_skipped():
    rows, _ = delegation()
    rows[5]["data"]["message"]["message"] = "gone"
    assert skipped(recorded(rows)) == [(6, "an assistant row has no message")]


@pytest.mark.parametrize(("rows_before", "must_read_again"), [(3, False), (4, True)])
def test_an_own_file_that_turns_up_after_echoed_calls_asks_for_a_fresh_read(rows_before, must_read_again):
    rows, own_rows = delegation()
    path = write(rows[:rows_before], "session.jsonl")
    loader = loaded(path)
    write(own_rows, OWN_FILE)
    assert read_all(loader).was_replaced() == must_read_again
    assert not loaded(path).was_replaced()


def side_question():
    """A session's rows, and a side thread's, which replays them and then makes one call."""
    session = Transcript()
    session.say("Go.")
    session.reply("One.", "Two.")
    main_rows = list(session.rows)
    session.say("By the way?")
    session.reply("Aside.")
    return main_rows, [row | {"isSidechain": True} for row in session.rows]


def test_replayed_calls_are_a_side_threads_history():
    main_rows, side_rows = side_question()
    write(side_rows, SIDE_FILE)
    inspection = inspector.load(write(main_rows, "session.jsonl"))
    assert calls(inspection) == [("main", 1, 20_100), ("agent-aside_question-0", 1, 20_200)]
    assert texts(inspection.turns[1]) == ["Go.", "One.", "Two.", "By the way?"]


def test_a_sub_agent_keeps_the_calls_that_a_side_thread_replays_whatever_their_names():
    helper_rows, side_rows = side_question()
    write(helper_rows, "session/subagents/agent-af.jsonl")
    write(side_rows, "session/subagents/agent-acompact-0.jsonl")
    inspection = inspector.load(write(Transcript().done(), "session.jsonl"))
    assert calls(inspection)[1:] == [("agent-acompact-0", 1, 20_200), ("agent-af", 1, 20_100)]


def test_a_replay_that_is_read_before_its_original_counts_once_and_asks_for_a_fresh_read():
    main_rows, side_rows = side_question()
    write(side_rows, SIDE_FILE)
    path = write(main_rows[:1], "session.jsonl")
    loader = loaded(path)
    append(path, lines_of(main_rows[1:]).encode())
    assert (len(read_all(loader).trace.turns), loader.was_replaced()) == (2, True)
    assert not loaded(path).was_replaced()


def test_two_calls_with_one_id_and_different_replies_are_two_turns():
    session = Transcript()
    session.reply("Main.")
    helper = Transcript(isSidechain=True)
    helper.reply("Helper.")
    helper.rows[0]["message"]["id"] = session.rows[0]["message"]["id"]
    write(helper.rows, OWN_FILE)
    assert len(inspector.load(write(session.rows, "session.jsonl")).turns) == 2


def test_what_a_fork_copied_is_history_and_so_are_its_sub_agents():
    rows, _ = delegation()
    fork = Transcript()
    fork.rows = [row | {"forkedFrom": {"sessionId": "earlier"}} for row in rows]
    fork.say("Another way.", parent=rows[-1]["uuid"])
    (turn,) = recorded(fork.done()).turns
    assert texts(turn) == ["Delegate.", "{}", "It sets x.", "Done.", "Another way."]


def test_a_reply_that_is_written_again_under_other_uuids_is_not_doubled():
    session = Transcript()
    session.say("Go.")
    session.reply("One.")
    session.row("assistant", message=session.rows[-1]["message"] | {"content": [text("One.")]})
    session.say("More.")
    assert texts(recorded(session.done()).turns[1]) == ["Go.", "One.", "More."]


def test_a_fork_that_has_made_no_call_says_so():
    rows = [row | {"forkedFrom": {"sessionId": "earlier"}} for row in Transcript().done()]
    with pytest.raises(InspectorError, match="no call of its own"):
        inspector.load(write(rows))


def test_packed_files_are_read_like_plain_ones():
    rows, own_rows = delegation()
    write([], f"{OWN_FILE}.gz").write_bytes(gzip.compress(lines_of(own_rows).encode()))
    path = write([], "session.jsonl.gz")
    path.write_bytes(gzip.compress(lines_of(rows).encode()))
    turns = inspector.load(path).turns
    assert (len(turns), turns[-1].thread.name) == (5, "agent-a1")
    assert "I will list it." in texts(turns[-1])
