import pytest

from inspector.ingest.providers.dialects import dialect_of
from tests.ingest.providers.wire import sse
from tests.traces import assistant, chat, data, gpt, load, text, tool, user

PLAIN = {"messages": [user("hi")]}
CLAUDE = PLAIN | {"model": "claude-sonnet-4-6"}


@pytest.mark.parametrize(
    ("body", "path", "answer", "expected"),
    [
        ({"contents": []}, "", None, "gemini"),
        ({"model": "g"}, "/v1beta/cachedContents", None, "gemini"),
        ({"model": "m", "input": "hi"}, "", None, "openai-responses"),
        ({"previous_response_id": "r"}, "/v1/responses", None, "openai-responses"),
        ({"model": "text-embedding-3", "input": "hi"}, "", None, None),
        ({"input": "hi"}, "", None, None),
        ({"messages": "hi"}, "/v1/messages", None, None),
        # The path goes before the answer,
        (PLAIN, "/v1/messages", {"choices": []}, "anthropic"),
        (CLAUDE, "/v1/chat/completions", None, "openai-chat"),
        (PLAIN, "/model/m/converse-stream", None, "bedrock-converse"),
        # and the answer before the shape.
        (CLAUDE, "", {"usage": {"prompt_tokens": 1}}, "openai-chat"),
        (CLAUDE, "", sse({"choices": []}), "openai-chat"),
        (PLAIN, "", {"usage": {"input_tokens": 1}}, "anthropic"),
        (PLAIN, "", sse({"type": "message_start"}), "anthropic"),
        (CLAUDE, "", "Bad gateway", "anthropic"),
        (PLAIN, "", None, "openai-chat"),
        (PLAIN | {"system": "Rules."}, "", None, "anthropic"),
        (PLAIN | {"tools": [tool("f")]}, "", None, "anthropic"),
        (CLAUDE | {"tools": [{"function": {}}]}, "", None, "openai-chat"),
        (CLAUDE | {"messages": [{"role": "system"}]}, "", None, "openai-chat"),
        (CLAUDE | {"messages": [user("hi"), {"role": "tool"}]}, "", None, "openai-chat"),
        (PLAIN | {"modelId": "m", "system": []}, "", None, "bedrock-converse"),
        ({"messages": [user([{"text": "hi"}])]}, "", None, "bedrock-converse"),
    ],
)
def test_which_api_a_request_was_written_for(body, path, answer, expected):
    dialect = dialect_of(body, path, answer)
    assert getattr(dialect, "name", None) == expected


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
