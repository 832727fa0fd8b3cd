import pytest

import inspector
from tests.ingest.formats.claude_stream.streams import compacting, delegating
from tests.ingest.reading import recorded, skipped
from tests.traces import Transcript, claude_stream, codes, load, streamed, texts


def r3(rows):
    judged = load(rows).report.runbooks["R3"]
    return judged.status, judged.ground


def said_by(turn):
    return [words for words in texts(turn) if words]


def test_the_order_of_the_rows_is_the_conversation():
    first, second = load(claude_stream()).turns
    assert said_by(first) == ["Read a.py. Never delete the invoices."]
    assert said_by(second)[1:] == ['{"file_path":"/elsewhere/project/a.py"}', "1\tx = 1"]
    assert (first.tokens, second.tokens) == (20_100, 20_200)


def test_a_sub_agent_is_a_thread_whose_last_call_comes_from_its_result():
    turns = recorded(delegating()).turns
    assert [turn.thread.name for turn in turns] == ["main", "agent-a1", "agent-a1", "main"]
    assert said_by(turns[2]) == ["Count the files.", '{"command":"ls"}', "a.py b.py"]
    assert (turns[2].tokens, turns[2].answer) == (20_500, "Two.")
    assert "a.py b.py" not in texts(turns[3])
    assert not any(turn.said for turn in turns)


def test_a_sub_agent_that_used_no_tool_has_its_one_call():
    _, own, _ = recorded(delegating(uses_a_tool=False)).turns
    assert (own.thread.name, own.model, said_by(own)) == ("agent-a1", "claude-sonnet-4-6", ["Count the files."])


def test_a_compaction_leaves_its_summary_and_what_it_kept():
    inspection = load(compacting())
    last = inspection.turns[-1]
    assert (last.compacted_by, said_by(last)) == ("agent", ["We looked around.", '{"command":"pwd"}', "kept output"])
    assert "decision-lost" in codes(inspection)


def test_what_the_stream_does_not_echo_leaves_r3_unknown():
    assert r3(compacting(echoes_prompt=False)) == ("unknown", "prompt-not-in-file")
    assert r3(compacting(echoes_summary=False)) == ("unknown", "unreadable-summary")


def test_a_prompt_that_is_not_echoed_is_in_doubt_even_where_it_gets_no_size():
    rows = compacting(echoes_prompt=False)
    rows[0]["message"]["usage"] = {"input_tokens": 9000}
    assert r3(rows) == ("unknown", "prompt-not-in-file")


def test_a_prompt_that_is_not_echoed_hides_nothing_while_it_stays(tmp_path):
    init, _, *rest = claude_stream()
    (tmp_path / "a.py").write_text("x = 1\n")
    judged = load([init, *rest], root=tmp_path).report.runbooks
    assert [each.status for each in judged.values()] == ["ok", "ok", "ok"]


def test_each_run_has_a_prompt_of_its_own():
    session = Transcript()
    session.reply("One.")
    first, second = streamed(session.done())
    last = load([first, {"type": "result", "session_id": "s"}, second]).turns[-1]
    assert [placed.block.is_missing_prompt for placed in last.window] == [False, True, False, True]


def test_a_read_goes_stale_against_the_disk(tmp_path):
    (tmp_path / "a.py").write_text("x = 2\n")
    assert [state.state for state in load(claude_stream(), root=tmp_path).report.sources] == ["stale"]


def test_sessions_that_share_a_file_are_threads():
    one = Transcript()
    one.say("First.")
    two = Transcript()
    two.say("Second.")
    mixed = zip(streamed(one.done(), "a"), streamed(two.done(), "b"), strict=True)
    turns = load([row for pair in mixed for row in pair]).turns
    assert [(turn.thread.name, said_by(turn)) for turn in turns] == [("main", ["First."]), ("session-2", ["Second."])]


@pytest.mark.parametrize("opening", [{"input_tokens": 700, "output_tokens": 1}, {"input_tokens": 0}])
def test_the_event_that_closes_a_reply_gives_its_counts(opening):
    (row,) = streamed(Transcript().done())
    row["message"]["usage"] = opening
    closing = {"type": "message_delta", "usage": {"input_tokens": 700, "output_tokens": 90}}
    (turn,) = load([row, {"type": "stream_event", "session_id": "s", "event": closing}]).turns
    assert (turn.usage.input, turn.usage.output, turn.answer) == (700, 90, "Done.")


def test_a_prompt_that_was_logged_before_the_session_had_an_id_belongs_to_it():
    init, prompt, *rest = claude_stream()
    turn, _ = load([prompt | {"session_id": ""}, init, *rest]).turns
    assert (turn.thread.name, said_by(turn)) == ("main", ["Read a.py. Never delete the invoices."])


def test_a_result_alone_says_which_output_to_ask_for():
    with pytest.raises(inspector.InspectorError, match="--output-format stream-json"):
        load([{"type": "result", "session_id": "s", "result": "Done."}])


def test_a_new_row_passes_unless_it_holds_a_message():
    rows = [*claude_stream(), {"type": "new", "session_id": "s"}]
    rows.append({"type": "newer", "session_id": "s", "message": {"role": "user", "content": "hi"}})
    assert skipped(recorded(rows)) == [(len(rows), "a row of an unknown type holds a message")]
