"""A command as it is to be run, and reading the options in it."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

import msgspec

from inspector.record.routes import Route


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    command: Sequence[str]
    routes: Sequence[Route] = ()
    """Those that the command has been pointed at, besides the variables'."""


class Option(NamedTuple):
    """It takes up `command[start:end]`."""

    value: str
    start: int
    end: int


def program_name(command: Sequence[str]) -> str:
    """As "codex" for /usr/bin/codex or C:\\npm\\codex.cmd."""
    # This flavour takes both kinds of slash.
    return PureWindowsPath(command[0]).stem.lower() if command else ""


def own_arguments(command: Sequence[str]) -> Sequence[str]:
    """The command up to any `--`, after which nothing is an option."""
    return command[: command.index("--")] if "--" in command else command


def find_options(command: Sequence[str], *names: str) -> list[Option]:
    """Every use of an option, as `--name VALUE`, `--name=VALUE` or `-nVALUE`."""
    arguments = own_arguments(command)
    found = []
    for index, argument in enumerate(arguments):
        name, equals, value = argument.partition("=")
        if argument in names:
            if index + 1 < len(arguments):
                found.append(Option(arguments[index + 1], index, index + 2))
        elif equals and name in names:
            found.append(Option(value, index, index + 1))
        elif argument[:2] in names:
            found.append(Option(argument[2:], index, index + 1))
    return found
