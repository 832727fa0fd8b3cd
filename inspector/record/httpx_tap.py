"""Recording this process's model calls where they leave httpx, on which the vendors' SDKs and the frameworks rest.

That reaches what the proxy cannot: a client made at import time, one with a base URL of its own, or a mock transport.
"""

import re
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any
from unittest.mock import patch

from yarl import URL

from inspector.record.call import Answer, Question
from inspector.record.call_log import CallLog
from inspector.record.clients.langchain import with_stream_usage
from inspector.record.routes import Route, joined

_LIBRARIES = ("httpx", "httpx2")
_MODEL_PATH = re.compile(r"(?i)(?:/chat/completions|/responses|/v1/messages|/interactions|generateContent|rawPredict)$")


class Tap:
    def __init__(self, log: CallLog, proxy_url: str, routes: Iterable[Route]) -> None:
        self._log = log
        self._proxy = URL(proxy_url)
        self._routes = {route.name: route for route in routes}
        self._calls: SimpleQueue[tuple[Question, Answer]] = SimpleQueue()

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as cleanup:
            for library in map(import_module, filter(find_spec, _LIBRARIES)):
                cleanup.enter_context(patch.object(library.Client, "send", self._tapped(library.Client.send)))
                send = self._tapped_async(library.AsyncClient.send)
                cleanup.enter_context(patch.object(library.AsyncClient, "send", send))
            cleanup.callback(self.flush)
            yield

    def flush(self) -> None:
        """Hand the calls to the log, with as much of each answer as has been read."""
        while not self._calls.empty():
            self._log.add(*self._calls.get())

    def _tapped(self, send: Any) -> Any:
        def tapped(client: Any, request: Any, **options: Any) -> Any:
            if not _asks_a_model(request):
                return send(client, request, **options)
            with self._call(request, request.read()) as answer:
                return _watched(send(client, request, **options), answer)

        return tapped

    def _tapped_async(self, send: Any) -> Any:
        async def tapped(client: Any, request: Any, **options: Any) -> Any:
            if not _asks_a_model(request):
                return await send(client, request, **options)
            with self._call(request, await request.aread()) as answer:
                return _watched(await send(client, request, **options), answer)

        return tapped

    @contextmanager
    def _call(self, request: Any, body: bytes) -> Iterator[Answer]:
        answer = Answer()
        url = self._destination(URL(str(request.url), encoded=True), body)
        if url is None:
            yield answer
            return
        if str(url) != str(request.url):
            request.url = type(request.url)(str(url))
            request.headers["host"] = url.host_port_subcomponent
        question = Question(
            url=url,
            own_path=url.raw_path[url.raw_path.rfind("/") :],
            headers=[],
            client_headers=list(request.headers.items()),
            body=body,
            encoding=request.headers.get("content-encoding", ""),
            time=time.time(),
        )
        try:
            yield answer
        except Exception as error:
            answer.error = type(error).__name__
            raise
        finally:
            answer.end_time = time.time()
            self._calls.put((question, answer))

    def _destination(self, url: URL, body: bytes) -> URL | None:
        """A call goes round the proxy, so that a cassette or a mock knows its URL. None if the proxy must take it."""
        if url.origin() != self._proxy:
            return url
        name = url.raw_parts[1]
        route = self._routes.get(name)
        if route is None or route.upstream.user or route.upstream.password:
            return None
        path = route.own_path(url.raw_path.removeprefix(f"/{name}"))
        if route.restores_stream_usage and with_stream_usage(path, body):
            return None
        return joined(route.upstream, path, url.raw_query_string)


def _asks_a_model(request: Any) -> bool:
    return request.method == "POST" and _MODEL_PATH.search(request.url.path) is not None


def _watched(response: Any, answer: Answer) -> Any:
    """Every way of reading a response goes through one of the two methods that are wrapped here."""
    answer.status = response.status_code
    if response.is_closed:
        _note(answer, response.content)
        return response
    iter_bytes = response.iter_bytes
    aiter_bytes = response.aiter_bytes

    def watched(*arguments: Any, **options: Any) -> Iterator[bytes]:
        # Once a response has been read, it gives its content again.
        answer.chunks = []
        for chunk in iter_bytes(*arguments, **options):
            yield _note(answer, chunk)

    async def watched_async(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        answer.chunks = []
        async for chunk in aiter_bytes(*arguments, **options):
            yield _note(answer, chunk)

    response.iter_bytes = watched
    response.aiter_bytes = watched_async
    return response


def _note(answer: Answer, chunk: bytes) -> bytes:
    answer.end_time = time.time()
    answer.first_byte_time = answer.first_byte_time or answer.end_time
    answer.chunks.append(chunk)
    return chunk
