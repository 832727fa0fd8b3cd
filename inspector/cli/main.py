"""The command group. Each command imports what it needs when it runs, so that `--help` and completion are instant."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

import click

from inspector.cli import process
from inspector.cli.options import PATH, may_name_a_session

# Each command's module and function.
_COMMANDS = {
    "check": ("check", "check"),
    "demo": ("app", "demo"),
    "find": ("read", "find"),
    "hook": ("companion", "hook"),
    "open": ("app", "open_app"),
    "probe": ("probe", "probe"),
    "profile": ("profile", "profile"),
    "recall": ("recall", "recall"),
    "record": ("record", "record"),
    "report": ("read", "report"),
    "sessions": ("sessions", "sessions"),
    "setup": ("companion", "setup"),
    "show": ("read", "show"),
    "simulate": ("simulate", "simulate"),
    "status": ("companion", "status"),
}

# As a shell reports them: 128 and the signal's number.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def _is_mistyped_command(word: str) -> bool:
    """A bare word that names no file or session. The app does wait for a path such as trace.jsonl or ./trace."""
    if not may_name_a_session(word):
        return False
    from inspector.ingest.session_names import LAST, sessions_matching

    return word != LAST and not sessions_matching(word)


class _Commands(click.Group):
    """Anything that is not a command is a trace to open."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, function = _COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"inspector.cli.{module}"), function)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_a_command = bool(args) and args[0] in (*_COMMANDS, "-h", "--help", "--version")
        if not names_a_command and not ctx.resilient_parsing:
            if args and _is_mistyped_command(args[0]):
                ctx.fail(self._no_such_command(args[0]))
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def _no_such_command(self, typed: str) -> str:
        import difflib

        close = difflib.get_close_matches(typed, _COMMANDS, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The commands are {', '.join(_COMMANDS)}."
        return f"There is no command or file {typed!r}. {hint}"

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        return super().shell_complete(ctx, incomplete) or PATH.shell_complete(ctx, click.Argument(["path"]), incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            sys.exit(_BROKEN_PIPE)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            click.echo(process.describe_error(error), err=True)
        sys.exit(process.BAD_INPUT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH] | COMMAND ...",
)
@click.version_option(package_name="context-inspector")
def main() -> None:
    """See what is in an agent's context window, what broke its cache, what went stale and what it forgot.

    \b
    Examples:
      inspector demo                     look around a bundled trace
      inspector                          pick one of your coding agents' sessions
      inspector sessions --since 30d     print all sessions and their spend
      inspector trace.jsonl              follow a trace as it grows
      inspector report trace.jsonl       print what is wrong with it
      inspector profile trace.jsonl      print where the money went
      inspector record -o trace.jsonl -- python agent.py

    A PATH may also be a session's id, its start, or `last`.

    Exit codes: 0 done, 1 an assertion failed, 2 bad usage, unreadable input or no answer.
    """
