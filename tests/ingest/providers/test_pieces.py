import json

import pytest

import inspector
from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed
from tests.traces import claude, text, tool, tool_use, user, write

ASKED = 'Read this. <document id="d">A fact.</document> Is it so?'


def anthropic_body(messages):
    return {
        "system": "Rules.",
        "messages": [{"role": role, "content": list(map(text, parts))} for role, parts in messages],
    }


def chat_body(messages):
    return {"messages": anthropic_body([("system", ["Rules."]), *messages])["messages"]}


def responses_body(messages):
    return {"model": "m", "instructions": "Rules.", "input": anthropic_body(messages)["messages"]}


def converse_body(messages):
    listed = [{"role": role, "content": [{"text": part} for part in parts]} for role, parts in messages]
    return {"system": [{"text": "Rules."}], "messages": listed}


def gemini_body(messages):
    listed = [{"role": role, "parts": [{"text": part} for part in parts]} for role, parts in messages]
    return {"systemInstruction": "Rules.", "contents": listed}


def current_span(messages):
    listed = json.dumps(gemini_body(messages)["contents"]).replace('{"text":', '{"type": "text", "text":')
    return {"spanId": listed, "attributes": {"gen_ai.system_instructions": "Rules.", "gen_ai.input.messages": listed}}


def indexed_span(messages):
    attributes = {}
    for index, (role, parts) in enumerate(messages):
        prefix = f"llm.input_messages.{index}.message"
        attributes[f"{prefix}.role"] = role
        attributes |= {f"{prefix}.contents.{n}.message_content.text": part for n, part in enumerate(parts)}
    return {"spanId": str(messages), "attributes": attributes}


def part_in(record, message, part):
    attributes = record.get("attributes", {})
    if "llm.input_messages.0.message.role" in attributes:
        return attributes[f"llm.input_messages.{message}.message.contents.{part}.message_content.text"]
    messages = record.get("messages") or record.get("input") or record.get("contents")
    found = (messages or json.loads(attributes["gen_ai.input.messages"]))[message]
    return (found.get("content") or found["parts"])[part]["text"]


def text_in_file(path, block):
    record = json.loads(path.read_text().split("\n")[block.line - 1])
    whole = part_in(record, block.message, block.part)
    return whole[slice(*block.span)] if block.span else whole


@pytest.mark.parametrize(
    "record", [anthropic_body, chat_body, responses_body, converse_body, gemini_body, current_span, indexed_span]
)
def test_every_block_leads_back_to_its_text_in_the_file(record):
    one = [("user", ["About apples.", "", ASKED]), ("assistant", ["Apples, yes."]), ("user", ["Go on."])]
    one += [("assistant", ["More apples."]), ("user", ["Go on."])]
    other = [("user", ["About pears."]), ("user", [ASKED]), ("assistant", ["Pears, no."]), ("user", ["Go on."])]
    path = write([record(one[:1]), record(other[:2]), record(one), record(other)])
    turns = inspector.load(path).turns
    assert [turn.thread.name for turn in turns] == ["t1", "t2", "t1", "t2"]
    said = [[block for block in turn.window.blocks() if block.role != "system"] for turn in turns]
    for blocks in said:
        assert [text_in_file(path, block) for block in blocks] == [block.text for block in blocks]

    # The same message twice in one request, and in two threads, is an occurrence of its own each time.
    shift = 1 if record is chat_body else 0
    repeated = [block for block in said[2] + said[3] if block.text == "Go on." or block.lane == "retrieval"]
    assert [(block.line, block.message - shift, block.part) for block in repeated] == [
        (1, 0, 2),
        (3, 2, 0),
        (3, 4, 0),
        (2, 1, 0),
        (4, 3, 0),
    ]
    assert len({id(block.content) for block in repeated}) == 2


def test_tools_and_system_text_have_a_line_but_no_message_and_a_reply_follows_the_last():
    line = claude([user(""), user("hi")], "Rules.", tools=[tool("a"), tool("b")], reply=[text("So."), tool_use("c")])
    (turn,) = fed(RequestLogReader, [line]).turns
    assert [(block.line, block.message, block.part) for block in (*turn.window.blocks(), *turn.reply)] == [
        (1, None, 0),
        (1, None, 1),
        (1, None, 0),
        (1, 1, 0),
        (1, 2, 0),
        (1, 2, 1),
    ]
