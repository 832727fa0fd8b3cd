"""What the `context_trace` fixture gives: a tap on httpx, the proxy for all other clients, and checks of their log."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from inspector.api.inspection import Inspection, load
from inspector.errors import InspectorError, UnanswerableError
from inspector.present.checks import Check
from inspector.record import loopback
from inspector.record.call_log import CallLog
from inspector.record.env_file import refuse_hidden_upstream
from inspector.record.httpx_tap import Tap
from inspector.record.proxy import serving
from inspector.record.routes import base_urls, parse_overrides, variable_routes

_Result = TypeVar("_Result")


class ContextTrace:
    def __init__(self, path: Path, variables: Mapping[str, str], log: CallLog, settle: Callable[[], None]) -> None:
        self.path = path
        """The request log, which the app can open."""
        self.variables = variables
        """The environment that leads a client to the proxy."""
        self._log = log
        self._settle = settle

    def load(self, **options: Any) -> Inspection:
        """The calls so far. Takes the options of `inspector.load`."""
        __tracebackhide__ = True
        self._settle()
        self._log.flush()
        if self._log.lost:
            raise UnanswerableError(self._log.closing_line())
        if not self._log.recorded:
            raise UnanswerableError(
                "no model call was recorded; a client that does not use httpx must be made after this fixture, "
                "and take its base URL from the environment"
            )
        return load(self.path, **options)

    def check(self, **assertions: Any) -> list[Check]:
        """Takes the assertions of `Inspection.check`, and raises as it does."""
        __tracebackhide__ = True
        try:
            return self.load().check(**assertions)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\nSee it with: inspector {self.path}") from None


@contextmanager
def recording(path: Path, upstream: str | None) -> Iterator[ContextTrace]:
    overrides = parse_overrides([upstream] if upstream else [])
    try:
        refuse_hidden_upstream(overrides, os.environ)
    except InspectorError as error:
        raise InspectorError(f"{error}, which here is the fixture context_trace_upstream") from None
    routes = variable_routes(overrides, os.environ)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(loopback.listen(0))
        log = cleanup.enter_context(closing(CallLog(path)))
        loop = cleanup.enter_context(_background_loop())

        def run(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
            return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

        server = serving(listener, routes, log)
        proxy = run(server.__aenter__())
        cleanup.callback(lambda: run(server.__aexit__(None, None, None)))
        tap = Tap(log, loopback.url_of(listener), routes)
        cleanup.enter_context(tap.attached())

        def settle() -> None:
            tap.flush()
            run(proxy.settled())

        variables = base_urls(routes, loopback.url_of(listener))
        yield ContextTrace(path, variables | loopback.unproxied(), log, settle)


@contextmanager
def _background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """The test may block its own thread, or run a loop of its own on it."""
    with closing(asyncio.new_event_loop()) as loop:
        thread = Thread(target=loop.run_forever, name="context_trace", daemon=True)
        thread.start()
        try:
            yield loop
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
