import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    RecordError,
)
from inspector.ingest.providers import responses
from inspector.model.calls import Usage
from tests.ingest.providers.wire import outline, reply_of
from tests.traces import assistant, text


def request(**body):
    return responses.request(BlockFactory(), body)


def block_of(**item):
    (block,) = responses.item(BlockFactory(), item).blocks
    return block


def test_a_request_has_tools_instructions_and_input():
    found = request(
        input="hi",
        instructions="Rules.",
        tools=[{"name": "f"}],
        reasoning={"effort": "low", "context": "all_turns"},
        max_output_tokens=90,
    )
    assert outline(found.blocks) == [("tool", '{"name":"f"}'), ("text", "Rules."), ("prompt", "hi")]
    assert (found.reserve, found.settings) == (90, {"reasoning.effort": "low", "keeps thinking": "all"})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"store": False}, (None, False, None)),
        ({"previous_response_id": "r", "conversation": None}, ("r", True, None)),
        ({"conversation": "v"}, ("v", True, "v")),
        ({"conversation": {"id": "v"}}, ("v", True, "v")),
    ],
)
def test_what_a_request_continues_and_where_it_is_stored(body, expected):
    found = request(input="hi", **body)
    assert (found.continues, found.stored, found.stored_as) == expected


def test_a_built_in_call_is_named_for_its_type():
    call = block_of(type="local_shell_call", call_id="c", action={"command": ["ls"]})
    result = block_of(type="local_shell_call_output", call_id="c", output=[{"type": "input_text", "text": "a.py"}])
    assert (call.kind, call.tool, call.call_id, call.text) == ("call", "local_shell", "c", '{"command":["ls"]}')
    assert (result.kind, result.call_id, result.text) == ("result", "c", "a.py")


def test_reasoning_is_always_more_than_its_text():
    block = block_of(type="reasoning", summary=[text("One."), text("Two.")])
    assert (block.kind, block.text, block.opaque) == ("thinking", "One.\nTwo.", True)
    assert block_of(type="reasoning", summary=[text("Short.")], content=[text("Full.")]).text == "Full."


def test_encrypted_summaries_are_told_apart():
    first, second = (block_of(type="compaction", encrypted_content=seal) for seal in "ab")
    assert (first.kind, first.opaque, first.key != second.key) == ("summary", True, True)


def test_tools_and_messages_from_other_agents_come_as_items():
    assert block_of(type="additional_tools", tools=[{"name": "f"}]).tool == "f"
    note = block_of(type="agent_message", author="scout", content=[text("Done.")])
    assert (note.kind, note.name, note.text) == ("note", "Message from scout", "Done.")


def test_an_unknown_item_is_kept_without_its_id_and_metadata():
    assert block_of(type="web_search_call", id="w", turn_metadata={"a": 1}).text == '{"type":"web_search_call"}'


def test_an_item_that_is_no_object_is_refused():
    with pytest.raises(RecordError, match="an item is not"):
        request(input=["hi"])


def test_a_response():
    details = {"cached_tokens": 50, "cache_write_tokens": 30, "cache_write_tokens_details": {"ttl_12h_tokens": 20}}
    body = {
        "id": "r",
        "output": [{"type": "reasoning"}, assistant([text("Yes.")])],
        "usage": {"input_tokens": 90, "output_tokens": 5, "input_tokens_details": details},
        "prompt_cache_diagnostics": {"reason": "tools_changed"},
    }
    found = responses.response(BlockFactory(), body)
    assert (found.id, found.miss_reason, reply_of(found)) == (
        "r",
        "tools_changed",
        [("thinking", ""), ("reply", "Yes.")],
    )
    assert found.usage == Usage(input=90, cache_read=50, cache_write=30, output=5, long_write=20)
    assert responses.response(BlockFactory(), {}).usage is None


def test_a_stream_whose_last_state_has_no_output_gives_the_finished_items():
    events = [
        {"type": "response.created", "response": {"id": "r", "status": "in_progress"}},
        {"type": "response.output_item.done", "item": assistant("Yes.")},
        {"type": "response.completed", "response": {"id": "r", "output": []}},
    ]
    assert responses.join_stream(events) == {"id": "r", "output": [assistant("Yes.")]}
