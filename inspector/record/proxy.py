"""A loopback proxy that passes calls through and hands them to the log."""

import asyncio
import socket
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp import web
from yarl import URL

from inspector.errors import UnanswerableError
from inspector.record import loopback, websocket
from inspector.record.call import Answer, Question
from inspector.record.call_log import CallLog
from inspector.record.clients import codex
from inspector.record.clients.langchain import with_stream_usage
from inspector.record.compression import readable_offers
from inspector.record.credentials import basic_token
from inspector.record.routes import Route, joined
from inspector.record.server import MAX_HEADER_BYTES, MAX_HEADERS, invite_body, listening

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
# A call that takes longer than this to end, once its client has moved on, is a stream that was left open.
_SETTLE_SECONDS = 5
_UPSTREAM_FAILURES = (aiohttp.ClientError, OSError, ValueError)


class Proxy:
    """Serves each route under `/<name>`, and nothing else."""

    def __init__(self, routes: Iterable[Route], log: CallLog, client: aiohttp.ClientSession) -> None:
        self._routes = {route.name: route for route in routes}
        self._log = log
        self._client = client
        self._outer_proxies: dict[URL, str | None] = {}
        self._in_flight: set[asyncio.Future[None]] = set()
        self.non_calls: Counter[str] = Counter()
        """Requests that gave nothing to record, by what is to be said of them."""

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if loopback.is_foreign(request.headers):
            self.non_calls["refused for a Host or Origin other than localhost"] += 1
            return _refusal(HTTPStatus.FORBIDDEN, "the Host and Origin must be localhost or 127.0.0.1")
        name = request.rel_url.raw_path[1:].partition("/")[0]
        route = self._routes.get(name)
        if route is None or not request.raw_path.startswith("/") or ".." in request.path.split("/"):
            self.non_calls["refused for a path outside the base URLs that were given out"] += 1
            return _refusal(HTTPStatus.NOT_FOUND, f"only /{', /'.join(self._routes)} are served")
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._upgrade(request, route)
        await invite_body(request)
        question = _question(request, route, await request.content.read())
        answer = Answer()
        ended = asyncio.get_running_loop().create_future()
        self._in_flight.add(ended)
        try:
            return await self._relay(request, question, answer)
        finally:
            answer.end_time = time.time()
            if question.body:
                self._log.add(question, answer)
            else:
                self.non_calls["passed on without a body, as for a list of models"] += 1
            self._in_flight.remove(ended)
            ended.set_result(None)

    async def settled(self) -> None:
        """Wait for the calls under way to reach the log. A client has its answer a moment before they do."""
        if self._in_flight:
            _, unfinished = await asyncio.wait(self._in_flight, timeout=_SETTLE_SECONDS)
            if unfinished:
                raise UnanswerableError("a call is still under way; read or close its stream first")

    async def _upgrade(self, request: web.BaseRequest, route: Route) -> web.StreamResponse:
        # On 426, and on no other status, Codex turns to HTTP at once. There its calls can be recorded.
        if route.name == codex.ROUTE or codex.is_sender(request.headers):
            return _refusal(HTTPStatus.UPGRADE_REQUIRED, "use HTTP, so that the call can be recorded")
        question = _question(request, route, b"")
        try:
            upstream = await websocket.connect(self._client, question, self._outer_proxy(question.url))
        except aiohttp.WSServerHandshakeError as error:
            return _refusal(error.status, "the upstream refused the WebSocket")
        except _UPSTREAM_FAILURES as error:
            return _bad_gateway(error, question.url)
        self._log.add_lost("a WebSocket is carried but not read")
        return await websocket.carry(request, upstream)

    async def _relay(self, request: web.BaseRequest, question: Question, answer: Answer) -> web.StreamResponse:
        response = web.StreamResponse()
        try:
            async with self._client.request(
                request.method,
                question.url.with_user(None),
                headers=question.headers,
                data=question.body or None,
                allow_redirects=False,
                proxy=self._outer_proxy(question.url),
            ) as upstream:
                answer.status = upstream.status
                answer.encoding = _whole_header(upstream.headers, "content-encoding")
                response.set_status(upstream.status, upstream.reason)
                response.headers.extend(_without(upstream.headers, _HOP_BY_HOP))
                await response.prepare(request)
                async for chunk in upstream.content.iter_any():
                    answer.first_byte_time = answer.first_byte_time or time.time()
                    if question.body:
                        answer.chunks.append(chunk)
                    await response.write(chunk)
        except _UPSTREAM_FAILURES as error:
            answer.error = type(error).__name__
            if not response.prepared:
                answer.status = HTTPStatus.BAD_GATEWAY.value
                return _bad_gateway(error, question.url)
            # The client must see a broken stream as broken, not as a short answer.
            if request.transport:
                request.transport.close()
        return response

    def _outer_proxy(self, url: URL) -> str | None:
        """The HTTPS_PROXY or the like that the program would have used."""
        origin = url.origin()
        if origin not in self._outer_proxies:
            bypassed = proxy_bypass(origin.host_port_subcomponent or "")
            self._outer_proxies[origin] = None if bypassed else getproxies().get(origin.scheme)
        return self._outer_proxies[origin]


@asynccontextmanager
async def serving(listener: socket.socket, routes: Iterable[Route], log: CallLog) -> AsyncIterator[Proxy]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    ) as client:
        proxy = Proxy(routes, log, client)
        async with listening(listener, proxy.handle):
            yield proxy


def _question(request: web.BaseRequest, route: Route, body: bytes) -> Question:
    upstream = route.upstream
    if route.chatgpt_upstream and codex.is_signed_in(request.headers):
        upstream = route.chatgpt_upstream
    path = route.own_path(request.rel_url.raw_path.removeprefix(f"/{route.name}"))
    replaced = {"accept-encoding": readable_offers(_whole_header(request.headers, "accept-encoding"))}
    # As in the SDKs, a user in the base URL outranks the API key.
    if upstream.user or upstream.password:
        replaced["authorization"] = f"Basic {basic_token(upstream)}"
    if route.restores_stream_usage and (restored := with_stream_usage(path, body)):
        body = restored
        replaced["content-length"] = str(len(body))
    return Question(
        url=joined(upstream, path, request.rel_url.raw_query_string),
        own_path=path,
        headers=[*_without(request.headers, _HOP_BY_HOP | replaced.keys()), *replaced.items()],
        client_headers=list(request.headers.items()),
        body=body,
        encoding=_whole_header(request.headers, "content-encoding"),
        time=time.time(),
    )


def _without(headers: Mapping[str, str], names: set[str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in names]


def _whole_header(headers: Mapping[str, str], wanted: str) -> str:
    """A header that holds a list may come in several lines."""
    return ", ".join(value for name, value in headers.items() if name.lower() == wanted)


def _bad_gateway(error: Exception, url: URL) -> web.Response:
    # The error's own message may quote the whole URL.
    return _refusal(HTTPStatus.BAD_GATEWAY, f"{type(error).__name__} from {url.host_port_subcomponent}")


def _refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"message": f"inspector record: {message}"}}, status=status)
