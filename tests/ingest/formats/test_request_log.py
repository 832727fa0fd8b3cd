import json

import pytest

from inspector.ingest.builder import Builder
from inspector.ingest.formats.reader import Preview, Score
from inspector.ingest.formats.request_log import RequestLogReader
from inspector.ingest.formats.request_log_lines import unwrap
from inspector.ingest.providers import anthropic
from inspector.model.tokens import Tokenizer
from tests.ingest.providers.wire import SAMPLES, fed, sse
from tests.traces import chat, claude, data, user


def test_calls_that_are_not_model_calls_pass_quietly_and_a_failed_one_costs_nothing():
    counting = claude(chat(1), url="https://api.anthropic.com/v1/messages/count_tokens")
    failed = claude(chat(1)) | {"status": 529, "response": {"error": {"type": "overloaded"}}}
    report = data([counting, failed, claude(chat(1), read=0, write=3200)])
    assert ([turn["line"] for turn in report["turns"]], report["skipped"]) == ([2, 3], [])
    assert (report["turns"][0]["cost_usd"], report["turns"][1]["cache"]["cause"]) == (0, None)


@pytest.mark.parametrize("response", [None, sse({"type": "error", "error": {"type": "overloaded_error"}})])
def test_a_call_that_never_completed_wrote_nothing_so_its_retry_is_healthy(response):
    failed = claude(chat(3)) | {"response": response}
    report = data([claude(chat(1), read=0, write=3200), failed, claude(chat(3), read=3200, write=800)])
    assert (report["turns"][1]["cost_usd"], report["findings"]) == (0, [])


@pytest.mark.parametrize("api", SAMPLES)
def test_each_providers_exchange_is_a_turn(api):
    trace = fed(RequestLogReader, [SAMPLES[api]])
    (turn,) = trace.turns
    assert turn.api == {"openai-chat": "llama.cpp", "gemini-interactions": "gemini"}.get(api, api)
    assert (turn.tokens, bool(turn.reply), trace.skipped) == (9, True, [])
    assert RequestLogReader.score([{"note": 1}, SAMPLES[api]]) == Score.POSSIBLE
    assert RequestLogReader.preview([{"note": 1}, SAMPLES[api]]) == Preview(prompt="hi")


def test_a_preview_passes_over_notes_and_bad_lines():
    asked = claude([user("<system-reminder>Be brief.</system-reminder>Why?")]) | {"cwd": "/p"}
    assert RequestLogReader.preview([{"messages": [5]}, asked]) == Preview(project="/p", prompt="Why?")
    assert RequestLogReader.score([{"note": 1}]) == Score.NO


def test_bodies_may_be_logged_as_text():
    body = {"messages": [user("hi")]}
    line = {"request": {"body": json.dumps(body)}, "response": '{"id": "r"}', "duration_ms": 900, "first_byte_ms": 250}
    exchange = unwrap(line)
    assert (exchange.body, exchange.answer, exchange.latency) == (body, {"id": "r"}, 0.25)
    assert unwrap({"response": "{cut"}).answer == "{cut"


def test_the_model_in_a_path_is_unquoted():
    line = {
        "url": "https://example.com/model/vendor.m-v1%3A0/converse",
        "request": {"messages": [user([{"text": "hi"}])]},
    }
    (turn,) = fed(RequestLogReader, [line]).turns
    assert (turn.model, turn.host) == ("vendor.m-v1:0", "example.com")


def test_a_document_is_sorted_only_if_every_record_has_a_time():
    reader = RequestLogReader(Builder(Tokenizer("estimate")))
    late = {"timestamp": 9}
    early = {"timestamp": 2}
    timeless = {}
    assert reader.in_order([late, early]) == [early, late]
    assert reader.in_order([late, early, timeless]) == [late, early, timeless]


def test_other_traffic_passes_quietly_and_a_bad_line_says_what_is_wrong():
    report = data(
        [
            claude(chat(1)),
            {"url": "https://example.com/v1/models"},
            {"note": 1},
            claude(chat(1), url="https://[example"),
            claude(chat(1), tools=["a"]),
            claude(chat(1)) | {"response": {"content": 5}},
        ]
    )
    assert [turn["line"] for turn in report["turns"]] == [1, 6]
    assert [(each["line"], each["reason"]) for each in report["skipped"]] == [
        (3, "not a model request: it has no list of messages, input or contents"),
        (4, "its URL cannot be read"),
        (5, "tools is not a list of JSON objects"),
        (6, "the response is malformed; only the request is used"),
    ]


def test_a_bug_of_ours_is_not_reported_as_a_malformed_response(monkeypatch):
    monkeypatch.setattr(anthropic, "usage_of", None)
    with pytest.raises(TypeError):
        fed(RequestLogReader, [claude(chat(1))])


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/v1/conversations", {"model": "m", "inputs": "hi"}, "Mistral's Conversations API"),
        ("/acme/ask", {"model": "m", "prompt": "hi"}, "an API that is not read"),
        ("/model/m/invoke", {"inputText": "hi"}, "an API that is not read"),
        ("/v1/messages", "212 bytes that are not JSON", "not a JSON object"),
        ("/v1/chat/completions", {"model": "m"}, "prompt was not logged"),
        ("/v1/files", "212 bytes that are not JSON", None),
        ("/v1/images/generations", {"model": "m", "prompt": "a cat"}, None),
        ("/api/show", {"model": "m"}, None),
    ],
)
def test_a_model_call_that_cannot_be_read_is_listed_and_other_traffic_is_not(path, body, reason):
    report = data([claude(chat(1)), {"url": f"https://example.com{path}", "request": body}])
    assert [reason in each["reason"] for each in report["skipped"]] == ([True] if reason else [])
    assert len(report["turns"]) == 1


def test_the_model_is_the_one_that_a_server_fell_back_to():
    iterations = [{"type": "fallback_message", "model": "claude-opus-4-8", "input_tokens": 9}]
    answer = {"usage": {"input_tokens": 9, "iterations": iterations}}
    assert fed(RequestLogReader, [claude(chat(1), answer=answer)]).turns[0].model == "claude-opus-4-8"
