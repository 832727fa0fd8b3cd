"""The commands that work inside a coding agent. `entry.py` reaches the first two by a shorter way."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path

import click

from inspector.cli.options import JSON, TRACE
from inspector.present.safe_text import visible

_TRUST = "Codex skips hooks until you trust them: start `codex` once, and accept them when it asks."


@click.command()
def hook() -> None:
    """Answer a hook of Claude Code or Codex, given as JSON on stdin.

    After a compaction it hands back what you have said. It tells the model of files that changed under it, and you of
    a cold cache. On any fault it prints nothing and exits 0. `inspector setup` installs it.

    \b
    Example:
      inspector hook < event.json
    """
    from inspector.cli.every_turn import answer_hook

    answer_hook()


@click.command()
@click.argument("path", type=TRACE, required=False)
@JSON
def status(path: Path | None, as_json: bool) -> None:
    """Print one line on what the next turn will cost and meet.

    It tells when the cache expires, how many turns remain until a compaction, and what is stale or lost. With no PATH,
    it reads the JSON that Claude Code gives its status line.

    \b
    Example:
      inspector status session.jsonl
    """
    from inspector.cli.every_turn import print_status

    print_status(path, as_json=as_json)


@click.command()
@click.argument("agent", type=click.Choice(["claude-code", "codex"]))
@click.option("--write", is_flag=True, help="Merge them into the agent's settings, and keep a backup.")
@click.option("--remove", is_flag=True, help="Take them out again.")
def setup(agent: str, write: bool, remove: bool) -> None:
    """Print the settings for the hook and the status line.

    \b
    Example:
      inspector setup claude-code --write
    """
    from inspector.companion.settings import CLIENTS, has_other_status_line, with_ours
    from inspector.companion.settings_file import SettingsFile

    if write and remove:
        raise click.UsageError("give --write or --remove, not both")
    client = CLIENTS[agent]
    path = client.settings_file
    program = _program()
    if remove:
        was_there = SettingsFile(path).remove(client)
        _say(f"Removed inspector from {path}." if was_there else f"{path} has no entry of inspector's.")
        return
    if write:
        file = SettingsFile(path)
        if not file.add(client, program):
            _say(f"{path} is already set up.")
        elif file.existed:
            _say(f"Added inspector to {path}. The file as it was is {file.backup.name}, beside it.")
        else:
            _say(f"Wrote {path}.")
        if client.has_status_line and has_other_status_line(file.settings):
            _say(f"Your status line was kept. To add ours, have its script pass its input to: {program} status")
    else:
        click.echo(json.dumps(with_ours({}, client, program), indent=2))
        _say(f"These belong in {path}. --write merges them in.", err=True)
    if agent == "codex":
        _say(_TRUST, err=not write)


def _say(message: str, *, err: bool = False) -> None:
    click.echo(visible(message), err=err)


def _program() -> str:
    """This installation as a shell command. A client's PATH need not have it."""
    from inspector.companion.launch import IMPORT_PATH, python_running

    script = Path(os.path.abspath(sys.argv[0]))
    if script.stem == "inspector":
        return shlex.quote(script.as_posix())
    return shlex.join(["env", f"PYTHONPATH={IMPORT_PATH}", *python_running("inspector")])
