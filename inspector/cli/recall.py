"""`inspector recall`: what the person said that a window no longer holds."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import read_report
from inspector.cli.options import JSON, TRACE, Tokens, trace_options
from inspector.cli.output import print_json, print_lines

if TYPE_CHECKING:
    from inspector.session.session import Options


@click.command()
@click.argument("path", type=TRACE)
@click.option("--turn", "number", type=int, help="The turn's number; the last one by default.")
@click.option("--max-tokens", type=Tokens(1), help="Print no more than this. What sounds like a rule is cut last.")
@click.option("--reworded", is_flag=True, help="Also print what a summary holds only in its own words.")
@JSON
@trace_options
def recall(
    *, path: Path, number: int | None, max_tokens: int | None, reworded: bool, as_json: bool, options: Options
) -> None:
    """Print what you said that the window no longer holds.

    It is in your own words and order, ready to paste back to the agent.

    \b
    Example:
      inspector recall session.jsonl --max-tokens 500
    """
    from inspector.present import recall as recalling
    from inspector.present import terminal
    from inspector.present.safe_text import visible

    report = read_report(path, options, try_fixes=False)
    recalled = recalling.recall(report, report.turn(number), max_tokens, reworded=reworded)
    if as_json:
        print_json(recalling.recall_data(recalled))
        return
    if recalled.text:
        print_lines(map(visible, recalled.text.split("\n")))
    # Remarks go to stderr, so that stdout can go straight to a clipboard.
    if recalled.left_out:
        click.echo(f"inspector: {recalled.left_out:,} more did not fit in {max_tokens:,} tokens", err=True)
    if recalled.unknown:
        click.echo(visible(f"inspector: more may be missing than can be shown: {recalled.unknown}"), err=True)
    elif not recalled.text and not recalled.left_out:
        click.echo(f"Nothing that this file shows you saying is missing at turn {recalled.turn.number}.", err=True)
    for line in terminal.skipped_lines(report):
        click.echo(line, err=True)
