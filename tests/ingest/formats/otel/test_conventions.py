import json

import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.otel import conventions
from inspector.model.calls import Usage
from tests.ingest.providers.wire import outline
from tests.traces import text, user


def blocks_of(attributes):
    return conventions.request(BlockFactory(), attributes).blocks


def test_the_current_convention():
    parts = [
        {"type": "reasoning", "content": "Hm."},
        {"type": "tool_call", "id": "c", "name": "f", "arguments": '{"a": 1}'},
        {"type": "tool_call_response", "id": "c", "response": {"rows": 2}},
        {"type": "uri", "modality": "image", "uri": "a.png"},
        {"type": "novel"},
    ]
    found = blocks_of(
        {
            "gen_ai.tool.definitions": json.dumps([{"name": "f"}]),
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Rules."}]),
            "gen_ai.input.messages": [user("hi"), {"role": "assistant", "parts": parts}],
        }
    )
    assert [block.kind for block in found] == ["tool", "text", "prompt", "thinking", "call", "result", "media", "note"]
    assert [(block.call_id, block.text) for block in found[4:6]] == [("c", '{"a":1}'), ("c", '{"rows":2}')]


def test_indexed_attributes():
    listed = json.dumps([text("hi")])
    found = blocks_of(
        {
            "llm.request.functions.0.name": "f",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": listed,
            "gen_ai.prompt.1.tool_calls.0.id": "c",
            "gen_ai.prompt.1.tool_calls.0.arguments": "{}",
            "gen_ai.prompt.2.role": "tool",
            "gen_ai.prompt.2.content": listed,
            f"gen_ai.prompt.{'9' * 5000}.content": "no message has this number",
        }
    )
    assert outline(found) == [("tool", '{"name":"f"}'), ("prompt", "hi"), ("call", "{}"), ("result", listed)]


def test_openinference():
    attributes = {
        "llm.invocation_parameters": '{"model": "asked"}',
        "llm.model_name": "asked-2026",
        "llm.tools.0.tool.json_schema": '{"function": {"name": "f"}}',
        "llm.input_messages.0.message.contents.0.message_content.image.image.url": "a.png",
        "llm.output_messages.0.message.content": "A cat.",
    }
    (reply,) = conventions.reply(BlockFactory(), attributes)
    assert [block.kind for block in blocks_of(attributes)] == ["tool", "media"]
    assert (outline(reply.blocks), conventions.model(attributes)) == ([("reply", "A cat.")], "asked")


@pytest.mark.parametrize(("reported", "total"), [(100, 100), (10, 100)])
def test_an_input_count_below_the_cached_one_left_it_out(reported, total):
    attributes = {"gen_ai.usage.input_tokens": reported, "gen_ai.usage.cache_read.input_tokens": 90}
    assert conventions.usage(attributes) == Usage(input=total, cache_read=90)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"openinference.span.kind": "LLM"}, True),
        ({"openinference.span.kind": "CHAIN"}, False),
        ({"llm.request.type": " Chat"}, True),
        ({"gen_ai.operation.name": "embeddings"}, False),
        ({"gen_ai.request.model": "m"}, True),
        ({}, False),
    ],
)
def test_which_spans_with_usage_are_model_calls(attributes, expected):
    assert conventions.is_model_call(attributes | {"llm.token_count.prompt": 9}) is expected
