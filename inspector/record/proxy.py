"""A loopback proxy that passes calls through unchanged and logs them."""

from __future__ import annotations

import asyncio
import sys
import time
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp import web
from yarl import URL

from inspector.ingest.json_values import RecordError, decode, encode
from inspector.record.log_file import LogFile

_HOP_BY_HOP = {
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "host",
    "expect",
}
_CREDENTIAL_WORDS = ("auth", "key", "token", "secret", "cookie", "sig")
_SHORTEST_SECRET = 8


@dataclass(slots=True)
class _Call:
    url: URL
    body: bytes
    secrets: list[str]
    request_encoding: str
    started: float = field(default_factory=time.time)
    status: int | None = None
    response_encoding: str = ""
    chunks: list[bytes] = field(default_factory=list)
    first_byte: float | None = None
    ended: float = 0.0
    error: str | None = None

    def line(self) -> bytes:
        """Headers and the query are left out, and their credentials are removed wherever a body repeats them."""
        record: dict[str, Any] = {
            "timestamp": datetime.fromtimestamp(self.started, UTC).isoformat(),
            "url": str(self.url.with_query(None).with_user(None)),
            "status": self.status,
            "first_byte_ms": self.first_byte and round((self.first_byte - self.started) * 1000, 1),
            "duration_ms": round((self.ended - self.started) * 1000, 1),
            "request": _content(self.body, self.request_encoding),
            "response": _content(b"".join(self.chunks), self.response_encoding),
        }
        line = encode(record | ({"error": self.error} if self.error else {}))
        for secret in self.secrets:
            line = line.replace(encode(secret)[1:-1], b"[redacted]")
        return line


def _content(data: bytes, encoding: str) -> Any:
    if encoding in ("gzip", "deflate"):
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data)
    try:
        return decode(data)
    except RecordError:
        return data.decode(errors="replace")


def _secrets(request: web.BaseRequest) -> list[str]:
    named = [
        value
        for name, value in (*request.headers.items(), *request.query.items())
        if any(word in name.lower() for word in _CREDENTIAL_WORDS)
    ]
    return [secret for value in named if len(secret := value.rpartition(" ")[2]) >= _SHORTEST_SECRET]


class Proxy:
    """Serves each upstream under `/<name>`, and nothing else."""

    def __init__(self, upstreams: Mapping[str, str], log: LogFile) -> None:
        self._upstreams = {name: URL(url) for name, url in upstreams.items()}
        self._via = {
            name: None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)
            for name, url in self._upstreams.items()
        }
        self._log = log
        # One writer: lines never mix, and no call waits for the disk.
        self._writer = ThreadPoolExecutor(1)
        self.recorded = 0

    async def start(self, port: int) -> int:
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
        )
        server = web.Server(self._forward, handler_cancellation=True, auto_decompress=False, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=1)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", port).start()
        except OSError:
            await self.stop()
            raise
        return int(self._runner.addresses[0][1])

    async def stop(self) -> None:
        await self._runner.cleanup()
        await self._client.close()
        await asyncio.to_thread(self._writer.shutdown)

    async def _forward(self, request: web.BaseRequest) -> web.StreamResponse:
        name, slash, rest = request.rel_url.raw_path[1:].partition("/")
        upstream = self._upstreams.get(name)
        if upstream is None or not request.raw_path.startswith("/") or ".." in request.path.split("/"):
            return web.Response(status=404, text=f"inspector record serves only /{', /'.join(self._upstreams)}\n")
        query = "&".join(filter(None, (upstream.raw_query_string, request.rel_url.raw_query_string)))
        url = URL(f"{upstream.with_query(None)}".rstrip("/") + slash + rest + f"?{query}" * bool(query), encoded=True)
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        call = _Call(url, await request.content.read(), _secrets(request), request.headers.get("Content-Encoding", ""))
        try:
            return await self._relay(request, call, self._via[name])
        finally:
            call.ended = time.time()
            if call.body:
                self._writer.submit(self._write, call)

    async def _relay(self, request: web.BaseRequest, call: _Call, via: str | None) -> web.StreamResponse:
        headers = [
            (name, value)
            for name, value in request.headers.items()
            if name.lower() not in _HOP_BY_HOP | {"accept-encoding"}
        ]
        # Offer only the compression that the log can undo.
        headers.append(
            ("Accept-Encoding", "gzip" if "gzip" in request.headers.get("Accept-Encoding", "") else "identity")
        )
        response = web.StreamResponse()
        try:
            async with self._client.request(
                request.method, call.url, headers=headers, data=call.body or None, allow_redirects=False, proxy=via
            ) as answer:
                call.status, call.response_encoding = answer.status, answer.headers.get("Content-Encoding", "")
                response.set_status(answer.status, answer.reason)
                response.headers.extend(
                    (name, value) for name, value in answer.headers.items() if name.lower() not in _HOP_BY_HOP
                )
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    call.first_byte = call.first_byte or time.time()
                    call.chunks.append(chunk)
                    await response.write(chunk)
        except (aiohttp.ClientError, ConnectionError, ValueError) as error:
            call.error = type(error).__name__
            if not response.prepared:
                call.status = 502
                return web.json_response(
                    {"error": {"message": f"inspector record: {call.error} from {call.url.host}"}}, status=502
                )
            # The client must see a broken stream as broken, not as a short answer.
            if request.transport:
                request.transport.close()
        return response

    def _write(self, call: _Call) -> None:
        try:
            self._log.append(call.line())
            self.recorded += 1
        except (OSError, ValueError, zlib.error) as error:
            print(f"inspector: a call was passed on but not recorded ({type(error).__name__})", file=sys.stderr)
