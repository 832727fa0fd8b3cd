import base64
import json
import struct

import pytest

from tests.traces import (
    RULES,
    assistant,
    chat,
    claude,
    data,
    evicted,
    gpt,
    load,
    one_of_each,
    prose,
    text,
    texts,
    tool,
    tool_result,
    tool_use,
    user,
)


def sse(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n\n"


def threads(records):
    return [turn.thread.name for turn in load(records).turns]


@pytest.mark.parametrize(
    ("url", "request_body", "response"),
    [
        ("/v1/messages", {"messages": [user("hi")]}, {"usage": {"input_tokens": 400, "cache_read_input_tokens": 600}}),
        (
            "/v1/chat/completions",
            {"messages": [user("hi")]},
            {"usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600}}},
        ),
        (
            "/chat/completions",
            {"messages": [user("hi")]},
            {"usage": {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 600}},
        ),
        ("/v1/chat/completions", {"messages": [user("hi")]}, {"timings": {"prompt_n": 400, "cache_n": 600}}),
        (
            "/v1/responses",
            {"input": "hi"},
            {"usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600}}},
        ),
        (
            "/models/g:generateContent",
            {"contents": "hi"},
            {"usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 600}},
        ),
        (
            "/model/m/converse",
            {"messages": [user([{"text": "hi"}])]},
            {"usage": {"inputTokens": 400, "cacheReadInputTokens": 600}},
        ),
    ],
)
def test_usage_is_normalised_by_wire_format(url, request_body, response):
    turn = load([{"url": f"https://example.com{url}", "request": request_body, "response": response}]).turns[0]
    assert (turn.usage.input, turn.usage.cache_read, turn.lanes["task"]) == (1000, 600, 1000)


def test_a_missing_cache_field_is_unknown_and_not_zero():
    report = data([gpt(chat(1), total=3000)])
    assert (report["turns"][0]["usage"]["cache_read"], report["summary"]["cache_hit_rate"]) == (None, None)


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


def test_openai_streams():
    chunks = [{"choices": [{"delta": {"content": part}}]} for part in ("Hel", "lo")] + [
        {"choices": [], "usage": {"prompt_tokens": 7}}
    ]
    done = {
        "type": "response.completed",
        "response": {"output": [assistant([text("Hello")])], "usage": {"input_tokens": 7}},
    }
    for request, stream in (({"messages": [user("hi")]}, sse(*chunks)), ({"model": "m", "input": "hi"}, sse(done))):
        turn = load([{"request": request, "response": stream}]).turns[0]
        assert (turn.answer, turn.tokens) == ("Hello", 7)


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
    names = [inspection.report.name(placed.block) for placed in turn.window]
    assert (names[0], names[2], names[3], names[-1]) == ("Read", "CLAUDE.md", "d1", "Read src/api.py")


def test_an_image_is_sized_by_its_dimensions_and_never_as_text():
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 280, 140) + bytes(3_000_000)
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()},
    }
    assert 50 <= load([claude([user([image])], "x")]).turns[0].tokens < 70


def test_interleaved_conversations_are_told_apart_without_ids():
    title = claude([user(chat(1, "a")[0]["content"])], "Write a title.")
    records = [
        claude(chat(1, "a")),
        title,
        claude(chat(1, "b")),
        claude(chat(2, "a")),
        claude(chat(2, "b")),
        claude(chat(3, "a")),
    ]
    assert threads(records) == ["t1", "t2", "t3", "t1", "t3", "t1"]


def test_conversations_with_the_same_stock_replies_stay_apart():
    def talk(name, steps):
        return claude([user(f"Task {name}"), *[assistant("ok"), user("continue")] * steps])

    assert threads([talk(name, steps) for steps in range(4) for name in "ab"]) == ["t1", "t2"] * 4


def test_two_runs_of_the_same_prompt_are_two_threads():
    assert threads([claude(chat(n)) for n in (1, 2, 3, 1, 2)]) == ["t1"] * 3 + ["t2"] * 2


def test_a_thread_survives_a_new_system_prompt_a_trim_and_a_compaction():
    summary = user("Summary of the conversation so far: we talked about the ledger.")
    records = [
        claude(chat(1)),
        claude(chat(2), "Wholly new."),
        claude(chat(3)),
        claude(chat(4)[2:]),
        claude([summary, user("Go on.")]),
    ]
    turns = load(records).turns
    assert {turn.thread.name for turn in turns} == {"t1"}
    assert [how for _, how in evicted(turns[3])] == ["dropped"] * 2
    assert [how for _, how in evicted(turns[4])] == ["compacted"] * 5


def test_a_summary_with_no_known_wording_is_recognised_by_where_it_came_from():
    summary = prose("We spoke of ledgers", 40)
    asking = claude([*chat(2), assistant("Fine."), user("Summarise this.")], reply=[text(summary)])
    turns = load([claude(chat(1)), claude(chat(2)), asking, claude([user(f"Earlier: {summary}")])]).turns
    assert (turns[3].parent, turns[3].compacted) == (turns[2], True)


def test_a_previous_response_chain_is_rebuilt_without_the_old_instructions():
    records = one_of_each()["responses"]
    records[0]["request"]["instructions"] = "First."
    records[1]["request"]["instructions"] = "Second."
    assert texts(load(records).turns[1]) == ["Second.", "hi", "yes", "more"]


def test_history_behind_an_unknown_response_id_is_unrecorded():
    line = {
        "request": {"model": "m", "input": "more", "previous_response_id": "r0"},
        "response": {"usage": {"input_tokens": 900}},
    }
    lanes = load([line]).turns[0].lanes
    assert (lanes["task"], lanes["unrecorded"]) == (1, 899)


def test_blocks_before_a_server_side_compaction_are_evicted_and_still_paid_for():
    summary = {"type": "compaction", "content": "It was long."}
    steps = [
        {"type": "compaction", "input_tokens": 50_000, "output_tokens": 0},
        {"type": "message", "input_tokens": 200, "output_tokens": 0},
    ]
    long = user(prose("Long", 50_000))
    first = claude(
        [long], "Hi.", mark=None, reply=[summary], answer={"usage": {"input_tokens": 200, "iterations": steps}}
    )
    report = data(
        [first, claude([long, assistant([summary]), user("And?")], "Hi.", mark=None, read=0, write=0, plain=210)]
    )
    assert [turn["tokens"] for turn in report["turns"]] == [200, 210]
    assert [(each["how"], each["tokens"]) for each in report["turns"][0]["evicted"]] == [("compacted", 49_800)]
    assert report["turns"][0]["cost_usd"] == pytest.approx(50_200 * 3e-6)


def test_calls_that_are_not_model_calls_pass_quietly_and_a_failed_one_costs_nothing():
    counting = claude(chat(1), url="https://api.anthropic.com/v1/messages/count_tokens")
    failed = claude(chat(1)) | {"status": 529, "response": {"error": {"type": "overloaded"}}}
    report = data([counting, failed, claude(chat(1), read=0, write=3200)])
    assert ([turn["line"] for turn in report["turns"]], report["skipped"]) == ([2, 3], [])
    assert (report["turns"][0]["cost_usd"], report["turns"][1]["cache"]["cause"]) == (0, None)


def test_gemini_names_its_model_in_the_url_and_keeps_cached_content_on_the_server():
    base = "https://generativelanguage.googleapis.com/v1beta"
    create = {
        "url": f"{base}/cachedContents",
        "request": {"model": "m", "contents": [{"parts": [{"text": RULES}]}]},
        "response": {"name": "c/1"},
    }
    call = {
        "url": f"{base}/models/gemini-2.5-flash:generateContent",
        "request": {"cachedContent": "c/1", "contents": "Why?"},
    }
    (turn,) = data([create, call])["turns"]
    assert (turn["model"], turn["lanes"]["retrieval"], turn["cache"]["predicted_read"]) == (
        "gemini-2.5-flash",
        3000,
        3000,
    )


def test_a_data_set_is_replayed_turn_by_turn():
    turns = load(one_of_each()["conversations"]).turns
    assert [(turn.thread.name, texts(turn), turn.answer) for turn in turns[:3]] == [
        ("t1", ["hi"], "yes"),
        ("t1", ["hi", "yes", "more"], "no"),
        ("t2", ["hi"], "yes"),
    ]


def test_conversations_that_share_a_canned_greeting_are_separate():
    greeting = [user("Hi"), assistant(prose("Welcome", 50))]
    in_turn = [claude([*greeting, *chat(n, topic)]) for topic in "ab" for n in (1, 2)]
    assert threads(in_turn) == ["t1", "t1", "t2", "t2"]
    assert threads([in_turn[at] for at in (0, 2, 1, 3)]) == ["t1", "t2", "t1", "t2"]


def test_a_side_call_that_carries_the_history_has_its_own_thread():
    def title(n):
        return claude([*chat(n), assistant("So."), user("A title?")], "Write titles.", model="claude-haiku-4-5")

    main = [claude(chat(n), tools=[tool("a")]) for n in (1, 2, 3)]
    assert threads([main[0], title(1), main[1], title(2), main[2]])[::2] == ["t1"] * 3
    assert threads([main[0], title(1)]) == ["t1", "t2"]


def test_a_window_of_the_task_and_the_last_exchange_is_one_thread():
    def step(n):
        return claude(
            [user("Do it."), *[assistant([tool_use(f"c{n}")]), user([tool_result(f"c{n}", f"row {n}")])] * bool(n)]
        )

    assert threads([step(n) for n in range(4)]) == ["t1"] * 4


def test_lines_that_were_logged_out_of_order_stay_one_thread_with_no_loss():
    report = data([claude(chat(n), at=n) for n in (1, 2, 4, 3, 5)])
    assert {(turn["thread"], turn["cache"]["cause"], len(turn["evicted"])) for turn in report["turns"]} == {
        ("t1", None, 0)
    }


def test_a_summary_kept_in_the_system_text_is_a_compaction():
    folded = claude([user("Go on.")], f"{RULES}\n\nSummary of the earlier conversation:\nLedgers.")
    turn = load([claude(chat(1)), claude(chat(2)), folded]).turns[2]
    assert (turn.thread.name, [how for _, how in evicted(turn)], texts(turn)[0]) == (
        "t1",
        ["compacted"] * 3,
        RULES.rstrip(),
    )


@pytest.mark.parametrize("response", [None, sse({"type": "error", "error": {"type": "overloaded_error"}})])
def test_a_call_that_never_completed_wrote_nothing_so_its_retry_is_healthy(response):
    failed = claude(chat(3)) | {"response": response}
    report = data([claude(chat(1), read=0, write=3200), failed, claude(chat(3), read=3200, write=800)])
    assert (report["turns"][1]["cost_usd"], report["findings"]) == (0, [])
