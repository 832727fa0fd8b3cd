"""Running a program behind the proxy, with its terminal, signals and exit code its own."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from inspector.errors import InspectorError
from inspector.present.figures import plural
from inspector.record.log_file import LogFile
from inspector.record.proxy import Proxy

# For each SDK: the variable that sets its base URL, and the vendor's own.
PROVIDERS = {
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
}
_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]


def upstreams(overrides: Sequence[str]) -> dict[str, str]:
    """An override is a URL for every provider, or `name=URL` for one."""
    found = {name: os.environ.get(variable) or default for name, (variable, default) in PROVIDERS.items()}
    for override in overrides:
        name, _, url = override.partition("=")
        if name in PROVIDERS:
            found[name] = url
        else:
            # OpenAI's SDK expects /v1 in the base URL, and the others add the version themselves.
            base = override.rstrip("/")
            found = dict.fromkeys(PROVIDERS, base.removesuffix("/v1")) | {
                "openai": base if urlsplit(base).path else f"{base}/v1"
            }
    for name, url in found.items():
        if not url.startswith(("http://", "https://")) or not urlsplit(url).hostname:
            raise InspectorError(f"the {name} upstream is not an http or https URL")
    return found


def record(output: Path, command: Sequence[str], overrides: Sequence[str], port: int) -> int:
    """Returns the exit code."""
    targets = upstreams(overrides)
    with closing(LogFile(output)) as log:
        proxy = Proxy(targets, log)
        code = asyncio.run(_serve(proxy, command, port))
    if sys.stderr.isatty() or not proxy.recorded:
        print(f"inspector: recorded {plural(proxy.recorded, 'call')} in {output}", file=sys.stderr)
    return code


async def _serve(proxy: Proxy, command: Sequence[str], port: int) -> int:
    try:
        port = await proxy.start(port)
    except OSError as error:
        raise InspectorError(f"cannot listen on port {port}: {error.strerror}") from None
    variables = {variable: f"http://127.0.0.1:{port}/{name}" for name, (variable, _) in PROVIDERS.items()}
    try:
        if command:
            return await _run(command, variables)
        stopped = asyncio.Event()
        _on_signals(lambda _: stopped.set())
        print("\n".join(f"export {name}={value}" for name, value in variables.items()), flush=True)
        await stopped.wait()
        return 0
    finally:
        await proxy.stop()


async def _run(command: Sequence[str], variables: dict[str, str]) -> int:
    direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))
    try:
        child = await asyncio.create_subprocess_exec(
            *command, env=os.environ | variables | {"NO_PROXY": direct, "no_proxy": direct}
        )
    except OSError as error:
        raise InspectorError(f"cannot run {command[0]}: {error.strerror}") from None

    def pass_on(number: int) -> None:
        # The terminal has sent Ctrl-C to the child already; twice would mean "quit now" to many programs.
        from_keyboard = number in (signal.SIGINT, getattr(signal, "SIGQUIT", None)) and _in_foreground()
        if child.returncode is None and not from_keyboard:
            child.send_signal(number)

    _on_signals(pass_on)
    code = await child.wait()
    return code if code >= 0 else 128 - code


def _on_signals(handle: Callable[[int], None]) -> None:
    loop = asyncio.get_running_loop()
    for number in _SIGNALS:
        if sys.platform == "win32":
            signal.signal(number, lambda received, _: loop.call_soon_threadsafe(handle, received))
        else:
            loop.add_signal_handler(number, handle, number)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
