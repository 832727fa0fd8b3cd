"""Servers on loopback for the proxy's tests: a vendor, and the proxy in front of it."""

import json
import os
from contextlib import asynccontextmanager, closing
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from inspector.record import loopback, proxy
from inspector.record.call import Answer, Question
from inspector.record.call_log import CallLog
from inspector.record.routes import Route
from tests.traces import text, user

KEY = "sk-test-0123456789abcdef"
CHAT = {"model": "m", "messages": [user("hi")]}
TRACE = Path("trace.jsonl")
ROOMY = {"max_line_size": 1 << 20, "max_field_size": 1 << 20, "max_headers": 1000}
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, modes or files")
needs_a_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="uses /dev/full")


def sse(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n\n"


async def vendor(request):
    streams = (await request.json()).get("stream")
    if request.path == "/v1/chat/completions":
        usage = {"prompt_tokens": 11, "completion_tokens": 2}
        whole = {"choices": [{"message": {"role": "assistant", "content": "Hello"}}], "usage": usage}
        events = [
            *({"choices": [{"index": 0, "delta": {"content": part}}]} for part in ("Hel", "lo")),
            {"choices": [], "usage": usage},
        ]
        body = sse(*events)
    else:
        assert request.path == "/v1/messages"
        whole = {
            "type": "message",
            "role": "assistant",
            "content": [text("Hello")],
            "usage": {"input_tokens": 11, "output_tokens": 2},
        }
        events = [
            {"type": "message_start", "message": whole | {"content": []}},
            {"type": "content_block_start", "index": 0, "content_block": text("")},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello"}},
            {"type": "message_stop"},
        ]
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=body, content_type="text/event-stream") if streams else web.json_response(whole)


async def echo(request):
    """Answers with what it was sent."""
    body = await request.content.read()
    headers = {name.lower(): value for name, value in request.headers.items()}
    return web.json_response({"path": request.raw_path, "headers": headers, "body": body.decode("latin-1")})


@asynccontextmanager
async def serving(handler):
    runner = web.ServerRunner(web.Server(handler, auto_decompress=False, **ROOMY))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def in_front_of(*routes, output=TRACE):
    """A client whose base URL is the proxy."""
    with loopback.listen(0) as listener, closing(CallLog(output)) as log:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with (
            proxy.serving(listener, routes, log),
            aiohttp.ClientSession(address, auto_decompress=False, **ROOMY) as client,
        ):
            yield client


@asynccontextmanager
async def proxied(handler, output=TRACE, **route_fields):
    async with serving(handler) as upstream:
        route = Route(name="openai", upstream=URL(f"{upstream}/v1"), **route_fields)
        async with in_front_of(route, output=output) as client:
            yield client


def logged(path=TRACE):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def question(body=CHAT, url="https://api.example/v1/messages", headers=(), encoding=""):
    return Question(
        url=URL(url),
        own_path="/messages",
        headers=[],
        client_headers=list(dict(headers).items()),
        body=body if isinstance(body, bytes) else json.dumps(body).encode(),
        encoding=encoding,
        time=100.0,
    )


def answer(body=None, status=200, encoding=""):
    chunk = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Answer(status=status, encoding=encoding, chunks=[chunk], first_byte_time=100.25, end_time=101.0)
