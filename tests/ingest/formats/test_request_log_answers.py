import json

import pytest

from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed
from tests.traces import chat, claude, user

CHAT = {"url": "https://example.com/v1/chat/completions", "request": {"model": "m", "messages": [user("hi")]}}
RESPONSES = {"url": "https://example.com/v1/responses", "request": {"model": "m", "input": "hi"}}
GEMINI = {"url": "https://example.com/models/g:generateContent", "request": {"contents": [{"parts": [{"text": "hi"}]}]}}
CONVERSE = {"url": "https://example.com/model/m/converse-stream", "request": {"messages": [user([{"text": "hi"}])]}}
ANTHROPIC = claude(chat(1))
START = {"type": "message_start", "message": {"usage": {"input_tokens": 9}}}
PIECE = {"choices": [{"delta": {"content": "So"}}]}


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


@pytest.mark.parametrize(
    "line",
    [
        ANTHROPIC | {"status": 401, "response": {"message": "no"}},
        ANTHROPIC | {"status": 502, "response": "<html>Bad gateway</html>"},
        ANTHROPIC | {"status": 307, "response": ""},
        ANTHROPIC | {"status": None, "response": "", "error": "ClientConnectorError"},
        ANTHROPIC | {"status": 200, "response": '{"content": [', "error": "ClientPayloadError"},
        ANTHROPIC | {"response": stream(START, {"type": "error", "error": {"type": "overloaded_error"}})},
        ANTHROPIC | {"response": stream(START) + 'data: {"type": "content_bl'},
        ANTHROPIC | {"response": "event: message_start\ndata: {"},
        CHAT | {"response": stream(PIECE)},
        CHAT | {"response": stream(PIECE, {"error": {"code": 500}}) + "data: [DONE]\n\n"},
        CHAT | {"response": {"choices": [{"finish_reason": "error"}]}},
        RESPONSES | {"response": stream({"type": "response.created", "response": {"id": "r"}})},
        RESPONSES | {"response": {"status": "failed", "usage": {"input_tokens": 9}}},
        GEMINI | {"response": [{"candidates": [{"content": {"parts": [{"text": "So"}]}}]}]},
        CONVERSE | {"response": [{"messageStart": {}}, {"throttlingException": {}}]},
    ],
)
def test_a_failure_of_any_kind_is_one_and_its_retry_joins_it(line):
    trace = fed(RequestLogReader, [line, {"url": line["url"], "request": line["request"], "status": 200}])
    assert ([(turn.thread.name, turn.failed) for turn in trace.turns], trace.skipped) == (
        [("t1", True), ("t1", False)],
        [],
    )


@pytest.mark.parametrize(
    "line",
    [
        ANTHROPIC,
        ANTHROPIC | {"status": 200, "response": None},
        ANTHROPIC | {"response": stream(START, {"type": "message_stop"}), "error": "ConnectionResetError"},
        CHAT | {"response": stream(PIECE, {"choices": [{"delta": {}, "finish_reason": "length"}]})},
        CHAT | {"response": stream(PIECE) + "data: [DONE]\n\n"},
        RESPONSES | {"response": {"error": None, "status": "incomplete"}},
        GEMINI | {"response": [{"candidates": [{"finishReason": "STOP"}]}]},
        GEMINI | {"response": [{"promptFeedback": {"blockReason": "SAFETY"}}]},
    ],
)
def test_an_answer_without_usage_is_no_failure(line):
    assert not fed(RequestLogReader, [claude(chat(1), read=0, write=9), line]).turns[1].failed


def test_a_stream_that_was_cut_keeps_the_size_of_its_prompt():
    (turn,) = fed(RequestLogReader, [ANTHROPIC | {"response": stream(START)}]).turns
    assert (turn.failed, turn.usage.input) == (True, 9)


def test_a_retry_joins_although_its_question_has_a_new_time_in_it():
    first, second = (claude([user(f"It is 09:0{n}. {chat(1)[0]['content']}")]) for n in (1, 2))
    assert fed(RequestLogReader, [first | {"status": 429}, second]).turns[1].thread.name == "t1"
