import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    RecordError,
)
from inspector.ingest.providers import converse
from inspector.model.calls import Usage
from tests.ingest.providers.wire import breakpoints, outline, reply_of
from tests.traces import assistant, user


def request(*messages, **body):
    return converse.request(BlockFactory(), {"messages": list(messages), **body})


def delta(index, **fields):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": fields}}


def test_cache_points_among_tools_system_text_and_messages():
    found = request(
        user([{"text": "one"}, {"cachePoint": {"type": "default"}}, {"text": "two"}]),
        system=[{"text": "Rules."}, {"cachePoint": {"type": "default"}}],
        toolConfig={"tools": [{"toolSpec": {"name": "f"}}, {"cachePoint": {"ttl": "1h"}}]},
        inferenceConfig={"maxTokens": 90},
    )
    assert outline(found.blocks) == [("tool", '{"name":"f"}'), ("text", "Rules."), ("prompt", "one"), ("prompt", "two")]
    assert (breakpoints(found), found.reserve) == ([(1, 3600), (2, None), (3, None)], 90)


def test_settings_are_anthropics_and_the_choice_of_tool():
    assert request(toolConfig={"toolChoice": {"auto": {}}}).settings == {}
    found = request(
        toolConfig={"toolChoice": {"any": {}}}, additionalModelRequestFields={"thinking": {"type": "enabled"}}
    )
    assert found.settings == {"thinking.type": "enabled", "tool_choice": '{"any":{}}'}


def test_a_call_and_its_failed_result():
    image = {"image": {"format": "png", "source": {"bytes": "AAAA"}}}
    answer = {"toolUseId": "c", "status": "error", "content": [{"text": "No."}, {"json": {"code": 4}}, image]}
    asked = assistant([{"toolUse": {"toolUseId": "c", "name": "f", "input": {"a": 1}}}])
    call, result = request(asked, user([{"toolResult": answer}])).blocks
    assert (call.call_id, call.tool, call.text) == ("c", "f", '{"a":1}')
    assert (result.call_id, result.failed) == ("c", True)
    assert result.text.startswith('No.\n{"code":4}\n[image/png')


def test_reasoning_documents_and_unknown_parts():
    parts = [
        {"reasoningContent": {"reasoningText": {"text": "Hm."}}},
        {"reasoningContent": {"redactedContent": "sealed"}},
        {"document": {"name": "Terms", "source": {"text": "No refunds."}}},
        {"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/v"}}}},
        {"guardContent": {}},
    ]
    found = request(user(parts)).blocks
    assert [(block.kind, block.opaque) for block in found] == [
        ("thinking", False),
        ("thinking", True),
        ("text", False),
        ("media", True),
        ("note", True),
    ]
    assert (found[2].lane, found[2].source.uri, found[4].name) == ("retrieval", "Terms", "guardContent")


@pytest.mark.parametrize("part", ["hi", {"toolUse": "f"}, {"image": [1]}, {"toolResult": {"content": ["ok"]}}])
def test_a_part_of_the_wrong_shape_is_refused(part):
    with pytest.raises(RecordError):
        request(user([part]))


def test_a_response_adds_the_cache_to_the_input():
    body = {
        "output": {"message": assistant([{"text": "Yes."}])},
        "usage": {"inputTokens": 3, "cacheReadInputTokens": 50, "cacheWriteInputTokens": 40, "outputTokens": 7},
        "metrics": {"latencyMs": 250},
    }
    found = converse.response(BlockFactory(), body)
    assert (reply_of(found), found.latency) == ([("reply", "Yes.")], 0.25)
    assert found.usage == Usage(input=93, cache_read=50, cache_write=40, output=7)


def test_a_stream_is_joined_part_by_part():
    events = [
        {"messageStart": {"role": "assistant"}},
        delta(0, text="Hel"),
        delta(0, text="lo"),
        {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "c", "name": "f"}}}},
        delta(1, toolUse={"input": '{"a": '}),
        delta(1, toolUse={"input": "1}"}),
        {"metadata": {"usage": {"inputTokens": 9}}},
    ]
    found = converse.response(BlockFactory(), converse.join_stream(events))
    assert (reply_of(found), found.usage.input) == ([("reply", "Hello"), ("call", '{"a":1}')], 9)


def test_tool_input_with_no_start_is_refused():
    with pytest.raises(RecordError, match="has no start"):
        converse.join_stream([delta(0, toolUse={"input": "{}"})])
