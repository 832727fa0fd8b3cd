import pytest

from inspector.ingest.providers.dialects import INTERACTIONS, dialect_of
from tests.ingest.providers.wire import outline, sse
from tests.traces import data, interaction, load, text, texts

ASKED = {"model": "m", "input": "Hello."}
URL = "https://generativelanguage.googleapis.com/v1beta/interactions"
CALL = {"type": "function_call", "id": "c", "name": "read_file", "arguments": {"path": "a.py"}}
THOUGHT = {"type": "thought", "summary": [text("Let me look.")], "signature": "s"}
REPLY = [("thinking", "Let me look."), ("reply", "One moment."), ("call", '{"path":"a.py"}')]


def turn_of(answer, **body):
    return load([{"url": URL, "request": ASKED | body, "response": answer}]).turns[0]


@pytest.mark.parametrize(
    ("body", "path", "answer"),
    [
        (ASKED, "/v1beta/interactions", None),
        ({"agent": "deep-research", "input": "Hello."}, "/v1beta/interactions", None),
        (ASKED | {"previous_interaction_id": "i"}, "", None),
        (ASKED, "", {"usage": {"total_input_tokens": 5}}),
        (ASKED, "", 'data: {"event_type": "interaction.created"}'),
        ({"model": "m", "input": [text("Hello.")]}, "", None),
    ],
)
def test_it_is_told_from_responses(body, path, answer):
    assert dialect_of(body, path, answer) is INTERACTIONS


@pytest.mark.parametrize(
    "given",
    [
        "Hello.",
        text("Hello."),
        [text("Hello.")],
        [{"type": "user_input", "content": [text("Hello.")]}],
        [{"role": "user", "content": "Hello."}],
    ],
)
def test_every_form_of_input_is_the_same_prompt(given):
    assert outline(turn_of(None, input=given).window.blocks()) == [("prompt", "Hello.")]


def test_a_chain_holds_earlier_steps_but_not_their_instructions():
    first = interaction("Read a.py.", "", 20, "i1", system_instruction="First.")
    first["response"]["steps"] = [THOUGHT, CALL]
    result = {"type": "function_result", "call_id": "c", "result": [text("x = 1")], "is_error": True}
    second = interaction([result], "It sets x.", 40, "i2", system_instruction="Second.", previous_interaction_id="i1")
    turn = load([first, second]).turns[1]
    assert texts(turn) == ["Second.", "Read a.py.", "Let me look.", '{"path":"a.py"}', "x = 1"]
    *_, last = turn.window.blocks()
    assert (turn.thread.name, last.call.tool, last.failed) == ("t1", "read_file", True)


def delta(index, of="step", **fields):
    return {"event_type": f"{of}.delta", "index": index, "delta": fields}


STEPS = [
    {"event_type": "interaction.created", "interaction": {"id": "i", "status": "in_progress"}},
    {"event_type": "step.start", "index": 0, "step": {"type": "thought"}},
    delta(0, type="thought_summary", content=text("Let me ")),
    delta(0, type="thought_summary", content=text("look.")),
    delta(0, type="thought_signature", signature="s"),
    {"event_type": "step.start", "index": 1, "step": {"type": "model_output", "content": [text("One")]}},
    delta(1, type="text_annotation_delta", annotations=[]),
    delta(1, **text(" moment.")),
    {"event_type": "step.start", "index": 2, "step": CALL | {"arguments": {}}},
    delta(2, type="arguments_delta", arguments='{"path": '),
    delta(2, type="arguments_delta", arguments='"a.py"}'),
    {"event_type": "interaction.completed", "interaction": {"usage": {"total_input_tokens": 9}}},
]
FIRST_VERSION = [
    {"event_type": "interaction.start", "interaction": {"id": "i"}},
    {"event_type": "content.start", "index": 0, "content": {"type": "thought"}},
    delta(0, "content", type="thought_summary", content=text("Let me look.")),
    {"event_type": "content.start", "index": 1, "content": {"type": "text"}},
    delta(1, "content", **text("One")),
    delta(1, "content", **text(" moment.")),
    delta(2, "content", **CALL),
    {"event_type": "interaction.complete", "interaction": {"usage": {"total_input_tokens": 9}}},
]
WHOLE = {"id": "i", "usage": {"total_input_tokens": 9}}


@pytest.mark.parametrize(
    "answer",
    [
        WHOLE | {"steps": [THOUGHT, {"type": "model_output", "content": [text("One moment.")]}, CALL]},
        WHOLE | {"outputs": [THOUGHT, text("One moment."), CALL]},
        STEPS,
        sse(*STEPS),
        FIRST_VERSION,
    ],
)
def test_every_form_of_response_is_the_same_reply(answer):
    turn = turn_of(answer)
    assert (outline(turn.reply), turn.id, turn.tokens, turn.failed) == (REPLY, "i", 9, False)


@pytest.mark.parametrize(
    "ending",
    [
        [],
        [{"event_type": "error", "error": {"code": "x"}}],
        [{"event_type": "interaction.completed", "interaction": {"status": "failed"}}],
    ],
)
def test_a_stream_that_does_not_complete_has_failed(ending):
    assert turn_of([*STEPS[:-1], *ending]).failed


def test_cached_tokens_are_part_of_the_input_and_thoughts_are_paid_as_output():
    usage = {
        "total_input_tokens": 100_000,
        "total_cached_tokens": 80_000,
        "total_output_tokens": 400,
        "total_thought_tokens": 600,
    }
    report = data([{"url": URL, "request": ASKED | {"model": "gemini-2.5-flash"}, "response": {"usage": usage}}])
    assert report["summary"]["cache_hit_rate"] == 0.8
    assert report["summary"]["cost_usd"] == pytest.approx((20_000 * 0.30 + 80_000 * 0.03 + 1000 * 2.50) / 1e6)


@pytest.mark.parametrize(("fields", "counts"), [({"agent": "deep-research"}, {}), ({}, {"initial_input_tokens": 9})])
def test_the_sum_of_a_servers_own_calls_is_not_the_size_of_the_window(fields, counts):
    turn = turn_of(fields | {"usage": {"total_input_tokens": 900_000} | counts})
    assert (turn.usage.input, turn.tokens < 10) == (900_000, True)


def test_the_headers_for_an_mcp_server_are_not_in_the_window():
    server = {"type": "mcp_server", "name": "wiki", "headers": {"Authorization": "Bearer abc"}}
    assert texts(turn_of(None, tools=[server]))[0] == '{"name":"wiki","type":"mcp_server"}'
