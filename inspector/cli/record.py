"""`inspector record`."""

import sys
from pathlib import Path

import click

from inspector.cli.options import PATH
from inspector.cli.process import resume_collector


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "-o", "--output", type=PATH, required=True, metavar="FILE", help="The file to append to. It is made private."
)
@click.option(
    "--upstream", multiple=True, metavar="[NAME=]URL", help="Forward here instead; NAME is anthropic, openai or gemini."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen on this port; any free one by default.",
)
@click.option("--otlp", is_flag=True, help="Receive the program's OpenTelemetry spans instead of proxying its calls.")
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def record(output: Path, upstream: tuple[str, ...], port: int, otlp: bool, command: tuple[str, ...]) -> None:
    """Write a request log of any program's model calls.

    It reaches programs that take their base URL from the environment, and Claude Code or Codex when that is the
    command itself. With no command, it serves and prints the variables to export.

    \b
    Examples:
      inspector record -o trace.jsonl -- python agent.py
      inspector record -o trace.jsonl -- codex exec "Fix the tests"
      inspector record --otlp -o spans.jsonl -- opentelemetry-instrument python agent.py
    """
    from inspector.record import command as recording
    from inspector.record import receiver

    if otlp and upstream:
        raise click.UsageError("--otlp forwards nothing, so it takes no --upstream")
    resume_collector()
    if otlp:
        sys.exit(receiver.record(output, command, port))
    sys.exit(recording.record(output, command, upstream, port))
