"""Carrying a WebSocket, such as the Realtime API's, so that the program works. Its messages are not logged."""

import asyncio

import aiohttp
from aiohttp import WSCloseCode, WSMsgType, web

from inspector.record.call import Question

_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse
_UNLIMITED = 0
# These only describe a connection that has gone, and may not be sent.
_LOCAL_CLOSE_CODES = {0, 1005, WSCloseCode.ABNORMAL_CLOSURE}


async def connect(
    client: aiohttp.ClientSession, question: Question, via: str | None
) -> aiohttp.ClientWebSocketResponse:
    # Each side negotiates its own handshake, so only the subprotocols on offer carry over.
    headers = [(name, value) for name, value in question.headers if not name.lower().startswith("sec-websocket-")]
    offered = ",".join(value for name, value in question.headers if name.lower() == "sec-websocket-protocol")
    return await client.ws_connect(
        question.url.with_user(None),
        headers=headers,
        protocols=offered.replace(",", " ").split(),
        proxy=via,
        max_msg_size=_UNLIMITED,
    )


async def carry(request: web.BaseRequest, upstream: aiohttp.ClientWebSocketResponse) -> web.StreamResponse:
    async with upstream:
        chosen = [upstream.protocol] if upstream.protocol else []
        program = web.WebSocketResponse(protocols=chosen, max_msg_size=_UNLIMITED)
        await program.prepare(request)
        # Either side may go away at any moment, which ends the other as well.
        await asyncio.gather(_copy(program, upstream), _copy(upstream, program), return_exceptions=True)
    return program


async def _copy(source: _Socket, target: _Socket) -> None:
    reason = ""
    try:
        message = await source.receive()
        while message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            if message.type is WSMsgType.TEXT:
                await target.send_str(message.data)
            else:
                await target.send_bytes(message.data)
            message = await source.receive()
        if message.type is WSMsgType.CLOSE:
            reason = message.extra or ""
    finally:
        code = source.close_code
        if code is None or code in _LOCAL_CLOSE_CODES:
            code = WSCloseCode.GOING_AWAY
        await target.close(code=code, message=reason.encode())
