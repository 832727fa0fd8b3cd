"""What a call's line keeps and what it must not."""

import base64
import json

import pytest

from inspector.record.call import log_line
from tests.record.servers import CHAT, KEY, answer, question
from tests.traces import user


def line(asked, answered=None):
    return json.loads(log_line(asked, answered or answer()))


@pytest.mark.parametrize(
    "key", ["anything", "not-needed", "sk-no-key-required", "lm-studio", "messages", "x", "12345678"]
)
def test_a_placeholder_key_rewrites_neither_prompt_nor_answer(key):
    body = {"messages": [user(f"Ask me {key} at all")]}
    written = line(question(body, headers={"Authorization": f"Bearer {key}"}), answer(body))
    assert (written["request"], written["response"]) == (body, body)


@pytest.mark.parametrize(
    "carrier",
    [
        {"headers": {"x-api-key": KEY}},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"headers": {"Authorization": "Basic " + base64.b64encode(f"ann:{KEY}".encode()).decode()}},
        {"headers": {"Cookie": f"id={KEY}; theme=dark"}},
        {"url": f"https://api.example/v1/messages?key={KEY}"},
        {"url": f"https://ann:{KEY}@api.example/v1/messages"},
        {"url": f"https://{KEY}@api.example/v1/messages"},
    ],
)
def test_a_real_key_goes_even_from_a_prompt(carrier):
    written = line(question({"messages": [user(f"KEY={KEY}")]}, **carrier))
    assert written["request"] == {"messages": [user("KEY=[redacted]")]}
    assert KEY not in json.dumps(written)


def test_an_error_loses_even_a_weak_password_but_not_words_that_hold_it():
    asked = question(url="https://ann:pass@api.example/v1/messages")
    assert line(asked, answer({"error": "wrong password:\npass"}, 401))["response"] == {
        "error": "wrong password:\n[redacted]"
    }


@pytest.mark.parametrize("spelling", ["ab/cd+ef=12", "ab%2Fcd%2Bef%3D12", "ab\\/cd+ef=12"])
def test_a_key_is_known_in_a_streams_error_however_it_is_escaped(spelling):
    stream = f'data: {{"error": "bad {spelling}"}}'.encode()
    written = line(question(headers={"api-key": "ab/cd+ef=12"}), answer(stream))
    assert written["response"] == 'data: {"error": "bad [redacted]"}'


def test_a_name_in_the_upstreams_url_is_not_taken_out_of_the_request():
    body = CHAT | {"model": "gpt-4o-mini"}
    assert line(question(body, url="https://api.example/deployments/gpt-4o-mini/messages"))["request"] == body


@pytest.mark.parametrize(
    "settings",
    [
        {"mcp_servers": [{"name": "docs", "authorization_token": "weak"}]},
        {"requests": [{"params": {"mcp_servers": [{"authorization_token": "weak"}]}}]},
        {"tools": [{"type": "mcp", "authorization": "weak"}]},
        {"tools": [{"type": "mcp", "headers": {"X-Team": "weak"}}]},
        {"tools": [{"type": "mcp", "server_url": "https://ann:weak@mcp.example/s/weak0123/sse?t=weak"}]},
        {"input": [{"type": "additional_tools", "tools": [{"type": "mcp", "authorization": "weak"}]}]},
        {"tools": [{"mcpServers": [{"streamableHttpTransport": {"headers": {"Authorization": "weak"}}}]}]},
        {"data_sources": [{"parameters": {"authentication": {"type": "api_key", "key": "weak"}}}]},
        {"api_key": "weak", "aws_secret_access_key": "weak"},
    ],
)
def test_credentials_among_a_requests_settings_are_masked(settings):
    written = line(question(CHAT | settings))["request"]
    assert "weak" not in json.dumps(written)
    assert written.keys() == (CHAT | settings).keys()


def test_a_response_that_repeats_the_tools_does_not_bring_their_credentials_back():
    tools = {"tools": [{"type": "mcp", "authorization": KEY, "server_url": "https://mcp.example/s3cretpath/sse"}]}
    written = line(question(tools), answer(tools))
    assert written["response"] == {
        "tools": [{"type": "mcp", "authorization": "[redacted]", "server_url": "[redacted]"}]
    }


def test_what_the_model_reads_is_kept_whatever_its_fields_are_called():
    schema = {"properties": {"password": {"type": "string"}, "headers": {"type": "object"}}}
    body = {
        "max_tokens": 9,
        "prompt_cache_key": "session-1234",
        "messages": [user([{"type": "tool_use", "input": {"token": "comma"}}])],
        "input": [{"action": {"url": "https://site.example/page12345?q=1"}}],
        "tools": [{"input_schema": schema}, {"parameters": schema}, {"server_url": "https://mcp.example"}],
    }
    assert line(question(body))["request"] == body
