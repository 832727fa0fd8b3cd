"""The proxy, between the real SDKs and servers that these tests start on loopback."""

import asyncio
import gzip
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

import inspector
from inspector.record.command import upstreams
from inspector.record.log_file import LogFile
from inspector.record.proxy import Proxy
from tests.traces import REPOSITORY, text, user

KEY = "sk-test-0123456789abcdef"
CHAT = {"model": "m", "messages": [user("hi")]}
AGENT = f"""
import anthropic, openai
messages = [{{"role": "user", "content": "hi"}}]
gpt, claude = openai.OpenAI(api_key="{KEY}"), anthropic.Anthropic(api_key="{KEY}")
print(gpt.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content)
stream = gpt.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
print("".join(chunk.choices[0].delta.content for chunk in stream if chunk.choices))
print(claude.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=messages).content[0].text)
with claude.messages.stream(model="claude-sonnet-4-6", max_tokens=9, messages=messages) as stream:
    print(stream.get_final_text())
raise SystemExit(7)
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals or modes")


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


@asynccontextmanager
async def serving(handler):
    runner = web.ServerRunner(web.Server(handler))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    await runner.cleanup()


@asynccontextmanager
async def proxied(handler, log=None):
    """A client whose base URL is the proxy."""
    log = log or LogFile(Path("trace.jsonl"))
    async with serving(handler) as upstream:
        proxy = Proxy({"openai": f"{upstream}/v1"}, log)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{await proxy.start(0)}", auto_decompress=False) as client:
            yield client
        await proxy.stop()
    log.close()


def logged():
    return [json.loads(line) for line in Path("trace.jsonl").read_text().splitlines()]


async def command(*arguments, **environment):
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "inspector", "record", "-o", "trace.jsonl", *arguments),
        env=os.environ | {"PYTHONPATH": str(REPOSITORY)} | environment,
        stdout=asyncio.subprocess.PIPE,
    )


async def test_the_real_sdks_streaming_and_not():
    async with serving(vendor) as upstream:
        child = await command(
            "--",
            sys.executable,
            "-c",
            AGENT,
            OPENAI_BASE_URL=f"{upstream}/v1",
            ANTHROPIC_BASE_URL=upstream,
            GOOGLE_GEMINI_BASE_URL=upstream,
        )
        printed, _ = await child.communicate()
    assert (printed.split(), child.returncode) == ([b"Hello"] * 4, 7)
    assert [(turn.answer, turn.tokens, turn.latency > 0) for turn in inspector.load("trace.jsonl").turns] == [
        ("Hello", 11, True)
    ] * 4
    assert KEY not in Path("trace.jsonl").read_text()


async def test_fifty_streams_pass_as_they_arrive_and_their_lines_do_not_mix():
    released = asyncio.Event()
    begun = asyncio.Barrier(50)

    async def slow(request):
        name = (await request.json())["user"]
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(f"first {name}\n".encode())
        await released.wait()
        await response.write(f"{name} ".encode() * 20_000)
        return response

    async def call(client, name):
        async with client.post("/openai/chat/completions", json=CHAT | {"user": name}) as response:
            first = await response.content.readline()
            await begun.wait()
            released.set()
            return (first + await response.content.read()).decode()

    async with proxied(slow) as client, asyncio.timeout(30):
        received = await asyncio.gather(*(call(client, f"n{n}") for n in range(50)))
    assert received == [f"first n{n}\n" + f"n{n} " * 20_000 for n in range(50)]
    assert {line["request"]["user"]: line["response"] for line in logged()} == {f"n{n}": received[n] for n in range(50)}


async def test_errors_and_compressed_bytes_pass_unchanged_and_credentials_stay_out():
    body = gzip.compress(json.dumps({"error": f"bad key {KEY} or query-secret-1"}).encode())

    async def refuse(request):
        assert (request.headers["Authorization"], request.query["key"]) == (f"Bearer {KEY}", "query-secret-1")
        return web.Response(status=429, body=body, headers={"Content-Encoding": "gzip", "Retry-After": "3"})

    async with proxied(refuse) as client:
        response = await client.post(
            "/openai/chat/completions?key=query-secret-1", json=CHAT, headers={"Authorization": f"Bearer {KEY}"}
        )
        assert (response.status, response.headers["Retry-After"], await response.read()) == (429, "3", body)
    (line,) = logged()
    assert (line["response"], line["url"].endswith("/v1/chat/completions")) == (
        {"error": "bad key [redacted] or [redacted]"},
        True,
    )


async def test_a_stream_that_breaks_upstream_breaks_for_the_client_and_is_recorded():
    async def broken(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"part")
        request.transport.close()
        return response

    async with proxied(broken) as client:
        response = await client.post("/openai/chat/completions", json=CHAT)
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
    assert logged()[0]["error"] == "ClientPayloadError"


async def test_only_the_configured_upstreams_are_served_and_redirects_are_left_to_the_client():
    async def redirect(request):
        return web.Response(status=307, headers={"Location": "/moved"})

    async with proxied(redirect) as client:
        statuses = [
            (await client.get(path, allow_redirects=False)).status
            for path in ("/other/v1/messages", "/", "/openai/models")
        ]
    assert statuses == [404, 404, 307]


async def test_a_failure_to_record_never_breaks_the_call(capsys):
    log = LogFile(Path("trace.jsonl"))
    log.close()
    async with proxied(vendor, log) as client:
        assert (await (await client.post("/openai/chat/completions", json=CHAT)).json())["usage"]["prompt_tokens"] == 11
    assert "not recorded" in capsys.readouterr().err


@posix_only
def test_the_file_is_private_and_only_appended_to():
    for line in (b"one", b"two"):
        log = LogFile(Path("trace.jsonl"))
        log.append(line)
        log.close()
        with open("trace.jsonl", "ab") as file:
            file.write(b"half")
    assert (Path("trace.jsonl").read_bytes(), Path("trace.jsonl").stat().st_mode & 0o777) == (
        b"one\nhalf\ntwo\nhalf",
        0o600,
    )


@posix_only
async def test_a_signal_reaches_the_child_and_with_no_command_it_prints_what_to_export():
    program = "import signal, time; signal.signal(15, lambda *_: exit(9)); print(flush=True); time.sleep(30)"
    async with serving(vendor) as upstream:
        for arguments, first_line, code in (
            (["--", sys.executable, "-c", program], b"\n", 9),
            ([], b"export ANTHROPIC_BASE_URL=http://127.0.0.1:", 0),
        ):
            child = await command("--upstream", upstream, *arguments)
            assert (await child.stdout.readline()).startswith(first_line)
            child.send_signal(signal.SIGTERM)
            await child.communicate()
            assert child.returncode == code


def test_upstreams_come_from_the_option_then_the_variables_then_the_vendor(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    assert upstreams(["gemini=https://g.example"]) == {
        "anthropic": "https://api.anthropic.com",
        "openai": "https://gateway.example/v1",
        "gemini": "https://g.example",
    }
    for given in ("https://one.example", "https://one.example/v1/"):
        assert list(upstreams([given]).values()) == [
            "https://one.example",
            "https://one.example/v1",
            "https://one.example",
        ]
