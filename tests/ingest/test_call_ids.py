from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed
from tests.traces import gpt, prose, user


def used(path, output="ok"):
    """A call and its result, from a client that gives every call the same id."""
    call = {"id": "call_0", "function": {"name": "write", "arguments": path}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "call_0", "content": output}]


def answered_calls(*histories):
    """For each turn, the arguments of the call that each of its results answers."""
    turns = fed(RequestLogReader, [gpt([user(prose("Write", 50)), *history]) for history in histories]).turns
    return [[block.call.text for block in turn.window.blocks() if block.kind == "result"] for turn in turns]


def test_equal_results_under_one_id_each_answer_their_own_call():
    assert answered_calls([], used("a"), used("a") + used("b")) == [[], ["a"], ["a", "b"]]
    assert answered_calls(used("a") + used("b")) == [["a", "b"]]


def test_equal_results_in_two_threads_each_answer_their_own_call():
    records = [gpt([user(f"Task {name}"), *history]) for name in "ab" for history in ([], used(name))]
    turns = fed(RequestLogReader, records).turns
    assert [(turn.thread.name, turn.window[3].block.call.text) for turn in turns[1::2]] == [("t1", "a"), ("t2", "b")]


def test_an_old_result_that_is_cleared_still_answers_its_own_call():
    before = used("a", prose("Long", 100)) + used("b")
    assert answered_calls(before, used("a", "[cleared]") + used("b")) == [["a", "b"], ["a", "b"]]


def test_an_equal_result_after_another_call_answers_that_call():
    assert answered_calls([], used("a"), used("b")) == [[], ["a"], ["b"]]


def test_equal_results_stay_with_their_calls_through_a_trim():
    histories = (used("a") + used("b") + used("c"), used("c") + used("d"))
    assert answered_calls(*histories) == [["a", "b", "c"], ["c", "d"]]


def test_a_result_outlives_an_edit_of_an_older_call():
    older = [{"role": "assistant", "tool_calls": [{"id": "c", "arguments": words}]} for words in ("long", "short")]
    rest = [{"role": "tool", "tool_call_id": "c", "content": "ok"}, *used("b")]
    turn = fed(RequestLogReader, [gpt([user(prose("Write", 50)), call, *rest]) for call in older]).turns[1]
    assert [placed.block.text for placed in turn.change.added] == ["short"]


def test_a_call_without_an_id_is_answered_only_if_it_is_alone():
    def call_of_result(*arguments):
        asked = {"role": "assistant", "tool_calls": [{"arguments": each} for each in arguments]}
        (turn,) = fed(RequestLogReader, [gpt([asked, {"role": "tool", "tool_call_id": "c", "content": "ok"}])]).turns
        return turn.window[len(arguments) + 1].block.call

    assert (call_of_result("a").text, call_of_result("a", "b")) == ("a", None)
