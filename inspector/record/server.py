"""The HTTP server under the proxy and the OTLP receiver."""

import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

# Far beyond what any provider takes, so that the upstream's limit is the one that counts. aiohttp's own
# limits are 8 kB, which a single-sign-on token can pass, and 128 headers.
MAX_HEADER_BYTES = 1 << 20
MAX_HEADERS = 4096
# How long calls in flight may go on once the program has ended.
_SHUTDOWN_SECONDS = 1


@asynccontextmanager
async def listening(
    listener: socket.socket, handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
) -> AsyncIterator[None]:
    # aiohttp logs a malformed request with its headers, credentials and all.
    silent = logging.Logger(__name__)
    silent.disabled = True
    server = web.Server(
        handle,
        handler_cancellation=True,
        auto_decompress=False,
        logger=silent,
        access_log=None,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )
    runner = web.ServerRunner(server, shutdown_timeout=_SHUTDOWN_SECONDS)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


async def invite_body(request: web.BaseRequest) -> None:
    """Some clients wait for leave to send a large body."""
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
