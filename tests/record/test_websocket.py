import aiohttp
import pytest
from aiohttp import web

from tests.record.servers import KEY, proxied


async def test_messages_the_subprotocol_and_the_close_are_carried_and_the_loss_is_told(capsys):
    async def realtime(request):
        assert (request.path_qs, request.headers["Authorization"]) == ("/v1/realtime?model=m", KEY)
        socket = web.WebSocketResponse(protocols=["second"])
        await socket.prepare(request)
        await socket.send_bytes((await socket.receive_str()).encode())
        await socket.close(code=4001, message=b"done")
        return socket

    async with (
        proxied(realtime) as client,
        client.ws_connect(
            "/openai/realtime?model=m", protocols=["first", "second"], headers={"Authorization": KEY}
        ) as socket,
    ):
        await socket.send_str("hello")
        assert (socket.protocol, await socket.receive_bytes()) == ("second", b"hello")
        last = await socket.receive()
        assert (last.data, last.extra) == (4001, "done")
    assert "not recorded: a WebSocket is carried but not read" in capsys.readouterr().err


async def test_the_upstreams_refusal_reaches_the_program_and_is_no_loss(capsys):
    async def refuse(request):
        return web.Response(status=401)

    async with proxied(refuse) as client:
        with pytest.raises(aiohttp.WSServerHandshakeError) as raised:
            await client.ws_connect("/openai/realtime")
    assert (raised.value.status, capsys.readouterr().err) == (401, "")
