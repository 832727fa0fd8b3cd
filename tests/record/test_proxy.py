"""The proxy, between a client and servers that these tests start on loopback."""

import asyncio
import base64
import gzip
import json
from pathlib import Path

import aiohttp
import brotli
import pytest
from aiohttp import web
from yarl import URL

from inspector.record.compression import zstd
from inspector.record.routes import Route
from tests.record.servers import (
    CHAT,
    KEY,
    TRACE,
    echo,
    in_front_of,
    logged,
    needs_a_full_disk,
    proxied,
    serving,
    vendor,
)

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket"}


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


@needs_a_full_disk
async def test_a_failure_to_record_never_breaks_the_call(capsys):
    async with proxied(vendor, output=Path("/dev/full")) as client:
        response = await client.post("/openai/chat/completions", json=CHAT)
        assert (await response.json())["usage"]["prompt_tokens"] == 11
    assert "not recorded: cannot write /dev/full: No space left on device" in capsys.readouterr().err


@pytest.mark.parametrize("headers", [{"Host": "site.example"}, {"Origin": "https://site.example"}, {"Origin": "null"}])
async def test_a_foreign_request_is_neither_passed_on_nor_logged(headers):
    reached = []

    async def note(request):
        reached.append(request.path)
        return web.Response()

    async with proxied(note) as client:
        response = await client.post("/openai/chat/completions", json=CHAT, headers=headers)
        upgrade = await client.get("/openai/realtime", headers=UPGRADE | headers)
    assert (response.status, upgrade.status, reached, logged()) == (403, 403, [], [])


async def test_large_and_many_headers_pass_both_ways():
    headers = {"x-large": "a" * 100_000} | {f"x-{n}": "b" for n in range(300)}

    async def reflect(request):
        assert request.query["q"] == "c" * 20_000
        return web.Response(headers={name: request.headers[name] for name in headers})

    async with proxied(reflect) as client:
        response = await client.post("/openai/responses?q=" + "c" * 20_000, json=CHAT, headers=headers)
    assert {name: response.headers.get(name) for name in headers} == headers


async def test_a_malformed_request_prints_no_header(caplog):
    async with proxied(echo) as client:
        url = (await client.get("/")).url
        reader, writer = await asyncio.open_connection(url.host, url.port)
        writer.write(f"POST /openai/responses HTTP/1.1\r\nHost: localhost\r\nX-Key : {KEY}\r\n\r\n".encode())
        assert b" 400 " in await reader.readline()
        writer.close()
    assert caplog.text == ""


async def test_the_upstreams_own_credentials_are_sent_and_never_written():
    async def refuse(request):
        sent = base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode()
        assert (sent, request.raw_path) == ("ann:p@ss word", "/t0ken-in-path/v1/responses?code=c0de-in-query&n=1")
        return web.json_response({"error": f"{sent} {request.headers['Authorization']} {request.raw_path}"}, status=401)

    async with serving(refuse) as address:
        upstream = URL(f"{address}/t0ken-in-path/v1?code=c0de-in-query").with_user("ann").with_password("p@ss word")
        async with in_front_of(Route(name="openai", upstream=upstream)) as client:
            response = await client.post("/openai/responses?n=1", json=CHAT, headers={"Authorization": f"Bearer {KEY}"})
    (line,) = logged()
    assert (response.status, line["url"]) == (401, f"{address}/[redacted]/v1/responses")
    assert line["response"] == {"error": "ann:[redacted] Basic [redacted] /[redacted]/v1/responses?code=[redacted]&n=1"}


async def test_an_upstream_that_hangs_up_is_named_by_its_host_alone():
    async def hang_up(request):
        request.transport.close()
        return web.Response()

    async with serving(hang_up) as address:
        upstream = URL(f"{address}/v1?key={KEY}").with_user("ann").with_password(KEY)
        async with in_front_of(Route(name="openai", upstream=upstream)) as client:
            response = await client.post("/openai/responses", json=CHAT)
            message = (await response.json())["error"]["message"]
    assert (response.status, logged()[0]["status"]) == (502, 502)
    assert message == f"inspector record: ServerDisconnectedError from {address.removeprefix('http://')}"
    assert KEY not in TRACE.read_text()


async def test_zstd_and_brotli_pass_as_they_are_and_are_read_for_the_log():
    sent = zstd.compress(json.dumps(CHAT).encode())
    answered = brotli.compress(b'{"id": "r"}')

    async def compressed(request):
        assert (await request.content.read(), request.headers["Accept-Encoding"]) == (sent, "br, zstd")
        return web.Response(body=answered, headers={"Content-Encoding": "br"})

    async with proxied(compressed) as client:
        headers = {"Content-Encoding": "zstd", "Accept-Encoding": "br, zstd, compress"}
        response = await client.post("/openai/chat/completions", data=sent, headers=headers)
        assert await response.read() == answered
    assert [(line["request"], line["response"]) for line in logged()] == [(CHAT, {"id": "r"})]


async def test_codex_is_told_to_leave_its_websocket_for_http():
    async with proxied(echo) as client:
        response = await client.get("/openai/responses", headers=UPGRADE | {"Originator": "codex_exec"})
    assert response.status == 426


async def test_a_call_signed_in_with_chatgpt_goes_to_its_own_upstream():
    async with serving(echo) as address:
        route = Route(name="codex", upstream=URL(f"{address}/v1"), chatgpt_upstream=URL(f"{address}/backend"))
        async with in_front_of(route) as client:
            for headers, path in (({}, "/v1/responses"), ({"chatgpt-account-id": "a"}, "/backend/responses")):
                response = await client.post("/codex/responses", json=CHAT, headers=headers)
                assert (await response.json())["path"] == path


@pytest.mark.parametrize("restores", [True, False])
async def test_stream_usage_is_restored_only_on_the_route_that_took_it_away(restores):
    body = {"model": "m", "stream": True, "messages": [{"content": "hi", "role": "user"}]}
    async with proxied(echo, restores_stream_usage=restores) as client:
        response = await client.post("/openai/chat/completions", json=body)
        received = json.loads((await response.json())["body"])
    assert received == (body | {"stream_options": {"include_usage": True}} if restores else body)
    assert logged()[0]["request"] == received
