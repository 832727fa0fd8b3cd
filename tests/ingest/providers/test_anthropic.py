import base64
import struct

import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    RecordError,
)
from inspector.ingest.providers import anthropic
from inspector.model.calls import Usage
from inspector.model.names import name_of
from tests.ingest.providers.wire import breakpoints, reply_of, sse
from tests.traces import (
    MARK,
    assistant,
    claude,
    load,
    text,
    tool,
    tool_result,
    tool_use,
    user,
)


def request(*messages, **body):
    return anthropic.request(BlockFactory(), {"messages": list(messages), **body})


def blocks_of(*parts):
    return anthropic.message(BlockFactory(), user(list(parts))).blocks


def streamed(*events):
    return anthropic.response(BlockFactory(), anthropic.join_stream(list(events)))


def test_tools_come_first_and_each_marker_is_a_breakpoint_with_its_lifetime():
    found = request(
        user([text("one"), tool_result("c", [text("ok", cache_control={"ttl": "5m"})]), "two"]),
        system=[text("Rules.", **MARK)],
        tools=[tool("a"), tool("b") | {"cache_control": {"ttl": "1h"}}],
        cache_control={"type": "ephemeral"},
        max_tokens=500,
    )
    assert [block.kind for block in found.blocks] == ["tool", "tool", "text", "prompt", "result", "prompt"]
    assert breakpoints(found) == [(2, 3600), (3, None), (5, 300), (6, None)]
    assert found.reserve == 500


def test_a_deferred_tool_is_not_in_the_prompt_and_its_marker_is_noted():
    found = request(tools=[tool("a") | {"defer_loading": True} | MARK, tool("b")])
    assert [(block.tool, block.part) for block in found.blocks] == [("b", 1)]
    assert (breakpoints(found), found.settings) == ([], {"marked deferred tool": "yes"})


def test_a_billing_header_keeps_its_key_and_is_a_setting():
    first, second = (request(system=[text(f"x-anthropic-billing-header: {n}"), text("Rules.")]) for n in (1, 2))
    assert [block.key for block in first.blocks] == [block.key for block in second.blocks]
    assert [(block.text, block.part) for block in second.blocks] == [
        ("x-anthropic-billing-header: 2", 0),
        ("Rules.", 1),
    ]
    assert second.settings == {"billing header": "x-anthropic-billing-header: 2"}


def test_a_billing_header_with_rules_after_it_is_system_text():
    assert request(system=[text("x-anthropic-billing-header: 1\nRules.")]).settings == {}


def test_a_setting_at_its_default_is_no_setting():
    assert anthropic.settings({"tool_choice": {"type": "auto"}, "thinking": {"type": "disabled"}}) == {}
    body = {"tool_choice": {"type": "tool", "name": "f"}, "context_management": {"edits": [{"keep": "all"}]}}
    assert anthropic.settings(body) == {"tool_choice": '{"name":"f","type":"tool"}', "keeps thinking": "all"}


def test_a_thread_continues_a_message_that_the_server_holds():
    found = request(user("hi"), thread={"previous_message_id": "m1"})
    assert (found.continues, found.stored, request(user("hi")).stored) == ("m1", True, False)


def test_documents_and_search_results_are_retrieval_with_their_source():
    found = blocks_of(
        {"type": "document", "title": "Terms", "source": {"type": "text", "data": "No refunds."}},
        {"type": "search_result", "source": "kb/1", "content": [text("One."), text("Two.")]},
    )
    assert [(block.lane, block.text, block.source.uri) for block in found] == [
        ("retrieval", "No refunds.", "Terms"),
        ("retrieval", "One.\nTwo.", "kb/1"),
    ]


def test_what_cannot_be_read_is_opaque():
    found = blocks_of(
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}},
        {"type": "web_search_tool_result", "content": []},
    )
    assert [(block.kind, block.lane, block.opaque) for block in found] == [
        ("thinking", "scratchpad", True),
        ("media", "history", True),
        ("note", "tool_output", True),
    ]


def test_a_tool_result_is_one_block_with_all_its_parts():
    found = {"type": "search_result", "content": [text("Found.")]}
    image = {"type": "image", "source": {"type": "url", "url": "a.png"}}
    (result,) = blocks_of(tool_result("c", ["Plain.", found, image], is_error=True))
    assert result.text.startswith("Plain.\nFound.\n[image")
    assert (result.call_id, result.failed, result.unseen) == ("c", True, 1568)


@pytest.mark.parametrize(
    ("message", "reason"),
    [("hi", "a message is not"), (user(5), "neither text nor a list"), (user([5]), "a part of a message is not")],
)
def test_a_message_of_the_wrong_shape_is_refused(message, reason):
    with pytest.raises(RecordError, match=reason):
        request(message)


def test_usage_adds_the_cache_to_the_input():
    given = {
        "input_tokens": 3,
        "cache_read_input_tokens": 50,
        "cache_creation_input_tokens": 40,
        "cache_creation": {"ephemeral_1h_input_tokens": 30},
        "output_tokens": 7,
    }
    expected = Usage(input=93, cache_read=50, cache_write=40, output=7, long_write=30, splits_writes=True)
    assert anthropic.usage(given) == expected
    for unknown in (None, {"input_tokens": 0}, {"cache_read_input_tokens": 5}):
        assert anthropic.usage(unknown) is None


def test_of_several_internal_calls_the_last_message_is_the_window():
    steps = [{"type": "message", "input_tokens": 10}, {"type": "message", "input_tokens": 20}, {"input_tokens": 5}, {}]
    usage = anthropic.usage({"input_tokens": 35, "output_tokens": 7, "iterations": steps})
    assert (usage.input, usage.output, [each.input for each in usage.billed]) == (20, 7, [10, 20, 5])


def test_a_response_tells_why_its_cache_missed():
    edited = {"id": "m", "context_management": {"applied_edits": [{"cleared_tool_uses": 2}, {"cleared_tool_uses": 1}]}}
    found = anthropic.response(BlockFactory(), edited)
    assert (found.id, found.cleared, found.miss_reason) == ("m", 3, "context_edited")
    diagnosed = edited | {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}
    assert anthropic.response(BlockFactory(), diagnosed).miss_reason == "tools_changed"


def test_a_stream_is_joined_part_by_part():
    def delta(index, **fields):
        return {"type": "content_block_delta", "index": index, "delta": fields}

    found = streamed(
        {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 10, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": "H"}},
        delta(0, thinking="m."),
        delta(1, text="Hel"),
        delta(1, text="lo"),
        {"type": "content_block_start", "index": 2, "content_block": tool_use("c")},
        delta(2, partial_json='{"q": '),
        delta(2, partial_json="1}"),
        {
            "type": "message_delta",
            "usage": {"input_tokens": 0, "output_tokens": 30},
            "delta": {"diagnostics": {"cache_miss_reason": {"type": "expired"}}},
        },
    )
    assert reply_of(found) == [("thinking", "Hm."), ("reply", "Hello"), ("call", '{"q":1}')]
    assert (found.model, found.usage, found.miss_reason) == ("m", Usage(input=10, output=30, model="m"), "expired")


def test_blocks_are_in_the_order_rendered_and_in_the_lanes_expected():
    first = [
        text("<system-reminder>\nContents of /p/CLAUDE.md (project):\n\nBe brief.\n</system-reminder>"),
        text('<document id="d1">A fact.</document>\nWhy?'),
    ]
    messages = [
        user(first),
        assistant([{"type": "thinking", "thinking": "Hm."}, tool_use("c", "Read", file_path="src/api.py")]),
        user([tool_result("c", "code")]),
    ]
    inspection = load([claude(messages, "Rules.", tools=[tool("Read"), tool("Later") | {"defer_loading": True}])])
    turn = inspection.turns[0]
    assert [turn.lane_of(placed) for placed in turn.window] == [
        "tools",
        "system",
        "memory",
        "retrieval",
        "task",
        "scratchpad",
        "history",
        "tool_output",
    ]
    names = [name_of(placed.block) for placed in turn.window]
    assert (names[0], names[2], names[3], names[-1]) == ("Read", "CLAUDE.md", "d1", "Read src/api.py")


def test_an_image_is_sized_by_its_dimensions_and_never_as_text():
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 280, 140) + bytes(3_000_000)
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()},
    }
    assert 50 <= load([claude([user([image])], "x")]).turns[0].tokens < 70


def test_an_anthropic_stream_is_overlaid_not_added_and_its_tool_input_joined():
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}
    stream = sse(
        {"type": "message_start", "message": {"id": "m1", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": tool_use("c")},
        *({"type": "content_block_delta", "index": 0, "delta": {"partial_json": part}} for part in ('{"q": ', '"x"}')),
        {"type": "message_delta", "usage": usage | {"output_tokens": 30}},
    )
    line = {
        "request": {
            "timestamp": 5.0,
            "url": "https://api.anthropic.com/v1/messages",
            "body": {"messages": [user("hi")]},
        }
    }
    turn = load([line | {"response": {"timestamp": 6.5, "status_code": 200, "body": None, "body_raw": stream}}]).turns[
        0
    ]
    assert (turn.id, turn.usage.input, turn.usage.output, turn.latency, turn.reply[0].text) == (
        "m1",
        100,
        30,
        1.5,
        '{"q":"x"}',
    )
