import json

import pytest

from inspector.record.clients.langchain import with_stream_usage

STREAM = {"model": "m", "stream": True, "messages": [{"content": "hi", "role": "user"}]}


def test_the_option_is_added_and_every_other_byte_stays():
    body = json.dumps(STREAM, indent=1).encode()
    restored = with_stream_usage("/chat/completions", body + b"\n")
    assert restored.startswith(body[:-1])
    assert json.loads(restored) == STREAM | {"stream_options": {"include_usage": True}}


@pytest.mark.parametrize(
    "change",
    [
        {"stream": False},
        {"stream_options": {"include_usage": False}},
        {"messages": [{"role": "user", "content": "as LlamaIndex writes it"}]},
        {"messages": []},
    ],
)
def test_other_requests_are_left_alone(change):
    assert with_stream_usage("/chat/completions", json.dumps(STREAM | change).encode()) is None


def test_other_endpoints_and_bodies_are_left_alone():
    assert with_stream_usage("/responses", json.dumps(STREAM).encode()) is None
    assert with_stream_usage("/chat/completions", b"\xff") is None
