from tests.ingest.formats.otel.flat import counted, seen, threads, turns
from tests.traces import texts

QUESTION = "Where is my parcel? " * 20
ANSWER = "It is on its way. " * 10
SYSTEM = {"role": "system", "content": "Rules."}


def response(number, tokens, *sent, reply=None, previous=None):
    attributes = counted(tokens) | {
        "gen_ai.response.id": f"resp_{number}",
        "gen_ai.request.previous_response.id": previous,
        "gen_ai.usage.output_tokens": 45,
        "gen_ai.input.messages": list(sent),
        "gen_ai.output.messages": [reply or {"role": "assistant", "content": ANSWER}],
    }
    return seen(str(number), number, number + 0.5, attributes)


def asks(words):
    return {"role": "user", "content": words}


FIRST = response(1, 1000, SYSTEM, asks(QUESTION))
WHOLE = ["Rules.", QUESTION, ANSWER, "And now?"]


def test_a_previous_response_id_restores_the_window_whatever_was_recorded():
    repeated = [SYSTEM, asks(QUESTION), {"role": "assistant", "content": ANSWER}]
    for recorded in ([], [SYSTEM], repeated):
        _, turn = turns([FIRST, response(2, 1050, *recorded, asks("And now?"), previous="resp_1")])
        assert (texts(turn), turn.thread.name, turn.link_in_doubt) == (WHOLE, "t1", False)


def test_a_response_that_the_file_lacks_is_missing_history():
    (turn,) = turns([response(2, 1050, SYSTEM, asks("And now?"), previous="resp_1")])
    assert [block.kind for block in turn.window.blocks()] == ["text", "missing", "prompt"]


def test_a_result_alone_continues_the_response_that_called_its_tool():
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}
    result = {"role": "tool", "tool_call_id": "c", "content": "42"}
    _, turn = turns([response(1, 1000, SYSTEM, asks("hi"), reply=call), response(2, 1050, SYSTEM, result)])
    assert (texts(turn), turn.link_in_doubt) == (["Rules.", "hi", "{}", "42"], False)


def test_sizes_that_add_up_link_two_calls_with_a_doubt():
    _, turn = turns([FIRST, response(2, 1050, SYSTEM, asks("And now?"))])
    assert (texts(turn), turn.link_in_doubt) == (WHOLE, True)


def test_a_question_that_explains_its_own_size_is_a_new_conversation():
    assert threads([FIRST, response(2, 902, SYSTEM, asks("And now?"))]) == ["t1", "t2"]
