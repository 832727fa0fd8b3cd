"""`inspector record`: a program, the proxy in front of it, and what is said at the end."""

import asyncio
import os
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.record import loopback, program
from inspector.record.call_log import CallLog, tell
from inspector.record.clients import claude_code, codex
from inspector.record.clients.launch import Launch, program_name
from inspector.record.diagnosis import why_nothing
from inspector.record.env_file import refuse_hidden_upstream
from inspector.record.proxy import serving
from inspector.record.routes import Overrides, Route, base_urls, parse_overrides, variable_routes


class _Outcome(NamedTuple):
    exit_code: int
    non_calls: Mapping[str, int]


def record(output: Path, command: Sequence[str], upstreams: Sequence[str], port: int) -> int:
    """Returns the exit code."""
    overrides = parse_overrides(upstreams)
    # The two agents take their base URL from their own settings.
    if command and program_name(command) not in ("claude", "codex"):
        refuse_hidden_upstream(overrides, os.environ)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(loopback.listen(port))
        launch = _launch(command, overrides, loopback.url_of(listener), cleanup)
        routes = [*variable_routes(overrides, os.environ), *launch.routes]
        _refuse_loops(routes, listener)
        log = cleanup.enter_context(closing(CallLog(output)))
        exit_code, non_calls = asyncio.run(_serve(listener, routes, log, launch.command))
    anything_missing = bool(log.lost or log.displaced)
    if anything_missing or not log.recorded or sys.stderr.isatty():
        tell(log.closing_line())
    if not log.recorded and not anything_missing:
        for reason in why_nothing(command, non_calls):
            tell(reason)
    return exit_code


def _launch(command: Sequence[str], overrides: Overrides, proxy_url: str, cleanup: ExitStack) -> Launch:
    name = program_name(command)
    if name == "codex":
        return codex.launch(command, overrides, proxy_url)
    if name == "claude":
        try:
            scratch = Path(cleanup.enter_context(TemporaryDirectory(prefix="inspector-")))
            return claude_code.launch(command, overrides, proxy_url, scratch)
        except OSError as error:
            raise InspectorError(f"cannot prepare Claude Code's settings: {error.strerror}") from None
    return Launch(command=command)


def _refuse_loops(routes: Sequence[Route], listener: socket.socket) -> None:
    for route in routes:
        if loopback.is_own(route.upstream, listener.getsockname()[1]):
            source = route.variable or "its configured base URL"
            raise InspectorError(
                f"the {route.name} upstream is this proxy itself: unset {source}, or give another --upstream or --port"
            )


async def _serve(listener: socket.socket, routes: Sequence[Route], log: CallLog, command: Sequence[str]) -> _Outcome:
    variables = base_urls(routes, loopback.url_of(listener))
    async with serving(listener, routes, log) as proxy:
        return _Outcome(await program.run_or_wait(command, variables), proxy.non_calls)
