import json

from tests.ingest.formats.otel.flat import calls, counted, seen, turns
from tests.traces import genai

AGENT = {"gen_ai.operation.name": "invoke_agent"}
RULES = {"gen_ai.system_instructions": "Rules."}


def test_attempts_below_a_span_are_turns_of_one_thread():
    records = [
        seen("b", 1, 2, counted(None), parent="a", by="sdk", failed=True),
        seen("c", 3, 4, counted(100), parent="a", by="sdk"),
        seen("a", 0, 5, genai("hi")),
    ]
    assert [(turn.thread.name, turn.failed) for turn in turns(records)] == [("t1", True), ("t1", False)]


def test_an_error_after_the_provider_answered_is_no_failed_call():
    (turn,) = turns([seen("b", 1, 2, counted(100), parent="a", by="sdk"), seen("a", 0, 3, genai("hi"), failed=True)])
    assert not turn.failed


def test_a_span_that_adds_up_its_calls_is_none_itself():
    below = [seen("b", 1, 2, counted(100), parent="a"), seen("c", 3, 4, counted(120), parent="a")]
    assert calls([*below, seen("a", 0, 5, counted(220))]) == [([], 100), ([], 120)]


def test_a_call_that_is_made_while_another_is_open_is_a_turn():
    outer = seen("a", 0, 5, genai("hi"))
    tool = seen("b", 1, 4, {"gen_ai.operation.name": "execute_tool"}, parent="a")
    assert len(turns([outer, tool, seen("c", 2, 3, genai("hi"), parent="b")])) == 2
    assert len(turns([outer, seen("c", 2, 3, genai("hi", "yes", "more", tokens=120), parent="a")])) == 2


def test_an_agents_span_gives_its_calls_their_text():
    replies = json.loads(genai("", "looking", "found", "done")["gen_ai.input.messages"])[1:]
    agent = genai("hi", tokens=220) | AGENT | RULES | {"gen_ai.output.messages": replies}
    below = [seen("b", 1, 2, counted(100), parent="a"), seen("c", 3, 4, counted(120), parent="a")]
    assert calls([*below, seen("a", 0, 5, agent)]) == [
        (["Rules.", "hi"], 100),
        (["Rules.", "hi", "looking", "found"], 120),
    ]


def test_an_agents_input_alone_stands_only_for_the_end_of_its_first_call():
    below = [seen("b", 1, 2, counted(3000), parent="a"), seen("c", 3, 4, counted(3200), parent="a")]
    first, second = turns([*below, seen("a", 0, 5, genai("hi") | AGENT)])
    assert [block.kind for block in first.window.blocks()] == ["missing", "prompt"]
    assert second.lanes["unrecorded"] == 3200


def test_an_agents_span_gives_its_only_call_the_system_text_and_the_usage():
    records = [seen("b", 1, 2, genai("hi", tokens=0), parent="a"), seen("a", 0, 5, counted(70) | AGENT | RULES)]
    assert calls(records) == [(["Rules.", "hi"], 70)]
