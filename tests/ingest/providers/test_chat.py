import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    RecordError,
)
from inspector.ingest.providers import chat
from inspector.model.calls import Usage
from tests import traces
from tests.ingest.providers.wire import breakpoints, outline, reply_of
from tests.traces import MARK, assistant, text, tool_result, user


def request(*messages, **body):
    return chat.request(BlockFactory(), {"messages": list(messages), **body})


def response(**body):
    return chat.response(BlockFactory(), body)


def call(call_id, arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": "f", "arguments": arguments}}


def test_a_request_has_tools_then_messages_and_its_settings():
    found = request(
        {"role": "developer", "content": "Rules."},
        user("hi"),
        functions=[{"name": "f"}],
        max_completion_tokens=90,
        prompt_cache_key="k",
        prompt_cache_options={"ttl": "30m"},
        temperature=1,
    )
    assert outline(found.blocks) == [("tool", '{"name":"f"}'), ("text", "Rules."), ("prompt", "hi")]
    assert (found.reserve, found.settings) == (90, {"prompt_cache_key": "k", "prompt_cache_options.ttl": "30m"})


def test_a_namespace_gives_its_loaded_tools():
    namespace = {"type": "namespace", "tools": [{"name": "b"}, {"name": "c", "defer_loading": True}, {"name": "d"}]}
    found = request(tools=[{"type": "function", "function": {"name": "a"}}, namespace | MARK])
    assert [(block.tool, block.part) for block in found.blocks] == [("a", 0), ("b", 1), ("d", 1)]
    assert breakpoints(found) == [(3, None)]


def test_an_assistant_thinks_then_speaks_then_calls():
    custom = {"id": "d", "custom": {"name": "g", "input": "ls"}}
    said = assistant([text("So.", **MARK), {"refusal": "No."}]) | {
        "reasoning": "Hm.",
        "tool_calls": [call("c"), custom],
    }
    found = request(said)
    assert outline(found.blocks) == [
        ("thinking", "Hm."),
        ("reply", "So."),
        ("reply", "No."),
        ("call", "{}"),
        ("call", "ls"),
    ]
    assert [(block.call_id, block.tool, block.part) for block in found.blocks[3:]] == [("c", "f", 2), ("d", "g", 3)]
    assert breakpoints(found) == [(2, None)]


def test_a_legacy_function_call_is_tied_to_its_result_by_name():
    asked = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
    found = request(asked, {"role": "function", "name": "f", "content": {"rows": 2}})
    assert [(block.call_id, block.text) for block in found.blocks] == [("f", "{}"), ("f", '{"rows":2}')]


def test_markers_on_a_part_a_result_a_message_or_the_request():
    output = [text("a", prompt_cache_breakpoint={"ttl": "30m"}), "b"]
    found = request(
        {"role": "tool", "tool_call_id": "c", "content": output},
        user([text("one", **MARK), text("two")]) | {"cache_control": {"ttl": "1h"}},
        user("three"),
        **MARK,
    )
    assert found.blocks[0].text == "a\nb"
    assert breakpoints(found) == [(1, 1800), (3, 3600), (4, None)]


def test_attachments_are_described_and_anthropics_parts_pass_through():
    parts = [
        {"type": "image_url", "image_url": {"url": "data:image/webp;base64,AAAA"}},
        {"type": "input_audio", "input_audio": {"data": "AAAA"}},
        tool_result("c", "ok"),
    ]
    image, audio, result = request(user(parts)).blocks
    assert (image.text.partition(",")[0], audio.text.partition(",")[0]) == ("[image/webp", "[audio")
    assert (result.kind, result.part) == ("result", 2)


@pytest.mark.parametrize("message", [None, user({"text": "hi"}), {"role": "assistant", "tool_calls": ["f"]}])
def test_a_message_of_the_wrong_shape_is_refused(message):
    with pytest.raises(RecordError):
        request(message)


def test_a_response_gives_its_first_choice():
    choices = [{"message": {"content": "Yes.", "tool_calls": [call("c")]}}, {"message": {"content": "No."}}]
    usage = {
        "prompt_tokens": 90,
        "completion_tokens": 5,
        "prompt_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 80},
    }
    found = response(id="r", model="m", choices=choices, usage=usage)
    assert (found.id, found.model, reply_of(found)) == ("r", "m", [("reply", "Yes."), ("call", "{}")])
    assert found.usage == Usage(input=90, cache_read=0, cache_write=80, output=5, model="m")
    assert (found.server, found.latency, response().usage) == (None, None, None)


def test_a_gateway_to_anthropic_reports_in_anthropics_words():
    usage = {"prompt_tokens": 90, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 20}
    assert response(usage=usage).usage == Usage(input=90, cache_read=60, cache_write=20)


def test_llama_cpp_is_known_by_its_timings():
    found = response(timings={"prompt_n": 30, "cache_n": 60, "predicted_n": 5, "prompt_ms": 250})
    assert (found.server, found.latency, found.usage) == ("llama.cpp", 0.25, Usage(input=90, cache_read=60, output=5))


def test_a_stream_joins_interleaved_calls_and_leaves_out_other_choices():
    def chunk(index=0, **delta):
        return {"id": "r", "usage": None, "choices": [{"index": index, "delta": delta}]}

    events = [
        chunk(reasoning_content="Hm.", content="Hel"),
        chunk(1, content="other"),
        chunk(content="lo", tool_calls=[{"index": 0, **call("c", '{"a"')}, {"index": 1, **call("d", "{")}]),
        {"choices": [], "usage": {"prompt_tokens": 7}},
        chunk(
            tool_calls=[{"index": 1, "function": {"arguments": "}"}}, {"index": 0, "function": {"arguments": ":1}"}}]
        ),
    ]
    found = response(**chat.join_stream(events))
    assert reply_of(found) == [("thinking", "Hm."), ("reply", "Hello"), ("call", '{"a":1}'), ("call", "{}")]
    assert [(block.call_id, block.tool) for block in found.messages[0].blocks[2:]] == [("c", "f"), ("d", "f")]
    assert (found.id, found.usage.input) == ("r", 7)


@pytest.mark.parametrize("streamed", [False, True])
def test_ollamas_own_api_gives_its_reply_and_shows_a_prompt_that_it_cut(streamed):
    closing = {"message": {"content": "Yes."}, "done": True, "prompt_eval_count": 2048, "eval_count": 3}
    pieces = [{"message": {"content": "Yes"}, "done": False}, closing | {"message": {"content": "."}}]
    call = {
        "url": "http://localhost:11434/api/chat",
        "request": {"model": "llama3", "messages": [traces.user(traces.prose("The manual", 9000))]},
        "response": pieces if streamed else closing,
    }
    trace = traces.load([call])
    assert (trace.turns[0].answer, traces.codes(trace)) == ("Yes.", ["prompt-cut"])


def streamed_reply(*deltas):
    body = chat.join_stream([{"choices": [{"delta": delta}]} for delta in deltas])
    return response(**body).messages[0].blocks


@pytest.mark.parametrize("index", [{}, {"index": 0}])
@pytest.mark.parametrize("ids", [("a", "b"), ("", "")])
def test_streamed_calls_stay_apart_without_indices_of_their_own(index, ids):
    fragments = [
        {"id": ids[0], "function": {"name": "read", "arguments": '{"path":'}},
        {"id": "", "function": {"name": "", "arguments": '"a.py"}'}},
        {"id": ids[1], "function": {"name": "list", "arguments": "{}"}},
    ]
    blocks = streamed_reply(*({"tool_calls": [fragment | index]} for fragment in fragments))
    assert [(block.tool, block.text) for block in blocks] == [("read", '{"path":"a.py"}'), ("list", "{}")]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_streamed_reasoning_is_read_under_either_name(field):
    blocks = streamed_reply({field: "Let me "}, {field: "see."}, {"content": "Yes."})
    assert [(block.kind, block.text) for block in blocks] == [("thinking", "Let me see."), ("reply", "Yes.")]
