"""Running a program with its terminal, signals and exit code its own."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence

from inspector.errors import InspectorError
from inspector.record import loopback

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]
# As shells report it, death by signal N is this plus N.
_SIGNAL_EXIT_BASE = 128
_PLAIN_BATCH_ARGUMENT = re.compile(r"[\w./:@+-]+", re.ASCII)


async def run_or_wait(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Run the command with these variables. With none, print them and wait for a signal. Returns the exit code."""
    if command:
        return await run(command, {**os.environ, **variables, **loopback.unproxied()})
    stopped = asyncio.Event()
    on_signals(lambda _: stopped.set())
    _print_exports(variables)
    await stopped.wait()
    return 0


def _print_exports(variables: Mapping[str, str]) -> None:
    try:
        print("\n".join(f"export {name}={value}" for name, value in variables.items()), flush=True)
    except OSError as error:
        raise InspectorError(f"cannot print the variables: {error.strerror}") from None


async def run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Returns the exit code."""
    early: list[int] = []
    # The program may be running before its start is reported. A signal that is ignored, as under nohup, is left so
    # until then, for the program to inherit.
    on_signals(early.append, [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN])
    try:
        if sys.platform == "win32":
            child = await start_on_windows(command, environment)
        else:
            # Descriptors that the shell opened, as for `<(...)`, are the program's. Our own close by themselves.
            child = await asyncio.create_subprocess_exec(*command, env=environment, close_fds=False)
    except OSError as error:
        raise InspectorError(f"cannot run {command[0]}: {error.strerror}") from None

    def pass_on(number: int) -> None:
        # The terminal has sent Ctrl-C to the child already; twice would mean "quit now" to many programs.
        from_keyboard = number in (signal.SIGINT, getattr(signal, "SIGQUIT", None)) and _in_foreground()
        if child.returncode is None and not from_keyboard:
            child.send_signal(number)

    on_signals(pass_on)
    await asyncio.sleep(0)  # For a signal that the loop has taken in, but not yet handed over.
    for number in early:
        pass_on(number)
    code = await child.wait()
    return code if code >= 0 else _SIGNAL_EXIT_BASE - code


async def start_on_windows(command: Sequence[str], environment: Mapping[str, str]) -> asyncio.subprocess.Process:
    """Windows itself looks only for an .exe, but npm installs `claude` and `codex` as .cmd files."""
    program = shutil.which(command[0]) or command[0]
    if program.lower().endswith((".cmd", ".bat")):
        return await asyncio.create_subprocess_shell(batch_line([program, *command[1:]]), env=environment)
    return await asyncio.create_subprocess_exec(program, *command[1:], env=environment)


def batch_line(command: Sequence[str]) -> str:
    """Quoted for cmd.exe, which runs every .cmd file. With Python's quoting, an `&` in a prompt would be obeyed."""
    return " ".join(map(_batch_argument, command))


def on_signals(handle: Callable[[int], None], numbers: Sequence[int] = _SIGNALS) -> None:
    loop = asyncio.get_running_loop()
    for number in numbers:
        if sys.platform == "win32":
            signal.signal(number, lambda received, _: loop.call_soon_threadsafe(handle, received))
        else:
            loop.add_signal_handler(number, handle, number)


def _batch_argument(argument: str) -> str:
    if _PLAIN_BATCH_ARGUMENT.fullmatch(argument):
        return argument
    if "\n" in argument or "\r" in argument:
        raise InspectorError("Windows cannot pass a line break to a .cmd or .bat program")
    # Backslashes are special only before a quote, and the closing one counts.
    argument = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument)
    argument = argument.replace('"', '""')
    # Quotes do not stop %NAME% from being expanded. An empty slice of %cd% after each % does.
    argument = argument.replace("%", "%%cd:~,%")
    return f'"{argument}"'


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
