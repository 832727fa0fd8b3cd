import pytest

from inspector import UnanswerableError
from tests.traces import START, assistant, causes, load, prose, user


def payload(at, messages, tools=("a", "b"), **fields):
    usage = {"prompt_tokens": 2100, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 0}}
    return {
        "call_type": "acompletion",
        "status": "success",
        "model": "gpt-4o",
        "api_base": "https://name:secret@api.openai.com/v1",
        "session_id": "",
        "startTime": START + at,
        "completionStartTime": START + at + 0.5,
        "endTime": START + at + 2,
        "messages": messages,
        "model_parameters": {"tools": [{"type": "function", "function": {"name": name}} for name in tools]},
        "response": {"id": f"r{at}", "choices": [{"message": assistant("Yes.")}], "usage": usage},
    } | fields


FIRST = [user(prose("ledger", 2000))]
SECOND = [*FIRST, assistant("Yes."), user("Sure?")]


def test_tools_and_times_are_read_in_the_order_of_the_calls_starts():
    records = [payload(9, SECOND, tools=("b", "a")), payload(0, FIRST)]
    assert causes(records)[-1] == "tool-order"
    assert [(turn.time, turn.latency) for turn in load(records).turns] == [(START, 0.5), (START + 9, 0.5)]


@pytest.mark.parametrize("fields", [{"cache_hit": True}, {"call_type": "aembedding"}])
def test_what_no_model_read_is_no_turn(fields):
    trace = load([payload(0, FIRST), payload(9, SECOND, **fields)])
    assert (len(trace.turns), trace.to_dict()["skipped"]) == (1, [])


def test_a_failure_and_two_end_users():
    firsts = [payload(0, FIRST, end_user="a"), payload(3, FIRST, end_user="b")]
    turns = load([*firsts, payload(6, SECOND, end_user="a"), payload(9, SECOND, end_user="b", status="failure")]).turns
    assert [turn.failed for turn in turns] == [False, False, False, True]
    assert turns[2].thread is turns[0].thread is not turns[3].thread


def test_a_responses_call_may_be_one_text():
    (turn,) = load([payload(0, "Hi", tools=(), call_type="aresponses", response={})]).turns
    assert [block.text for _, block, _ in turn.window] == ["Hi"]


@pytest.mark.parametrize(
    "messages",
    [None, "[{'role': 'us", [user("redacted-by-litellm")], [user("A... (litellm_truncated skipped 9 chars)")]],
)
def test_a_prompt_that_was_not_logged_whole_keeps_its_size_and_proves_nothing(messages):
    trace = load([payload(0, messages), payload(9, messages)])
    assert [turn.lanes["unrecorded"] for turn in trace.turns] == [2100, 2100]
    with pytest.raises(UnanswerableError):
        trace.check(stable_prefix=True)
