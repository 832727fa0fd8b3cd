import json

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.otel import messages
from tests.ingest.providers.wire import outline
from tests.traces import text, user


def blocks_of(attributes):
    return messages.request(BlockFactory(), attributes).blocks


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
        "llm.tools.0.tool.json_schema": '{"function": {"name": "f"}}',
        "llm.input_messages.0.message.contents.0.message_content.image.image.url": "a.png",
        "llm.output_messages.0.message.content": "A cat.",
    }
    (reply,) = messages.reply(BlockFactory(), attributes)
    assert [block.kind for block in blocks_of(attributes)] == ["tool", "media"]
    assert outline(reply.blocks) == [("reply", "A cat.")]


def test_vercels_reply_is_the_same_content_as_its_repetition():
    call = {"type": "tool-call", "toolCallId": "c", "toolName": "f", "input": {"a": 1}}
    result = {"type": "tool-result", "toolCallId": "c", "toolName": "f", "output": {"type": "text", "value": "42"}}
    sent = [
        {"role": "system", "content": "Rules."},
        {"role": "assistant", "content": [call]},
        {"role": "tool", "content": [result]},
    ]
    attributes = {
        "ai.prompt.tools": [json.dumps({"name": "f"})],
        "ai.prompt.messages": json.dumps(sent),
        "ai.response.toolCalls": json.dumps([call | {"input": '{"a": 1}'}]),
    }
    found = blocks_of(attributes)
    (reply,) = messages.reply(BlockFactory(), attributes)
    assert outline(found) == [("tool", '{"name":"f"}'), ("text", "Rules."), ("call", '{"a":1}'), ("result", "42")]
    assert reply.blocks[0].key == found[2].key


def test_openinferences_completion_is_a_prompt_and_a_reply():
    attributes = {"llm.prompts": ["Sum this up."], "output.value": "All is well."}
    assert messages.has_prompt(attributes)
    assert [(block.kind, block.text) for block in blocks_of(attributes)] == [("prompt", "Sum this up.")]
    assert messages.reply(BlockFactory(), attributes)[0].blocks[0].text == "All is well."
